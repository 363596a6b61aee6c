import type { Evidence, Finding } from '../../model/findings.ts';
import { kindKey, labelOf, refOf, resourceName } from '../../model/objects.ts';
import { listNames } from '../../text/format.ts';
import { KIND, type FinalizerContext, type Refusal } from '../cause-context.ts';
import type { Rule } from '../rule.ts';
import { cause, kubectl } from '../shared/finding-parts.ts';

const ID = 'schema-rejects-update';

export const schemaRejectsUpdate: Rule = {
  id: ID,
  group: 'api',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'The stored object is no longer valid, so every update fails.',
  explanation: [
    'The stored object no longer passes the validation of its schema. Every update fails, including the removal of a finalizer.',
  ],
  fix: 'Correct the invalid field, or make the schema less strict until the object is gone.',
  causes: { invalidObject: check },
};

/** The removal changes only the finalizers, so an error about another field is about a value that is already stored. */
async function check(context: FinalizerContext, refusal: Refusal, source: Evidence): Promise<Finding[]> {
  const { facts, ref } = context;
  if (refusal.status !== 422 || !refusal.message.includes('is invalid')) return [];
  const fields = [...new Set(refusal.fields)].filter((field) => field !== '' && field !== '<nil>');
  const type = facts.typeOf(kindKey(ref));
  const crd = type && (await facts.getMetadata(KIND.crd, '', resourceName(type)));
  return [
    cause(context, {
      rule: ID,
      verdict: { words: 'schema rejects it', subject: listNames(fields) },
      message: `The ${ref.kind} schema rejects ${listNames(fields) || 'the stored object'}, so every update fails`,
      confidence: 'confirmed',
      ...(fields[0] && { field: fields[0] }),
      evidence: [
        source,
        ...(crd ? [{ text: `The schema is in ${labelOf(refOf(crd))}`, object: refOf(crd) }] : []),
      ],
      fixes: [
        { text: 'Correct the stored value', command: kubectl('edit', ref) },
        ...(crd
          ? [
              {
                text: 'Make the schema less strict until the object is gone',
                command: kubectl('edit', refOf(crd)),
              },
            ]
          : []),
      ],
    }),
  ];
}
