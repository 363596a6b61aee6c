// Findings for readers outside the editor: where a rule is documented, and a report for an incident ticket.
import { mergeFinalizers, rootCauses } from '../model/causes.ts';
import type { Explanation, Finding, ObjectState } from '../model/findings.ts';
import { deletionOf, labelOf } from '../model/objects.ts';
import type { Settings } from '../model/settings.ts';
import { deletionText } from './deletion-text.ts';
import { escapeMarkdown, printable, shellCommand } from './escape.ts';
import { duration } from './format.ts';
import { maskFinding, maskSkipped } from './mask-findings.ts';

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

export interface ReportFacts {
  /** The context, or the file's name. */
  place: string;
  now: number;
  settings: Settings;
}

/** Follows the object's name: `is not terminating`, `has been stuck for 2 h`, `has not been ready for 2 h`. */
export function stateText(
  { state, metadata, notReady }: ObjectState & Pick<Explanation, 'notReady'>,
  now: number,
  settings: Settings,
): string {
  const deletion = metadata && deletionOf(metadata);
  if (deletion) return `has been ${deletionText(deletion, now, settings.stuckAfterSeconds)}`;
  if (notReady)
    return `${notReady.shownBy === 'no status' ? 'has had no status' : 'has not been ready'} for ${duration(now - notReady.since)}`;
  return { exists: 'is not terminating', gone: 'is gone', unreadable: 'cannot be read' }[state];
}

/** A report is made to be shared, so its credentials are always masked. */
export function markdownReport(
  { object, findings, skipped, state, metadata, notReady }: Explanation & ObjectState,
  { place, now, settings }: ReportFacts,
): string {
  const deletion = metadata && deletionOf(metadata);
  const details = {
    Source: place,
    Time: new Date(now).toISOString(),
    'API version': object.apiVersion,
    UID: object.uid,
    'Deletion requested': deletion && new Date(deletion.requested).toISOString(),
    Finalizers: metadata?.finalizers?.join(', '),
  };
  const merged = mergeFinalizers(findings).map((finding) => maskFinding(finding));
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? ['', `### ${title}`, '', ...lines] : [];
  const lines = (severe: boolean): string[] =>
    merged
      .filter(({ severity }) => (severity === 'cause') === severe)
      .flatMap((finding) => outline(finding, object.uid));
  return [
    `## ${escapeMarkdown(labelOf(object))} ${stateText({ state, metadata, notReady }, now, settings)}`,
    '',
    ...Object.entries(details).flatMap(([name, value]) =>
      value ? `- **${name}:** ${escapeMarkdown(value)}` : [],
    ),
    ...section(
      'Root cause',
      rootCauses(merged).map(({ message, confidence }) => `- ${escapeMarkdown(message)} (${confidence})`),
    ),
    ...section(notReady ? 'Why it is not ready' : 'Why it is not deleted', lines(true)),
    ...section('Warnings', lines(false)),
    ...section(
      'Not checked',
      skipped.map((each) => `- ${escapeMarkdown(`${each.what}: ${maskSkipped(each).reason}`)}`),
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
