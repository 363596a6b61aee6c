import { groupByFindings, mergeFinalizers } from '../model/causes.ts';
import type { Finding } from '../model/findings.ts';
import { labelOf, type Deletion, type ObjectRef } from '../model/objects.ts';
import { splitCommand, type Skipped } from '../model/skipped.ts';
import { notStuckText } from '../text/deletion-text.ts';
import { shellCommand } from '../text/escape.ts';
import { listNames, shorten } from '../text/format.ts';
import { ruleDoc } from '../text/report.ts';

export const SHELL = process.platform === 'win32' ? 'powershell' : 'posix';
const MAX_NAMED = 5;

/**
 * Findings as a tree, each with its evidence and fixes. Findings about an object other than `subject`
 * go under its name, and objects that have the same findings share one branch.
 */
export function findingLines(findings: Finding[], subject?: ObjectRef): string[] {
  const byObject = Map.groupBy(findings, ({ object }) =>
    object?.uid === subject?.uid ? undefined : object?.uid,
  );
  const own = mergeFinalizers(byObject.get(undefined) ?? []);
  byObject.delete(undefined);
  const others = groupByFindings(byObject.values(), (ofObject) => ofObject).map(({ members }) => {
    const objects = members.flatMap(([finding]) => finding?.object ?? []);
    return [namesLine(objects), ...findingLines(members[0], objects[0])];
  });
  const branches = [...own.map((finding) => branchOf(finding, subject)), ...others];
  return subject ? withTreeLines(branches) : branches.flat();
}

/** Says how to get the explanation of the rules that the output names. Print it once. */
export function rulesHint(findings: readonly { rule: string }[]): string[] {
  const [first] = findings;
  return first
    ? [`To read about a rule, give its id to "linger rules", for example: ${ruleDoc(first.rule)}`]
    : [];
}

function namesLine(objects: ObjectRef[]): string {
  const [first = '', ...rest] = objects.map(labelOf);
  return rest.length > 0 ? `${first} (the same for ${listNames(rest, MAX_NAMED - 1)})` : first;
}

function branchOf(finding: Finding, subject: ObjectRef | undefined): string[] {
  const { rule, severity, message, confidence, evidence, fixes = [], causes = [] } = finding;
  const below = causes.length > 0 ? '│ ' : '  ';
  const details = [
    ...evidence.map(({ text }) => `· ${text}`),
    ...fixes.flatMap(({ text, command }) => [
      `→ ${text}`,
      ...(command ? [`    ${shellCommand(command, SHELL)}`] : []),
    ]),
  ];
  return [
    `${severity === 'cause' ? '' : `${severity}: `}${message}  [${confidence}, ${rule}]`,
    ...details.map((line) => below + line),
    ...findingLines(causes, finding.object ?? subject),
  ];
}

function withTreeLines(branches: string[][]): string[] {
  return branches.flatMap((lines, position) => {
    const [head, rest] = position === branches.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
    return lines.map((line, index) => (index === 0 ? head : rest) + line);
  });
}

/** Follows the time that a deletion has taken. */
export function holdersText(stuck: boolean, deletion: Deletion, finalizers: readonly string[]): string {
  return `${stuck ? '' : `, ${notStuckText(deletion)}`}${finalizers.length > 0 ? `, held by ${finalizers.join(', ')}` : ''}`;
}

export function skippedLines(skipped: Skipped[]): string[] {
  const lines = skipped.flatMap((entry) => {
    const { what } = entry;
    const { words, command } = splitCommand(entry);
    return [
      `  ${what.includes(', ') ? listNames(what.split(', '), 8) : shorten(what, 300)}: ${shorten(words, 400)}`,
      ...(command ? [`    ${command}`] : []),
    ];
  });
  return lines.length > 0 ? ['', 'Not checked', ...lines] : [];
}
