import type { CauseTracker, ExplainedSource } from '../../explain/tracker.ts';
import { isStuck, kindKey, type Deletion } from '../../model/objects.ts';
import { isOverdue } from '../../model/readiness.ts';
import { duration } from '../../text/format.ts';
import type { IndexedObject, NotReadyObject } from '../../watch/object-index.ts';
import type { Source } from '../../watch/source.ts';
import { byName } from './nodes.ts';

export type TerminatingObject = IndexedObject & { deletion: Deletion };

/** A source at one point in time. It records when its answers expire, so that the editor does not have to poll. */
export class TreeSnapshot {
  readonly source: Source;
  readonly causes: CauseTracker;
  readonly now: number;
  /** Longest waiting first. */
  readonly stuck: TerminatingObject[] = [];
  readonly terminating: TerminatingObject[] = [];
  private overdue: NotReadyObject[] | undefined;
  private validForMs = Infinity;

  constructor({ source, causes }: ExplainedSource) {
    this.causes = causes;
    this.source = source;
    this.now = source.now();
    const { stuckAfterSeconds } = source.settings;
    const deleting = source.index
      .terminating()
      .filter((object): object is TerminatingObject => object.deletion !== undefined);
    for (const object of deleting.sort(
      (a, b) => a.deletion.requested - b.deletion.requested || byName(a, b),
    )) {
      if (isStuck(object.deletion, this.now, stuckAfterSeconds)) this.stuck.push(object);
      else {
        this.terminating.push(object);
        this.expire(object.deletion.deadline + stuckAfterSeconds * 1000 - this.now);
      }
    }
  }

  /**
   * The custom resources that have been not ready for too long, longest first. One that is not explained counts if
   * an explained object of its kind does.
   */
  get notReady(): NotReadyObject[] {
    if (this.overdue) return this.overdue;
    const { causes, now, source } = this;
    const candidates = source.index
      .notReady(source.cluster?.types ?? [])
      .filter(({ notReady }) => isOverdue(notReady, now, source.settings.stuckAfterSeconds));
    const groupOf = (object: NotReadyObject): string => `${kindKey(object)} ${object.notReady.shownBy}`;
    const explained = candidates.filter(({ uid }) => causes.of(uid)?.notReady);
    const groups = new Set(explained.map(groupOf));
    explained.sort((a, b) => a.notReady.since - b.notReady.since || byName(a, b));
    const others =
      groups.size > 0 ? candidates.filter((each) => !causes.of(each.uid) && groups.has(groupOf(each))) : [];
    return (this.overdue = [...explained, ...others]);
  }

  /** In how many milliseconds an age changes or an object becomes stuck. In a file, time does not pass. */
  get changesIn(): number | undefined {
    return this.source.cluster && Number.isFinite(this.validForMs) ? this.validForMs : undefined;
  }

  /** `coarse` does not count seconds. */
  since(time: number, coarse = false): string {
    const age = Math.max(0, this.now - time);
    const step = stepOf(age, coarse);
    this.expire(step - (age % step));
    return coarse && age < step ? '<1 min' : duration(age);
  }

  until(time: number, coarse = false): string {
    const left = time - this.now;
    const step = stepOf(left, coarse);
    this.expire((left % step) + 1);
    return coarse && left < step ? '<1 min' : duration(left);
  }

  private expire(milliseconds: number): void {
    this.validForMs = Math.min(this.validForMs, milliseconds);
  }
}

function stepOf(milliseconds: number, coarse: boolean): number {
  return milliseconds < 60_000 && !coarse ? 1000 : milliseconds < 3_600_000 ? 60_000 : 3_600_000;
}
