// The answer of `why`, and its exit code.
import type { ExplainScope } from '../explain/scope.ts';
import type { WhyAnswer } from '../explain/why.ts';
import { labelOf } from '../model/objects.ts';
import { lookupFinalizer } from '../rules/catalog.ts';
import { markdownReport, withDocs } from '../text/report.ts';
import { styled } from '../text/styled.ts';
import { isLate, stateRemark, stateText, summarizeWhy } from '../text/summary.ts';
import { setExitCode } from './exit-code.ts';
import { findingLines, holdersText, rulesHint, skippedLines } from './findings-text.ts';
import type { Flags } from './options.ts';
import { print, printData, printMarkdown, wantsData } from './output.ts';
import { summaryLines } from './summary-lines.ts';

export function printWhy(
  answer: WhyAnswer,
  { now, settings }: ExplainScope,
  context: string,
  flags: Flags,
): void {
  const { object, state, metadata, deletion, findings, skipped, notReady } = answer;
  const stuck = isLate(answer, now, settings);
  const wrong = state === 'unreadable' || stuck || findings.some(({ severity }) => severity === 'warning');
  setExitCode(wrong, skipped);
  if (wantsData(flags)) {
    const readiness = notReady && {
      state: notReady.state,
      since: new Date(notReady.since).toISOString(),
      overdue: stuck,
    };
    return printData(flags, { context, object, notReady: readiness, findings: withDocs(findings), skipped });
  }
  const facts = { place: context, now, settings, lookup: lookupFinalizer };
  if (flags.output === 'markdown') return printMarkdown(markdownReport(answer, facts));
  // An answer that finds nothing may come from the wrong cluster.
  const where = wrong ? '' : ` (${flags.from === undefined ? 'context' : 'from'} ${context})`;
  const summary = summarizeWhy(answer, facts, where);
  if (!flags.verbose) return print(summaryLines(summary));
  const rest = deletion
    ? holdersText(stuck, deletion, metadata?.finalizers ?? [])
    : stateRemark(answer, now, settings);
  print([
    styled(summary.tone, `${labelOf(object)} ${stateText(answer, now, settings)}${rest}${where}`),
    ...findingLines(findings, object),
    ...skippedLines(skipped),
    ...(findings.length > 0 ? ['', ...rulesHint(findings)] : []),
  ]);
}
