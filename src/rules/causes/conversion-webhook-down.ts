import type { Confidence, Evidence, Finding } from '../../model/findings.ts';
import { at } from '../../model/json.ts';
import { groupOf, labelOf, refOf, resourceName } from '../../model/objects.ts';
import type { Skipped } from '../../model/skipped.ts';
import { KIND, type RefContext } from '../cause-context.ts';
import type { Rule } from '../rule.ts';
import { cause, kubectl, quote } from '../shared/finding-parts.ts';
import { backendOf } from '../shared/service-backend.ts';

const ID = 'conversion-webhook-down';

export const conversionWebhookDown: Rule = {
  id: ID,
  group: 'api',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'The conversion webhook of a CRD fails.',
  explanation: [
    'The objects of this kind cannot be read or written, because their conversion webhook fails. This blocks the deletion of the objects, of their namespaces and of their CRD. It can also stop the garbage collector.',
  ],
  fix: "Repair the webhook's server, its Service, or the CA bundle in the CRD.",
  causes: {
    refusal: (context, { message }, source) => checkError(context, message, source),
    controllerError: checkError,
    readError: checkError,
    writeError: checkError,
  },
};

/** Finds the conversion webhook that an error message names. */
async function checkError(context: RefContext, message: string, source: Evidence): Promise<Finding[]> {
  const [, apiVersion, kind] = /conversion webhook for (\S+), Kind=(\w+)/.exec(message) ?? [];
  if (!apiVersion || !kind) return [];
  const { facts } = context;
  const key = `${kind.replace(/List$/, '')}.${groupOf(apiVersion)}`;
  const type = facts.typeOf(`${kind}.${groupOf(apiVersion)}`) ?? facts.typeOf(key);
  const crd = type && (await facts.get(KIND.crd, '', resourceName(type)));
  const backend = await backendOf(
    context,
    at(crd, 'spec', 'conversion', 'webhook', 'clientConfig', 'service'),
  );
  return [
    cause(context, {
      rule: ID,
      verdict: { words: 'conversion fails', subject: type ? resourceName(type) : key },
      message: `The conversion webhook of ${type ? resourceName(type) : key} fails`,
      confidence: 'confirmed',
      evidence: [
        source,
        ...(crd ? [{ text: `The webhook is set in ${labelOf(refOf(crd))}`, object: refOf(crd) }] : []),
        ...backend.evidence,
      ],
      fixes: [
        { text: 'Repair the webhook: its server, its Service and the CA in the CRD' },
        {
          text: 'Only if you no longer need the data: set the conversion strategy to None',
          ...(crd && {
            command: kubectl(
              'patch',
              refOf(crd),
              '--type=merge',
              '-p',
              '{"spec":{"conversion":{"strategy":"None","webhook":null}}}',
            ),
          }),
        },
      ],
      ...(backend.causes.length > 0 && { causes: backend.causes }),
    }),
  ];
}

/** Finds the conversion webhooks behind the lists that failed while another rule looked for objects. */
export async function conversionFailures(
  context: RefContext,
  failed: Skipped[],
  confidence: Confidence,
): Promise<Finding[]> {
  const findings = await Promise.all(
    failed.map(({ what, reason }) =>
      checkError(context, reason, { text: `Listing ${what} fails: ${quote(reason)}` }),
    ),
  );
  return findings.flat().map((finding) => ({ ...finding, confidence }));
}
