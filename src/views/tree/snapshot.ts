import { judgeDeletion } from '../../explain/judge-deletion.ts';
import { notReadyCandidates } from '../../explain/not-ready-sample.ts';
import type { CauseTracker, ExplainedSource } from '../../explain/tracker.ts';
import { overdueAt } from '../../model/deadlines.ts';
import type { FinalizerInventory } from '../../model/forecast.ts';
import { isStuck, kindKey, type Deletion } from '../../model/objects.ts';
import { isOverdue } from '../../model/readiness.ts';
import { notReady as notReadyRule } from '../../rules/causes/not-ready.ts';
import { isMuted } from '../../rules/warnings.ts';
import { duration } from '../../text/format.ts';
import { waitsInEnvtest } from '../../watch/envtest-effects.ts';
import type { IndexedObject, NotReadyObject } from '../../watch/object-index.ts';
import { discoveredTypes, isAdvancing, type Source } from '../../watch/source.ts';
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
    const { settings } = source;
    const deleting = source.index.terminating().flatMap((object) => this.asTerminating(object) ?? []);
    for (const object of deleting.sort(
      (a, b) => a.deletion.requested - b.deletion.requested || byName(a, b),
    )) {
      const { deletion } = object;
      if (isStuck(deletion, this.now, settings)) this.stuck.push(object);
      else {
        this.terminating.push(object);
        if (!deletion.verdict) this.expire(overdueAt(deletion.deadline, settings) - this.now);
      }
    }
  }

  /** Such a deletion never becomes stuck, however old it is. */
  get hasEnvtestWaits(): boolean {
    return this.terminating.some(({ deletion }) => deletion.verdict === 'waits-in-envtest');
  }

  /** With the verdict on its deletion. Undefined for an object that is live. */
  asTerminating(object: IndexedObject): TerminatingObject | undefined {
    const { deletion, uid } = object;
    if (!deletion) return undefined;
    const judged = judgeDeletion(deletion, waitsInEnvtest(this.source, uid), this.causes.of(uid)?.findings);
    return { ...object, deletion: judged };
  }

  /** The custom resources that have been not ready for too long. Those that are explained come first, longest first. */
  get notReady(): NotReadyObject[] {
    if (this.overdue) return this.overdue;
    const { causes, now, source } = this;
    // Only an explanation says whether having no status is a fault, so the explained objects of a kind stand for the rest.
    const lackStatus = new Set(
      notReadyCandidates(source)
        .filter(({ uid }) => causes.of(uid)?.notReady?.shownBy === 'no status')
        .map(kindKey),
    );
    const { explained = [], others = [] } = Object.groupBy(
      source.index
        .notReady(discoveredTypes(source) ?? [], (kind) => (lackStatus.has(kind) ? Infinity : 0))
        .filter(({ notReady }) => isOverdue(notReady, now, source.settings)),
      ({ uid }) => (causes.of(uid)?.notReady ? 'explained' : 'others'),
    );
    explained.sort((a, b) => a.notReady.since - b.notReady.since || byName(a, b));
    const counts = (object: NotReadyObject): boolean =>
      object.notReady.shownBy === 'no status'
        ? !causes.of(object.uid)
        : !isMuted({ rule: notReadyRule.id, object }, source.settings);
    return (this.overdue = [...explained, ...others.filter(counts)]);
  }

  /** Undefined until the first list has been made. Asking for it starts that. */
  finalizers(): FinalizerInventory | undefined {
    const { inventory, askAgainIn } = this.causes.finalizers.current();
    this.expire(askAgainIn);
    return inventory;
  }

  /** In how many milliseconds an age changes or an object becomes stuck. In a file, time does not pass. */
  get changesIn(): number | undefined {
    return isAdvancing(this.source) && Number.isFinite(this.validForMs) ? this.validForMs : undefined;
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
