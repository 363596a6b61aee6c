import { closeSync, fstatSync, openSync, readdirSync, readSync, rmSync, statSync } from 'node:fs';
import { join, parse } from 'node:path';

export interface LogPlace {
  path: string;
  /** What is before this was written by an earlier server. */
  offset: number;
  /** Only Linger reads it, so a file is removed once it has been read. */
  isPrivate: boolean;
}

const CHUNK_BYTES = 256 * 1024;
/** When its log is full, the API server adds the time to the name of the file, and starts a new one. */
const ROTATED = /^-\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.\d{3}$/;

/** Reads an audit log while it grows, across rotations. */
export class LogFollower {
  private readonly place: LogPlace;
  /** The rotated files that have been read, or are from an earlier server. */
  private readonly done = new Set<string>();
  private file: { descriptor: number; inode: number } | undefined;
  private position = 0;

  constructor(place: LogPlace) {
    this.place = place;
  }

  /** Whether the log has appeared. */
  get isOpen(): boolean {
    return this.file !== undefined;
  }

  /** The next bytes, or undefined if there are none for now. Throws if the log cannot be read. */
  read(): Buffer | undefined {
    const inode = inodeOf(this.place.path);
    if (!this.file && inode !== undefined) {
      if (!this.place.isPrivate) for (const path of this.rotatedFiles()) this.done.add(path);
      this.openNext();
      this.position = this.place.offset;
    }
    if (!this.file) return undefined;
    // The name was looked up first, so if it has moved on, this size is final.
    const left = fstatSync(this.file.descriptor).size - this.position;
    if (left < 0) throw new Error('something else has shortened it');
    if (left > 0) {
      const bytes = Buffer.allocUnsafe(Math.min(left, CHUNK_BYTES));
      const length = readSync(this.file.descriptor, bytes, 0, bytes.length, this.position);
      this.position += length;
      return bytes.subarray(0, length);
    }
    if (inode === undefined || inode === this.file.inode) return undefined;
    const finished = this.rotatedFiles().find((path) => inodeOf(path) === this.file?.inode);
    if (finished && this.place.isPrivate) rmSync(finished);
    else if (finished) this.done.add(finished);
    this.openNext();
    return this.read();
  }

  close(): void {
    this.closeFile();
    if (this.place.isPrivate) rmSync(parse(this.place.path).dir, { recursive: true, force: true });
  }

  private openNext(): void {
    // In this order, a rotation between the two steps loses no file.
    try {
      this.open(this.place.path);
    } catch (error) {
      // In the middle of a rotation, no file has the name.
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    }
    const [oldest] = this.rotatedFiles();
    if (oldest) this.open(oldest);
  }

  private open(path: string): void {
    const descriptor = openSync(path, 'r');
    this.closeFile();
    this.file = { descriptor, inode: fstatSync(descriptor).ino };
    this.position = 0;
  }

  private closeFile(): void {
    if (this.file) closeSync(this.file.descriptor);
    this.file = undefined;
  }

  /** Those that are still to be read, oldest first. */
  private rotatedFiles(): string[] {
    const { dir, name, ext } = parse(this.place.path);
    return readdirSync(dir)
      .filter((each) => each.startsWith(name) && each.endsWith(ext))
      .filter((each) => ROTATED.test(each.slice(name.length, each.length - ext.length)))
      .map((each) => join(dir, each))
      .filter((path) => !this.done.has(path))
      .sort();
  }
}

function inodeOf(path: string): number | undefined {
  return statSync(path, { throwIfNoEntry: false })?.ino;
}
