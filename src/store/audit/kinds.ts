import { LRUCache } from 'lru-cache';
import * as v from 'valibot';
import { isCustomGroup } from '../../model/objects.ts';
import type { KindSchema } from '../../model/schema.ts';
import { parseShape } from '../entry-reader.ts';
import { SchemaShape } from '../recording.ts';

/** What an audit event calls a kind. `group` is empty for the core group. */
export interface Resource {
  group: string;
  plural: string;
}

/** The built-in kinds whose name cannot be worked out from their plural. */
const SPELLINGS = new Map(
  `APIService CSIDriver CSINode CSIStorageCapacity CertificateSigningRequest ClusterRole ClusterRoleBinding ConfigMap
   ControllerRevision CronJob CustomResourceDefinition DaemonSet DeviceClass EndpointSlice FlowSchema
   HorizontalPodAutoscaler IPAddress IngressClass LimitRange MutatingWebhookConfiguration NetworkPolicy PersistentVolume
   PersistentVolumeClaim PodDisruptionBudget PodTemplate PriorityClass PriorityLevelConfiguration ReplicaSet
   ReplicationController ResourceClaim ResourceClaimTemplate ResourceQuota ResourceSlice RoleBinding RuntimeClass
   ServiceAccount ServiceCIDR StatefulSet StorageClass ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding
   ValidatingWebhookConfiguration VolumeAttachment VolumeAttributesClass`
    .split(/\s+/)
    .map((kind) => [kind.toLowerCase(), kind]),
);

const CrdShape = v.object({
  metadata: v.object({ uid: v.optional(v.string()), generation: v.optional(v.number()) }),
  spec: v.object({
    group: v.string(),
    names: v.object({ plural: v.string(), kind: v.string() }),
    versions: v.array(
      v.object({
        name: v.string(),
        subresources: v.nullish(v.object({ status: v.optional(v.unknown()) })),
        schema: v.nullish(v.object({ openAPIV3Schema: v.optional(SchemaShape) })),
      }),
    ),
  }),
});

/** An event names a resource. Its kind comes from the bodies and CRDs in the log, or else from its plural. */
export class Kinds {
  private readonly learned = new LRUCache<string, string>({ max: 10_000 });
  private readonly definitions = new LRUCache<string, true>({ max: 10_000 });
  private readonly subresources = new LRUCache<string, boolean>({ max: 10_000 });

  of({ group, plural }: Resource): string {
    return this.learned.get(`${plural}.${group}`) ?? guessKind(plural);
  }

  learn({ group, plural }: Resource, kind: string): void {
    this.learned.set(`${plural}.${group}`, kind);
  }

  /** Whether a subresource is known to exist: the kind is built in, its CRD says so, or a write to it succeeded. */
  serves({ group, plural }: Resource, version: string, subresource: string): boolean {
    if (subresource === '' || !isCustomGroup(group)) return true;
    return this.subresources.get(`${group}/${version}/${plural}/${subresource}`) ?? false;
  }

  learnSubresource({ group, plural }: Resource, version: string, subresource: string, exists: boolean): void {
    if (subresource !== '') this.subresources.set(`${group}/${version}/${plural}/${subresource}`, exists);
  }

  /** A CRD's schemas, the first time that this generation of it is seen. */
  define(crd: unknown): KindSchema[] {
    const { metadata, spec } = parseShape(CrdShape, crd);
    const { group, names, versions } = spec;
    const resource = { group, plural: names.plural };
    this.learn(resource, names.kind);
    const key = `${names.plural}.${group} ${metadata.uid ?? ''} ${metadata.generation ?? 0}`;
    if (this.definitions.has(key)) return [];
    this.definitions.set(key, true);
    for (const { name, subresources } of versions)
      this.learnSubresource(resource, name, 'status', subresources?.status !== undefined);
    return versions.map(({ name, subresources, schema }) => ({
      apiVersion: `${group}/${name}`,
      kind: names.kind,
      statusSubresource: subresources?.status !== undefined,
      schema: schema?.openAPIV3Schema ?? {},
    }));
  }
}

function guessKind(plural: string): string {
  if (plural === 'endpoints') return 'Endpoints';
  const singular = plural.replace(/ies$/, 'y').replace(/(ss|x|[^a]ch|sh|tus|eus)es$|s$/, '$1');
  return SPELLINGS.get(singular) ?? singular.charAt(0).toUpperCase() + singular.slice(1);
}
