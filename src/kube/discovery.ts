import pLimit from 'p-limit';
import { LingerError, problemOf } from '../model/errors.ts';
import { at, listAt, textAt } from '../model/json.ts';
import { originalKind, storesNothing } from '../model/mirrors.ts';
import { apiVersionOf, groupOf, kindKey, type ResourceType } from '../model/objects.ts';
import { skippedForError, type Skipped } from '../model/skipped.ts';
import { notKubernetes } from './responses.ts';
import type { KubeClient } from './api.ts';

export interface Discovery {
  /** One entry for each kind, in the server's order of priority. */
  types: ResourceType[];
  /** One entry for each served version of each kind, in the same order. */
  allVersions: ResourceType[];
  failed: Skipped[];
}

/** What one version of one group serves. */
type Part = Omit<Discovery, 'allVersions'>;

interface GroupVersion {
  group: string;
  version: string;
}

const AGGREGATED = ['v2', 'v2beta1']
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList,`)
  .join('')
  .concat('application/json');
const GROUP_TIMEOUT_MS = 5000;

/** Finds every kind. A group that does not answer is named in `failed`, and does not delay the others. */
export async function discover(client: KubeClient, signal?: AbortSignal): Promise<Discovery> {
  const limit = pLimit(16);
  const roots = await Promise.all(
    ['/api', '/apis'].map((path) => client.request({ path, accept: AGGREGATED, signal })),
  );
  const parts = await Promise.all(
    roots.flatMap(({ body }) =>
      textAt(body, 'kind') === 'APIGroupDiscoveryList'
        ? readAggregated(body).map((part) => Promise.resolve(part))
        : legacyVersions(body).map((version) => limit(readLegacy, client, version, signal)),
    ),
  );
  const allVersions = parts.flatMap((part) => part.types);
  const types = new Map<string, ResourceType>();
  for (const type of allVersions) {
    const key = `${type.group}/${type.plural}`;
    if (!types.has(key)) types.set(key, type);
  }
  return { types: [...types.values()], allVersions, failed: parts.flatMap((part) => part.failed) };
}

function readAggregated(body: unknown): Part[] {
  return listAt(body, 'items').flatMap((item) =>
    listAt(item, 'versions').map((entry) => {
      const where = {
        group: textAt(item, 'metadata', 'name') ?? '',
        version: textAt(entry, 'version') ?? '',
      };
      if (textAt(entry, 'freshness') === 'Stale')
        return failure(where, new Error('Its API service does not answer.'));
      const types = listAt(entry, 'resources').flatMap((resource) => {
        const kind = textAt(resource, 'responseKind', 'kind');
        if (!kind) return [];
        return {
          ...where,
          kind,
          plural: textAt(resource, 'resource') ?? '',
          singular: textAt(resource, 'singularResource') || kind.toLowerCase(),
          shortNames: texts(resource, 'shortNames'),
          namespaced: textAt(resource, 'scope') === 'Namespaced',
          verbs: texts(resource, 'verbs'),
          subresources: listAt(resource, 'subresources').flatMap((sub) => textAt(sub, 'subresource') ?? []),
        };
      });
      return { types, failed: [] };
    }),
  );
}

/** Each group's preferred version comes first. */
function legacyVersions(body: unknown): GroupVersion[] {
  const kind = textAt(body, 'kind');
  if (kind === 'APIVersions') return texts(body, 'versions').map((version) => ({ group: '', version }));
  if (kind !== 'APIGroupList') throw notKubernetes('its list of APIs');
  return listAt(body, 'groups').flatMap((entry) => {
    const versions = [at(entry, 'preferredVersion'), ...listAt(entry, 'versions')];
    const names = new Set(versions.flatMap((version) => textAt(version, 'version') ?? []));
    return [...names].map((version) => ({ group: textAt(entry, 'name') ?? '', version }));
  });
}

async function readLegacy(client: KubeClient, where: GroupVersion, signal?: AbortSignal): Promise<Part> {
  const path = `/${where.group ? 'apis' : 'api'}/${apiVersionOf(where)}`;
  let resources: unknown[];
  try {
    const timeoutMs = where.group ? GROUP_TIMEOUT_MS : undefined;
    resources = listAt((await client.request({ path, signal, timeoutMs })).body, 'resources');
  } catch (error) {
    if (problemOf(error) === 'cancelled' || !where.group) throw error;
    return failure(where, error);
  }
  const names = resources.map((resource) => textAt(resource, 'name') ?? '');
  const types = resources.flatMap((resource) => {
    const plural = textAt(resource, 'name');
    const kind = textAt(resource, 'kind');
    if (!plural || !kind || plural.includes('/')) return [];
    return {
      ...where,
      kind,
      plural,
      singular: textAt(resource, 'singularName') || kind.toLowerCase(),
      shortNames: texts(resource, 'shortNames'),
      namespaced: at(resource, 'namespaced') === true,
      verbs: texts(resource, 'verbs'),
      subresources: names
        .filter((name) => name.startsWith(`${plural}/`))
        .map((name) => name.slice(plural.length + 1)),
    };
  });
  return { types, failed: [] };
}

function failure(where: GroupVersion, error: unknown): Part {
  const { what, reason, failed } = skippedForError(apiVersionOf(where), error);
  return { types: [], failed: [{ what, reason, ...(failed && !storesNothing(where.group) && { failed }) }] };
}

function texts(parent: unknown, key: string): string[] {
  return listAt(parent, key).filter((item) => typeof item === 'string');
}

/**
 * Reads a TYPE as kubectl does: a plural, singular, kind or short name, then `.group` or `.version.group`.
 * If several kinds match, the first in `types` is used. A kind that mirrors another gives that one.
 */
export function resolveType(types: readonly ResourceType[], text: string): ResourceType {
  const [name = '', ...rest] = text.toLowerCase().split('.');
  const named = [
    ...types.filter((type) => [type.plural, type.singular, type.kind.toLowerCase()].includes(name)),
    ...types.filter((type) => type.shortNames.includes(name)),
  ];
  const group = rest.join('.');
  const [version = '', ...afterVersion] = rest;
  const versioned = /^v\d/.test(version) && afterVersion.length > 0;
  const inVersion = versioned ? named.find((type) => type.group === afterVersion.join('.')) : undefined;
  const found = group
    ? (named.find((type) => type.group === group) ??
      (inVersion && { ...inVersion, version }) ??
      named.find((type) => type.group.startsWith(group)))
    : named[0];
  if (found) return types.find((type) => kindKey(type) === originalKind(found)) ?? found;
  throw new LingerError(
    'bad-input',
    `The server has no resource type "${text}". See the types with: kubectl api-resources`,
  );
}

/** Matches by group and kind, whatever the version. */
export function typeOf(
  types: readonly ResourceType[],
  ref: { apiVersion: string; kind: string },
): ResourceType | undefined {
  const group = groupOf(ref.apiVersion);
  return types.find((type) => type.kind === ref.kind && type.group === group);
}
