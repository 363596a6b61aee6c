import { groupWarnings, withoutListItems } from '../../model/causes.ts';
import { lessSureOf } from '../../model/confidence.ts';
import type { Finding } from '../../model/findings.ts';
import { count } from '../../text/format.ts';
import { noneFound } from './empty-rows.ts';
import { findingNode } from './finding-nodes.ts';
import { byName, compare, each, fromList, joinParts, orElse, type Node } from './nodes.ts';
import { kindAndNamespace } from './object-nodes.ts';
import type { TreeSnapshot } from './snapshot.ts';

/** `abandoned` are the rows of the finalizers that nobody is left to release. */
export function warningsNode(snapshot: TreeSnapshot, findings: Finding[], abandoned: Node[]): Node {
  const warnings = findings.filter(({ severity }) => severity !== 'hint');
  const hints = findings.filter(({ severity }) => severity === 'hint');
  const hintsNode: Node = {
    key: 'hints',
    label: `Hints (${hints.length.toLocaleString('en-US')})`,
    icon: 'lightbulb',
    tone: 'quiet',
    children: fromList(() => grouped(snapshot, hints)),
  };
  return {
    key: 'warnings',
    label: `Warnings (${(warnings.length + abandoned.length).toLocaleString('en-US')})`,
    open: true,
    children: orElse(
      fromList(() => [
        ...abandoned,
        ...grouped(snapshot, warnings),
        ...(hints.length > 0 ? [hintsNode] : []),
      ]),
      noneFound(snapshot, 'No warnings'),
    ),
  };
}

/** One row for each kind and cause. */
function grouped(snapshot: TreeSnapshot, findings: Finding[]): Node[] {
  return groupWarnings(findings)
    .sort((a, b) => compare(a.key, b.key))
    .map(({ key, members }): Node => {
      const [first] = members;
      if (members.length === 1) return warningNode(snapshot, first);
      // The row speaks for all of them, so it is only as sure as the least sure.
      const confidence = members.map((member) => member.confidence).reduce(lessSureOf);
      const { label, icon, tone, finding } = warningNode(snapshot, { ...first, confidence });
      const objects = new Set(members.map(({ object }) => object?.uid)).size;
      const where = `${first.object?.kind ?? 'Cluster'} ${withoutListItems(first.field ?? first.finalizer ?? '')}`;
      return {
        key,
        label,
        description: joinParts(count(objects, 'object'), where.trim()),
        flags: ['rule', 'mutable'],
        ...{ icon, tone, finding },
        children: each(
          () => members.sort((a, b) => (a.object && b.object ? byName(a.object, b.object) : 0)),
          (member) => memberNode(snapshot, member),
        ),
      };
    });
}

function warningNode(snapshot: TreeSnapshot, finding: Finding): Node {
  const { severity, object, message } = finding;
  const quiet = severity === 'hint';
  return {
    ...findingNode(snapshot, finding),
    description: joinParts(object?.name, object && kindAndNamespace(snapshot, object), message),
    icon: quiet ? 'info' : 'warning',
    tone: quiet ? 'quiet' : 'warning',
  };
}

/** Its group has given the verdict, so it starts with the name. */
function memberNode(snapshot: TreeSnapshot, finding: Finding): Node {
  const { object, message } = finding;
  return {
    ...warningNode(snapshot, finding),
    ...(object && { label: object.name, description: joinParts(object.namespace, message) }),
  };
}
