import type { Evidence, Finding } from '../../model/findings.ts';
import { at, listAt, textAt } from '../../model/json.ts';
import { labelOf, refOf, type ObjectRef } from '../../model/objects.ts';
import { KIND, type ClusterFacts, type ObjectContext } from '../cause-context.ts';
import { cause, kubectl } from '../shared/finding-parts.ts';
import { backendOf } from '../shared/service-backend.ts';

type Subject = Pick<ObjectContext, 'facts' | 'ref'>;

/** Reads a refusal by a webhook or an admission policy. `said` is the evidence that quotes it. */
export async function admissionBlocks(subject: Subject, message: string, said: Evidence): Promise<Finding[]> {
  const [, policy, binding] =
    /ValidatingAdmissionPolicy '([^']+)'(?: with binding '([^']+)')?/.exec(message) ?? [];
  if (policy) return [await byPolicy(subject, policy, binding, said)];
  const [, how, webhook] = /(failed calling|admission) webhook \\?"([^"\\]+)/.exec(message) ?? [];
  return webhook ? [await byWebhook(subject, webhook, how === 'failed calling', said)] : [];
}

/** Every admission webhook, with the configuration that it is in. */
export async function webhooksOf(facts: ClusterFacts): Promise<{ webhook: unknown; object: ObjectRef }[]> {
  const lists = await Promise.all(
    [KIND.validatingWebhooks, KIND.mutatingWebhooks].map((kind) => facts.list(kind, '')),
  );
  return lists
    .flatMap(({ items }) => items)
    .flatMap((each) => listAt(each, 'webhooks').map((webhook) => ({ webhook, object: refOf(each) })));
}

export async function byWebhook(
  subject: Subject,
  name: string,
  dead: boolean,
  said: Evidence,
): Promise<Finding> {
  const webhooks = await subject.facts.cached('webhooks', webhooksOf);
  const found = webhooks.find(({ webhook }) => textAt(webhook, 'name') === name);
  const backend = await backendOf(subject, dead ? at(found?.webhook, 'clientConfig', 'service') : undefined);
  return cause(subject, {
    rule: 'admission-blocks',
    message: dead ? `Webhook ${name} cannot be reached` : `Webhook ${name} denies the change`,
    confidence: 'confirmed',
    evidence: [
      said,
      ...(found ? [{ text: `The webhook is in ${labelOf(found.object)}`, object: found.object }] : []),
      ...backend.evidence,
    ],
    fixes: [
      {
        text: dead
          ? 'Bring the webhook’s server back'
          : 'Satisfy the webhook, for example by restoring what it says is missing',
      },
      {
        text: dead
          ? 'If its operator is gone for good, take the webhook out of its configuration'
          : 'Make the webhook skip objects that are being deleted',
        ...(found && { command: kubectl('edit', found.object) }),
      },
    ],
    ...(backend.causes.length > 0 && { causes: backend.causes }),
  });
}

async function byPolicy(
  subject: Subject,
  name: string,
  binding: string | undefined,
  said: Evidence,
): Promise<Finding> {
  const read = (kind: string, name = ''): ReturnType<ObjectContext['facts']['getMetadata']> =>
    subject.facts.getMetadata(`${kind}.admissionregistration.k8s.io`, '', name);
  const found = await Promise.all([
    read('ValidatingAdmissionPolicy', name),
    binding ? read('ValidatingAdmissionPolicyBinding', binding) : undefined,
  ]);
  const objects = found.flatMap((object) => (object ? refOf(object) : []));
  return cause(subject, {
    rule: 'admission-blocks',
    message: `Admission policy ${name} denies the change`,
    confidence: 'confirmed',
    evidence: [said, ...objects.map((object) => ({ text: `${labelOf(object)} is in force`, object }))],
    fixes: [
      {
        text: 'Satisfy the policy, or make it skip objects that are being deleted',
        ...(found[0] && { command: kubectl('edit', refOf(found[0])) }),
      },
    ],
  });
}
