// Reading a tree of findings: its root causes, and which objects have the same ones.
import type { Finding } from './findings.ts';
import { kindKey } from './objects.ts';

/** Each finding, followed by its causes at any depth. */
export function everyFinding(findings: readonly Finding[]): Finding[] {
  return findings.flatMap((finding) => [finding, ...everyFinding(finding.causes ?? [])]);
}

/** The causes that have no cause of their own, each once. Where only one can be shown, it is the first. */
export function rootCauses(findings: readonly Finding[]): Finding[] {
  const roots = everyFinding(findings).filter(
    ({ severity, causes }) => severity === 'cause' && !causes?.length,
  );
  return [...Map.groupBy(roots, ({ rule, message }) => `${rule} ${message}`).values()].flatMap(
    ([first]) => first ?? [],
  );
}

export interface Group<Member> {
  /** What the members share, as text. */
  key: string;
  members: [Member, ...Member[]];
}

function groupBy<Member>(members: Iterable<Member>, keyOf: (member: Member) => string): Group<Member>[] {
  return [...Map.groupBy(members, keyOf)].map(([key, alike]) => ({
    key,
    members: alike as Group<Member>['members'],
  }));
}

/** Groups objects whose findings all say the same, so that the first can be shown for all. The order is kept. */
export function groupByFindings<Member>(
  objects: Iterable<Member>,
  findingsOf: (object: Member) => readonly Finding[],
): Group<Member>[] {
  return groupBy(objects, (object) =>
    everyFinding(findingsOf(object))
      .map(({ rule, message, confidence, finalizer }) => [rule, message, confidence, finalizer].join(' '))
      .join('\n'),
  );
}

/** Groups the warnings of one rule about one field or finalizer of one kind: one bug in one controller. */
export function groupWarnings(warnings: readonly Finding[]): Group<Finding>[] {
  return groupBy(warnings, ({ object, rule, field = '', finalizer = '' }) =>
    [object && kindKey(object), rule, withoutListItems(field), finalizer].join(' '),
  );
}

/** `spec.ports[0].name` and `spec.ports[1].name` are one field of the kind: `spec.ports[].name`. */
export function withoutListItems(field: string): string {
  return field.replace(/\[[^\]"]*\]/g, '[]');
}
