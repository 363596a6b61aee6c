// What a finished run found. The CLI lays it out in full, and the editor gives its first sentences.
import type { TerminatingObject } from '../explain/scan.ts';
import { unfinishedDeletions } from '../explain/unfinished-deletions.ts';
import { oncePerName } from '../model/causes.ts';
import type { Finding } from '../model/findings.ts';
import { isStuck, labelOf } from '../model/objects.ts';
import { failedReads, isExcluded } from '../model/skipped.ts';
import type { RunVerdict } from '../protocol/runs.ts';
import { countRunRows } from '../store/run-rows.ts';
import { count, listNames } from '../text/format.ts';
import { unreadText } from '../text/scope-text.ts';
import type { Source } from '../watch/source.ts';
import { ENVTEST_NEEDS } from './envtest/servers.ts';
import { isTouched, runFindings } from './run-findings.ts';
import type { Run } from './run.ts';

/** `idle`: there was nothing to check. `incomplete`: nothing was found, but something could not be checked. */
export type Outcome = 'findings' | 'incomplete' | 'idle' | 'clean';

export interface SourceResult {
  source: Source;
  outcome: Outcome;
  headline: string;
  warnings: Finding[];
  hints: Finding[];
  terminating: TerminatingObject[];
  /** Sentences about what was not checked. */
  notes: string[];
}

export interface RunResult {
  outcome: Outcome;
  /** One for each cluster that the command used. */
  parts: SourceResult[];
  /** Sentences about the run as a whole. */
  notes: string[];
}

const WORST_FIRST: readonly Outcome[] = ['findings', 'incomplete', 'clean', 'idle'];

/** Ends the run, and checks what it has recorded. */
export async function finishRun(run: Run, afterRecording?: () => Promise<void>): Promise<RunResult> {
  await run.finish().finally(afterRecording);
  const parts = await Promise.all(run.sources.map(checkSource));
  const [problem] = run.problems;
  const doubts = [
    ...(run.missedEnvtest ? [run.missedEnvtest] : parts.length === 0 && problem ? [problem] : []),
    ...(run.hasUnusedFaults
      ? [
          'No fault was injected: no finalizer or status was written through the proxy. envtest does not use it.',
        ]
      : []),
  ];
  const nothingChecked = [
    'Nothing was checked: the command reached no cluster through Linger, and started no envtest.',
    ...(problem
      ? []
      : ['It must read the kubeconfig that KUBECONFIG names, and run on this machine.', ENVTEST_NEEDS]),
  ];
  const outcomes = [...parts.map(({ outcome }) => outcome), doubts.length > 0 ? 'incomplete' : 'idle'];
  return {
    outcome: WORST_FIRST.find((outcome) => outcomes.includes(outcome)) ?? 'idle',
    parts,
    notes: [...(parts.length === 0 ? nothingChecked : []), ...doubts],
  };
}

export function shortVerdict({ outcome, parts, notes }: RunResult): RunVerdict {
  const [worst] = WORST_FIRST.flatMap((each) => parts.filter((part) => part.outcome === each));
  const waiting = worst?.terminating.filter(({ stuck }) => !stuck).length ?? 0;
  const sentences = [
    worst?.headline,
    waiting > 0 &&
      `${count(waiting, 'object that it touched is', 'objects that it touched are')} still terminating.`,
    parts.length > 1 && `Show Run… lists all ${parts.length} API servers.`,
    ...(worst?.notes ?? []),
    ...notes,
  ];
  return {
    text: sentences.filter(Boolean).join(' '),
    isClean: outcome === 'clean',
    source: worst?.source.id,
  };
}

async function checkSource(source: Source): Promise<SourceResult> {
  const { history, status } = source;
  const { writes, objects, faults, unwatched } = countRunRows(history);
  const warnings = oncePerName(runFindings(source, 'warning'));
  const hints = oncePerName(runFindings(source, 'hint'));
  const { terminating, notices, unseen } = await unfinishedDeletions(source, (object) =>
    isTouched(source, object),
  );
  const stuck = terminating.filter((each) => each.stuck).length;
  const failure =
    status.state === 'failed' || (!status.synced && writes > 0)
      ? (status.error?.message ?? 'The command ended before Linger had listed the cluster.')
      : undefined;
  const hasFailedReads = failedReads(status.skipped).length > 0;
  const excluded = status.run?.envtest ? [] : status.skipped.filter(isExcluded).map(({ what }) => what);
  const isIncomplete = failure !== undefined || unseen > 0 || hasFailedReads;
  const hasFindings = warnings.length + stuck > 0;
  const hasChecked = writes > 0 ? writes > unwatched : faults > 0;
  const outcome = hasFindings ? 'findings' : isIncomplete ? 'incomplete' : hasChecked ? 'clean' : 'idle';

  const found = [
    ...(warnings.length > 0 ? [count(warnings.length, 'warning')] : []),
    ...(stuck > 0 ? [count(stuck, 'stuck deletion')] : []),
  ].join(' and ');
  const injected = faults > 0 ? `, with ${count(faults, 'injected fault')}` : '';
  const scope = `${count(writes, 'write')} to ${count(objects, 'object')} of ${status.name}${injected}`;
  const headline = {
    findings: `${found} in ${scope}.`,
    incomplete: failure
      ? `The writes to ${status.name} were not checked. ${failure}`
      : `No warning so far in ${scope}.`,
    idle:
      writes > 0 || excluded.length > 0
        ? `No write to ${status.name} could be checked.`
        : `The command sent no write to ${status.name}, so there was none to check.`,
    clean: `No warning in ${scope}.`,
  }[outcome];
  const notes = [
    ...(failure && hasFindings ? [`Not every write was checked. ${failure}`] : []),
    ...(hasFailedReads && !failure ? [`There may be more: ${unreadText(status.skipped)}.`] : []),
    ...notices,
    ...untouchedNotes(source),
    ...(excluded.length > 0 ? [`The writes to ${listNames(excluded)} were excluded, and not checked.`] : []),
    ...(unwatched > 0 && !failure && !hasFailedReads && !status.run?.envtest
      ? [
          `No watch showed the result of ${count(unwatched, 'write')}, so only a refusal would have been found there. Linger watched only ${status.namespace ? `the namespace ${status.namespace}` : 'what you may list and watch'}.`,
        ]
      : []),
  ];
  return { source, outcome, headline, warnings, hints, terminating, notes };
}

/** These do not fail the run, but one of them may be an object that the operator ignores by mistake. */
function untouchedNotes(source: Source): string[] {
  const names = source.index
    .terminating()
    .filter(({ deletion }) => deletion && isStuck(deletion, source.now(), source.settings))
    .filter((object) => !isTouched(source, object))
    .map(labelOf);
  return names.length > 0
    ? [`Stuck, but not written or named by the command, so not counted: ${listNames(names)}.`]
    : [];
}
