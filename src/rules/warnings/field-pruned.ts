import type { Finding } from '../../model/findings.ts';
import { fieldName, isList, isRecord, listAt, own, textAt, type Path } from '../../model/json.ts';
import { groupOf, isCustomGroup, refOf } from '../../model/objects.ts';
import {
  counterparts,
  jsonPatched,
  requestEvidence,
  styleOf,
  valueFor,
  type RequestInput,
} from '../shared/audited-request.ts';
import { isZero } from '../shared/zero-defaults.ts';

/** A map with no schema for its values loses every key. */
const MOST_FIELDS = 20;

/** A field of a custom resource that was sent and not stored. */
export function fieldPruned({ request, before, object, partial, schema }: RequestInput): Finding[] {
  const { sent, writer } = request;
  const { manager = '', subresource } = writer;
  if (partial || !isCustomGroup(groupOf(object.apiVersion)) || (subresource ?? 'status') !== 'status')
    return [];
  const patched = styleOf(request) === 'json';
  // Steps that move list items cannot be replayed on their own result.
  if (patched && !before && listAt(sent).some((step) => /^(remove|move)$/.test(textAt(step, 'op') ?? '')))
    return [];
  const body = patched ? jsonPatched(before ?? object, sent) : sent;
  // The object and `/status` each ignore the other's part. Without the subresource, a status is stored with the rest.
  const statusCounts = subresource === 'status' || schema?.statusSubresource === false;
  const counts = ([root]: Path): boolean =>
    root === 'status' ? statusCounts : subresource === undefined && root !== 'metadata';
  const fields = new Map<string, Path>();
  for (const path of missing(body, object, [])) {
    if (fields.size === MOST_FIELDS) break;
    // What a JSON Patch merely left in place was not sent.
    if (!counts(path) || (patched && before && valueFor(before, body, path) !== undefined)) continue;
    fields.set(fieldName(path).replace(/\[\d+\]/g, '[*]'), path);
  }
  return [...fields].map(([field, path]) => ({
    rule: 'field-pruned',
    severity: 'warning',
    message: `${field} was never stored: "${manager}" sent it, and the server dropped it`,
    confidence: 'confirmed',
    evidence: [
      requestEvidence(request, 'its body sets the field, and the response does not have it'),
      {
        text: "The server drops the fields that a CRD's schema does not declare. A mutating webhook can drop one too.",
      },
    ],
    object: refOf(object),
    field,
    path,
    manager,
    fixes: [
      {
        text: 'Check the spelling. If the field is new, generate the CRD again and apply it: Helm does not upgrade the CRDs in crds/.',
      },
    ],
  }));
}

function* missing(sent: unknown, stored: unknown, path: Path): Generator<Path> {
  if (isList(sent) && isList(stored)) {
    for (const [index, item] of counterparts(sent, stored).entries())
      yield* missing(sent[index], item, [...path, index]);
  } else if (isRecord(sent) && isRecord(stored)) {
    for (const [key, value] of Object.entries(sent)) {
      if (Object.hasOwn(stored, key)) yield* missing(value, own(stored, key), [...path, key]);
      else if (!isEmpty(value)) yield [...path, key];
    }
  }
}

/** Any Go webhook on the way may drop these, and a null asks for just that. */
function isEmpty(value: unknown): boolean {
  return isRecord(value)
    ? Object.values(value).every(isEmpty)
    : value === null || value === undefined || isZero(value);
}
