// Sorts what the API server said, to Linger's dry run or to a controller that quotes it, into causes.
import type { Finding } from '../../model/findings.ts';
import type { FinalizerContext, ObjectContext } from '../cause-context.ts';
import { cause, quote } from '../shared/finding-parts.ts';
import { deadWebhooks } from '../shared/webhooks.ts';
import { admissionBlocks } from './admission-blocks.ts';
import { conversionWebhookDown } from './conversion-webhook-down.ts';
import { strandedIn } from './namespace-missing.ts';
import { schemaRejectsUpdate } from './schema-rejects-update.ts';

export async function refusedRemoval(hold: FinalizerContext): Promise<Finding[]> {
  const refusal = await hold.facts.dryRunRemoval(hold.object, hold.finalizer);
  if (refusal === undefined) return deadWebhooks(hold);
  if (!refusal) return [];
  const said = { text: `A dry run of the removal got ${refusal.status}: ${quote(refusal.message)}` };
  if (refusal.status === 404 && !refusal.message.includes('webhook')) return [strandedIn(hold)];
  const named = [
    ...(await admissionBlocks(hold, refusal.message, said)),
    ...(await conversionWebhookDown(hold, refusal.message, said)),
  ];
  const findings = named.length > 0 ? named : await schemaRejectsUpdate(hold, refusal, said);
  if (findings.length > 0) return findings;
  const message = 'The API server refuses to update it';
  return [cause(hold, { rule: 'admission-blocks', message, confidence: 'likely', evidence: [said] })];
}

/** What lies behind an error that a controller reports. */
export async function quotedCauses(subject: ObjectContext, message: string): Promise<Finding[]> {
  const said = { text: `The controller reports: ${quote(message)}` };
  const findings = [
    ...(await admissionBlocks(subject, message, said)),
    ...(await conversionWebhookDown(subject, message, said)),
  ];
  const [, user, verb, resource] =
    /User \\?"([^"\\]+)\\?" cannot (\w+) resource \\?"([^"\\]+)/.exec(message) ?? [];
  if (user && verb && resource) {
    const who = user.replace(/^system:serviceaccount:([^:]+):/, 'ServiceAccount $1/');
    findings.push(
      cause(subject, {
        rule: 'controller-forbidden',
        message: `${who} may not ${verb} ${resource}`,
        confidence: 'confirmed',
        evidence: [said],
        fixes: [{ text: 'Grant that right again. In a terminating namespace, use a ClusterRoleBinding' }],
      }),
    );
  }
  return findings;
}
