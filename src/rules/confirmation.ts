// What the editor and the CLI show before a write, or after its refusal. The lines contain text from the cluster, so show them as plain text.
import { everyFinding } from '../model/causes.ts';
import type { Finding } from '../model/findings.ts';
import { orderedFixes } from '../model/fixes.ts';
import { labelOf } from '../model/objects.ts';
import type { Stranded, WritePlan } from '../model/writes.ts';
import { dependentsLines } from '../text/dependents-text.ts';
import { shellCommand, type Shell } from '../text/escape.ts';
import { count, listNames, shorten } from '../text/format.ts';
import { catalogFacts } from './catalog.ts';

const MAX_LISTED = 6;

function strandedLines({ objects, kinds, skipped }: Stranded): string[] {
  const total = kinds.reduce((sum, [, amount]) => sum + amount, 0);
  const lines = [];
  if (total > 0) {
    const names = objects.map((object) => labelOf({ ...object, namespace: '' }));
    lines.push(
      `${count(total, 'object')} would stay in etcd with no namespace: ${listNames(names, MAX_LISTED, total)}.`,
    );
    if (total > MAX_LISTED)
      lines.push(
        `By kind: ${listNames(
          kinds.map(([kind, amount]) => `${kind} (${amount})`),
          MAX_LISTED,
        )}.`,
      );
  } else
    lines.push(`No object ${skipped.length > 0 ? 'that could be listed ' : ''}is left in the namespace.`);
  const [first] = skipped;
  if (first) {
    const kindsMissed = listNames(
      skipped.map(({ what }) => what),
      MAX_LISTED,
    );
    lines.push(
      `These kinds could not be listed, so more objects may be left: ${kindsMissed}. ${first.what}: ${shorten(first.reason, 200)}`,
    );
  }
  return lines;
}

export function destinationLine({ context, server }: WritePlan): string {
  return `Context: ${context} (${server})`;
}

/** With `shell`, the lines include the command of the fix. A dialog leaves it out, since its text cannot be copied. */
export function causeLines({ cause, catalog }: WritePlan, shell?: Shell): string[] {
  if (!cause) return [];
  const differsFromCatalog = cause.saferFix !== catalog?.saferWay;
  return [
    `Why it is stuck: ${cause.message}`,
    ...(cause.saferFix && differsFromCatalog ? [`Try this first: ${cause.saferFix}`] : []),
    ...(cause.saferCommand && shell ? [`  ${shellCommand(cause.saferCommand, shell)}`] : []),
  ];
}

/** What refused a write, why, and the fixes. As above, `shell` adds their commands. */
export function refusalLines(finding: Finding, shell?: Shell): string[] {
  return [
    ...everyFinding([finding]).map(({ message, confidence }) => `Cause: ${message} (${confidence})`),
    ...orderedFixes([finding]).flatMap(({ fix: { text, command } }) => [
      `Fix: ${text}`,
      ...(command && shell ? [`  ${shellCommand(command, shell)}`] : []),
    ]),
  ];
}

export function catalogLines({ catalog, request, typeName }: WritePlan): string[] {
  if (catalog)
    return catalogFacts({ ...catalog, destructive: typeName }).map(([label, text]) => `${label}: ${text}`);
  return request.action === 'remove-finalizer'
    ? [
        'This finalizer is not in the catalog. Its cleanup is skipped, so what its controller should delete may remain.',
      ]
    : [];
}

/** Paragraphs of lines. */
export function confirmationOf(plan: WritePlan, shell?: Shell): string[][] {
  return [
    [destinationLine(plan), plan.effect],
    plan.dependents ? dependentsLines(plan.dependents, plan.request.object.namespace) : [],
    plan.warnings.map((warning) => `Warning: ${warning}`),
    plan.stranded ? strandedLines(plan.stranded) : [],
    causeLines(plan, shell),
    catalogLines(plan),
  ].filter((lines) => lines.length > 0);
}
