import { isTimestamp } from '../../model/change.ts';
import { diff } from '../../model/diff.ts';
import type { Finding } from '../../model/findings.ts';
import { at, textAt } from '../../model/json.ts';
import { groupOf, isCustomGroup, refOf } from '../../model/objects.ts';
import { isDeployTool } from '../../model/ownership.ts';
import { listNames } from '../../text/format.ts';
import type { Rule } from '../rule.ts';
import { isEmpty, isOperatorOnClientLibrary, requestEvidence, styleOf } from '../shared/audited-request.ts';
import { jsonPatched } from '../shared/patches.ts';
import type { RequestInput } from '../warning-inputs.ts';

const ID = 'status-sent-to-object';

export const statusSentToObject: Rule = {
  id: ID,
  group: 'writes',
  severity: 'warning',
  otherSeverities: ['hint'],
  lasts: 'until-fixed',
  summary: 'A status was sent to the object, which ignores it.',
  explanation: [
    'When a CRD has the status subresource, an Update or a Patch of the object ignores the status, but still succeeds. Only `linger run` or an audit log at the level RequestResponse shows this.',
    'It is a warning if the write changed nothing, so that the status was its only purpose. It is a hint if the write changed something else, and the client has never written to `/status`.',
    'Linger does not report a create, a write by a person or a deploy tool, empty values, or a status that is stored within the next 10 seconds.',
  ],
  fix: 'Write the status with `Status().Update` or `Status().Patch`.',
  warnings: { request: check, graceMs: 10_000 },
};

function check({ request, before, object, partial, schema }: RequestInput): Finding[] {
  const { verb, sent, writer } = request;
  const { manager = '', subresource } = writer;
  if (verb === 'create' || subresource || partial || !before) return [];
  if (isDeployTool(manager) && !isOperatorOnClientLibrary(request)) return [];
  if (!isCustomGroup(groupOf(object.apiVersion)) || schema?.statusSubresource === false) return [];
  const style = styleOf(request);
  // An object that was built from scratch has only the defaults of the schema in its status.
  if (style === 'full-object' && !textAt(sent, 'metadata', 'uid')) return [];

  const statusWriters = (object.metadata.managedFields ?? []).filter(
    (entry) => entry.subresource === 'status',
  );
  const writesStatus = statusWriters.some((entry) => entry.manager === manager);
  const changedNothing = before === object;
  if (!changedNothing && (writesStatus || object.metadata.deletionTimestamp)) return [];
  const status = at(style === 'json' ? jsonPatched(before, sent) : sent, 'status');
  // A client that sends back the status of another one may spell its values differently, such as `1m0s` for `1m`.
  const isOthers = statusWriters.length > 0 && !writesStatus;
  const lost = diff({ status: object.status ?? {} }, { status }).filter(
    (field) => !isEmpty(field.to) && (field.from === undefined || !(isOthers || isTimestamp(field))),
  );
  if (lost.length === 0) return [];

  const hasSubresource = schema !== undefined || statusWriters.length > 0;
  return [
    {
      rule: ID,
      severity: changedNothing ? 'warning' : 'hint',
      message: `the status was not stored: "${manager}" sent it to the object, not to /status`,
      confidence: hasSubresource ? 'confirmed' : 'possible',
      evidence: [
        requestEvidence(
          request,
          `its body sets ${listNames(lost.map(({ field }) => field))}, and the response does not`,
        ),
        {
          text: hasSubresource
            ? 'The CRD has the status subresource, so a write to the object ignores the status.'
            : 'Linger has not seen the CRD. If it has no status subresource, its schema lacks these fields.',
        },
      ],
      object: refOf(object),
      field: 'status',
      path: ['status'],
      manager,
      fixes: [{ text: 'Write the status with Status().Update or Status().Patch.' }],
    },
  ];
}
