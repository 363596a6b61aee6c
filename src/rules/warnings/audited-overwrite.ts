import { changeOf, type Change } from '../../model/change.ts';
import type { Finding } from '../../model/findings.ts';
import { same, textAt } from '../../model/json.ts';
import { groupOf, isCustomGroup, LAST_APPLIED, type KubeObject } from '../../model/objects.ts';
import { isDeployTool } from '../../model/ownership.ts';
import { showValue } from '../../text/format.ts';
import {
  jsonPatched,
  mergePatched,
  requestEvidence,
  styleOf,
  valueFor,
  type RequestInput,
} from '../shared/audited-request.ts';
import { isZero, zerosWithDefaults, type Zero } from '../shared/zero-defaults.ts';
import { defaultOverwrite, overwriteFinding } from './default-overwrite.ts';

/** An explicit zero that a request left out, and that the server then filled in. */
export function auditedOverwrite(facts: RequestInput): Finding[] {
  const { request, before, object, partial, schema } = facts;
  const { manager = '', subresource } = request.writer;
  if (!before || before === object || partial || subresource || !isCustomGroup(groupOf(object.apiVersion)))
    return [];
  if (before.metadata.annotations?.[LAST_APPLIED] !== object.metadata.annotations?.[LAST_APPLIED]) return [];
  const movedFinalizers = !same(before.metadata.finalizers ?? [], object.metadata.finalizers ?? []);
  // Deploy tools that are controllers too manage finalizers on their own kinds.
  if (isDeployTool(manager) && !(movedFinalizers && manager.endsWith('controller'))) return [];
  // Otherwise a write that the log lacks came between, and may have set the value.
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
  const also = movedFinalizers ? ' in a write that changed its finalizers' : '';
  const found = omitted.map((reset) =>
    overwriteFinding(object, reset, manager, 'confirmed', also, [
      requestEvidence(request, `its body leaves the field out, and the response has ${showValue(reset.now)}`),
    ]),
  );
  return omitted.length > 0 || style !== 'whole' ? found : byUpdate(facts, change, resets, movedFinalizers);
}

/**
 * The server logs an update's body after it has filled in the defaults, so that body cannot show an omission.
 * It does show that the writer sent back the very revision that held the zero.
 */
function byUpdate(
  { request, object, schema }: RequestInput,
  change: Change & { before: KubeObject },
  resets: Zero[],
  movedFinalizers: boolean,
): Finding[] {
  if (textAt(request.sent, 'metadata', 'resourceVersion') !== change.before.metadata.resourceVersion)
    return [];
  const isReset = ({ path }: Change['fields'][number]): boolean =>
    resets.some((reset) => reset.path.every((step, index) => step === path[index]));
  const incidental =
    movedFinalizers && change.fields.every((field) => field.path[0] === 'metadata' || isReset(field));
  const evidence = [
    requestEvidence(
      request,
      `it sent back the revision that held the zero${incidental ? ', with other finalizers and no other change to the spec' : ''}`,
    ),
    {
      text: "An update's body is logged with the defaults filled in, so it looks the same whether the field was left out or set.",
    },
  ];
  if (schema) {
    return defaultOverwrite({ change, schema }).map((finding) => ({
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

/** With no schema, any value that took the place of a zero may be a default. */
function filledZeros({ fields }: Change): Zero[] {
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
