// What the server does with a request to delete, when its response does not show that.
import { allFinalizers } from '../../model/finalizers.ts';
import { at, numberAt, textAt } from '../../model/json.ts';
import { kindKey, type KubeObject } from '../../model/objects.ts';
import { deleteOptionsOf } from './event.ts';
import type { ObjectState, AuditedWrite } from './write.ts';

/** Whether this response is the object's last. The write that removes the last finalizer gets an ordinary response. */
export function isGone(verb: string, { object, partial }: ObjectState): boolean {
  const { deletionTimestamp, deletionGracePeriodSeconds } = object.metadata;
  if (
    verb === 'deletecollection' ||
    verb === 'create' ||
    allFinalizers(object).length > 0 ||
    deletionGracePeriodSeconds
  )
    return false;
  // Metadata does not show whether a Namespace still has `spec.finalizers`.
  if (partial && kindKey(object) === 'Namespace') return false;
  return verb === 'delete' || deletionTimestamp !== undefined;
}

/** The result of an eviction or a deletecollection: `gone`, the terminating object, or undefined if that is not known. */
export function afterDeletion(
  { object, partial }: ObjectState,
  write: AuditedWrite,
): KubeObject | 'gone' | undefined {
  const options = deleteOptionsOf(write.request.sent);
  const option = (name: string): unknown => at(options, name) ?? write.query.get(name) ?? undefined;
  const grace = gracePeriod(object, partial, option('gracePeriodSeconds'));
  if (grace === undefined) return undefined;
  const finalizers = [
    ...new Set([...(object.metadata.finalizers ?? []), ...addedFinalizers(object, option)]),
  ];
  if (finalizers.length === 0 && grace === 0) return 'gone';
  if (object.metadata.deletionTimestamp) return undefined;
  const deletionTimestamp = new Date(write.time + grace * 1000).toISOString().replace(/\.\d+/, '');
  const metadata = {
    ...object.metadata,
    deletionTimestamp,
    deletionGracePeriodSeconds: grace,
    ...(finalizers.length > 0 && { finalizers }),
  };
  return { ...object, metadata };
}

function gracePeriod(object: KubeObject, partial: boolean, asked: unknown): number | undefined {
  if (kindKey(object) !== 'Pod') return 0;
  if (partial) return undefined;
  if (
    !textAt(object, 'spec', 'nodeName') ||
    /^(Succeeded|Failed)$/.test(textAt(object, 'status', 'phase') ?? '')
  )
    return 0;
  const seconds = Number(asked ?? numberAt(object, 'spec', 'terminationGracePeriodSeconds') ?? 30);
  return seconds >= 0 && seconds < 2 ** 31 ? seconds : undefined;
}

function addedFinalizers(object: KubeObject, option: (name: string) => unknown): string[] {
  const kind = kindKey(object);
  if (kind === 'CustomResourceDefinition.apiextensions.k8s.io')
    return ['customresourcecleanup.apiextensions.k8s.io'];
  const orphans = option('orphanDependents') ?? (kind === 'Job.batch' || kind === 'ReplicationController');
  const policy =
    option('propagationPolicy') ?? (orphans === true || orphans === 'true' ? 'Orphan' : 'Background');
  return policy === 'Orphan' ? ['orphan'] : policy === 'Foreground' ? ['foregroundDeletion'] : [];
}
