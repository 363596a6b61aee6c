import type { Evidence, Finding } from '../../model/findings.ts';
import { kindKey, labelOf, refOf, resourceName } from '../../model/objects.ts';
import { listNames } from '../../text/format.ts';
import { KIND, type FinalizerContext, type Refusal } from '../cause-context.ts';
import { cause, kubectl } from '../shared/finding-parts.ts';

/** The removal touches only finalizers, so a complaint about another field is about what is already stored. */
export async function schemaRejectsUpdate(
  hold: FinalizerContext,
  refusal: Refusal,
  said: Evidence,
): Promise<Finding[]> {
  const { facts, ref } = hold;
  if (refusal.status !== 422 || !refusal.message.includes('is invalid')) return [];
  const fields = [...new Set(refusal.fields)].filter((field) => field !== '' && field !== '<nil>');
  const type = facts.typeOf(kindKey(ref));
  const crd = type && (await facts.getMetadata(KIND.crd, '', resourceName(type)));
  return [
    cause(hold, {
      rule: 'schema-rejects-update',
      message: `The ${ref.kind} schema rejects ${listNames(fields) || 'the stored object'}, so no update passes`,
      confidence: 'confirmed',
      ...(fields[0] && { field: fields[0] }),
      evidence: [
        said,
        ...(crd ? [{ text: `The schema is in ${labelOf(refOf(crd))}`, object: refOf(crd) }] : []),
      ],
      fixes: [
        { text: 'Correct the stored value', command: kubectl('edit', ref) },
        ...(crd
          ? [{ text: 'Relax the schema until the object is gone', command: kubectl('edit', refOf(crd)) }]
          : []),
      ],
    }),
  ];
}
