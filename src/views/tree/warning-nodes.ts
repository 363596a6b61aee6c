import { groupWarnings, withoutListItems } from '../../model/causes.ts';
import type { Finding } from '../../model/findings.ts';
import { labelOf } from '../../model/objects.ts';
import { count } from '../../text/format.ts';
import { noneFound } from './empty-rows.ts';
import { findingNode } from './finding-nodes.ts';
import { byName, compare, each, fromList, orElse, type Node } from './nodes.ts';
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
      const single = warningNode(snapshot, first);
      if (members.length === 1) return single;
      const { icon, tone, finding } = single;
      const objects = new Set(members.map(({ object }) => object?.uid)).size;
      return {
        key,
        label:
          `${first.object?.kind ?? 'Cluster'} ${withoutListItems(first.field ?? first.finalizer ?? '')}`.trim(),
        description: `${count(objects, 'object')} · ${first.rule}`,
        flags: ['rule', 'mutable'],
        ...{ icon, tone, finding },
        children: each(
          () => members.sort((a, b) => (a.object && b.object ? byName(a.object, b.object) : 0)),
          (member) => warningNode(snapshot, member),
        ),
      };
    });
}

function warningNode(snapshot: TreeSnapshot, finding: Finding): Node {
  const quiet = finding.severity === 'hint';
  return {
    ...findingNode(snapshot, finding),
    ...(finding.object && { label: labelOf(finding.object), description: finding.message }),
    icon: quiet ? 'info' : 'warning',
    tone: quiet ? 'quiet' : 'warning',
  };
}
