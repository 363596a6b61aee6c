import type { Finding } from '../../model/findings.ts';
import { fieldName, isList, isRecord, listAt, own, textAt, type Path } from '../../model/json.ts';
import { groupOf, isCustomGroup, refOf } from '../../model/objects.ts';
import type { Rule } from '../rule.ts';
import { counterparts, isEmpty, requestEvidence, styleOf, valueFor } from '../shared/audited-request.ts';
import { jsonPatched } from '../shared/patches.ts';
import type { RequestInput } from '../warning-inputs.ts';

const ID = 'field-pruned';

export const fieldPruned: Rule = {
  id: ID,
  group: 'writes',
  severity: 'warning',
  lasts: 'until-fixed',
  summary: 'A field was sent, but the API server did not store it.',
  explanation: [
    'A write to a custom resource succeeded, but a field in it was not stored. The API server drops the fields that the schema of the CRD does not declare. Usually the Go type is newer than the installed CRD, or the name is misspelt. A mutating webhook can also drop a field.',
    '`linger run` shows this for every write. An audit log at the level RequestResponse shows it only for patches: the body of a create or an update is pruned before it is logged. Linger does not report nulls, empty values, `false` or `0`. It also does not report a status that was sent to the object, or a spec that was sent to `/status`.',
  ],
  fix: 'Check the spelling, or generate the CRD again and apply it. Helm does not upgrade the CRDs in `crds/`.',
  warnings: { request: check },
};

/** A map with no schema for its values loses every key, which could be thousands of findings. */
const MAX_FIELDS = 20;

function check({ request, before, object, partial, schema }: RequestInput): Finding[] {
  const { sent, writer } = request;
  const { manager = '', subresource } = writer;
  if (partial || !isCustomGroup(groupOf(object.apiVersion)) || (subresource ?? 'status') !== 'status')
    return [];
  const patched = styleOf(request) === 'json';
  // Without the earlier revision, the patch is applied to its own result. That is wrong for operations that move list items.
  if (patched && !before && listAt(sent).some((step) => /^(remove|move)$/.test(textAt(step, 'op') ?? '')))
    return [];
  const body = patched ? jsonPatched(before ?? object, sent) : sent;
  // The object and `/status` each ignore the other's part. Without the subresource, a status is stored with the rest.
  const statusCounts = subresource === 'status' || schema?.statusSubresource === false;
  const counts = ([root]: Path): boolean =>
    root === 'status' ? statusCounts : subresource === undefined && root !== 'metadata';
  const fields = new Map<string, Path>();
  for (const path of missing(body, object, [])) {
    if (fields.size === MAX_FIELDS) break;
    // A field that the JSON Patch did not touch was not sent.
    if (!counts(path) || (patched && before && valueFor(before, body, path) !== undefined)) continue;
    fields.set(fieldName(path).replace(/\[\d+\]/g, '[*]'), path);
  }
  return [...fields].map(([field, path]) => ({
    rule: ID,
    severity: 'warning',
    message: `${field} was never stored: "${manager}" sent it, and the server dropped it`,
    confidence: 'confirmed',
    evidence: [
      requestEvidence(request, 'its body sets the field, and the response does not have it'),
      { text: reasonFor(path, request) },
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

/** The server names each field that the schema lacks in a `Warning` header, unless the client has switched that off. */
function reasonFor(path: Path, { proxied }: RequestInput['request']): string {
  const warning = `unknown field "${fieldName(path)}"`;
  return proxied?.warnings.includes(warning)
    ? `The CRD's schema does not declare it: the server answered with the warning ${warning}.`
    : "The server drops the fields that a CRD's schema does not declare. A mutating webhook can drop one too.";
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
