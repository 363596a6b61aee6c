import { once } from 'node:events';
import { basename } from 'node:path';
import type { Command } from 'commander';
import type { FileHistory } from '../explain/read-history.ts';
import type { RowDiff } from '../explain/row-diff.ts';
import type { Finding } from '../model/findings.ts';
import { isRevision, type Gap, type Row } from '../model/history.ts';
import { labelOf } from '../model/objects.ts';
import { escapeMarkdown, printable, printableJson } from '../text/escape.ts';
import { count, duration, shorten } from '../text/format.ts';
import { unreadText } from '../text/scope-text.ts';
import { deletionSections, exitCodeFor, terminatingJson } from './deletions-report.ts';
import { setExitCode } from './exit-code.ts';
import { findingLines, rulesHint } from './findings-text.ts';
import { warnAboutNames } from './name-checks.ts';
import { settingsFrom, withFlags, type Flags } from './options.ts';
import { EXIT, print, printData } from './output.ts';
import { showReadProgress } from './progress-line.ts';
import { splitTypeName } from './type-name.ts';

type DiffOf = (row: Row) => RowDiff | undefined;
type HistoryFlags = Flags & { mask?: boolean; diff?: boolean };

const ROW_LISTS = [
  ['changes', true],
  ['notes', false],
] as const;

export function addHistoryCommand(program: Command): void {
  const command = program
    .command('history')
    .description('show the changes, warnings and stuck deletions in a recording or an audit log, offline')
    .argument(
      '<file>',
      'a .linger file, or an audit log (JSON lines, an array, or an EKS or AKS export; gzip too)',
    )
    .argument('[TYPE/NAME...]', 'only objects with this name, deleted ones too; also TYPE NAME')
    .option('-n, --namespace <name>', 'only this namespace (default: all)')
    .option('--mask', 'mask env values, and what looks like a credential (always on for markdown)')
    .option('--diff', 'show the structural diff of each change');
  withFlags(command, 'report', 'verbose', 'allNamespaces', 'mute', 'loopWrites', 'stuckAfter').action(
    async (file: string, typeName: string[], flags: HistoryFlags) => {
      warnAboutNames(flags);
      const { readHistory } = await import('../explain/read-history.ts');
      const settings = settingsFrom(flags);
      const namespace = flags.allNamespaces ? '' : (flags.namespace ?? '');
      const history = await readHistory(file, {
        object: typeName.length > 0 ? splitTypeName(typeName.join('/')) : undefined,
        namespace,
        settings,
        mask: flags.mask === true || flags.output === 'markdown',
        onProgress: showReadProgress,
      });
      const diffOf = flags.diff ? history.diffOf : undefined;
      const hasFindings = exitCodeFor(history.terminating, history.findings) === EXIT.findings;
      print(history.notices, process.stderr);
      setExitCode(hasFindings, history.skipped);
      if (!hasFindings && history.unseen > 0) process.exitCode = EXIT.failed;
      const text = lines(history, typeName.length > 0, namespace, diffOf, flags.verbose);
      if (flags.output === 'json') await stream(asJson(history, diffOf));
      else if (flags.output === 'yaml') await printYaml(history, diffOf);
      else await stream(flags.output === 'markdown' ? asMarkdown(file, history, text) : asText(text));
      await history.close();
    },
  );
}

/** A long history is never held as one string. */
async function stream(pieces: Iterable<string>): Promise<void> {
  let text = '';
  for (const piece of pieces) {
    text += piece;
    if (text.length < 65_536) continue;
    if (!process.stdout.write(text)) await once(process.stdout, 'drain');
    text = '';
  }
  process.stdout.write(text);
}

function allFindings({ terminating, findings }: FileHistory): Finding[] {
  return [...terminating.flatMap(({ causes }) => causes), ...findings];
}

function iso(time: number): string {
  return new Date(time).toISOString();
}

function* dataRows(history: FileHistory, revisions: boolean, diffOf: DiffOf | undefined): Generator<object> {
  for (const row of history.rows()) {
    const { object, type, resourceVersion, time, writer, inferred, phrases } = row;
    if (isRevision(type) !== revisions) continue;
    const { manager = null, subresource, user } = writer;
    const diff = diffOf?.(row);
    yield {
      object,
      type,
      resourceVersion: resourceVersion || undefined,
      time: iso(time),
      manager,
      subresource,
      user,
      inferred,
      summary: phrases.join('; '),
      ...(diff && { diff: diff.json?.() ?? {}, metadataOnly: diff.metadataOnly }),
    };
  }
}

function dataBesidesRows(history: FileHistory): object {
  const { skipped, notices, badLines, incomplete } = history;
  const [terminating, findings] = [terminatingJson(history.terminating), allFindings(history)];
  const gaps = history.gaps.map((gap) => ({ ...gap, from: iso(gap.from), to: iso(gap.to) }));
  return { gaps, terminating, findings, skipped, notices, badLines, incomplete };
}

function* asJson(history: FileHistory, diffOf: DiffOf | undefined): Generator<string> {
  for (const [name, revisions] of ROW_LISTS) {
    yield `${revisions ? '{' : ','}\n  "${name}": [`;
    let separator = '';
    for (const row of dataRows(history, revisions, diffOf)) {
      yield `${separator}\n    ${printableJson(row)}`;
      separator = ',';
    }
    yield '\n  ]';
  }
  yield `,${printableJson(dataBesidesRows(history), 2).slice(1)}\n`;
}

/** Lists of one row each, printed in turn, are one YAML list. */
async function printYaml(history: FileHistory, diffOf: DiffOf | undefined): Promise<void> {
  const yaml = { output: 'yaml' };
  for (const [name, revisions] of ROW_LISTS) {
    let isEmpty = true;
    for (const row of dataRows(history, revisions, diffOf)) {
      if (isEmpty) print([`${name}:`]);
      isEmpty = false;
      printData(yaml, [row]);
      if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
    }
    if (isEmpty) printData(yaml, { [name]: [] });
  }
  printData(yaml, dataBesidesRows(history));
}

function* asText(lines: Iterable<string>): Generator<string> {
  for (const line of lines) yield `${printable(line)}\n`;
}

/** No text can end an indented code block, as it could a fenced one. */
function* asMarkdown(file: string, { notices }: FileHistory, lines: Iterable<string>): Generator<string> {
  yield `## History in ${escapeMarkdown(basename(file))}\n\n`;
  for (const notice of notices) yield `${escapeMarkdown(notice)}\n\n`;
  for (const line of lines) yield line === '' ? '\n' : `    ${printable(line)}\n`;
}

function* lines(
  history: FileHistory,
  oneObject: boolean,
  namespace: string,
  diffOf: DiffOf | undefined,
  verbose = false,
): Generator<string> {
  const { findings, terminating, gaps, skipped } = history;
  let [changes, quiet] = [0, 0];
  /** For each object, its latest run of writes to the same fields, or of requests with the same outcome. */
  const runs = new Map<string, { row: Row; length: number }>();
  const folded = (run?: { row: Row; length: number }): string[] => {
    const hidden = run ? run.length - shownOfRun(run.row) : 0;
    if (!run || hidden <= 0) return [];
    const more = !isRevision(run.row.type)
      ? count(hidden, 'more time')
      : `${count(hidden, 'more write')} to the same fields`;
    const quoted = run.row.type === 'log' ? `: ${shorten(run.row.phrases.join('; '), 60)}` : '';
    return [`${iso(run.row.time)}  ${labelOf(run.row.object)}  … ${more}${quoted}`];
  };
  for (const row of history.rows()) {
    if (row.type === 'listed' && !oneObject && !row.inferred && row.writer.user === undefined) {
      quiet++;
      continue;
    }
    changes += Number(row.type !== 'log');
    // An operator logs several lines in turn, between its writes. Each is a run of its own, which nothing ends.
    const key = row.type === 'log' ? `${row.object.uid} ${row.shape}` : row.object.uid;
    const run = runs.get(key);
    const length = row.shape !== 0 && run?.row.shape === row.shape ? run.length + 1 : 1;
    if (length === 1) yield* folded(run);
    runs.delete(key);
    const isFolded = !isRevision(row.type) || !(oneObject || diffOf);
    if (row.shape !== 0 && isFolded) runs.set(key, { row, length });
    if (length <= shownOfRun(row))
      yield `${iso(row.time)}  ${labelOf(row.object)}  ${writerOf(row)}  ${row.phrases.join('; ')}${row.inferred ? '  (inferred)' : ''}`;
    yield* diffLines(diffOf?.(row));
  }
  for (const run of runs.values()) yield* folded(run);
  if (gaps.length > 0) yield* ['', 'Gaps, in which writes may have been missed:', ...gapLines(gaps)];
  if (skipped.length > 0)
    yield* ['', 'Not recorded:', ...skipped.map(({ what, reason }) => `  ${what}: ${reason}`)];
  if (terminating.length > 0)
    yield* [
      '',
      'At the end of the file:',
      ...deletionSections(terminating, history.end, history.limit, verbose).slice(0, -1),
    ];
  if (findings.length > 0) yield* ['', ...findingLines(findings)];
  yield* rulesHint(allFindings(history)).flatMap((hint) => ['', hint]);
  const stuck = terminating.filter((object) => object.stuck).length;
  const notCounted = history.unseen + history.unattended;
  const deletions = `${stuck > 0 ? `, ${stuck} stuck` : ''}${notCounted > 0 ? `, ${count(notCounted, 'unfinished deletion')} not counted` : ''}`;
  const warnings = findings.filter(({ severity }) => severity === 'warning').length;
  yield* [
    '',
    `${count(changes, 'change')}, ${count(warnings, 'warning')}${deletions}${namespace && ` in namespace ${namespace}`}${quiet > 0 ? `; the first state of ${count(quiet, 'object')} is not shown` : ''}.`,
  ];
  if (history.incomplete) yield `There may be more: ${unreadText(skipped)}.`;
}

function diffLines(diff: RowDiff | undefined): string[] {
  const lines = [
    ...(diff?.lines?.() ?? []),
    ...(diff?.metadataOnly ? ['  (only the metadata can be compared)'] : []),
  ];
  return lines.map((line) => `  ${line}`);
}

/** Each write of a run has its own values, but each refusal says the same. A log line may follow each of a few writes. */
function shownOfRun({ type }: Row): number {
  return isRevision(type) ? 10 : type === 'log' ? 3 : 1;
}

function writerOf({ type, alarming, writer: { manager, subresource, user } }: Row): string {
  if (type === 'log') return alarming ? '[log · error]' : '[log]';
  if (type === 'fault') return '[linger run]';
  const known = [manager, subresource, user].filter((part) => part !== undefined).join(' · ');
  return `[${type === 'event' ? `Event${known && ` · ${known}`}` : known || 'writer unknown'}]`;
}

/** An outage makes a gap for every kind; those are one line. */
function gapLines(gaps: Gap[]): string[] {
  return [...Map.groupBy(gaps, ({ reason, to }) => `${reason} ${Math.floor(to / 60_000)}`).values()].map(
    (group) => {
      const from = Math.min(...group.map((gap) => gap.from));
      const to = Math.max(...group.map((gap) => gap.to));
      return `  ${iso(from)} for ${duration(to - from)}  ${group.length === 1 ? (group[0]?.kind ?? '') : count(group.length, 'kind')}: ${group[0]?.reason ?? ''}`;
    },
  );
}
