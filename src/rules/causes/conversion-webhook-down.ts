import type { Confidence, Evidence, Finding } from '../../model/findings.ts';
import { at } from '../../model/json.ts';
import { groupOf, labelOf, refOf, resourceName } from '../../model/objects.ts';
import type { Skipped } from '../../model/skipped.ts';
import { KIND, type ObjectContext } from '../cause-context.ts';
import { cause, kubectl, quote } from '../shared/finding-parts.ts';
import { backendOf } from '../shared/service-backend.ts';

type Subject = Pick<ObjectContext, 'facts' | 'ref'>;

/** Reads an error that names a conversion webhook. `said` is the evidence that quotes it. */
export async function conversionWebhookDown(
  subject: Subject,
  message: string,
  said: Evidence,
): Promise<Finding[]> {
  const [, apiVersion, kind] = /conversion webhook for (\S+), Kind=(\w+)/.exec(message) ?? [];
  if (!apiVersion || !kind) return [];
  const { facts } = subject;
  const key = `${kind.replace(/List$/, '')}.${groupOf(apiVersion)}`;
  const type = facts.typeOf(`${kind}.${groupOf(apiVersion)}`) ?? facts.typeOf(key);
  const crd = type && (await facts.get(KIND.crd, '', resourceName(type)));
  const backend = await backendOf(
    subject,
    at(crd, 'spec', 'conversion', 'webhook', 'clientConfig', 'service'),
  );
  return [
    cause(subject, {
      rule: 'conversion-webhook-down',
      message: `The conversion webhook of ${type ? resourceName(type) : key} fails`,
      confidence: 'confirmed',
      evidence: [
        said,
        ...(crd ? [{ text: `The webhook is set in ${labelOf(refOf(crd))}`, object: refOf(crd) }] : []),
        ...backend.evidence,
      ],
      fixes: [
        { text: 'Repair the webhook: its server, its Service and the CA in the CRD' },
        {
          text: 'Only for data that you are throwing away: set the conversion strategy to None',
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

/** The same, for the lists that failed while looking for something else. */
export async function unconvertible(
  subject: Subject,
  failed: Skipped[],
  confidence: Confidence,
): Promise<Finding[]> {
  const findings = await Promise.all(
    failed.map(({ what, reason }) =>
      conversionWebhookDown(subject, reason, { text: `Listing ${what} fails: ${quote(reason)}` }),
    ),
  );
  return findings.flat().map((finding) => ({ ...finding, confidence }));
}
