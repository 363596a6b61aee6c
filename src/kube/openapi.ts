import { at, isRecord, listAt, textAt, type JsonRecord } from '../model/json.ts';
import { apiVersionOf, groupOf } from '../model/objects.ts';
import type { KindSchema, Schema } from '../model/schema.ts';
import { notKubernetes } from './responses.ts';
import type { KubeClient } from './api.ts';

const GVK = 'x-kubernetes-group-version-kind';

/** The schema of each kind in one group-version, shaped like a CRD's. Any user who is logged in may read these. */
export async function readSchemas(
  client: KubeClient,
  apiVersion: string,
  signal?: AbortSignal,
): Promise<KindSchema[]> {
  const path = `/openapi/v3/${groupOf(apiVersion) ? 'apis' : 'api'}/${apiVersion.split('/').map(encodeURIComponent).join('/')}`;
  const { body } = await client.request({ path, signal });
  const paths = at(body, 'paths');
  if (!isRecord(paths)) throw notKubernetes('an OpenAPI document');
  const found = at(body, 'components', 'schemas');
  const schemas = isRecord(found) ? found : {};
  const kindIn = (gvk: unknown): string | undefined =>
    apiVersionOf({ group: textAt(gvk, 'group') ?? '', version: textAt(gvk, 'version') ?? '' }) === apiVersion
      ? textAt(gvk, 'kind')
      : undefined;

  const statusByKind = new Map<string | undefined, boolean>();
  for (const [route, operations] of Object.entries(paths)) {
    if (route.endsWith('/{name}') && !route.includes('/watch/')) {
      statusByKind.set(kindIn(at(operations, 'get', GVK)), `${route}/status` in paths);
    }
  }
  const inline = inliner(schemas);
  return Object.values(schemas).flatMap((schema) =>
    listAt(schema, GVK).flatMap((gvk) => {
      const kind = kindIn(gvk);
      const statusSubresource = statusByKind.get(kind);
      if (!kind || statusSubresource === undefined) return [];
      return { apiVersion, kind, statusSubresource, schema: inline(schema) };
    }),
  );
}

/** Replaces each reference with its target. ObjectMeta becomes a bare object, and a cycle is left open. */
function inliner(schemas: JsonRecord): (schema: unknown) => Schema {
  const resolved = new Map<string, Schema>();
  const resolve = (name: string): Schema => {
    if (name.endsWith('.meta.v1.ObjectMeta')) return { type: 'object' };
    if (/\.(IntOrString|Quantity)$/.test(name)) return { 'x-kubernetes-int-or-string': true };
    if (!resolved.has(name)) {
      resolved.set(name, { 'x-kubernetes-preserve-unknown-fields': true });
      resolved.set(name, inline(at(schemas, name)));
    }
    return resolved.get(name) ?? {};
  };
  const inline = (node: unknown): Schema => {
    if (!isRecord(node)) return {};
    const reference = textAt(node, '$ref') ?? textAt(node, 'allOf', 0, '$ref');
    if (reference) return resolve(reference.slice(reference.lastIndexOf('/') + 1));
    const schema: Schema = Object.fromEntries(Object.entries(node).filter(([key]) => key !== GVK));
    if (isRecord(node.properties)) {
      schema.properties = Object.fromEntries(
        Object.entries(node.properties).map(([key, child]) => [key, inline(child)]),
      );
    }
    if (isRecord(node.items)) schema.items = inline(node.items);
    if (isRecord(node.additionalProperties)) schema.additionalProperties = inline(node.additionalProperties);
    return schema;
  };
  return inline;
}
