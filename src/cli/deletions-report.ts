// How `scan` and `history` report terminating objects.
import type { TerminatingObject } from '../explain/scan.ts';
import { groupByFindings } from '../model/causes.ts';
import type { WaitLimit } from '../model/deadlines.ts';
import type { Finding } from '../model/findings.ts';
import { labelOf } from '../model/objects.ts';
import { DEFAULT_SETTINGS } from '../model/settings.ts';
import { lookupFinalizer } from '../rules/catalog.ts';
import { deletionText } from '../text/deletion-text.ts';
import { plainText } from '../text/styled.ts';
import { summarizeDeletions } from '../text/summary.ts';
import { findingLines, holdersText } from './findings-text.ts';
import { EXIT } from './output.ts';
import { bodyLines } from './summary-lines.ts';

const MAX_LISTED = 10;

export function exitCodeFor(terminating: TerminatingObject[], findings: Finding[]): number {
  const wrong =
    terminating.some(({ stuck }) => stuck) || findings.some(({ severity }) => severity === 'warning');
  return wrong ? EXIT.findings : EXIT.ok;
}

export function terminatingJson(terminating: TerminatingObject[]): object[] {
  return terminating.map(({ object, finalizers, deletion, stuck }) => ({
    ...object,
    finalizers,
    since: new Date(deletion.requested).toISOString(),
    deadline: new Date(deletion.deadline).toISOString(),
    stuck,
  }));
}

/** The root causes, or with `verbose` the sections Stuck and Terminating with all evidence. The last line is empty. */
export function deletionSections(
  terminating: TerminatingObject[],
  now: number,
  { stuckAfterSeconds, pauses }: WaitLimit,
  verbose = false,
): string[] {
  if (!verbose) {
    const facts = {
      now,
      settings: { ...DEFAULT_SETTINGS, stuckAfterSeconds, pauses },
      lookup: lookupFinalizer,
    };
    const summary = summarizeDeletions({ terminating, warnings: [], skipped: [] }, '', facts);
    return [...bodyLines(summary).slice(1).map(plainText), 'All evidence: -v', ''];
  }
  const objectLine = ({ object, deletion, stuck, finalizers }: TerminatingObject): string =>
    `${labelOf(object)}  ${deletionText(deletion, now, { stuckAfterSeconds, pauses })}${holdersText(stuck, deletion, finalizers)}`;
  const lines = (objects: TerminatingObject[]): string[] =>
    groupByFindings(objects, ({ causes }) => causes).flatMap(({ members }, position) => [
      ...(position > 0 ? [''] : []),
      ...members.slice(0, MAX_LISTED).map(objectLine),
      ...(members.length > MAX_LISTED
        ? [`and ${members.length - MAX_LISTED} more with the same cause (-o json lists them)`]
        : []),
      ...(members.length > 1 ? [`All have the same cause. For ${labelOf(members[0].object)}:`] : []),
      ...findingLines(members[0].causes, members[0].object),
    ]);
  return [
    ...section(
      'Stuck',
      terminating.filter(({ stuck }) => stuck),
      lines,
    ),
    ...section(
      'Terminating',
      terminating.filter(({ stuck }) => !stuck),
      lines,
    ),
  ];
}

export function section<Item>(title: string, items: Item[], lines: (items: Item[]) => string[]): string[] {
  return items.length > 0
    ? [`${title} (${items.length})`, ...lines(items).map((line) => line && `  ${line}`), '']
    : [];
}
