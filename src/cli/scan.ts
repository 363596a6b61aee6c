import type { Command } from 'commander';
import { listScope } from '../explain/list-scope.ts';
import { scanVerdict } from '../explain/scan-verdict.ts';
import { scan, type ScanAnswer } from '../explain/scan.ts';
import type { ExplainScope } from '../explain/scope.ts';
import type { Finding } from '../model/findings.ts';
import { withDocs } from '../text/report.ts';
import { scopeText } from '../text/scope-text.ts';
import { deletionSections, exitCodeFor, section, terminatingJson } from './deletions-report.ts';
import { setExitCode } from './exit-code.ts';
import { findingLines, rulesHint, skippedLines } from './findings-text.ts';
import { settingsFrom, withCluster, withFlags, type Flags } from './options.ts';
import { EXIT, print, printJson } from './output.ts';

export function addScanCommand(program: Command): void {
  const command = program
    .command('scan')
    .summary('list what is terminating, and why')
    .description(
      'List what is terminating, and why, along with warnings. It covers one namespace and the Namespace itself; -A covers the whole cluster. It only reads.',
    )
    .option(
      '--deep',
      'also read full objects, which finds overwritten defaults, and custom resources that are not ready',
    );
  withFlags(
    command,
    'namespace',
    'allNamespaces',
    'context',
    'kubeconfig',
    'output',
    'stuckAfter',
    'exclude',
    'mute',
  ).action((flags: Flags & { deep?: boolean }) =>
    withCluster(flags, async (cluster, namespace) => {
      const settings = settingsFrom(flags);
      const scope = await listScope(cluster, { settings, namespace, deep: flags.deep ?? false });
      const answer = await scan(scope);
      const { context } = cluster.client;
      setExitCode(exitCodeFor(answer.terminating, answer.warnings) === EXIT.findings, answer.skipped);
      if (flags.output === 'json') return printJson({ context, namespace, ...scanJson(answer) });
      print([...scanLines(answer, scope), scanVerdict(answer, scopeText(context, namespace))]);
      print(rulesHint([...answer.terminating.flatMap(({ causes }) => causes), ...answer.warnings]));
      if (namespace && !flags.namespace) print(['Use -A for all namespaces and for cluster-scoped objects.']);
    }),
  );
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
  return [
    ...deletionSections(terminating, now, settings.stuckAfterSeconds),
    ...section('Warnings', of('warning'), findingLines),
    ...section('Hints', of('hint'), findingLines),
    ...(skipped.length > 0 ? [...skippedLines(skipped).slice(1), ''] : []),
  ];
}
