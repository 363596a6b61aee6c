// Findings for readers outside the editor: where a rule is documented, and a report for an incident ticket.
import type { Explanation, Finding } from '../model/findings.ts';
import { deletionOf, isStuck, labelOf, type ObjectMeta } from '../model/objects.ts';
import type { Settings } from '../model/settings.ts';
import { escapeMarkdown, printable, shellCommand } from './escape.ts';
import { duration } from './format.ts';

/** Relative to the root of the package. */
export function ruleDoc(rule: string): string {
  return `docs/rules.md#${rule}`;
}

export type Documented = Omit<Finding, 'causes'> & { doc: string; causes?: Documented[] };

export function withDocs(findings: Finding[]): Documented[] {
  return findings.map(({ causes, ...finding }) => ({
    ...finding,
    doc: ruleDoc(finding.rule),
    ...(causes && { causes: withDocs(causes) }),
  }));
}

/** Each finding, followed by its causes at any depth. */
export function everyFinding(findings: Finding[]): Finding[] {
  return findings.flatMap((finding) => [finding, ...everyFinding(finding.causes ?? [])]);
}

/** The causes that have no cause of their own, each once. */
export function rootCauses(findings: Finding[]): Finding[] {
  const roots = everyFinding(findings).filter(
    ({ severity, causes }) => severity === 'cause' && !causes?.length,
  );
  return [...Map.groupBy(roots, ({ rule, message }) => `${rule} ${message}`).values()].flatMap(
    ([first]) => first ?? [],
  );
}

export interface ReportFacts {
  /** Undefined for an object that is gone. */
  metadata: ObjectMeta | undefined;
  /** The context, or the file's name. */
  place: string;
  now: number;
  settings: Settings;
}

export function markdownReport({ object, findings, skipped }: Explanation, facts: ReportFacts): string {
  const { metadata, place, now, settings } = facts;
  const deletion = metadata && deletionOf(metadata);
  const state = !deletion
    ? metadata
      ? 'is not terminating'
      : 'is gone'
    : `is ${isStuck(deletion, now, settings.stuckAfterSeconds) ? 'stuck' : 'terminating'}`;
  const details = {
    Source: place,
    Time: new Date(now).toISOString(),
    'API version': object.apiVersion,
    UID: object.uid,
    'Deletion requested':
      deletion &&
      `${new Date(deletion.requested).toISOString()}, ${duration(now - deletion.requested)} before`,
    Finalizers: metadata?.finalizers?.join(', '),
  };
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? ['', `### ${title}`, '', ...lines] : [];
  const lines = (severe: boolean): string[] =>
    findings
      .filter(({ severity }) => (severity === 'cause') === severe)
      .flatMap((finding) => outline(finding, object.uid));
  return [
    `## ${escapeMarkdown(labelOf(object))} ${state}`,
    '',
    ...Object.entries(details).flatMap(([name, value]) =>
      value ? `- **${name}:** ${escapeMarkdown(value)}` : [],
    ),
    ...section(
      'Root cause',
      rootCauses(findings).map(({ message, confidence }) => `- ${escapeMarkdown(message)} (${confidence})`),
    ),
    ...section('Why it waits', lines(true)),
    ...section('Warnings', lines(false)),
    ...section(
      'Not checked',
      skipped.map(({ what, reason }) => `- ${escapeMarkdown(`${what}: ${reason}`)}`),
    ),
    '',
  ].join('\n');
}

function outline(finding: Finding, parent: string | undefined): string[] {
  const { rule, message, confidence, object, evidence, fixes = [], causes = [] } = finding;
  const about = object && object.uid !== parent ? `${labelOf(object)}: ` : '';
  const nested = [
    ...evidence.map(({ text }) => `- Evidence: ${escapeMarkdown(text)}`),
    ...fixes.map(
      ({ text, command }) =>
        `- Way out: ${escapeMarkdown(text)}${command ? ` ${code(shellCommand(command))}` : ''}`,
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
