import { itemsNotIn } from '../../model/change.ts';
import type { Confidence, Evidence, Finding } from '../../model/findings.ts';
import { fieldName, parseJson, same } from '../../model/json.ts';
import { LAST_APPLIED, refOf, type KubeObject } from '../../model/objects.ts';
import { fieldOwners, isDeployTool } from '../../model/ownership.ts';
import { showValue } from '../../text/format.ts';
import {
  isController,
  POINTER_FIX,
  restoreFix,
  zerosWithDefaults,
  type Zero,
} from '../shared/zero-defaults.ts';
import type { ObjectInput, WriteInput } from '../warning-inputs.ts';

/** A person who sets the default on purpose leaves the same diff. Who wrote, and what else changed, tells them apart. */
export function defaultOverwrite({ change, schema }: WriteInput): Finding[] {
  const { before, object, writer } = change;
  // An audited request shows what was sent, which settles it without guessing.
  if (!schema || !change.whole || change.request?.sent !== undefined) return [];
  const resets = zerosWithDefaults(schema.schema, before, object).filter((zero) =>
    same(zero.now, zero.default),
  );
  if (
    resets.length === 0 ||
    before.metadata.annotations?.[LAST_APPLIED] !== object.metadata.annotations?.[LAST_APPLIED]
  )
    return [];

  const [had, has] = [before.metadata.finalizers ?? [], object.metadata.finalizers ?? []];
  const finalizers = [
    ...itemsNotIn(has, had).map((name) => `added finalizer ${name}`),
    ...itemsNotIn(had, has).map((name) => `removed finalizer ${name}`),
  ];
  const others = change.fields.filter(
    ({ path }) => !resets.some((reset) => reset.path.every((step, depth) => step === path[depth])),
  );
  // A write that was about a label or an owner had no reason to touch the spec.
  const incidental = others.length > 0 && others.every(({ path }) => path[0] === 'metadata');
  return resets.flatMap((reset) => {
    const owner = fieldOwners(object, reset.path).find(
      (entry) => writer.manager === undefined || entry.manager === writer.manager,
    );
    const manager = writer.manager ?? owner?.manager;
    if (manager === undefined || owner?.operation === 'Apply') return [];
    // Deploy tools that are controllers too manage finalizers on their own kinds.
    const withFinalizers =
      finalizers.length > 0 && (!isDeployTool(manager) || manager.endsWith('controller'));
    // Whoever wrote the zero is able to send one.
    const wroteZero = fieldOwners(before, reset.path).some((entry) => entry.manager === manager);
    const byController = !wroteZero && isController(manager, object);
    if (!withFinalizers && !byController && (!incidental || isDeployTool(manager))) return [];

    const weak = others.length === 0 || change.event === 'listed' || !(withFinalizers || byController);
    const also = finalizers.length > 0 ? ` in the write that ${finalizers.join(' and ')}` : '';
    return overwriteFinding(object, reset, manager, weak ? 'possible' : 'likely', also, [
      {
        text: `The schema's default is ${showValue(reset.default)}, which the server fills in when a write leaves the field out.`,
      },
      {
        text:
          finalizers.length > 0
            ? `The same write ${finalizers.join(' and ')}.`
            : byController
              ? `"${manager}" acts as this object's controller.`
              : 'The rest of the write changed only metadata.',
      },
    ]);
  });
}

/** Found with no recording: the manifest asked for the zero, and a controller owns the default that is there now. */
export function defaultOverwriteAfterwards({ object, partial, schema }: ObjectInput): Finding[] {
  const applied = object.metadata.annotations?.[LAST_APPLIED];
  if (!schema || partial || applied === undefined) return [];
  let manifest: unknown;
  try {
    manifest = parseJson(applied);
  } catch {
    return [];
  }
  return zerosWithDefaults(schema.schema, manifest, object).flatMap((reset) => {
    if (!same(reset.now, reset.default)) return [];
    const [owner, ...others] = fieldOwners(object, reset.path);
    if (
      owner?.manager === undefined ||
      others.length > 0 ||
      owner.operation === 'Apply' ||
      !isController(owner.manager, object)
    )
      return [];
    return overwriteFinding(object, reset, owner.manager, 'likely', '', [
      {
        text: `The manifest last applied says ${showValue(reset.zero)}, but the object holds the schema's default, ${showValue(reset.default)}.`,
      },
      {
        text: `The controller "${owner.manager}" owns the field${owner.time ? `, since ${owner.time} or before` : ''}.`,
      },
    ]);
  });
}

export function overwriteFinding(
  object: KubeObject,
  reset: Zero,
  manager: string,
  confidence: Confidence,
  also: string,
  evidence: Evidence[],
): Finding {
  const field = fieldName(reset.path);
  return {
    rule: 'default-overwrite',
    severity: 'warning',
    message: `${field}: ${showValue(reset.zero)} → ${showValue(reset.default)}, reset to its default by "${manager}"${also}`,
    confidence,
    evidence,
    object: refOf(object),
    field,
    path: reset.path,
    manager,
    fixes: [POINTER_FIX, restoreFix(object, reset)],
  };
}
