import { unwatchFile, watchFile } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import { systemClock, Timer } from '../../async/clock.ts';

/** Polling also works across a rename, and on a network drive. */
const POLL_MS = 500;
const HEAD_BYTES = 4096;

interface Version {
  inode: number;
  size: number;
  modified: number;
  head: Buffer;
}

/**
 * Tells when a file or a folder has other content than at the start, once that has stopped changing.
 * A file that only grows, as a log does, is not reported: it would be read again without end.
 */
export class FileWatch {
  private readonly path: string;
  private readonly onReplaced: () => void;
  private readonly settled = new Timer(systemClock, () => void this.check(false));
  private readonly onChange = (): void => this.settled.restart(2 * POLL_MS);
  private version: Promise<Version | undefined>;
  private isDisposed = false;

  constructor(path: string, onReplaced: () => void) {
    this.path = path;
    this.onReplaced = onReplaced;
    this.version = versionOf(path);
    watchFile(path, { interval: POLL_MS, persistent: false }, this.onChange);
  }

  /** Looks now. A file that has been removed counts as unchanged, since what was read from it is all there is. */
  async check(countsGrowth: boolean): Promise<void> {
    const { version } = this;
    const [before, now] = [await version, await versionOf(this.path)];
    if (!now || this.isDisposed || this.version !== version) return;
    const isSameFile =
      before?.inode === now.inode && now.head.subarray(0, before.head.length).equals(before.head);
    if (isSameFile && now.size === before.size && now.modified === before.modified) return;
    if (isSameFile && now.size > before.size && before.head.length > 0 && !countsGrowth) return;
    this.version = Promise.resolve(now);
    this.onReplaced();
  }

  dispose(): void {
    this.isDisposed = true;
    this.settled.cancel();
    unwatchFile(this.path, this.onChange);
  }
}

/** Undefined if it cannot be read. Reading it for its content reports why. */
async function versionOf(path: string): Promise<Version | undefined> {
  try {
    const stats = await stat(path);
    const version = { inode: stats.ino, size: stats.size, modified: stats.mtimeMs, head: Buffer.alloc(0) };
    if (!stats.isFile()) return stats.isDirectory() ? version : undefined;
    const file = await open(path);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(HEAD_BYTES)).finally(() => file.close());
    return { ...version, head: buffer.subarray(0, bytesRead) };
  } catch {
    return undefined;
  }
}
