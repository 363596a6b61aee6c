import type { Confidence, Evidence, Finding } from '../../model/findings.ts';
import { listAt } from '../../model/json.ts';
import { groupOf, isCustomGroup, kindKey, timeOf, type ResourceType } from '../../model/objects.ts';
import { finalizerOwners, isDeployTool } from '../../model/ownership.ts';
import { KIND, type FinalizerContext } from '../cause-context.ts';
import { isControlPlaneHold } from '../controller/identify.ts';
import { cause, when } from '../shared/finding-parts.ts';

const RULE = 'finalizer-sent-to-status';

/** A removal sent to `/status` leaves the finalizer on a custom resource, and takes its owner's claim off it. */
export async function finalizerSentToStatus(hold: FinalizerContext): Promise<Finding[]> {
  const { facts, object, ref, finalizer, deletion } = hold;
  const finding = (confidence: Confidence, evidence: Evidence[], manager?: string): Finding[] => [
    cause(hold, {
      rule: RULE,
      message: `The removal of ${finalizer} was sent to /status, which ignores it`,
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
    .find((warning) => warning.rule === RULE && warning.finalizer === finalizer);
  if (seen) return finding('confirmed', seen.evidence, seen.manager);

  const type = facts.typeOf(kindKey(ref));
  const eligible = isCustomGroup(groupOf(ref.apiVersion)) && !isControlPlaneHold(hold) && entries.length > 0;
  if (!eligible || !type?.subresources.includes('status')) return [];
  const writer = entries.find(
    ({ subresource, manager = '', time }) =>
      subresource === 'status' && !isDeployTool(manager) && (timeOf(time) ?? 0) >= deletion.requested,
  );
  // A finalizer that admission adds never had an owner.
  const injected = await mayBeInjected(hold, type);
  if (!writer && injected !== false) return [];
  return finding(
    injected ? 'possible' : 'likely',
    [
      {
        text: 'No entry in managedFields claims the finalizer any more, which is the trace that such a write leaves',
      },
      ...(writer
        ? [
            {
              text: `"${writer.manager ?? ''}" wrote to /status at ${when(timeOf(writer.time) ?? 0)}, after the deletion`,
            },
          ]
        : []),
      ...(injected
        ? [{ text: 'A mutating webhook covers this kind, and a finalizer that it adds has no owner either' }]
        : []),
    ],
    writer?.manager,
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
