import { unfinishedDeletions } from '../explain/unfinished-deletions.ts';
import { failedReads } from '../model/skipped.ts';
import type { RunVerdict } from '../protocol/runs.ts';
import { count } from '../text/format.ts';
import type { Source } from '../watch/source.ts';
import { ENVTEST_NEEDS } from './envtest/servers.ts';
import { isTouched, runFindings } from './run-findings.ts';
import type { Run } from './run.ts';

/** What a finished run found, in a sentence or two. */
export async function runVerdict(run: Run, hasGaps: boolean, hasFaults: boolean): Promise<RunVerdict> {
  const [problem] = run.problems;
  const parts = await Promise.all(run.sources.map(countFindings));
  const worst = parts.find(({ warnings, stuck }) => warnings + stuck > 0) ?? parts[0];
  if (!worst) {
    const reason =
      problem ??
      `It must read the kubeconfig that KUBECONFIG names, and run on this machine. ${ENVTEST_NEEDS}`;
    return {
      text: `Nothing was checked: the program reached no cluster through Linger, and started no envtest. ${reason}`,
      isClean: false,
    };
  }
  const sum = (key: 'warnings' | 'stuck' | 'terminating' | 'writes'): number =>
    parts.reduce((total, part) => total + part[key], 0);
  const doubt =
    parts.find((part) => part.doubt)?.doubt ?? (hasGaps ? 'Some changes may have been missed.' : problem);
  const found = [
    sum('warnings') > 0 ? count(sum('warnings'), 'warning') : doubt ? 'No warning so far' : 'No warning',
    ...(sum('stuck') > 0 ? [count(sum('stuck'), 'stuck deletion')] : []),
  ].join(' and ');
  const injected = run.faultsInjected > 0 ? `, with ${count(run.faultsInjected, 'injected fault')}` : '';
  const hasNoFault = hasFaults && !injected;
  const hasFindings = sum('warnings') + sum('stuck') > 0;
  const isIdle = sum('writes') === 0 && !injected && !hasFindings && !doubt;
  const text = [
    isIdle
      ? 'The program sent no write, so there was none to check.'
      : `${found} in ${count(sum('writes'), 'write')}${injected}.`,
    sum('terminating') > 0 &&
      `${count(sum('terminating'), 'object that it touched is', 'objects that it touched are')} still terminating.`,
    hasNoFault && 'No fault was injected: no finalizer or status was written through the proxy.',
    doubt,
  ];
  return {
    text: text.filter(Boolean).join(' '),
    isClean: !hasFindings && !isIdle && !doubt && !hasNoFault,
    source: worst.source,
  };
}

interface Counts {
  source: string;
  warnings: number;
  stuck: number;
  /** Without those that are stuck. */
  terminating: number;
  writes: number;
  /** Why these may not be all. */
  doubt: string | undefined;
}

async function countFindings(source: Source): Promise<Counts> {
  const { status, history } = source;
  const { terminating, unseen } = await unfinishedDeletions(source, (object) => isTouched(source, object));
  const stuck = terminating.filter((each) => each.stuck).length;
  const { writes, unwatched } = history.countRunRows();
  const doubts = [
    status.error?.message,
    !status.synced && 'The program ended before Linger had listed the cluster.',
    failedReads(status.skipped).length > 0 && 'Some reads failed. See Skipped in the view.',
    unseen > 0 && 'The end of a deletion may have been missed.',
    unwatched > 0 && !status.run?.envtest && `No watch showed the result of ${count(unwatched, 'write')}.`,
  ];
  return {
    source: source.id,
    warnings: runFindings(source).filter(({ severity }) => severity === 'warning').length,
    stuck,
    terminating: terminating.length - stuck,
    writes,
    doubt: doubts.find((doubt) => typeof doubt === 'string'),
  };
}
