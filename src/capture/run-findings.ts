// What a run reports. A cluster has other controllers too, so only the objects that the command touched count.
import { Timer, type Clock } from '../async/clock.ts';
import { faultOfName } from '../model/causes.ts';
import type { Finding } from '../model/findings.ts';
import type { ObjectRef } from '../model/objects.ts';
import { findRule } from '../rules/list.ts';
import { isMuted } from '../rules/warnings.ts';
import { isPartOfRun } from '../store/run-rows.ts';
import { findingKey } from '../watch/active-findings.ts';
import type { Source } from '../watch/source.ts';

const CHECK_EVERY_MS = 250;
/** A finding that the next writes may withdraw is held back for at most this long. */
const MAX_GRACE_MS = 10_000;

/** Whether the command wrote to the object, or named it in its output. */
export function isTouched({ history }: Source, object: ObjectRef | undefined): boolean {
  return object !== undefined && isPartOfRun(history, object.uid);
}

/** The warnings or the hints, also those that have ended. A fault that an object had before the run, and lost in it, is left out. */
export function runFindings(source: Source, severity: 'warning' | 'hint'): Finding[] {
  const { history, settings } = source;
  const isFromBefore = (row: number): boolean => history.rows([row])[0]?.type === 'listed';
  const saved = history.findings
    .of(undefined)
    .filter(({ finding, row }) => !isMuted(finding, settings) && !isFromBefore(row))
    .map(({ finding }) => finding);
  const all = new Map([...saved, ...source.warnings()].map((finding) => [idOf(finding), finding]));
  return [...all.values()].filter((each) => each.severity === severity && isTouched(source, each.object));
}

/** Calls `onWarning` soon after a warning appears, and not again when its name is recreated. Returns a function that stops this. */
export function followWarnings(
  source: Source,
  clock: Clock,
  onWarning: (finding: Finding) => void,
): () => void {
  /** When each warning is due, or Infinity once it has been. */
  const dueAt = new Map<string, number>();
  const reported = new Set<string>();
  const report = (finding: Finding): void => {
    const fault = faultOfName(finding);
    if (!reported.has(fault)) onWarning(finding);
    reported.add(fault);
  };
  const timer = new Timer(clock, () => {
    const now = clock.now();
    for (const finding of runFindings(source, 'warning')) {
      const grace = Math.min(findRule(finding.rule)?.warnings?.graceMs ?? 0, MAX_GRACE_MS);
      const due = dueAt.get(idOf(finding)) ?? now + grace;
      dueAt.set(idOf(finding), due <= now ? Infinity : due);
      if (due <= now) report(finding);
      else if (due < Infinity) timer.start(CHECK_EVERY_MS);
    }
  });
  const unsubscribe = source.subscribe(() => timer.start(CHECK_EVERY_MS));
  return () => {
    unsubscribe();
    timer.cancel();
  };
}

function idOf(finding: Finding): string {
  return `${finding.object?.uid ?? ''} ${findingKey(finding)}`;
}
