import { ENVTEST_NEEDS } from '../capture/envtest/servers.ts';
import { isTouched, runFindings } from '../capture/run-findings.ts';
import type { Run } from '../capture/run.ts';
import { unfinishedDeletions } from '../explain/unfinished-deletions.ts';
import type { Finding } from '../model/findings.ts';
import { labelOf } from '../model/objects.ts';
import { ENVTEST_LACKS } from '../model/run.ts';
import { failedReads } from '../model/skipped.ts';
import { shellCommand } from '../text/escape.ts';
import { count, listNames } from '../text/format.ts';
import { styled, type Line } from '../text/styled.ts';
import type { Source } from '../watch/source.ts';
import { deletionSections } from './deletions-report.ts';
import { findingLines, rulesHint, SHELL, skippedLines } from './findings-text.ts';
import type { RunFlags } from './run.ts';

export interface RunSummary {
  lines: Line[];
  hasFindings: boolean;
  /** Something that was asked for could not be checked. */
  isIncomplete: boolean;
}

export function warningLine({ object, message, confidence, rule }: Finding): Line {
  return [
    styled('caution', 'warning'),
    `: ${object ? `${labelOf(object)}: ` : ''}${message}  [${confidence}, ${rule}]`,
  ];
}

/** `files` is undefined without `--out`. */
export async function summarizeRun(
  run: Run,
  files: string[] | undefined,
  flags: RunFlags,
): Promise<RunSummary> {
  const parts = await Promise.all(run.sources.map((source) => summarizeSource(source, flags)));
  const lines = parts.flatMap((part) => ['', ...part.lines]);
  const hasNoFault = flags.fault !== undefined && run.faultsInjected === 0;
  if (parts.length === 0)
    lines.push(
      '',
      styled(
        'caution',
        'linger: Nothing was checked: the command reached no cluster through Linger, and started no envtest.',
      ),
      ...(run.problems.size > 0
        ? []
        : ['It must read the kubeconfig that KUBECONFIG names, and run on this machine.', ENVTEST_NEEDS]),
    );
  if (run.sources.some(({ status }) => status.run?.envtest)) lines.push('', ENVTEST_LACKS);
  if (hasNoFault)
    lines.push(
      styled(
        'caution',
        'No fault was injected: no finalizer or status was written through the proxy. envtest does not use it.',
      ),
    );
  const [file] = files ?? [];
  if (files && file)
    lines.push(
      `Saved ${listNames(files, 10)}. Open it in VS Code, or run: ${shellCommand(['linger', 'history', file], SHELL)}`,
    );
  else if (!files && parts.some(({ hasFindings }) => hasFindings))
    lines.push('To see each write as it was sent, add --out FILE and open that file in VS Code.');
  return {
    lines,
    hasFindings: parts.some(({ hasFindings }) => hasFindings),
    isIncomplete:
      hasNoFault ||
      run.hasMissedEnvtest ||
      (parts.length === 0 && run.problems.size > 0) ||
      parts.some((part) => part.isIncomplete),
  };
}

/** Such a deletion fails the run also if it is not overdue yet. */
function neverEnds({ rule, confidence }: Finding): boolean {
  return rule === 'cleanup-not-repeatable' && confidence !== 'possible';
}

async function summarizeSource(source: Source, { verbose }: RunFlags): Promise<RunSummary> {
  const { history, status, settings } = source;
  const { writes, objects, faults, unwatched } = history.countRunRows();
  if (status.state === 'failed' || (!status.synced && writes > 0)) {
    const reason = status.error?.message ?? 'The command ended before Linger had listed the cluster.';
    const line = styled('caution', `linger: The writes to ${status.name} were not checked. ${reason}`);
    return { lines: [line], hasFindings: false, isIncomplete: true };
  }
  const found = runFindings(source);
  const { warning: warnings = [], hint: hints = [] } = Object.groupBy(found, ({ severity }) => severity);
  const { terminating, notices, unseen } = await unfinishedDeletions(source, (object) =>
    isTouched(source, object),
  );
  const stuck = terminating.filter((each) => each.stuck || each.causes.some(neverEnds)).length;
  const hasFindings = warnings.length > 0 || stuck > 0;
  const failed = failedReads(status.skipped);
  const isIncomplete = unseen > 0 || failed.length > 0;

  const verdict = [
    warnings.length > 0
      ? count(warnings.length, 'warning')
      : isIncomplete
        ? 'No warning so far'
        : 'No warning',
    ...(stuck > 0 ? [count(stuck, 'stuck deletion')] : []),
  ].join(' and ');
  const injected = faults > 0 ? `, with ${count(faults, 'injected fault')}` : '';
  const scope = ` in ${count(writes, 'write')} to ${count(objects, 'object')} of ${status.name}${injected}.`;
  const shown = verbose ? [...warnings, ...hints] : warnings;
  return {
    lines: [
      writes + faults === 0 && !hasFindings
        ? styled(
            'caution',
            `linger: The command sent no write to ${status.name}, so there was none to check.`,
          )
        : ['linger: ', styled(hasFindings ? 'bad' : isIncomplete ? 'caution' : 'good', verdict), scope],
      ...(shown.length > 0 ? ['', ...findingLines(shown)] : []),
      ...(terminating.length > 0
        ? [
            '',
            'Still terminating:',
            ...deletionSections(terminating, source.now(), settings, verbose).slice(0, -1),
          ]
        : []),
      ...notices,
      ...(unwatched > 0 && !status.run?.envtest
        ? [
            `No watch showed the result of ${count(unwatched, 'write')}, so only a refusal would have been found there.`,
          ]
        : []),
      ...skippedLines(verbose || status.run?.envtest ? status.skipped : failed),
      ...(hints.length > 0 && !verbose ? [`-v adds ${count(hints.length, 'hint')}.`] : []),
      ...rulesHint(shown),
    ],
    hasFindings,
    isIncomplete,
  };
}
