import type { Command } from 'commander';
import type { Finding } from '../model/findings.ts';
import { labelOf } from '../model/objects.ts';
import { withDocs } from '../text/report.ts';
import { scan, type Scan, type Terminating } from '../explain/one-shot.ts';
import { findingLines, likeness, skippedLines, stateText } from './findings-text.ts';
import { settingsFrom, withCluster, withFlags, type Flags } from './options.ts';
import { EXIT, print, printJson } from './output.ts';

const MOST_LISTED = 10;

export function addScanCommand(program: Command): void {
  const command = program
    .command('scan')
    .summary('list what is terminating, and why')
    .description(
      'List what is terminating, and why, along with warnings. It covers one namespace and the Namespace itself; -A covers the whole cluster. It only reads.',
    )
    .option('--deep', 'also read whole objects, which finds overwritten defaults and stale status');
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
      const asking = { cluster, namespace, settings: settingsFrom(flags), kubeconfig: flags.kubeconfig };
      const result = await scan(asking, flags.deep ?? false);
      const wrong =
        result.terminating.some(({ stuck }) => stuck) ||
        result.findings.some(({ severity }) => severity === 'warning');
      process.exitCode = wrong ? EXIT.findings : EXIT.ok;
      if (flags.output === 'json') return printJson({ ...result, findings: withDocs(result.findings) });
      print(
        scanLines(
          result,
          `${namespace ? `namespace ${namespace} of ` : ''}context ${cluster.client.context}`,
        ),
      );
      if (namespace && !flags.namespace) print(['Use -A for all namespaces and for cluster-scoped objects.']);
    }),
  );
}

function scanLines({ terminating, findings, skipped }: Scan, place: string): string[] {
  const of = (severity: Finding['severity']): Finding[] =>
    findings.filter((finding) => finding.severity === severity);
  const causes = Map.groupBy(of('cause'), ({ object }) => object?.uid);
  const deletions = (objects: Terminating[]): string[] =>
    [...Map.groupBy(objects, ({ uid }) => likeness(causes.get(uid) ?? [])).values()].flatMap(
      (alike, position) => [
        ...(position > 0 ? [''] : []),
        ...alike.slice(0, MOST_LISTED).map((object) => `${labelOf(object)}  ${stateText(object)}`),
        ...(alike.length > MOST_LISTED
          ? [`and ${alike.length - MOST_LISTED} more with the same cause (-o json lists them)`]
          : []),
        ...(alike[0] && alike.length > 1 ? [`All alike; for ${labelOf(alike[0])}:`] : []),
        ...findingLines(causes.get(alike[0]?.uid) ?? [], alike[0]),
      ],
    );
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
