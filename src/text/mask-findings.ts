// Masks what findings quote from a cluster, for a reader who must not see credentials.
import type { Finding } from '../model/findings.ts';
import type { Skipped } from '../model/skipped.ts';
import { isSensitiveField } from './mask-names.ts';
import { maskText, type Hide } from './mask-text.ts';

/** Evidence that quotes a field's value, often shortened so that its form no longer shows. */
const QUOTED_VALUE =
  /^(?:"[^"]*" sets it to (?<set>[^]*)\.|(?<field>status.*?) changed to (?<to>[^]*) at \S+)$/d;
/** Rules that quote a value only as above. Any other finding about a sensitive field loses its sentences. */
const QUOTE_NOTHING_ELSE = [
  'field-fight',
  'field-pruned',
  'rewrite-loop',
  'status-erased',
  'status-hot-loop',
];

export function maskFinding(finding: Finding, hide: Hide = () => '(masked)'): Finding {
  const { rule, message, evidence, field = '', fixes, causes } = finding;
  const rest = { ...finding, causes: causes?.map((cause) => maskFinding(cause, hide)) };
  if (isSensitiveField(field) && !QUOTE_NOTHING_ELSE.includes(rule))
    return { ...rest, message: `The values of ${field} are masked.`, evidence: [], fixes: undefined };
  return {
    ...rest,
    message: maskText(message, hide),
    evidence: evidence.map((each) => ({ ...each, text: maskEvidence(each.text, field, hide) })),
    fixes: fixes?.map((fix) => ({
      ...fix,
      text: maskText(fix.text, hide),
      command: fix.command?.map((word) => maskText(word, hide)),
    })),
  };
}

export function maskSkipped(skipped: Skipped, hide?: Hide): Skipped {
  const { reason, command } = skipped;
  return { ...skipped, reason: maskText(reason, hide), ...(command && { command: maskText(command, hide) }) };
}

function maskEvidence(text: string, findingsField: string, hide: Hide): string {
  const match = QUOTED_VALUE.exec(text);
  const [start, end] = match?.indices?.groups?.set ?? match?.indices?.groups?.to ?? [];
  if (start === undefined) return maskText(text, hide);
  const [field, value] = [match?.groups?.field ?? findingsField, text.slice(start, end)];
  // Only the object shows whether `data` is a Secret's, what a `value` is named, or what a shortened value holds.
  const isSecret =
    isSensitiveField(field) || /\b(?:data|stringData|value)\b/.test(field) || /…|\\n/.test(value);
  return text.slice(0, start) + (isSecret ? hide(value) : maskText(value, hide)) + text.slice(end);
}
