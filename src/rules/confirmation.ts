// What the editor and the CLI show before a write. Every line is plain text from the cluster.
import { labelOf } from '../model/objects.ts';
import { count, shorten } from '../text/format.ts';
import type { Stranded, WritePlan } from '../model/writes.ts';
import { catalogFacts } from './catalog.ts';

const LISTED = 6;

/** The first few, and how many more there are. */
export function few(items: readonly string[], total = items.length): string {
  const shown = items.slice(0, LISTED);
  return shown.join(', ') + (total > shown.length ? ` and ${total - shown.length} more` : '');
}

function strandedLines({ objects, kinds, skipped }: Stranded): string[] {
  const total = kinds.reduce((sum, [, amount]) => sum + amount, 0);
  const lines = [];
  if (total > 0) {
    const names = objects.map((object) => labelOf({ ...object, namespace: '' }));
    lines.push(`${count(total, 'object')} would be stranded: ${few(names, total)}.`);
    if (total > LISTED) lines.push(`By kind: ${few(kinds.map(([kind, amount]) => `${kind} (${amount})`))}.`);
  } else lines.push(`Nothing ${skipped.length > 0 ? 'that could be listed ' : ''}would be stranded.`);
  const [first] = skipped;
  if (first) {
    const kindsMissed = few(skipped.map(({ what }) => what));
    lines.push(
      `Could not be listed, so more may be stranded: ${kindsMissed}. ${first.what}: ${shorten(first.reason, 200)}`,
    );
  }
  return lines;
}

export function destinationLine({ context, server }: WritePlan): string {
  return `Context: ${context} (${server})`;
}

export function causeLines({ cause, catalog }: WritePlan): string[] {
  if (!cause) return [];
  const isNews = cause.saferFix !== catalog?.saferWay;
  return [
    `Why it is stuck: ${cause.message}`,
    ...(cause.saferFix && isNews ? [`Try this first: ${cause.saferFix}`] : []),
  ];
}

export function catalogLines({ catalog, request, typeName }: WritePlan): string[] {
  if (catalog)
    return catalogFacts({ ...catalog, destructive: typeName }).map(([label, text]) => `${label}: ${text}`);
  return request.action === 'remove-finalizer'
    ? ['This finalizer is not in the catalog. Whatever its controller would have cleaned up is left behind.']
    : [];
}

/** Paragraphs of lines. */
export function confirmationOf(plan: WritePlan): string[][] {
  return [
    [destinationLine(plan), plan.effect],
    plan.warnings.map((warning) => `Warning: ${warning}`),
    plan.stranded ? strandedLines(plan.stranded) : [],
    causeLines(plan),
    catalogLines(plan),
  ].filter((lines) => lines.length > 0);
}
