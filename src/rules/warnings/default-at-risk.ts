import type { Finding } from '../../model/findings.ts';
import { fieldName } from '../../model/json.ts';
import { kindKey, refOf } from '../../model/objects.ts';
import { showValue } from '../../text/format.ts';
import { POINTER_FIX, zerosWithDefaults } from '../shared/zero-defaults.ts';
import type { ObjectInput } from '../warning-inputs.ts';

export function defaultAtRisk({ object, partial, schema }: ObjectInput): Finding[] {
  if (!schema || partial) return [];
  return zerosWithDefaults(schema.schema, object).map(({ path, zero, default: fallback }) => ({
    rule: 'default-at-risk',
    severity: 'hint',
    message: `${fieldName(path)} is ${showValue(zero)}; a write that leaves it out resets it to ${showValue(fallback)}`,
    confidence: 'possible',
    evidence: [
      {
        text: `The schema's default is ${showValue(fallback)}, and Go's omitempty leaves ${showValue(zero)} out of an Update.`,
      },
    ],
    object: refOf(object),
    field: fieldName(path),
    path,
    fixes: [POINTER_FIX],
  }));
}

/** Names a field of a kind, whichever item of a list it is in. */
export function kindField({ object, path = [] }: Finding): string {
  return `${object ? kindKey(object) : ''} ${fieldName(path.map((step) => (typeof step === 'number' ? 0 : step)))}`;
}

/** Turns a hint into a warning where the same field of the same kind has been overwritten. */
export function raiseAtRisk(finding: Finding, overwrites: ReadonlyMap<string, Finding>): Finding {
  const seen =
    finding.rule === 'default-at-risk' && overwrites.size > 0
      ? overwrites.get(kindField(finding))
      : undefined;
  if (!seen) return finding;
  const evidence = {
    text: `"${seen.manager ?? ''}" has already reset this field on an object of this kind.`,
    object: seen.object,
  };
  return { ...finding, severity: 'warning', confidence: 'likely', evidence: [evidence, ...finding.evidence] };
}

/** The same, among the findings of one scan. */
export function raiseAllAtRisk(findings: Finding[]): Finding[] {
  const overwrites = new Map(
    findings.filter(({ rule }) => rule === 'default-overwrite').map((found) => [kindField(found), found]),
  );
  return findings.map((finding) => raiseAtRisk(finding, overwrites));
}
