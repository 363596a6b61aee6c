// The answer of `scan`, and its exit code.
import { scanVerdict } from '../explain/scan-verdict.ts';
import type { ScanAnswer } from '../explain/scan.ts';
import type { ExplainScope } from '../explain/scope.ts';
import type { Finding } from '../model/findings.ts';
import { lookupFinalizer } from '../rules/catalog.ts';
import { markdownScanReport, withDocs, type ReportFacts } from '../text/report.ts';
import { styled } from '../text/styled.ts';
import { summarizeDeletions, type ScanFacts } from '../text/summary.ts';
import { deletionSections, exitCodeFor, section, terminatingJson } from './deletions-report.ts';
import { setExitCode } from './exit-code.ts';
import { findingLines, rulesHint, skippedLines } from './findings-text.ts';
import type { Flags } from './options.ts';
import { EXIT, print, printData, printMarkdown, wantsData } from './output.ts';
import type { ListedSource } from './sources.ts';
import { summaryLines } from './summary-lines.ts';

export function printScan(
  answer: ScanAnswer,
  { scope, context, namespace, place }: ListedSource,
  flags: Flags,
): void {
  setExitCode(exitCodeFor(answer.terminating, answer.warnings) === EXIT.findings, answer.skipped);
  if (wantsData(flags)) return printData(flags, { context, namespace, ...scanJson(answer) });
  const verdict = scanVerdict(answer, place);
  const facts: ReportFacts & ScanFacts = {
    place,
    now: scope.now,
    settings: scope.settings,
    lookup: lookupFinalizer,
    scope: { namespace, selector: flags.selector },
    dependentsOf: (uid) => scope.known.index.dependentsOf(uid),
  };
  if (flags.output === 'markdown')
    return printMarkdown(markdownScanReport(answer, verdict, facts, flags.verbose));
  const summary = summarizeDeletions(answer, verdict, facts);
  print(
    flags.verbose
      ? [styled(summary.tone, summary.verdict), ...scanLines(answer, scope)]
      : summaryLines(summary),
  );
  if (namespace && !flags.namespace) print(['Use -A for all namespaces and for cluster-scoped objects.']);
}

function scanJson({ terminating, warnings, skipped }: ScanAnswer): object {
  return {
    terminating: terminatingJson(terminating),
    findings: withDocs([...terminating.flatMap(({ causes }) => causes), ...warnings]),
    skipped,
  };
}

function scanLines(
  { terminating, warnings, skipped }: ScanAnswer,
  { now, settings }: ExplainScope,
): string[] {
  const of = (severity: Finding['severity']): Finding[] =>
    warnings.filter((finding) => finding.severity === severity);
  const lines = [
    '',
    ...deletionSections(terminating, now, settings, true),
    ...section('Warnings', of('warning'), findingLines),
    ...section('Hints', of('hint'), findingLines),
    ...(skipped.length > 0 ? [...skippedLines(skipped).slice(1), ''] : []),
    ...rulesHint([...terminating.flatMap(({ causes }) => causes), ...warnings]),
  ];
  return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
}
