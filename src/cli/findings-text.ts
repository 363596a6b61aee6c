import type { Terminating } from '../explain/one-shot.ts';
import type { Finding } from '../model/findings.ts';
import { labelOf, type ObjectRef } from '../model/objects.ts';
import type { Skipped } from '../model/skipped.ts';
import { shellCommand } from '../text/escape.ts';
import { count, duration, listNames, shorten } from '../text/format.ts';
import { everyFinding, ruleDoc } from '../text/report.ts';

const SHELL = process.platform === 'win32' ? 'powershell' : 'posix';
const MOST_NAMED = 5;

/**
 * Findings as a tree, each with its evidence and ways out. Findings about an object other than `subject`
 * go under its name, and objects that have the same findings share one branch.
 */
export function findingLines(findings: Finding[], subject?: ObjectRef): string[] {
  const byObject = Map.groupBy(findings, ({ object }) =>
    object?.uid === subject?.uid ? undefined : object?.uid,
  );
  const own = byObject.get(undefined) ?? [];
  byObject.delete(undefined);
  const others = [...Map.groupBy(byObject.values(), likeness).values()].map((alike) => {
    const [first = []] = alike;
    const objects = alike.flatMap(([finding]) => finding?.object ?? []);
    return [namesLine(objects), ...findingLines(first, objects[0])];
  });
  const branches = [...own.map((finding) => branchOf(finding, subject)), ...others];
  return subject ? drawn(branches) : branches.flat();
}

/** Equal for findings that say the same about different objects. */
export function likeness(findings: Finding[]): string {
  return JSON.stringify(
    everyFinding(findings).map(({ rule, message, confidence, finalizer }) => [
      rule,
      message,
      confidence,
      finalizer,
    ]),
  );
}

function namesLine(objects: ObjectRef[]): string {
  const [first = '', ...rest] = objects.slice(0, MOST_NAMED).map(labelOf);
  const more =
    objects.length > MOST_NAMED ? ` and ${count(objects.length - MOST_NAMED, 'more', 'more')}` : '';
  return rest.length > 0 ? `${first} (likewise ${rest.join(', ')}${more})` : first;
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
    `${severity === 'cause' ? '' : `${severity}: `}${message}  [${confidence}, ${ruleDoc(rule)}]`,
    ...details.map((line) => below + line),
    ...findingLines(causes, finding.object ?? subject),
  ];
}

function drawn(branches: string[][]): string[] {
  return branches.flatMap((lines, position) => {
    const [head, rest] = position === branches.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
    return lines.map((line, index) => (index === 0 ? head : rest) + line);
  });
}

/** `stuck for 2 h, held by example.com/cleanup` */
export function stateText({ stuck, since, deadline, finalizers }: Terminating): string {
  const left = Date.parse(deadline) - Date.now();
  return [
    `${stuck ? 'stuck' : 'terminating'} for ${duration(Date.now() - Date.parse(since))}`,
    ...(left > 0 && deadline !== since
      ? [`grace period ends in ${duration(left)}`]
      : stuck
        ? []
        : ['not overdue yet']),
    ...(finalizers.length > 0 ? [`held by ${finalizers.join(', ')}`] : []),
  ].join(', ');
}

export function skippedLines(skipped: Skipped[]): string[] {
  const lines = skipped.map(
    ({ what, reason }) =>
      `  ${what.includes(', ') ? listNames(what.split(', '), 8) : shorten(what, 300)}: ${shorten(reason, 400)}`,
  );
  return lines.length > 0 ? ['', 'Not checked', ...lines] : [];
}
