// Findings for readers outside the editor: where a rule is documented, and a report for an incident ticket.
import { mergeFinalizers } from '../model/causes.ts';
import type { Explanation, Finding, ObjectState } from '../model/findings.ts';
import { labelOf } from '../model/objects.ts';
import { splitCommand } from '../model/skipped.ts';
import { HOLDS_HEADER } from './cause-summary.ts';
import { escapeMarkdown, printable, shellCommand } from './escape.ts';
import { maskFinding, maskSkipped } from './mask-findings.ts';
import {
  restText,
  summarizeDeletions,
  summarizeWhy,
  type Deletions,
  type Entry,
  type ScanFacts,
  type Summary,
  type SummaryFacts,
} from './summary.ts';

/** The command that explains a rule. */
export function ruleDoc(rule: string): string {
  return `linger rules ${rule}`;
}

export type Documented = Omit<Finding, 'causes'> & { doc: string; causes?: Documented[] };

export function withDocs(findings: Finding[]): Documented[] {
  return findings.map(({ causes, ...finding }) => ({
    ...finding,
    doc: ruleDoc(finding.rule),
    ...(causes && { causes: withDocs(causes) }),
  }));
}

export interface ReportFacts extends SummaryFacts {
  /** The context, or the file's name. */
  place: string;
}

/** A job summary on GitHub holds 1 MiB. */
const MAX_ENTRIES = 25;

/** A report is made to be shared, so its credentials are always masked. */
export function markdownReport(answer: Explanation & ObjectState, facts: ReportFacts): string {
  const { object, metadata, deletion, notReady } = answer;
  const findings = answer.findings.map((finding) => maskFinding(finding));
  const summary = summarizeWhy({ ...answer, findings }, facts);
  const details = {
    'API version': object.apiVersion,
    UID: object.uid,
    'Deletion requested': deletion && new Date(deletion.requested).toISOString(),
    Finalizers: metadata?.finalizers?.join(', '),
  };
  const lines = (severe: boolean): string[] =>
    mergeFinalizers(findings)
      .filter(({ severity }) => (severity === 'cause') === severe)
      .flatMap((finding) => outline(finding, object.uid));
  return reportOf({ ...summary, warnings: [] }, facts, details, [
    ...section(notReady ? 'Why it is not ready' : 'Why it is not deleted', lines(true)),
    ...section('Warnings', lines(false)),
  ]);
}

/** The same for a scan. Only with `verbose` does it have the evidence for every object. */
export function markdownScanReport(
  { terminating, warnings, skipped }: Deletions,
  verdict: string,
  facts: ReportFacts & ScanFacts,
  verbose = false,
): string {
  const mask = (findings: readonly Finding[]): Finding[] => findings.map((finding) => maskFinding(finding));
  const masked = {
    terminating: terminating.map((each) => ({ ...each, causes: mask(each.causes) })),
    warnings: mask(warnings),
    skipped,
  };
  const all = verbose
    ? [...masked.terminating.flatMap(({ causes }) => mergeFinalizers(causes)), ...masked.warnings]
    : [];
  const evidence = all.flatMap((finding) => outline(finding, undefined));
  return reportOf(summarizeDeletions(masked, verdict, facts), facts, {}, section('All evidence', evidence));
}

function reportOf(
  { verdict, causes, warnings, unexamined, skipped }: Summary,
  { place, now }: ReportFacts,
  details: Record<string, string | undefined>,
  evidence: string[],
): string {
  const about = { Source: place, Time: new Date(now).toISOString(), ...details };
  return [
    `## ${escapeMarkdown(verdict)}`,
    ...entryLines(causes),
    ...entryLines(warnings),
    ...section('Not checked', [
      ...(unexamined ? [`- ${escapeMarkdown(unexamined)}`] : []),
      ...skipped.map((each) => {
        const { words, command } = splitCommand(maskSkipped(each));
        return `- ${escapeMarkdown(`${each.what}: ${words}`)}${command ? ` ${code(command)}` : ''}`;
      }),
    ]),
    ...section(
      'Details',
      Object.entries(about).flatMap(([name, value]) =>
        value ? `- **${name}:** ${escapeMarkdown(value)}` : [],
      ),
    ),
    ...evidence,
    '',
  ].join('\n');
}

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? ['', `### ${title}`, '', ...lines] : [];
}

function entryLines(entries: Entry[]): string[] {
  const row = (cells: string[]): string => `| ${cells.map(escapeMarkdown).join(' | ')} |`;
  const rest = entries.slice(MAX_ENTRIES);
  const blocks = entries.slice(0, MAX_ENTRIES).flatMap((entry) => {
    const { notes, rows, best, wayOut } = entry.details();
    return [
      entry.heading ? [`### ${escapeMarkdown(entry.heading)}`] : [],
      notes.map((note) => `- ${escapeMarkdown(note)}`),
      rows.length > 0 ? [row(HOLDS_HEADER), '| --- | --- | --- |', ...rows.map(row)] : [],
      ...[best ?? [], wayOut ?? []]
        .flat()
        .map(({ label, text, commands }) => [
          [
            `**${escapeMarkdown(label)}:**`,
            escapeMarkdown(text),
            ...commands.map((each) => code(shellCommand(each))),
          ]
            .filter(Boolean)
            .join(' '),
        ]),
    ];
  });
  return [...blocks, rest.length > 0 ? [`And ${escapeMarkdown(restText(rest))}.`] : []].flatMap((block) =>
    block.length > 0 ? ['', ...block] : [],
  );
}

function outline(finding: Finding, parent: string | undefined): string[] {
  const { rule, message, confidence, object, evidence, fixes = [], causes = [] } = finding;
  const about = object && object.uid !== parent ? `${labelOf(object)}: ` : '';
  const nested = [
    ...evidence.map(({ text }) => `- Evidence: ${escapeMarkdown(text)}`),
    ...fixes.map(
      ({ text, command }) =>
        `- Fix: ${escapeMarkdown(text)}${command ? ` ${code(shellCommand(command))}` : ''}`,
    ),
    ...causes.flatMap((cause) => outline(cause, object?.uid ?? parent)),
  ];
  return [
    `- **${escapeMarkdown(about + message)}** (${confidence}, ${code(rule)})`,
    ...nested.map((line) => `  ${line}`),
  ];
}

/** A code span whose fence is longer than any run of backticks inside it. */
function code(text: string): string {
  const longest = Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length));
  const [fence, pad] = ['`'.repeat(longest + 1), longest > 0 ? ' ' : ''];
  return `${fence}${pad}${printable(text)}${pad}${fence}`;
}
