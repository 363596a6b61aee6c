// Reading managedFields: who claims which field.
import { at, isRecord, own, same, type JsonRecord, type Path } from './json.ts';
import type { KubeObject, ManagedFieldsEntry, ObjectMeta } from './objects.ts';

/** The finalizers that an entry claims, whether or not the object has them. */
export function claimedFinalizers(entry: ManagedFieldsEntry): string[] {
  const claims = at(entry.fieldsV1, 'f:metadata', 'f:finalizers');
  return isRecord(claims)
    ? Object.keys(claims).flatMap((key) => (key.startsWith('v:') ? String(keyValue(key)) : []))
    : [];
}

export function finalizerOwners(metadata: ObjectMeta, finalizer: string): ManagedFieldsEntry[] {
  return (metadata.managedFields ?? []).filter((entry) => claimedFinalizers(entry).includes(finalizer));
}

/** The entries that claim the field at `path`, something inside it, or an atomic list or map around it. */
export function fieldOwners(object: KubeObject, path: Path): ManagedFieldsEntry[] {
  return (object.metadata.managedFields ?? []).filter((entry) => claims(entry, object, path));
}

export function claims(entry: ManagedFieldsEntry, object: KubeObject, path: Path): boolean {
  const depth = depthOfClaim(entry, object, path);
  if (depth === undefined || depth === path.length) return depth !== undefined;
  // A manager that created a map, and has since lost all its fields, keeps an entry that looks like ownership of an atomic map.
  return !object.metadata.managedFields?.some((other) => (depthOfClaim(other, object, path) ?? 0) > depth);
}

/** How many steps of `path` lead to what the entry claims: all for the field itself, fewer for a list or a map around it. */
function depthOfClaim(entry: ManagedFieldsEntry, object: KubeObject, path: Path): number | undefined {
  let node: unknown = entry.fieldsV1;
  let value: unknown = object;
  for (const [depth, step] of path.entries()) {
    if (!isRecord(node)) return undefined;
    if (node !== entry.fieldsV1 && Object.keys(node).length === 0) return depth;
    value = at(value, step);
    node = typeof step === 'string' ? own(node, `f:${step}`) : itemClaim(node, value);
  }
  return node === undefined ? undefined : path.length;
}

function itemClaim(node: JsonRecord, item: unknown): unknown {
  const key = Object.keys(node).find((candidate) => {
    const identity = keyValue(candidate);
    if (candidate.startsWith('v:')) return same(identity, item);
    return isRecord(identity) && Object.keys(identity).every((name) => same(identity[name], at(item, name)));
  });
  return key === undefined ? undefined : node[key];
}

/** The JSON in a `k:` or `v:` key. */
function keyValue(key: string): unknown {
  if (!/^[kv]:/.test(key)) return undefined;
  try {
    return JSON.parse(key.slice(2));
  } catch {
    return undefined;
  }
}

/** Field managers of people and deploy tools, which write what a manifest or a command says. */
export function isDeployTool(manager: string): boolean {
  return /^(?!.*operator$)(kubectl|oc$|helm|argocd|kustomize|flux|terraform|hashicorp|pulumi|kapp|k9s|linger$|openapi-generator|mozilla|node-fetch|curl|dashboard|headlamp|lens|tilt|skaffold|werf|tanka|timoni|ansible|fleetagent|spinnaker|before-first-apply)/i.test(
    manager,
  );
}

/** The controllers of Flux and Argo CD are deploy tools, but they also hold finalizers and report as any controller does. */
export function mayBeController(manager: string): boolean {
  return !isDeployTool(manager) || manager.endsWith('controller');
}

/** Whether a field manager acts on this object as its controller does. */
export function isController(manager: string, object: KubeObject): boolean {
  if (isDeployTool(manager)) return false;
  if (
    /(^|[^a-z])(manager|operator|controller|reconciler)|(manager|operator|controller|reconciler)$|^(main|__debug_bin.*)$/i.test(
      manager,
    )
  )
    return true;
  return (object.metadata.managedFields ?? []).some(
    (entry) =>
      entry.manager === manager &&
      (entry.subresource === 'status' ||
        (claimedFinalizers(entry).length > 0 && entry.operation !== 'Apply')),
  );
}
