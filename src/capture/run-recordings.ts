import { join, parse } from 'node:path';
import { LingerError } from '../model/errors.ts';
import type { Source } from '../watch/source.ts';
import { Recorder } from './recorder.ts';

/** The files of `--out`. Each cluster gets its own, since two may hold the same names: `x.linger`, `x-2.linger` and so on. */
export class RunRecordings {
  private readonly file: string;
  private readonly masked: boolean;
  private readonly onFailure: (error: LingerError) => void;
  /** Opened before the command starts, so that a bad path is refused then. */
  private unused: Recorder | undefined;
  private readonly open: { file: string; source: Source; recorder: Recorder }[] = [];
  private count = 0;

  constructor(file: string, masked: boolean, onFailure: (error: LingerError) => void) {
    this.file = file;
    this.masked = masked;
    this.onFailure = onFailure;
    this.unused = new Recorder(file, masked, onFailure);
  }

  /** Undefined if the source's file cannot be written. */
  add(source: Source): Recorder | undefined {
    const { dir, name, ext } = parse(this.file);
    const file = ++this.count === 1 ? this.file : join(dir, `${name}-${this.count}${ext}`);
    try {
      const recorder = this.unused ?? new Recorder(file, this.masked, this.onFailure);
      this.unused = undefined;
      recorder.start({
        context: source.status.name,
        namespace: source.status.namespace,
        run: source.status.run,
      });
      this.open.push({ file, source, recorder });
      return recorder;
    } catch (error) {
      if (!(error instanceof LingerError)) throw error;
      this.onFailure(error);
      return undefined;
    }
  }

  /** Returns the files that were written whole. */
  close(): string[] {
    this.unused?.discard();
    this.unused = undefined;
    return this.open.splice(0).flatMap(({ file, source, recorder }) => {
      try {
        recorder.close(source.now(), source.status.skipped);
        return file;
      } catch {
        // `onFailure` has had this error.
        return [];
      }
    });
  }
}
