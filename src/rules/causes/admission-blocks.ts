import type { Evidence, Finding } from '../../model/findings.ts';
import { at, textAt } from '../../model/json.ts';
import { isStuck, labelOf, refOf } from '../../model/objects.ts';
import type { FinalizerContext, RefContext } from '../cause-context.ts';
import type { Rule } from '../rule.ts';
import { cause, kubectl } from '../shared/finding-parts.ts';
import { backendOf } from '../shared/service-backend.ts';
import { installElsewhereFix, isTerminating } from '../shared/terminating-namespace.ts';
import { unreachableWebhooks, webhooksOf } from '../shared/webhooks.ts';

const ID = 'admission-blocks';
const BEING_DELETED = 'objects that are being deleted';

export const admissionBlocks: Rule = {
  id: ID,
  group: 'api',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'A webhook or an admission policy blocks the removal.',
  explanation: [
    'An admission webhook or a ValidatingAdmissionPolicy denies the removal of the finalizer, or a webhook cannot be reached. The controller gets this error, and you would get it too if you removed the finalizer yourself.',
    '`scan` and the tree make no dry run. They find only a webhook with `failurePolicy: Fail` whose Service is missing or has no ready endpoint, and only when the deletion is overdue. That finding is `likely`. To check a webhook that has match conditions or a URL, use `linger why` or "Why Is This Stuck?".',
  ],
  fix: 'Repair the webhook, do what the webhook or policy requires, or make it skip objects that are being deleted.',
  causes: {
    refusal: (context, { message }, source) => checkError(context, message, source),
    refusalFallback: (context, _refusal, source) => unknownRefusal(context, source),
    withoutDryRun: checkWebhookServers,
    controllerError: checkError,
    writeError: checkError,
  },
};

/** Finds the webhook or admission policy that an error message names. */
async function checkError(
  context: RefContext,
  message: string,
  source: Evidence,
  terminating = true,
): Promise<Finding[]> {
  const exempt = terminating ? BEING_DELETED : 'this change';
  const [, policy, binding] =
    /ValidatingAdmissionPolicy '([^']+)'(?: with binding '([^']+)')?/.exec(message) ?? [];
  if (policy) return [await policyFinding(context, policy, binding, source, exempt)];
  const [, how, webhook] = /(failed calling|admission) webhook \\?"([^"\\]+)/.exec(message) ?? [];
  return webhook ? [await webhookFinding(context, webhook, how === 'failed calling', source, exempt)] : [];
}

/** Without a dry run, reads can show only that a webhook has no server. */
async function checkWebhookServers(context: FinalizerContext): Promise<Finding[]> {
  const { facts, deletion } = context;
  if (!isStuck(deletion, facts.now, facts.settings)) return [];
  return Promise.all(
    (await unreachableWebhooks(context)).map(async ({ name, evidence }) => ({
      ...(await webhookFinding(context, name, true, evidence, BEING_DELETED)),
      confidence: 'likely' as const,
    })),
  );
}

function unknownRefusal(context: RefContext, source: Evidence): Finding[] {
  const message = 'The API server refuses to update it';
  return [
    cause(context, {
      rule: ID,
      verdict: { words: 'update is refused' },
      message,
      confidence: 'likely',
      evidence: [source],
    }),
  ];
}

async function webhookFinding(
  context: RefContext,
  name: string,
  unreachable: boolean,
  source: Evidence,
  exempt: string,
): Promise<Finding> {
  const webhooks = await context.facts.cached('webhooks', webhooksOf);
  const found = webhooks.find(({ webhook }) => textAt(webhook, 'name') === name);
  const service = unreachable ? at(found?.webhook, 'clientConfig', 'service') : undefined;
  const home = textAt(service, 'namespace') ?? '';
  const [backend, isClosed] = await Promise.all([
    backendOf(context, service),
    isTerminating(context.facts, home),
  ]);
  const restart = isClosed
    ? installElsewhereFix('the webhook’s server', home).text
    : 'Get the webhook’s server running again';
  return cause(context, {
    rule: ID,
    verdict: { words: unreachable ? 'webhook is down' : 'denied by a webhook', subject: name },
    message: unreachable ? `Webhook ${name} cannot be reached` : `Webhook ${name} denies the change`,
    confidence: 'confirmed',
    evidence: [
      source,
      ...(found ? [{ text: `The webhook is in ${labelOf(found.object)}`, object: found.object }] : []),
      ...backend.evidence,
    ],
    fixes: [
      {
        text: unreachable
          ? restart
          : 'Do what the webhook requires. For example, restore an object that it says is missing',
      },
      {
        text: unreachable
          ? 'If its operator was uninstalled on purpose, remove the webhook from its configuration'
          : `Make the webhook skip ${exempt}`,
        ...(found && { command: kubectl('edit', found.object) }),
      },
    ],
    ...(backend.causes.length > 0 && { causes: backend.causes }),
  });
}

async function policyFinding(
  context: RefContext,
  name: string,
  binding: string | undefined,
  source: Evidence,
  exempt: string,
): Promise<Finding> {
  const read = (kind: string, name = ''): ReturnType<RefContext['facts']['getMetadata']> =>
    context.facts.getMetadata(`${kind}.admissionregistration.k8s.io`, '', name);
  const found = await Promise.all([
    read('ValidatingAdmissionPolicy', name),
    binding ? read('ValidatingAdmissionPolicyBinding', binding) : undefined,
  ]);
  const objects = found.flatMap((object) => (object ? refOf(object) : []));
  return cause(context, {
    rule: ID,
    verdict: { words: 'denied by a policy', subject: name },
    message: `Admission policy ${name} denies the change`,
    confidence: 'confirmed',
    evidence: [source, ...objects.map((object) => ({ text: `${labelOf(object)} applies to it`, object }))],
    fixes: [
      {
        text: `Do what the policy requires, or make it skip ${exempt}`,
        ...(found[0] && { command: kubectl('edit', refOf(found[0])) }),
      },
    ],
  });
}
