// The groups Stuck and Terminating, with the causes nested under each object.
import { ADMISSION } from '../../explain/dry-run-results.ts';
import { LOGS } from '../../explain/log-results.ts';
import {
  everyFinding,
  groupByFindings,
  isShortened,
  mergeFinalizers,
  rootCauses,
  type Group,
} from '../../model/causes.ts';
import { isPaused } from '../../model/deadlines.ts';
import { VERDICT, type Explanation, type Finding } from '../../model/findings.ts';
import { same } from '../../model/json.ts';
import { isStuck, toRef, type ObjectRef } from '../../model/objects.ts';
import { breakpointText, gracePeriodText, leftOutText } from '../../text/deletion-text.ts';
import { escapeMarkdown } from '../../text/escape.ts';
import { count } from '../../text/format.ts';
import { findingNode, skippedNode } from './finding-nodes.ts';
import { noneFound, noneStuck } from './empty-rows.ts';
import { byNames, each, fromList, joinParts, orElse, type Node } from './nodes.ts';
import { finalizerNodes, kindAndNamespace, objectNode } from './object-nodes.ts';
import type { TerminatingObject, TreeSnapshot } from './snapshot.ts';
import { detailsOf } from './verdicts.ts';

/** From this many objects on, a root cause that they share is one row. */
const MIN_GROUP_SIZE = 4;
/** Rows start expanded only among this many siblings or fewer, so that the list still fits on a screen. */
export const MAX_EXPANDED_SIBLINGS = 6;

type Shared = Group<TerminatingObject>;
/** One finding for each object that has the cause. */
type SharedCause = [Finding, Finding, ...Finding[]];

export function stuckNode(snapshot: TreeSnapshot): Node {
  const entries = shareCauses(snapshot);
  const nested = nestedIn(snapshot, entries);
  const rows = each(
    () => entries.filter((entry) => 'members' in entry || !nested.has(entry.uid)),
    (entry, siblings) =>
      'members' in entry
        ? sharedNode(snapshot, entry)
        : deletionNode(snapshot, entry, true, siblings <= MAX_EXPANDED_SIBLINGS),
  );
  return {
    key: 'stuck',
    label: `Stuck (${snapshot.stuck.length.toLocaleString('en-US')})`,
    description: nested.size > 0 ? `${nested.size.toLocaleString('en-US')} nested` : undefined,
    tooltip:
      nested.size > 0 ? 'An object that blocks the deletion of another is listed under that one.' : undefined,
    open: true,
    children: orElse(rows, noneStuck(snapshot)),
  };
}

export function terminatingNode(snapshot: TreeSnapshot): Node {
  const rows = each(
    () => snapshot.terminating,
    (object) => deletionNode(snapshot, object, false, false),
  );
  return {
    key: 'terminating',
    label: `Terminating (${snapshot.terminating.length.toLocaleString('en-US')})`,
    description: snapshot.hasEnvtestWaits ? 'not counted as stuck' : 'not stuck yet',
    open: true,
    children: orElse(rows, noneFound(snapshot, 'None')),
  };
}

/** The stuck objects in their order, with each group that shares its causes in the place of its first object. */
function shareCauses(snapshot: TreeSnapshot): (TerminatingObject | Shared)[] {
  // An object that waits for another deletion keeps its own row, unless the chain is too long to show.
  const groupable = snapshot.stuck.filter(
    (object) =>
      isHeldDirectly(snapshot, object) || isShortened(snapshot.causes.of(object.uid)?.findings ?? []),
  );
  const groups = groupByFindings(groupable, ({ uid }) => snapshot.causes.of(uid)?.findings ?? []).filter(
    ({ members }) => members.length >= MIN_GROUP_SIZE,
  );
  const groupOf = new Map(groups.flatMap((group) => group.members.map((member) => [member, group] as const)));
  return snapshot.stuck.flatMap((object): (TerminatingObject | Shared)[] => {
    const group = groupOf.get(object);
    return !group ? [object] : group.members[0] === object ? [group] : [];
  });
}

/** The stuck objects that need no row of their own, since they show under one that they block. */
function nestedIn(snapshot: TreeSnapshot, entries: (TerminatingObject | Shared)[]): Set<string> {
  const below = new Map<string, string[]>();
  for (const entry of entries) {
    if ('members' in entry) continue;
    const findings = everyFinding(snapshot.causes.of(entry.uid)?.findings ?? []);
    below.set(
      entry.uid,
      findings.map(({ object }) => object?.uid ?? '').filter((uid) => uid !== entry.uid),
    );
  }
  const holding = new Set([...below.values()].flat());
  const [kept, nested] = [new Set<string>(), new Set<string>()];
  // The ends of chains go first. In a cycle there is no end, and the first of its objects keeps its row.
  for (const uid of [...below.keys()].sort((a, b) => Number(holding.has(a)) - Number(holding.has(b)))) {
    if (nested.has(uid)) continue;
    kept.add(uid);
    for (const other of below.get(uid) ?? []) if (below.has(other) && !kept.has(other)) nested.add(other);
  }
  return nested;
}

function rootCause({ causes }: TreeSnapshot, { uid }: TerminatingObject): Finding | undefined {
  return rootCauses(causes.of(uid)?.findings ?? [])[0];
}

function isHeldDirectly(snapshot: TreeSnapshot, object: TerminatingObject): boolean {
  return rootCause(snapshot, object)?.object?.uid === object.uid;
}

function sharedNode(snapshot: TreeSnapshot, { key, members }: Shared): Node {
  const causes = members.map((member) => rootCause(snapshot, member)) as SharedCause;
  const [first] = causes;
  const node = sharedCauseNode(snapshot, causes);
  const isDirect = members.every((member) => isHeldDirectly(snapshot, member));
  const removable = isDirect && first.fixes?.some(({ write }) => write?.action === 'remove-finalizer');
  if (removable && !snapshot.source.status.readOnly) node.flags.push('removeFromMany');
  return {
    ...node,
    key,
    ...(!isDirect && { description: joinParts(count(members.length, 'object'), 'at the end of a chain') }),
    tone: 'error',
    objects: members.map(toRef),
    children: each(
      () => members,
      (member) => deletionNode(snapshot, member, true, false),
    ),
  };
}

/** The row of a cause that several objects share. It leaves out the evidence and fixes that differ between the first two. */
export function sharedCauseNode(snapshot: TreeSnapshot, causes: SharedCause): ReturnType<typeof findingNode> {
  const [first, second] = causes;
  const common = <Item>(own: Item[] = [], others: Item[] = []): Item[] =>
    own.filter((item) => others.some((other) => same(item, other)));
  const node = findingNode(snapshot, {
    ...first,
    object: undefined,
    evidence: common(first.evidence, second.evidence),
    fixes: common(first.fixes, second.fixes),
  });
  // The same message can be about another thing for each object, such as its Node.
  const details = detailsOf(first).filter((detail) =>
    causes.every((each) => detailsOf(each).includes(detail)),
  );
  return { ...node, description: joinParts(count(causes.length, 'object'), ...details) };
}

/** Admission and logs are unchecked for every object until the user asks why, so that goes in the hover and not in a row. */
export function uncheckedParts(explanation: Explanation | undefined): { tooltips: string[]; nodes: Node[] } {
  const { routine = [], skipped = [] } = Object.groupBy(explanation?.skipped ?? [], ({ what }) =>
    [ADMISSION, LOGS].includes(what) ? 'routine' : 'skipped',
  );
  return {
    tooltips: routine.map(
      ({ what, reason }) => `---\n\n**Not checked:** ${escapeMarkdown(`${what}. ${reason}`)}`,
    ),
    nodes: skipped.length > 0 ? [skippedNode('Not checked', skipped)] : [],
  };
}

/** `given` are the causes that were found for it while explaining an object that it blocks. */
function deletionNode(
  snapshot: TreeSnapshot,
  object: TerminatingObject,
  stuck: boolean,
  open: boolean,
  given?: Finding[],
): Node {
  const explanation = snapshot.causes.of(object.uid);
  const node = objectNode(snapshot, object);
  const unchecked = uncheckedParts(explanation);
  const { settings } = snapshot.source;
  const paused = !stuck && isPaused(settings.pauses);
  const wait = (expanded: boolean): string =>
    gracePeriodText(object.deletion, snapshot.now, {
      since: (time) => snapshot.since(time, expanded),
      until: (time) => snapshot.until(time, expanded),
    }) ??
    joinParts(
      paused && 'at a breakpoint',
      snapshot.since(object.deletion.requested, expanded) +
        (paused ? '' : breakpointText(object.deletion.requested, snapshot.now, settings)),
      object.finalizers.join(', '),
    );
  const details = (): Node[] => {
    const pending: Node = {
      key: 'pending',
      label: 'Looking for the cause…',
      icon: 'loading~spin',
      tone: 'quiet',
    };
    const causes = given ?? explanation?.findings.filter(({ severity }) => severity === 'cause');
    return [
      ...(causes ? causeNodes(snapshot, object, causes) : [pending]),
      ...finalizerNodes(snapshot, object),
      ...(given ? [] : unchecked.nodes),
    ];
  };
  return {
    ...node,
    tooltip: [node.tooltip, ...unchecked.tooltips].join('\n\n'),
    description: (expanded) => joinParts(kindAndNamespace(snapshot, object), wait(expanded)),
    icon: stuck ? 'error' : paused ? 'debug-pause' : 'watch',
    tone: stuck ? 'error' : undefined,
    open,
    children: fromList(details),
  };
}

/** Causes about `subject` are listed as they are. Those about another deletion go under a row for that object. */
export function causeNodes(snapshot: TreeSnapshot, subject: ObjectRef, causes: Finding[]): Node[] {
  const waiting = (cause: Finding): boolean => cause.object?.uid !== subject.uid;
  const groups = Map.groupBy(mergeFinalizers(causes), (cause) =>
    waiting(cause) ? cause.object?.uid : undefined,
  );
  const open = groups.size <= MAX_EXPANDED_SIBLINGS;
  const leftOut = Math.max(0, ...causes.filter(waiting).map((cause) => cause.leftOut ?? 0));
  const gap: Node = { key: 'left-out', label: leftOutText(leftOut), icon: 'ellipsis', tone: 'quiet' };
  const nodes = [...groups].flatMap(([uid, own]): Node[] => {
    const other = uid === undefined ? undefined : snapshot.source.index.get(uid);
    if (!other) return own.map((cause) => causeNode(snapshot, subject, cause, open));
    const deleted = snapshot.asTerminating(other);
    if (deleted && isStuck(deleted.deletion, snapshot.now, snapshot.source.settings))
      return [deletionNode(snapshot, deleted, true, open, own)];
    const children = fromList(() => own.map((cause) => causeNode(snapshot, other, cause, open)));
    return [
      {
        ...objectNode(snapshot, other),
        description: joinParts(kindAndNamespace(snapshot, other), other.finalizers.join(', ')),
        icon: 'watch',
        open,
        children,
      },
    ];
  });
  return leftOut > 0 ? [gap, ...nodes] : nodes;
}

function causeNode(snapshot: TreeSnapshot, subject: ObjectRef, cause: Finding, open: boolean): Node {
  const node = findingNode(snapshot, cause);
  const deeper = cause.causes ?? [];
  const named = new Map(
    cause.evidence.flatMap(({ object }) => (object ? [[object.uid, object] as const] : [])),
  );
  for (const object of [subject, node.object, ...deeper.map((next) => next.object)])
    named.delete(object?.uid ?? '');
  const links = (): Node[] =>
    [...named.values()].map((object) => ({
      ...objectNode(snapshot, object),
      key: `evidence ${object.uid}`,
      icon: 'link',
    }));
  const shown = new Set([...named.keys(), node.object?.uid, ...deeper.map((next) => next.object?.uid)]);
  const others = cause[VERDICT]?.blockers?.filter(({ uid }) => !shown.has(uid)) ?? [];
  const more = others.length > 0 ? [moreNode(snapshot, others)] : [];
  const hasRows = deeper.length + named.size + more.length > 0;
  return {
    ...node,
    // The editor keeps a row collapsed if it started so, so a cause that gains causes of its own becomes a new row.
    key: deeper.length > 0 ? `${node.key} leads on` : node.key,
    tone: deeper.length > 0 ? undefined : 'warning',
    open: open && deeper.length > 0,
    children: hasRows
      ? fromList(() => [...causeNodes(snapshot, subject, deeper), ...links(), ...more])
      : undefined,
  };
}

/** The objects that a cause counts, but neither explains nor names. */
function moreNode(snapshot: TreeSnapshot, objects: ObjectRef[]): Node {
  return {
    key: 'more',
    label: `${objects.length.toLocaleString('en-US')} more`,
    tooltip: 'Their causes may differ. Click an object to see its own.',
    icon: 'ellipsis',
    tone: 'quiet',
    children: byNames(
      () => objects,
      (object) => ({ ...objectNode(snapshot, object), icon: 'link' }),
    ),
  };
}
