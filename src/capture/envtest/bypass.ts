// Finds an API server that the command has started without the wrapper, as envtest does with DownloadBinaryAssets.
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { promisify } from 'node:util';
import { WRAPPED } from './wrapper.ts';

const PROGRAM = 'kube-apiserver';
/** The wrapper has the same name, but a shell runs it. */
const SERVING = /^(?!\/bin\/sh[ \0])[^]*[ \0]--etcd-servers=/;

interface ServerProcess {
  /** Its command line, and then its environment. */
  text: string;
  cwd?: string;
}

export class BypassSearch {
  private readonly folder: string;
  /** The process ids of the last two searches. A process is looked at twice, since it may be about to `exec`. */
  private recent: Set<string>[] = [];

  /** The command passes the run's `folder` on in its variables, which tells its servers from others on this machine. */
  constructor(folder: string) {
    this.folder = folder;
  }

  /** Those that are running. It may leave out one that it has returned before. */
  async find(hasProc = process.platform === 'linux'): Promise<Omit<ServerProcess, 'text'>[]> {
    return (hasProc ? this.fromProc() : await fromPs())
      .filter(({ text }) => SERVING.test(text) && text.includes(this.folder) && !text.includes(WRAPPED))
      .map(({ cwd }) => ({ cwd }));
  }

  private fromProc(): ServerProcess[] {
    const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
    const [last = new Set(), known] = this.recent;
    this.recent = [new Set(pids), last];
    return pids.flatMap((pid) => {
      const read = (name: string): string => readFileSync(`/proc/${pid}/${name}`, 'utf8');
      try {
        if (known?.has(pid) || read('comm') !== `${PROGRAM}\n`) return [];
        return { text: read('cmdline') + read('environ'), cwd: readlinkSync(`/proc/${pid}/cwd`) };
      } catch {
        // It has ended, or is another user's.
        return [];
      }
    });
  }
}

async function fromPs(): Promise<ServerProcess[]> {
  // Each of them exits with 1 if it finds no process.
  const linesOf = (program: string, ...args: string[]): Promise<string[]> =>
    promisify(execFile)(program, args).then(
      ({ stdout }) => stdout.split('\n').filter(Boolean),
      () => [],
    );
  const pids = await linesOf('pgrep', '-x', PROGRAM);
  const lines = pids.length > 0 ? await linesOf('ps', 'eww', '-o', 'command=', '-p', pids.join(',')) : [];
  return lines.map((text) => ({ text }));
}
