import { createHide } from '../explain/create-hide.ts';
import type { LingerError } from '../model/errors.ts';
import type { HistoryEntry } from '../model/history.ts';
import type { KubeObject } from '../model/objects.ts';
import type { Skipped } from '../model/skipped.ts';
import { RecordingWriter, type Header } from '../store/recording.ts';
import type { AnswerLine } from '../store/saved-answers.ts';
import { maskSkipped } from '../text/mask-findings.ts';
import type { Hide } from '../text/mask-text.ts';
import { mask } from '../text/mask.ts';
import { maskAnswer, maskEntry } from './mask-entry.ts';

/** Writes the entries of a source to a new recording as they come, masked if that is asked for. */
export class Recorder {
  readonly totals = { changes: 0, objects: 0 };
  private readonly writer: RecordingWriter;
  private readonly hide: Hide | undefined;

  constructor(file: string, masked: boolean, onFailure: (error: LingerError) => void) {
    this.writer = new RecordingWriter(file, onFailure);
    this.hide = masked ? createHide() : undefined;
  }

  start(header: Omit<Header, 'masked'>): void {
    this.writer.start({ ...header, masked: this.hide !== undefined });
  }

  write(entry: HistoryEntry, before?: KubeObject): void {
    const { hide } = this;
    if (entry.type === 'revision') this.totals[entry.event === 'listed' && !before ? 'objects' : 'changes']++;
    this.writer.write(hide ? maskEntry(entry, hide) : entry, hide ? mask(before, hide) : before);
  }

  flush(): void {
    this.writer.flush();
  }

  /** Throws if anything could not be written. */
  close(time: number, skipped: Skipped[], answers: AnswerLine[] = []): void {
    const { hide } = this;
    for (const line of answers) this.writer.write(hide ? maskAnswer(line, hide) : line);
    this.writer.close(time, this.masked(skipped));
  }

  /** Leaves a complete file in case the process is killed before `close`. */
  end(time: number, skipped: Skipped[]): void {
    this.writer.end(time, this.masked(skipped));
  }

  private masked(skipped: Skipped[]): Skipped[] {
    const { hide } = this;
    return skipped.map((each) => (hide ? maskSkipped(each, hide) : each));
  }

  discard(): void {
    this.writer.discard();
  }
}
