import type { Finding } from '../../model/findings.ts';
import { at, listAt, textAt } from '../../model/json.ts';
import { groupOf, isCustomGroup, refOf } from '../../model/objects.ts';
import { finalizerOwners } from '../../model/ownership.ts';
import { jsonPatched, requestEvidence, styleOf, type RequestInput } from '../shared/audited-request.ts';
import { MAIN_RESOURCE_FIX } from './finalizer-sent-to-status.ts';

/** A finalizer that a write to `/status` added or removed, to no effect. Unlike managedFields, the body shows every such write. */
export function auditedFinalizers(facts: RequestInput): Finding[] {
  const { request, object } = facts;
  if (request.writer.subresource !== 'status') return [];
  const stored = object.metadata.finalizers ?? [];
  const { listed, dropped } = asked(facts, stored);
  const manager = request.writer.manager ?? '';
  const finding = (finalizer: string, message: string, shows: string): Finding => ({
    rule: 'finalizer-sent-to-status',
    severity: 'warning',
    message: `finalizer ${finalizer} ${message} to /status`,
    confidence: 'confirmed',
    evidence: [requestEvidence(request, shows)],
    object: refOf(object),
    finalizer,
    manager,
    fixes: [MAIN_RESOURCE_FIX],
  });
  const lost = listed.filter((name) => !stored.includes(name));
  const kept = dropped.filter((name) => stored.includes(name));
  return [
    ...lost.map((name) =>
      finding(
        name,
        `was never stored: "${manager}" sent it`,
        'its body has the finalizer, and the response does not',
      ),
    ),
    ...kept.map((name) => ({
      ...finding(
        name,
        `is still there: "${manager}" sent its removal`,
        'its body drops the finalizer, and the response still has it',
      ),
      field: 'metadata.finalizers',
    })),
  ];
}

/** The finalizers that the request wants, and those that it wants gone. */
function asked(
  { request, before, object }: RequestInput,
  stored: string[],
): { listed: string[]; dropped: string[] } {
  const { sent, writer } = request;
  const style = styleOf(request);
  const custom = isCustomGroup(groupOf(object.apiVersion));
  // `/status` never changes a custom resource's finalizers, so the response also shows what the patch met.
  const body = style === 'json' ? jsonPatched((custom ? undefined : before) ?? object, sent) : sent;
  const names = (key: string): string[] =>
    listAt(body, 'metadata', key).filter((name) => typeof name === 'string');
  const listed = names('finalizers');
  const others = stored.filter((name) => !listed.includes(name));
  const mentioned = at(body, 'metadata', 'finalizers') !== undefined;
  switch (style) {
    case 'json':
      return custom || before ? { listed, dropped: others } : { listed: [], dropped: [] };
    case 'whole':
      // A body without a resourceVersion may be stale, and one that was built by hand never had the finalizers.
      if (!textAt(sent, 'metadata', 'resourceVersion')) return { listed: [], dropped: [] };
      return { listed, dropped: mentioned || textAt(sent, 'metadata', 'uid') ? others : [] };
    case 'merge':
      // On a built-in kind it may be a strategic patch, whose list adds to the stored one.
      return { listed, dropped: custom && mentioned ? others : names('$deleteFromPrimitiveList/finalizers') };
    case 'apply': {
      const owns = (name: string): boolean =>
        finalizerOwners(object.metadata, name).some(({ manager }) => manager === writer.manager);
      return { listed, dropped: mentioned ? others.filter(owns) : [] };
    }
  }
}
