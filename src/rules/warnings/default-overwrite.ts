import { changeOf, itemsNotIn, type Change } from '../../model/change.ts';
import type { Confidence, Evidence, Finding, Fix } from '../../model/findings.ts';
import { at, fieldName, parseJson, same, textAt } from '../../model/json.ts';
import { groupOf, isCustomGroup, LAST_APPLIED, refOf, type KubeObject } from '../../model/objects.ts';
import { fieldOwners, isController, isDeployTool, mayBeController } from '../../model/ownership.ts';
import { showValue } from '../../text/format.ts';
import type { Rule } from '../rule.ts';
import { isOperatorOnClientLibrary, requestEvidence, styleOf, valueFor } from '../shared/audited-request.ts';
import { jsonPatched, mergePatched } from '../shared/patches.ts';
import { byManager } from '../shared/repeated-writes.ts';
import { isZero, POINTER_FIX, zerosWithDefaults, type ZeroField } from '../shared/zero-defaults.ts';
import type { ObjectInput, RequestInput, WriteInput } from '../warning-inputs.ts';

const ID = 'default-overwrite';

export const defaultOverwrite: Rule = {
  id: ID,
  group: 'writes',
  severity: 'warning',
  otherSeverities: ['hint'],
  lasts: 'until-fixed',
  summary: 'A write reset a field from false or 0 to its default.',
  explanation: [
    'A field had its zero value (`false`, `0`, `""` or `[]`), and a write changed it to the default of the CRD. Go\'s `omitempty` left the zero value out of an Update, so the API server filled in the default.',
    "Linger reports this when the same write also changed the finalizers, when the rest of the write changed only metadata, or when the writer is the object's controller. It does not report writes by people, by deploy tools or by server-side apply.",
    'Without a recording, `why` and `scan --deep` find it when the `last-applied-configuration` annotation has the zero value and the object has the default. That is a warning if a controller owns the field, or if nobody has written it since the apply, which points to a mutating webhook. It is a hint if an unknown client owns the field. Only `linger run` or an audit log can confirm it.',
  ],
  fix: 'Make the Go field a pointer, and add finalizers with a patch. In the editor, "Restore Value" sets the zero value again, until the next such write.',
  warnings: { object: checkLastApplied, write: checkWrite, request: checkRequest, needsSchema: true },
};

/** A person who sets the default on purpose causes the same change, so this looks at who wrote and what else changed. */
function checkWrite({ change, schema }: WriteInput): Finding[] {
  const { before, object, writer } = change;
  // If the request's body is known, `checkRequest` decides without guessing.
  if (!schema || !change.bothFull || change.request?.sent !== undefined) return [];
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
    // Some deploy tools, such as Flux, are also controllers, and manage the finalizers of their own kinds.
    const withFinalizers = finalizers.length > 0 && mayBeController(manager);
    // A writer that set the zero value does not drop zero values, so it meant this change.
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

/** Needs no recording: the last applied manifest has the zero value, and the object has the default. */
function checkLastApplied({ object, partial, schema }: ObjectInput): Finding[] {
  const applied = object.metadata.annotations?.[LAST_APPLIED];
  if (!schema || partial || applied === undefined) return [];
  let manifest: unknown;
  try {
    manifest = parseJson(applied);
  } catch {
    return [];
  }
  // Some controllers copy the annotations of an object to its children.
  if ((textAt(manifest, 'kind') ?? object.kind) !== object.kind) return [];
  return zerosWithDefaults(schema.schema, manifest, object).flatMap((reset) => {
    if (!same(reset.now, reset.default)) return [];
    const [owner, ...others] = fieldOwners(object, reset.path);
    if (others.length > 0 || owner?.operation === 'Apply') return [];
    const differs = {
      text: `The manifest last applied says ${showValue(reset.zero)}, but the object has the schema's default, ${showValue(reset.default)}.`,
    };
    const [applier] = fieldOwners(object, ['metadata', 'annotations', LAST_APPLIED]);
    const manager = owner?.manager;
    if (manager !== undefined && isController(manager, object)) {
      const text = `The controller "${manager}" owns the field${owner?.time ? `, since ${owner.time} or before` : ''}.`;
      return overwriteFinding(object, reset, manager, 'likely', '', [differs, { text }]);
    }
    // What admission changes is owned by the client that made the request, or by nobody.
    if (applier?.manager === 'kubectl-client-side-apply' && (!owner || owner === applier)) {
      const text =
        'No other client has written the field, so it changed during the apply. A mutating webhook in Go drops a zero value that has omitempty.';
      return overwriteFinding(object, reset, undefined, 'likely', '', [differs, { text }]);
    }
    if (manager !== undefined && isDeployTool(manager)) return [];
    const text = manager
      ? `"${manager}" owns the field, and may have set it on purpose.`
      : 'Nothing records who wrote the field.';
    return {
      ...overwriteFinding(object, reset, manager, 'possible', '', [differs, { text }]),
      severity: 'hint',
    };
  });
}

function overwriteFinding(
  object: KubeObject,
  reset: ZeroField,
  manager: string | undefined,
  confidence: Confidence,
  also: string,
  evidence: Evidence[],
): Finding {
  const field = fieldName(reset.path);
  return {
    rule: ID,
    severity: 'warning',
    message: `${field}: ${showValue(reset.zero)} → ${showValue(reset.default)}, reset to its default${byManager(manager)}${also}`,
    confidence,
    evidence,
    object: refOf(object),
    field,
    path: reset.path,
    manager,
    fixes: [POINTER_FIX, restoreFix(object, reset)],
  };
}

/** An explicit zero that a request left out, and that the server then filled in. */
function checkRequest(facts: RequestInput): Finding[] {
  const { request, before, object, partial, schema } = facts;
  const { manager = '', subresource } = request.writer;
  if (!before || before === object || partial || subresource || !isCustomGroup(groupOf(object.apiVersion)))
    return [];
  if (before.metadata.annotations?.[LAST_APPLIED] !== object.metadata.annotations?.[LAST_APPLIED]) return [];
  const changedFinalizers = !same(before.metadata.finalizers ?? [], object.metadata.finalizers ?? []);
  // Some deploy tools, such as Flux, are also controllers, and manage the finalizers of their own kinds.
  const actsAsController =
    isOperatorOnClientLibrary(request) || (changedFinalizers && manager.endsWith('controller'));
  if (isDeployTool(manager) && !actsAsController) return [];
  // If generation rose by more than 1, the log is missing a write, which may have set the value.
  if ((object.metadata.generation ?? 0) > (before.metadata.generation ?? 0) + 1) return [];

  const change = {
    ...changeOf(
      { object: before, partial },
      { event: 'modified', time: 0, object, partial, inferred: false },
    ),
    before,
    writer: request.writer,
  };
  const resets = schema
    ? zerosWithDefaults(schema.schema, before, object).filter((zero) => same(zero.now, zero.default))
    : filledZeros(change);
  const style = styleOf(request);
  const body =
    style === 'json'
      ? jsonPatched(before, request.sent)
      : style === 'merge'
        ? mergePatched(before, request.sent)
        : request.sent;
  const omitted = resets.filter(({ path }) => (valueFor(body, object, path) ?? null) === null);
  const also = changedFinalizers ? ' in a write that changed its finalizers' : '';
  const found = omitted.map((reset) =>
    overwriteFinding(object, reset, manager, 'confirmed', also, [
      requestEvidence(request, `its body leaves the field out, and the response has ${showValue(reset.now)}`),
    ]),
  );
  return omitted.length > 0 || style !== 'full-object' || request.proxied
    ? found
    : checkUpdate(facts, change, resets, changedFinalizers);
}

/**
 * The server logs an update's body after it has filled in the defaults, so that body cannot show an omission.
 * It does show that the writer sent back the same revision that had the zero value.
 */
function checkUpdate(
  { request, object, schema }: RequestInput,
  change: Change & { before: KubeObject },
  resets: ZeroField[],
  changedFinalizers: boolean,
): Finding[] {
  if (textAt(request.sent, 'metadata', 'resourceVersion') !== change.before.metadata.resourceVersion)
    return [];
  const isReset = ({ path }: Change['fields'][number]): boolean =>
    resets.some((reset) => reset.path.every((step, index) => step === path[index]));
  const incidental =
    changedFinalizers && change.fields.every((field) => field.path[0] === 'metadata' || isReset(field));
  const evidence = [
    requestEvidence(
      request,
      `it sent back the revision that had the zero value${incidental ? ', with other finalizers and no other change to the spec' : ''}`,
    ),
    {
      text: "An update's body is logged with the defaults filled in, so it looks the same whether the field was left out or set.",
    },
  ];
  if (schema) {
    return checkWrite({ change, schema }).map((finding) => ({
      ...finding,
      confidence: incidental ? 'confirmed' : finding.confidence,
      evidence: [...finding.evidence, ...evidence],
    }));
  }
  evidence.push({ text: 'The CRD is not in the log, so check that this value is its default.' });
  const { manager = '' } = request.writer;
  return incidental
    ? resets.map((reset) =>
        overwriteFinding(
          object,
          reset,
          manager,
          'possible',
          ' in a write that changed its finalizers',
          evidence,
        ),
      )
    : [];
}

/** Without a schema, any value that replaced a zero value may be a default. */
function filledZeros({ fields }: Change): ZeroField[] {
  return fields
    .filter(
      ({ path, from, to }) =>
        path[0] !== 'status' &&
        path[0] !== 'metadata' &&
        isZero(from) &&
        (to ?? null) !== null &&
        !isZero(to),
    )
    .map(({ path, from, to }) => ({ path, zero: from, default: to, now: to }));
}

function restoreFix(object: KubeObject, { path, zero }: ZeroField): Fix {
  return {
    text: `Restore ${fieldName(path)} to ${showValue(zero)}. The controller will reset it again until its type uses a pointer.`,
    write: {
      action: 'restore-value',
      object: refOf(object),
      path,
      expected: at(object, ...path),
      value: zero,
    },
  };
}
