import type { Confidence, Evidence, Finding, Fix } from '../../model/findings.ts';
import { at, isRecord, listAt, textAt } from '../../model/json.ts';
import {
  groupOf,
  isCustomGroup,
  kindKey,
  refOf,
  timeOf,
  type ManagedFieldsEntry,
  type ObjectMeta,
  type ResourceType,
} from '../../model/objects.ts';
import { claimedFinalizers, finalizerOwners, isDeployTool } from '../../model/ownership.ts';
import { KIND, type FinalizerContext } from '../cause-context.ts';
import { isBuiltInFinalizer } from '../controller/identify.ts';
import { isOwn, signalsOf, type Signal } from '../controller/signals.ts';
import { saysWait } from '../controller/wording.ts';
import type { Rule } from '../rule.ts';
import { requestEvidence, styleOf } from '../shared/audited-request.ts';
import { cause, timestamp } from '../shared/finding-parts.ts';
import { jsonPatched } from '../shared/patches.ts';
import type { ObjectInput, RequestInput, WriteInput } from '../warning-inputs.ts';

const ID = 'finalizer-sent-to-status';

export const finalizerSentToStatus: Rule = {
  id: ID,
  group: 'writes',
  severity: 'warning',
  otherSeverities: ['cause', 'hint'],
  lasts: 'until-fixed',
  summary: 'A finalizer change was sent to /status, which ignores it.',
  explanation: [
    'The `/status` subresource of a custom resource ignores changes to metadata, but the write still succeeds.',
    "A finalizer that is added this way is never stored, so its cleanup is skipped. The writer's entry in `managedFields` still lists the finalizer, which is how `scan` finds this. The finding also names labels and annotations that were lost in the same way. If no finalizer was lost, it is a hint.",
    'A finalizer that is removed this way stays on the object, but loses its owner in `managedFields`. On a terminating object, this is the cause of the stuck deletion. The finding is `confirmed` if Linger saw that write. Otherwise it needs a write to `/status` since the deletion, and no mutating webhook for the kind, because a finalizer that a webhook adds has no owner either.',
  ],
  fix: 'Change finalizers with an Update or Patch of the object itself, before you write its status.',
  warnings: { object: checkLostAddition, write: checkIgnoredRemoval, request: checkRequest },
  causes: { controllerFault: checkStuckFinalizer },
};

const MAIN_RESOURCE_FIX: Fix = {
  text: 'Write metadata with Update or Patch on the object itself, before the status write: /status ignores it.',
};

/** The server drops metadata sent to `/status`, but still records the writer as its owner. */
function checkLostAddition({ object }: ObjectInput): Finding[] {
  const { metadata } = object;
  return (metadata.managedFields ?? []).flatMap((entry): Finding[] => {
    if (entry.subresource !== 'status' || entry.fieldsV1?.['f:metadata'] === undefined) return [];
    const manager = entry.manager ?? '';
    const finalizers = claimedFinalizers(entry).filter((name) => !metadata.finalizers?.includes(name));
    const others = [...lostKeys(entry, metadata, 'labels'), ...lostKeys(entry, metadata, 'annotations')];
    const finding = (what: string): Finding => ({
      rule: ID,
      severity: 'warning',
      message: `${what} was never stored: "${manager}" sent it to /status`,
      confidence: 'confirmed',
      evidence: [
        {
          text: `The managedFields entry of "${manager}" for the status subresource lists ${what}, which the object does not have.`,
        },
      ],
      object: refOf(object),
      manager,
      fixes: [MAIN_RESOURCE_FIX],
    });
    if (finalizers.length === 0)
      return others.length > 0 ? [{ ...finding(others.join(', ')), severity: 'hint' }] : [];
    return finalizers.map((finalizer) => {
      const lost = finding(`finalizer ${finalizer}`);
      lost.evidence.push({
        text: 'Deleting the object will skip the cleanup of this finalizer.',
      });
      return {
        ...lost,
        finalizer,
        message: others.length > 0 ? `${lost.message}, and lost ${others.join(', ')} too` : lost.message,
      };
    });
  });
}

function lostKeys(entry: ManagedFieldsEntry, metadata: ObjectMeta, map: 'labels' | 'annotations'): string[] {
  const claimed = at(entry.fieldsV1, 'f:metadata', `f:${map}`);
  return Object.keys(isRecord(claimed) ? claimed : {})
    .filter((key) => key.startsWith('f:') && !Object.hasOwn(metadata[map] ?? {}, key.slice(2)))
    .map((key) => `${map.slice(0, -1)} ${key.slice(2)}`);
}

/** A removal sent to `/status` leaves the finalizer, but removes it from its owner's entry in managedFields. */
function checkIgnoredRemoval({ change: { before, object, event, writer } }: WriteInput): Finding[] {
  if (
    event === 'deleted' ||
    (writer.manager !== undefined && writer.subresource !== 'status' && event !== 'listed')
  )
    return [];
  const gone = (entry: ManagedFieldsEntry): boolean =>
    !object.metadata.managedFields?.some(({ manager }) => manager === entry.manager);
  return [...new Set(object.metadata.finalizers)].flatMap((finalizer): Finding[] => {
    const owners = finalizerOwners(before.metadata, finalizer);
    const [owner] = owners;
    if (
      !owner ||
      !before.metadata.finalizers?.includes(finalizer) ||
      finalizerOwners(object.metadata, finalizer).length > 0
    )
      return [];
    // A write that clears managedFields removes the owner of every field, not only of this finalizer.
    if (
      before.metadata.managedFields?.some((entry) => entry.fieldsV1?.['f:spec'] !== undefined && gone(entry))
    )
      return [];
    const manager = writer.manager ?? owner.manager ?? '';
    return [
      {
        rule: ID,
        severity: 'warning',
        message: `finalizer ${finalizer} is still there: "${manager}" sent its removal to /status`,
        confidence: event === 'listed' ? 'likely' : 'confirmed',
        evidence: [
          {
            text: `A write removed the finalizer from the managedFields entry of "${owner.manager ?? ''}", but not from the object.`,
          },
        ],
        object: refOf(object),
        field: 'metadata.finalizers',
        finalizer,
        manager,
        fixes: [MAIN_RESOURCE_FIX],
      },
    ];
  });
}

/** A finalizer that a write to `/status` added or removed, to no effect. Unlike managedFields, the body shows every such write. */
function checkRequest(facts: RequestInput): Finding[] {
  const { request, object } = facts;
  if (request.writer.subresource !== 'status') return [];
  const stored = object.metadata.finalizers ?? [];
  const { listed, dropped } = requestedFinalizers(facts, stored);
  const manager = request.writer.manager ?? '';
  const finding = (finalizer: string, message: string, shows: string): Finding => ({
    rule: ID,
    severity: 'warning',
    message: `finalizer ${finalizer} ${message} to /status`,
    confidence: 'confirmed',
    evidence: [requestEvidence(request, shows)],
    object: refOf(object),
    finalizer,
    manager,
    fixes: [MAIN_RESOURCE_FIX],
  });
  const lost = listed.filter((name) => !stored.includes(name));
  const kept = dropped.filter((name) => stored.includes(name));
  return [
    ...lost.map((name) =>
      finding(
        name,
        `was never stored: "${manager}" sent it`,
        'its body has the finalizer, and the response does not',
      ),
    ),
    ...kept.map((name) => ({
      ...finding(
        name,
        `is still there: "${manager}" sent its removal`,
        'its body drops the finalizer, and the response still has it',
      ),
      field: 'metadata.finalizers',
    })),
  ];
}

/** The finalizers that the request lists, and those that it asks to remove. */
function requestedFinalizers(
  { request, before, object }: RequestInput,
  stored: string[],
): { listed: string[]; dropped: string[] } {
  const { sent, writer } = request;
  const style = styleOf(request);
  const custom = isCustomGroup(groupOf(object.apiVersion));
  // `/status` never changes a custom resource's finalizers, so the response also shows the list that was patched.
  const body = style === 'json' ? jsonPatched((custom ? undefined : before) ?? object, sent) : sent;
  const names = (key: string): string[] =>
    listAt(body, 'metadata', key).filter((name) => typeof name === 'string');
  const listed = names('finalizers');
  const others = stored.filter((name) => !listed.includes(name));
  const mentioned = at(body, 'metadata', 'finalizers') !== undefined;
  switch (style) {
    case 'json':
      return custom || before ? { listed, dropped: others } : { listed: [], dropped: [] };
    case 'full-object':
      // A body without a resourceVersion may be stale, and one that was built by hand never had the finalizers.
      if (!textAt(sent, 'metadata', 'resourceVersion')) return { listed: [], dropped: [] };
      return { listed, dropped: mentioned || textAt(sent, 'metadata', 'uid') ? others : [] };
    case 'merge':
      // On a built-in kind it may be a strategic patch, whose list adds to the stored one.
      return { listed, dropped: custom && mentioned ? others : names('$deleteFromPrimitiveList/finalizers') };
    case 'apply': {
      const owns = (name: string): boolean =>
        finalizerOwners(object.metadata, name).some(({ manager }) => manager === writer.manager);
      return { listed, dropped: mentioned ? others.filter(owns) : [] };
    }
  }
}

/** The cause of a stuck deletion: a finalizer with no owner in managedFields, which an ignored removal leaves behind. */
async function checkStuckFinalizer(context: FinalizerContext): Promise<Finding[]> {
  const { facts, object, ref, finalizer, deletion } = context;
  const finding = (confidence: Confidence, evidence: Evidence[], manager?: string): Finding[] => [
    cause(context, {
      rule: ID,
      verdict: { words: 'sent to /status' },
      message: `The removal of ${finalizer} ${confidence === 'possible' ? 'may have been' : 'was'} sent to /status, which ignores it`,
      confidence,
      evidence,
      ...(manager && { manager }),
      fixes: [
        {
          text: 'Make the controller remove the finalizer with Update or Patch on the object, not on its status',
        },
      ],
    }),
  ];
  const entries = object.metadata.managedFields ?? [];
  if (finalizerOwners(object.metadata, finalizer).length > 0) return [];
  const seen = facts
    .warnings(ref.uid)
    .find((warning) => warning.rule === ID && warning.finalizer === finalizer);
  if (seen) return finding('confirmed', seen.evidence, seen.manager);

  const type = facts.typeOf(kindKey(ref));
  const eligible =
    isCustomGroup(groupOf(ref.apiVersion)) && !isBuiltInFinalizer(context) && entries.length > 0;
  if (!eligible || !type?.subresources.includes('status')) return [];
  const writer = entries.find(
    ({ subresource, manager = '', time }) =>
      subresource === 'status' && !isDeployTool(manager) && (timeOf(time) ?? 0) >= deletion.requested,
  );
  if (!writer) return [];
  // A finalizer that admission adds never had an owner, and a controller that waits or fails has not tried to remove it.
  const [injected, signals] = await Promise.all([mayBeInjected(context, type), signalsOf(context)]);
  const isUnfinished = ({ meaning, message }: Signal): boolean => meaning === 'failure' || saysWait(message);
  if (injected || signals.some((signal) => signal.current && isOwn(signal) && isUnfinished(signal)))
    return [];
  return finding(
    injected === false && !context.catalogEntry ? 'likely' : 'possible',
    [
      { text: 'The finalizer has no owner in managedFields, which is what such a write causes' },
      {
        text: `"${writer.manager ?? ''}" wrote to /status at ${timestamp(timeOf(writer.time) ?? 0)}, after the deletion`,
      },
      ...(injected === undefined
        ? [
            {
              text: 'A finalizer that a webhook adds has no owner either, and the webhooks could not be read',
            },
          ]
        : []),
    ],
    writer.manager,
  );
}

async function mayBeInjected(
  { facts }: FinalizerContext,
  { group, plural }: ResourceType,
): Promise<boolean | undefined> {
  const { items, complete } = await facts.list(KIND.mutatingWebhooks, '');
  const covers = (rule: unknown): boolean =>
    listAt(rule, 'apiGroups').some((each) => each === group || each === '*') &&
    listAt(rule, 'resources').some((each) => each === plural || each === '*' || each === '*/*');
  const found = items.some((each) =>
    listAt(each, 'webhooks').some((webhook) => listAt(webhook, 'rules').some(covers)),
  );
  return found || (complete ? false : undefined);
}
