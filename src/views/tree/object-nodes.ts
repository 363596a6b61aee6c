// Rows for an object, its finalizers and its conditions.
import { conditionsOf, type Condition } from '../../model/conditions.ts';
import { kindKey, labelOf, timeOf, toRef, type ObjectRef } from '../../model/objects.ts';
import type { RowFlag } from '../../protocol/tree.ts';
import { catalogMarkdown, lookupFinalizer } from '../../rules/catalog.ts';
import { escapeMarkdown } from '../../text/escape.ts';
import { shorten } from '../../text/format.ts';
import type { IndexedObject } from '../../watch/object-index.ts';
import { byNames, fromList, joinParts, orElse, type Node } from './nodes.ts';
import type { TreeSnapshot } from './snapshot.ts';

const MAX_LEADING_KIND_LENGTH = 14;

/** The index has only `metadata.finalizers`. A terminating Namespace with none of those is held by `spec.finalizers`. */
export function hasFinalizers(object: IndexedObject): boolean {
  return object.finalizers.length > 0 || (kindKey(object) === 'Namespace' && object.deletion !== undefined);
}

/** The flags of any row that is about an object. */
export function existenceFlags({ source }: TreeSnapshot, { uid }: ObjectRef): RowFlag[] {
  return !source.index.get(uid) && source.history.isDeleted(uid) ? ['object', 'deleted'] : ['object'];
}

/** What can be done with an object as it is now. It may be gone, or out of scope. */
function objectFlags(snapshot: TreeSnapshot, object: ObjectRef): RowFlag[] {
  const { source, causes } = snapshot;
  const live = source.index.get(object.uid);
  const kind = kindKey(object);
  const flags = existenceFlags(snapshot, object);
  if (kind === 'Namespace') flags.push('namespace');
  if (!live || source.index.dependentsOf(object.uid).length > 0) flags.push('owner');
  if (live && source.cluster && kind === 'Pod') flags.push('logs');
  if (causes.of(object.uid)?.notReady) flags.push('notReady');
  if (!live?.deletion) return flags;
  flags.push('terminating');
  if (source.status.readOnly) return flags;
  if (hasFinalizers(live)) flags.push('removeFinalizer');
  if (kind === 'Namespace') flags.push('finalizeNamespace');
  if (kind === 'Pod') flags.push('forceDeletePod');
  return flags;
}

/** The kind and the namespace, which follow an object's name. A long kind would hide the namespace, so it comes second. */
export function kindAndNamespace({ source }: TreeSnapshot, { kind, namespace }: ObjectRef): string {
  const outside = namespace !== source.status.namespace && namespace;
  return kind.length > MAX_LEADING_KIND_LENGTH ? joinParts(outside, kind) : joinParts(kind, outside);
}

export function objectNode(snapshot: TreeSnapshot, object: ObjectRef): Node {
  const finalizers = snapshot.source.index.get(object.uid)?.finalizers ?? [];
  return {
    key: object.uid,
    label: object.name,
    description: kindAndNamespace(snapshot, object),
    tooltip: [
      `**${escapeMarkdown(labelOf(object))}**`,
      escapeMarkdown(`${object.apiVersion} · ${object.uid}`),
      ...finalizers.slice(0, 3).map((name) => `---\n\n${finalizerTooltip(snapshot, object, name)}`),
    ].join('\n\n'),
    flags: objectFlags(snapshot, object),
    object: toRef(object),
  };
}

export function finalizerNodes(snapshot: TreeSnapshot, object: IndexedObject): Node[] {
  // Also offered for an object that is not terminating. The command then asks for an extra confirmation.
  const flags: RowFlag[] = snapshot.source.status.readOnly ? ['object'] : ['object', 'removeFinalizer'];
  return object.finalizers.map((finalizer) => ({
    key: `finalizer ${finalizer}`,
    label: finalizer,
    description: 'finalizer',
    tooltip: finalizerTooltip(snapshot, object, finalizer),
    icon: 'lock',
    flags,
    object: toRef(object),
    finalizer,
  }));
}

function finalizerTooltip({ source }: TreeSnapshot, { kind }: ObjectRef, name: string): string {
  const entry = lookupFinalizer(name, kind, source.settings.finalizerCatalog);
  const unknown =
    'Linger does not know this finalizer. Describe it in the setting `linger.finalizerCatalog`.';
  return `Finalizer **${escapeMarkdown(name)}**\n\n${entry ? catalogMarkdown(entry) : unknown}`;
}

/** `kind` is a `kindKey`. `objectsOf` is called only while the row is expanded. */
export function kindNode(
  snapshot: TreeSnapshot,
  kind: string,
  count: number,
  objectsOf: () => IndexedObject[],
): Node {
  const [name = kind, ...group] = kind.split('.');
  return {
    key: kind,
    label: name,
    description: joinParts(count.toLocaleString('en-US'), group.join('.')),
    icon: 'symbol-class',
    children: byNames(objectsOf, (object) => resourceNode(snapshot, object)),
  };
}

function resourceNode(snapshot: TreeSnapshot, object: IndexedObject): Node {
  const age = (expanded: boolean): string | undefined =>
    object.deletion
      ? `terminating for ${snapshot.since(object.deletion.requested, expanded)}`
      : object.created === undefined
        ? undefined
        : snapshot.since(object.created, expanded);
  const details = (): Node[] => {
    const latest = snapshot.source.history.latest(object.uid);
    const conditions = conditionsOf(latest?.object).map((condition) =>
      conditionNode(snapshot, object, condition),
    );
    const unread: Node = {
      key: 'partial',
      label: 'Only metadata is read',
      tooltip: 'Conditions show while its timeline is open, or when you follow its kind.',
      icon: 'eye-closed',
      tone: 'quiet',
      flags: snapshot.source.cluster ? ['object', 'kind'] : ['object'],
      object: toRef(object),
      kind: kindKey(object),
    };
    return [...finalizerNodes(snapshot, object), ...(latest && !latest.partial ? conditions : [unread])];
  };
  return {
    ...objectNode(snapshot, object),
    description: (expanded) => joinParts(object.namespace, age(expanded)),
    icon: object.deletion ? 'watch' : 'symbol-object',
    children: orElse(fromList(details), {
      label: 'No finalizers or conditions',
      tone: 'quiet',
      icon: 'dash',
    }),
  };
}

function conditionNode(snapshot: TreeSnapshot, object: ObjectRef, condition: Condition): Node {
  const { type, status, reason, message } = condition;
  const changed = timeOf(condition.lastTransitionTime);
  return {
    key: `condition ${type}`,
    label: type,
    description: [status, reason, changed && snapshot.since(changed)].filter(Boolean).join(' · '),
    tooltip: escapeMarkdown(shorten(`${type} is ${status}. ${message ?? ''}`, 1000)),
    // No colour: whether True is good depends on the type.
    icon: /^true$/i.test(status) ? 'circle-filled' : /^false$/i.test(status) ? 'circle-outline' : 'question',
    flags: ['object'],
    object: toRef(object),
  };
}
