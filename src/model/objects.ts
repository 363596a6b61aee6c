import { overdueAt, type WaitLimit } from './deadlines.ts';
import type { JsonRecord } from './json.ts';

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
}

export interface ManagedFieldsEntry {
  manager?: string;
  operation?: string;
  apiVersion?: string;
  subresource?: string;
  time?: string;
  fieldsV1?: JsonRecord;
}

export interface ObjectMeta {
  name: string;
  namespace?: string;
  uid: string;
  resourceVersion: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  finalizers?: string[];
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  ownerReferences?: OwnerReference[];
  managedFields?: ManagedFieldsEntry[];
}

/** Raw JSON from the server. One read as metadata only still carries its real `apiVersion` and `kind`. */
export interface KubeObject extends JsonRecord {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
}

/** Identity is the UID. `namespace` is empty for a cluster-scoped object. */
export interface ObjectRef {
  apiVersion: string;
  kind: string;
  namespace: string;
  name: string;
  uid: string;
}

/** How a manifest names its kind. */
export interface TypeName {
  apiVersion: string;
  kind: string;
}

/** A kind as discovery reports it, at one version. `group` is empty for the core group. */
export interface ResourceType {
  group: string;
  version: string;
  kind: string;
  plural: string;
  singular: string;
  shortNames: string[];
  namespaced: boolean;
  verbs: string[];
  subresources: string[];
}

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

export function refOf({ apiVersion, kind, metadata }: KubeObject): ObjectRef {
  return { apiVersion, kind, namespace: metadata.namespace ?? '', name: metadata.name, uid: metadata.uid };
}

/** Copies only the identity, from a value that may carry much more. */
export function toRef({ apiVersion, kind, namespace, name, uid }: ObjectRef): ObjectRef {
  return { apiVersion, kind, namespace, name, uid };
}

/** `Widget shop/checkout` */
export function labelOf(ref: Pick<ObjectRef, 'kind' | 'namespace' | 'name'>): string {
  return `${ref.kind} ${qualifiedName(ref)}`;
}

/** `namespace/name`, or the name of a cluster-scoped object. */
export function qualifiedName({ namespace, name }: Pick<ObjectRef, 'namespace' | 'name'>): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

export function apiVersionOf(type: Pick<ResourceType, 'group' | 'version'>): string {
  return type.group ? `${type.group}/${type.version}` : type.version;
}

/** Objects come a kind at a time, and a map must hash each new string again. */
let last = { apiVersion: '', kind: '', key: '' };

/** Names a kind across versions: `Pod`, `Widget.example.com`. */
export function kindKey(of: { kind: string } & ({ apiVersion: string } | { group: string })): string {
  if (!('apiVersion' in of)) return of.group ? `${of.kind}.${of.group}` : of.kind;
  const { apiVersion, kind } = of;
  if (apiVersion !== last.apiVersion || kind !== last.kind)
    last = { apiVersion, kind, key: kindKey({ kind, group: groupOf(apiVersion) }) };
  return last.key;
}

/** The name that kubectl takes: `pods`, `widgets.example.com`. */
export function resourceName(type: Pick<ResourceType, 'group' | 'plural'>): string {
  return type.group ? `${type.plural}.${type.group}` : type.plural;
}

const BUILT_IN_GROUPS =
  /^(|apps|autoscaling|batch|policy|extensions|(admissionregistration|apiextensions|apiregistration|(flowcontrol|internal)\.apiserver|authentication|(rbac\.)?authorization|certificates|coordination|discovery|events|networking|node|resource|scheduling|storage|storagemigration)\.k8s\.io)$/;

/** Decided by the group's name, since a user may not be allowed to list CRDs. Aggregated APIs count as custom. */
export function isCustomGroup(group: string): boolean {
  return !BUILT_IN_GROUPS.test(group);
}

export function metadataOf({ apiVersion, kind, metadata }: KubeObject): KubeObject {
  return { apiVersion, kind, metadata };
}

/** Milliseconds since the epoch, or undefined for a missing or unreadable timestamp. */
export function timeOf(timestamp: string | undefined): number | undefined {
  const time = Date.parse(timestamp ?? '');
  return Number.isNaN(time) ? undefined : time;
}

export interface Deletion {
  requested: number;
  /** When the object should be gone: later than `requested` by a Pod's grace period. */
  deadline: number;
  /** Settles whether it is stuck, whatever its age. Only a deletion in a run has one. */
  verdict?: 'never-ends' | 'waits-in-envtest';
}

export function deletionOf(
  metadata: Pick<ObjectMeta, 'deletionTimestamp' | 'deletionGracePeriodSeconds'>,
): Deletion | undefined {
  const deadline = timeOf(metadata.deletionTimestamp);
  if (deadline === undefined) return undefined;
  return { requested: deadline - (metadata.deletionGracePeriodSeconds ?? 0) * 1000, deadline };
}

export function isStuck(deletion: Deletion, now: number, limit: WaitLimit): boolean {
  return deletion.verdict ? deletion.verdict === 'never-ends' : now >= overdueAt(deletion.deadline, limit);
}

/** A Namespace's own name, or the namespace that any other object is in. It is empty for a cluster-scoped object. */
export function namespaceOf(object: ObjectRef): string {
  return kindKey(object) === 'Namespace' ? object.name : object.namespace;
}
