import type { Command } from 'commander';
import { listScope } from '../explain/list-scope.ts';
import { scan, type ScanAnswer, type TerminatingObject } from '../explain/scan.ts';
import type { ExplainScope } from '../explain/scope.ts';
import { groupByFindings } from '../model/causes.ts';
import type { Finding } from '../model/findings.ts';
import { labelOf } from '../model/objects.ts';
import { deletionText } from '../text/deletion-text.ts';
import { withDocs } from '../text/report.ts';
import { findingLines, holdersText, rulesHint, skippedLines } from './findings-text.ts';
import { settingsFrom, withCluster, withFlags, type Flags } from './options.ts';
import { EXIT, print, printJson } from './output.ts';

const MAX_LISTED = 10;

export function addScanCommand(program: Command): void {
  const command = program
    .command('scan')
    .summary('list what is terminating, and why')
    .description(
      'List what is terminating, and why, along with warnings. It covers one namespace and the Namespace itself; -A covers the whole cluster. It only reads.',
    )
    .option('--deep', 'also read full objects, which finds overwritten defaults and stale status');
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
      const wrong =
        answer.terminating.some(({ stuck }) => stuck) ||
        answer.warnings.some(({ severity }) => severity === 'warning');
      process.exitCode = wrong ? EXIT.findings : EXIT.ok;
      if (flags.output === 'json') return printJson(scanJson(answer));
      const place = `${namespace ? `namespace ${namespace} of ` : ''}context ${cluster.client.context}`;
      print(scanLines(answer, scope, place));
      print(rulesHint([...answer.terminating.flatMap(({ causes }) => causes), ...answer.warnings]));
      if (namespace && !flags.namespace) print(['Use -A for all namespaces and for cluster-scoped objects.']);
    }),
  );
}

function scanJson({ terminating, warnings, skipped }: ScanAnswer): object {
  return {
    terminating: terminating.map(({ object, finalizers, deletion, stuck }) => ({
      ...object,
      finalizers,
      since: new Date(deletion.requested).toISOString(),
      deadline: new Date(deletion.deadline).toISOString(),
      stuck,
    })),
    findings: withDocs([...terminating.flatMap(({ causes }) => causes), ...warnings]),
    skipped,
  };
}

function scanLines(
  { terminating, warnings, skipped }: ScanAnswer,
  { now, settings }: ExplainScope,
  place: string,
): string[] {
  const of = (severity: Finding['severity']): Finding[] =>
    warnings.filter((finding) => finding.severity === severity);
  const objectLine = ({ object, deletion, stuck, finalizers }: TerminatingObject): string =>
    `${labelOf(object)}  ${deletionText(deletion, now, settings.stuckAfterSeconds)}${holdersText(stuck, finalizers)}`;
  const deletions = (objects: TerminatingObject[]): string[] =>
    groupByFindings(objects, ({ causes }) => causes).flatMap(({ members }, position) => [
      ...(position > 0 ? [''] : []),
      ...members.slice(0, MAX_LISTED).map(objectLine),
      ...(members.length > MAX_LISTED
        ? [`and ${members.length - MAX_LISTED} more with the same cause (-o json lists them)`]
        : []),
      ...(members.length > 1 ? [`All have the same cause. For ${labelOf(members[0].object)}:`] : []),
      ...findingLines(members[0].causes, members[0].object),
    ]);
  const section = <Item>(title: string, items: Item[], lines: (items: Item[]) => string[]): string[] =>
    items.length > 0
      ? [`${title} (${items.length})`, ...lines(items).map((line) => line && `  ${line}`), '']
      : [];

  const stuck = terminating.filter((object) => object.stuck);
  const scope = skipped.length > 0 && terminating.length === 0 ? `what could be read of ${place}` : place;
  return [
    ...section('Stuck', stuck, deletions),
    ...section(
      'Terminating',
      terminating.filter((object) => !object.stuck),
      deletions,
    ),
    ...section('Warnings', of('warning'), findingLines),
    ...section('Hints', of('hint'), findingLines),
    ...(skipped.length > 0 ? [...skippedLines(skipped).slice(1), ''] : []),
    stuck.length > 0 ? `${stuck.length} stuck in ${scope}.` : `Nothing is stuck in ${scope}.`,
  ];
}
