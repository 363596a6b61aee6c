// The group Not ready: custom resources that are not being deleted, grouped by their root cause.
import { MAX_NOT_READY } from '../../explain/not-ready-sample.ts';
import { groupByFindings, rootCauses } from '../../model/causes.ts';
import type { Finding } from '../../model/findings.ts';
import { kindKey } from '../../model/objects.ts';
import { breakpointText } from '../../text/deletion-text.ts';
import { count } from '../../text/format.ts';
import type { NotReadyObject } from '../../watch/object-index.ts';
import { causeNodes, MAX_EXPANDED_SIBLINGS, sharedCauseNode, uncheckedParts } from './deletion-nodes.ts';
import { each, fromList, joinParts, orElse, type Node } from './nodes.ts';
import { kindAndNamespace, objectNode } from './object-nodes.ts';
import type { TreeSnapshot } from './snapshot.ts';

const UNEXPLAINED = `Not explained yet. The view explains up to ${MAX_NOT_READY} objects. Click an object to see its cause.`;

export function notReadyNode(snapshot: TreeSnapshot): Node {
  const { notReady, source } = snapshot;
  const { state, skipped, notices, staleSince } = source.status;
  const isComplete =
    skipped.length + notices.length === 0 && staleSince === undefined && state !== 'reconnecting';
  const none = state === 'loading' ? 'None found so far' : isComplete ? 'None' : 'None in what was read';
  const rows = each(
    () => groupsOf(snapshot),
    (members, siblings) =>
      members.length > 1
        ? groupNode(snapshot, members)
        : objectRow(snapshot, members[0], siblings <= MAX_EXPANDED_SIBLINGS),
  );
  return {
    key: 'not-ready',
    label: `Not ready (${notReady.length.toLocaleString('en-US')})`,
    description: 'custom resources',
    open: true,
    children: orElse(rows, { label: none, icon: 'dash', tone: 'quiet' }),
  };
}

type Members = [NotReadyObject, ...NotReadyObject[]];

/** Objects that are not explained come last, one group for each kind. */
function groupsOf(snapshot: TreeSnapshot): Members[] {
  const { true: explained = [], false: others = [] } = Object.groupBy(
    snapshot.notReady,
    (object) => `${rootCause(snapshot, object) !== undefined}` as const,
  );
  return [
    ...groupByFindings(explained, (object) => [rootCause(snapshot, object) ?? []].flat()).map(
      ({ members }) => members,
    ),
    ...(Map.groupBy(others, kindKey).values() as Iterable<Members>),
  ];
}

function rootCause({ causes }: TreeSnapshot, { uid }: NotReadyObject): Finding | undefined {
  return rootCauses(causes.of(uid)?.findings ?? [])[0];
}

function groupNode(snapshot: TreeSnapshot, members: Members): Node {
  const [first, second, ...others] = members.flatMap((member) => rootCause(snapshot, member) ?? []);
  const children = each(
    () => members,
    (member) => objectRow(snapshot, member, false),
  );
  if (!first || !second) {
    const label = count(members.length, 'more object');
    return {
      key: `more ${kindKey(members[0])}`,
      label,
      description: members[0].kind,
      tooltip: UNEXPLAINED,
      icon: 'ellipsis',
      children,
    };
  }
  return {
    ...sharedCauseNode(snapshot, [first, second, ...others]),
    key: groupByFindings([first], (finding) => [finding])[0]?.key ?? '',
    tone: 'warning',
    children,
  };
}

function objectRow(snapshot: TreeSnapshot, object: NotReadyObject, open: boolean): Node {
  const node = objectNode(snapshot, object);
  const explanation = snapshot.causes.of(object.uid);
  const { state, since } = object.notReady;
  const unchecked = uncheckedParts(explanation);
  // One that is not explained yet is the one to ask about.
  const flags = [...new Set([...(node.flags ?? []), 'notReady' as const])];
  const finding = explanation?.findings.find(({ severity }) => severity === 'cause');
  return {
    ...node,
    tooltip: [node.tooltip, ...(finding ? unchecked.tooltips : [UNEXPLAINED])].join('\n\n'),
    description: (expanded) =>
      joinParts(
        kindAndNamespace(snapshot, object),
        `${state} for ${snapshot.since(since, expanded)}${breakpointText(since, snapshot.now, snapshot.source.settings)}`,
      ),
    icon: 'warning',
    tone: 'warning',
    flags,
    ...(unchecked.nodes.length > 0 && { children: fromList(() => unchecked.nodes) }),
    ...(finding && {
      flags: [...flags, 'mutable'],
      finding: { ...finding, causes: undefined },
      open,
      children: fromList(() => [...causeNodes(snapshot, object, [finding]), ...unchecked.nodes]),
    }),
  };
}
