// Kinds that store nothing: they show the objects of another kind, with the same UID, or compute theirs on each read.
import { groupOf, isCustomGroup, kindKey, type KubeObject, type ResourceType } from './objects.ts';

const PROJECT = 'Project.project.openshift.io';
/** OpenShift serves the objects of the second kind again as the first, under the same name. */
const ORIGINALS = new Map([
  [PROJECT, 'Namespace'],
  ['AppliedClusterResourceQuota.quota.openshift.io', 'ClusterResourceQuota.quota.openshift.io'],
  ...['Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding'].map(
    (kind) => [`${kind}.authorization.openshift.io`, `${kind}.rbac.authorization.k8s.io`] as const,
  ),
]);
/** Each tag of an ImageStream has the UID of its stream. */
const IMAGE_TAGS = /^Image(Stream)?Tag\.image\.openshift\.io$/;

/** The `kindKey` of the kind that has the same objects under the same names, if that is known. */
export function originalKind(type: ResourceType): string | undefined {
  return ORIGINALS.get(kindKey(type));
}

/** Nothing in such an API group can be stuck, so it hides nothing when it is down. */
export function storesNothing(group: string): boolean {
  return /^((.+\.)?metrics\.k8s\.io|events\.k8s\.io|project\.openshift\.io)$/.test(group);
}

export function holdsStoredObjects(type: ResourceType): boolean {
  const { verbs, group } = type;
  const kind = kindKey(type);
  const isComputed = !verbs.includes('watch') && !verbs.includes('delete');
  const isDuplicate = storesNothing(group) || ORIGINALS.has(kind) || IMAGE_TAGS.test(kind);
  return verbs.includes('list') && !isComputed && !isDuplicate;
}

/**
 * An aggregated API that mirrors another kind copies its metadata. Every entry of `managedFields` then names the API
 * group of the original, which no write to a stored object leaves behind.
 */
export function isMirror({ apiVersion, metadata: { managedFields = [] } }: KubeObject): boolean {
  if (managedFields.length === 0 || managedFields[0]?.apiVersion === apiVersion) return false;
  const group = groupOf(apiVersion);
  return (
    isCustomGroup(group) && managedFields.every((entry) => groupOf(entry.apiVersion ?? apiVersion) !== group)
  );
}

/** A Project has the fields of its Namespace. Only a file holds one: a cluster's are not listed. */
export function projectAsNamespace(object: KubeObject): KubeObject {
  return object.kind === 'Project' && kindKey(object) === PROJECT
    ? { ...object, apiVersion: 'v1', kind: 'Namespace' }
    : object;
}
