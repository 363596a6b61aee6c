// The groups Stuck and Terminating, with the causes nested under each object.
import { ADMISSION } from '../../explain/dry-run-results.ts';
import { everyFinding, groupByFindings, rootCauses, type Group } from '../../model/causes.ts';
import type { Finding } from '../../model/findings.ts';
import { same } from '../../model/json.ts';
import { isStuck, labelOf, toRef, type ObjectRef } from '../../model/objects.ts';
import { gracePeriodText } from '../../text/deletion-text.ts';
import { escapeMarkdown } from '../../text/escape.ts';
import { count } from '../../text/format.ts';
import { findingNode, skippedNode } from './finding-nodes.ts';
import { each, just, orElse, type Node } from './nodes.ts';
import { finalizerNodes, objectFlags, objectNode } from './object-nodes.ts';
import type { Dying, Scene } from './scene.ts';

/** From this many objects on, a root cause that they share is one row. */
const SHARED_FROM = 4;
/** Rows start expanded only among this many siblings or fewer, so that the list still fits on a screen. */
const OPEN_UP_TO = 6;

type Shared = Group<Dying>;

export function stuckNode(scene: Scene): Node {
  const { synced: surveyed, skipped, staleSince } = scene.source.status;
  const none: Omit<Node, 'key'> = !surveyed
    ? { label: 'None found so far', icon: 'loading~spin', tone: 'quiet' }
    : skipped.length > 0
      ? {
          label: 'None in the readable kinds',
          description: 'see Skipped',
          icon: 'eye-closed',
          tone: 'warning',
        }
      : staleSince !== undefined
        ? { label: 'None when last connected', icon: 'dash', tone: 'quiet' }
        : { label: 'Nothing is stuck', icon: 'pass', tone: 'good' };
  const entries = shareCauses(scene);
  const nested = nestedIn(scene, entries);
  const rows = each(
    () => entries.filter((entry) => 'members' in entry || !nested.has(entry.uid)),
    (entry, siblings) =>
      'members' in entry ? sharedNode(scene, entry) : dyingNode(scene, entry, true, siblings <= OPEN_UP_TO),
  );
  return {
    key: 'stuck',
    label: `Stuck (${scene.stuck.length.toLocaleString('en-US')})`,
    description: nested.size > 0 ? `${nested.size.toLocaleString('en-US')} nested` : undefined,
    tooltip:
      nested.size > 0 ? 'An object that blocks the deletion of another is listed under that one.' : undefined,
    open: true,
    children: orElse(rows, none),
  };
}

export function terminatingNode(scene: Scene): Node {
  const rows = each(
    () => scene.terminating,
    (object) => dyingNode(scene, object, false, false),
  );
  return {
    key: 'terminating',
    label: `Terminating (${scene.terminating.length.toLocaleString('en-US')})`,
    description: 'not stuck yet',
    open: true,
    children: orElse(rows, { label: 'None', icon: 'dash', tone: 'quiet' }),
  };
}

/** The stuck objects in their order, with each group that shares its causes in the place of its first object. */
function shareCauses(scene: Scene): (Dying | Shared)[] {
  // An object that waits for another deletion keeps its own row: the root cause blocks that other object.
  const heldDirectly = scene.stuck.filter((object) => rootCause(scene, object)?.object?.uid === object.uid);
  const groups = groupByFindings(heldDirectly, ({ uid }) => scene.causes.of(uid)?.findings ?? []).filter(
    ({ members }) => members.length >= SHARED_FROM,
  );
  const groupOf = new Map(groups.flatMap((group) => group.members.map((member) => [member, group] as const)));
  return scene.stuck.flatMap((object): (Dying | Shared)[] => {
    const group = groupOf.get(object);
    return !group ? [object] : group.members[0] === object ? [group] : [];
  });
}

/** The stuck objects that need no row of their own, since they show under one that they block. */
function nestedIn(scene: Scene, entries: (Dying | Shared)[]): Set<string> {
  const below = new Map<string, string[]>();
  for (const entry of entries) {
    if ('members' in entry) continue;
    const findings = everyFinding(scene.causes.of(entry.uid)?.findings ?? []);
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

function rootCause({ causes }: Scene, { uid }: Dying): Finding | undefined {
  return rootCauses(causes.of(uid)?.findings ?? [])[0];
}

function sharedNode(scene: Scene, { key, members }: Shared): Node {
  const [first, second] = members.slice(0, 2).map((member) => rootCause(scene, member)) as [Finding, Finding];
  // Evidence and fixes that are about only the first object do not belong on the group's row.
  const common = <Item>(own: Item[] = [], others: Item[] = []): Item[] =>
    own.filter((item) => others.some((other) => same(item, other)));
  const evidence = common(first.evidence, second.evidence);
  const node = findingNode(scene, {
    ...first,
    object: undefined,
    evidence,
    fixes: common(first.fixes, second.fixes),
  });
  const removable = first.fixes?.some(({ write }) => write?.action === 'remove-finalizer');
  if (removable && !scene.source.status.readOnly) node.flags.push('removeFromMany');
  return {
    ...node,
    key,
    label: `${count(members.length, 'object')}: ${first.message}`,
    description: first.finalizer,
    icon: 'error',
    tone: 'error',
    objects: members.map(toRef),
    children: each(
      () => members,
      (member) => dyingNode(scene, member, true, false),
    ),
  };
}

/** `given` are the causes that were found for it while explaining an object that it blocks. */
function dyingNode(scene: Scene, object: Dying, stuck: boolean, open: boolean, given?: Finding[]): Node {
  const explanation = scene.causes.of(object.uid);
  const node = objectNode(scene, object);
  // Admission is unchecked for every object until the user asks why, so that goes in the hover and not in a row.
  const { routine = [], skipped = [] } = Object.groupBy(explanation?.skipped ?? [], ({ what }) =>
    what === ADMISSION ? 'routine' : 'skipped',
  );
  const unchecked = routine.map(
    ({ what, reason }) => `---\n\n**Not checked:** ${escapeMarkdown(`${what}. ${reason}`)}`,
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
      ...(causes ? causeNodes(scene, object, causes) : [pending]),
      ...finalizerNodes(scene, object),
      ...(skipped.length > 0 && !given ? [skippedNode('Not checked', skipped)] : []),
    ];
  };
  return {
    ...node,
    tooltip: [node.tooltip, ...unchecked].join('\n\n'),
    description: (expanded) =>
      gracePeriodText(object.deletion, scene.now, {
        since: (time) => scene.since(time, expanded),
        until: (time) => scene.until(time, expanded),
      }) ??
      [
        scene.since(object.deletion.requested, expanded),
        object.finalizers.join(', ') || explanation?.findings[0]?.message,
      ]
        .filter(Boolean)
        .join(' · '),
    icon: stuck ? 'error' : 'watch',
    tone: stuck ? 'error' : undefined,
    open,
    children: just(details),
  };
}

/** Causes about `subject` are listed as they are. Those about another deletion go under a row for that object. */
function causeNodes(scene: Scene, subject: ObjectRef, causes: Finding[]): Node[] {
  const waiting = (cause: Finding): boolean => cause.object?.uid !== subject.uid;
  const groups = Map.groupBy(causes, (cause) => (waiting(cause) ? cause.object?.uid : undefined));
  const open = groups.size <= OPEN_UP_TO;
  return [...groups].flatMap(([uid, own]): Node[] => {
    const other = uid === undefined ? undefined : scene.source.index.get(uid);
    if (!other) return own.map((cause) => causeNode(scene, subject, cause, open));
    const { deletion } = other;
    if (deletion && isStuck(deletion, scene.now, scene.source.settings.stuckAfterSeconds))
      return [dyingNode(scene, { ...other, deletion }, true, open, own)];
    const children = just(() => own.map((cause) => causeNode(scene, other, cause, open)));
    return [
      {
        ...objectNode(scene, other),
        description: other.finalizers.join(', '),
        icon: 'watch',
        open,
        children,
      },
    ];
  });
}

function causeNode(scene: Scene, subject: ObjectRef, cause: Finding, open: boolean): Node {
  const node = findingNode(scene, cause);
  const deeper = cause.causes ?? [];
  const named = new Map(
    cause.evidence.flatMap(({ object }) => (object ? [[object.uid, object] as const] : [])),
  );
  for (const object of [subject, node.object, ...deeper.map((next) => next.object)])
    named.delete(object?.uid ?? '');
  const links = (): Node[] =>
    [...named.values()].map((object) => ({
      key: `evidence ${object.uid}`,
      label: labelOf(object),
      description: 'evidence',
      icon: 'link',
      flags: objectFlags(scene, object),
      object,
    }));
  const hasRows = deeper.length + named.size > 0;
  return {
    ...node,
    // The editor keeps a row collapsed if it started so, so a cause that gains causes of its own becomes a new row.
    key: deeper.length > 0 ? `${node.key} leads on` : node.key,
    icon: deeper.length > 0 ? 'arrow-small-right' : 'target',
    tone: deeper.length > 0 ? undefined : 'warning',
    open: open && deeper.length > 0,
    children: hasRows ? just(() => [...causeNodes(scene, subject, deeper), ...links()]) : undefined,
  };
}
