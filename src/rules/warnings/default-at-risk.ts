import type { Finding } from '../../model/findings.ts';
import { fieldName } from '../../model/json.ts';
import { kindKey, refOf } from '../../model/objects.ts';
import { fieldOwners, isController } from '../../model/ownership.ts';
import { showValue } from '../../text/format.ts';
import type { Rule } from '../rule.ts';
import { POINTER_FIX, zerosWithDefaults } from '../shared/zero-defaults.ts';
import type { ObjectInput } from '../warning-inputs.ts';
import { defaultOverwrite } from './default-overwrite.ts';

const ID = 'default-at-risk';

export const defaultAtRisk: Rule & { id: typeof ID } = {
  id: ID,
  group: 'writes',
  severity: 'hint',
  otherSeverities: ['warning'],
  lasts: 'while-true',
  summary: 'A field is false or 0, and a write could reset it to its default.',
  explanation: [
    'An object or a manifest sets a field to its zero value, and the default of that field is different. A write that leaves the field out resets it to the default.',
    'This is a hint. It becomes a warning when Linger has seen the same field reset on an object of the same kind.',
    'It is not reported if a controller wrote the zero value itself. If a controller has written the object and kept the value, the hint says so, and does not ask for a pointer.',
    'In a manifest, it is also a warning when the Go type in the workspace drops the zero value, and it is not reported when the Go field is a pointer. In a CRD file, the hint is on the default.',
  ],
  fix: 'Make the Go field a pointer, or remove `omitempty`.',
  warnings: { object: check },
};

function check({ object, partial, schema }: ObjectInput): Finding[] {
  if (!schema || partial) return [];
  const controller = object.metadata.managedFields?.find(
    ({ manager = '', subresource }) => !subresource && isController(manager, object),
  )?.manager;
  return zerosWithDefaults(schema.schema, object).flatMap(({ path, zero, default: fallback }): Finding[] => {
    // A controller that wrote the zero value has a type that keeps it.
    if (fieldOwners(object, path).some(({ manager = '' }) => isController(manager, object))) return [];
    const fix = controller && {
      text: `"${controller}" has written this object and kept the value. Nothing needs to change unless a client sends an Update without the field.`,
    };
    return [
      {
        rule: ID,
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
        fixes: [fix || POINTER_FIX],
      },
    ];
  });
}

/** Identifies a field of a kind. All items of a list count as one. */
export function kindField({ object, path = [] }: Finding): string {
  return `${object ? kindKey(object) : ''} ${fieldName(path.map((step) => (typeof step === 'number' ? 0 : step)))}`;
}

/** The fields of each kind that were reset to their default. A hint about such a field becomes a warning. */
export class OverwrittenFields {
  private readonly first = new Map<string, Finding>();

  /** Takes a finding of any rule. True if it is the first overwrite of its field. */
  add(finding: Finding): boolean {
    if (
      finding.rule !== defaultOverwrite.id ||
      finding.severity === 'hint' ||
      this.first.has(kindField(finding))
    )
      return false;
    this.first.set(kindField(finding), finding);
    return true;
  }

  /** Returns any other finding unchanged. */
  raise(finding: Finding): Finding {
    const seen = finding.rule === ID && this.first.size > 0 ? this.first.get(kindField(finding)) : undefined;
    if (!seen) return finding;
    const evidence = {
      text: `${seen.manager ? `"${seen.manager}"` : 'A write'} has already reset this field on an object of this kind.`,
      object: seen.object,
    };
    return {
      ...finding,
      severity: 'warning',
      confidence: 'likely',
      evidence: [evidence, ...finding.evidence],
      fixes: [POINTER_FIX],
    };
  }
}

/** Turns hints into warnings among the findings of one scan. */
export function raiseAllAtRisk(findings: Finding[]): Finding[] {
  const overwritten = new OverwrittenFields();
  for (const finding of findings) overwritten.add(finding);
  return findings.map((finding) => overwritten.raise(finding));
}
