import { groupWarnings, withoutListItems } from '../../model/causes.ts';
import type { Finding } from '../../model/findings.ts';
import { labelOf } from '../../model/objects.ts';
import { count } from '../../text/format.ts';
import { findingNode } from './finding-nodes.ts';
import { byName, compare, each, just, orElse, type Node } from './nodes.ts';
import type { Scene } from './scene.ts';

export function warningsNode(scene: Scene, findings: Finding[]): Node {
  const warnings = findings.filter(({ severity }) => severity !== 'hint');
  const hints = findings.filter(({ severity }) => severity === 'hint');
  const hintsNode: Node = {
    key: 'hints',
    label: `Hints (${hints.length.toLocaleString('en-US')})`,
    icon: 'lightbulb',
    tone: 'quiet',
    children: just(() => grouped(scene, hints)),
  };
  return {
    key: 'warnings',
    label: `Warnings (${warnings.length.toLocaleString('en-US')})`,
    open: true,
    children: orElse(
      just(() => [...grouped(scene, warnings), ...(hints.length > 0 ? [hintsNode] : [])]),
      { label: 'No warnings', icon: 'dash', tone: 'quiet' },
    ),
  };
}

/** One row for each kind and cause. */
function grouped(scene: Scene, findings: Finding[]): Node[] {
  return groupWarnings(findings)
    .sort((a, b) => compare(a.key, b.key))
    .map(({ key, members }): Node => {
      const [first] = members;
      const single = warningNode(scene, first);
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
          (member) => warningNode(scene, member),
        ),
      };
    });
}

function warningNode(scene: Scene, finding: Finding): Node {
  const quiet = finding.severity === 'hint';
  return {
    ...findingNode(scene, finding),
    ...(finding.object && { label: labelOf(finding.object), description: finding.message }),
    icon: quiet ? 'info' : 'warning',
    tone: quiet ? 'quiet' : 'warning',
  };
}
