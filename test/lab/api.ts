// A raw client that shares no code with src/, so that it can stand as a witness against it.
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ControlPlane } from './control-plane.ts';
import { open, send, type Json, type Reply, type SendOptions } from './http.ts';
import { run, waitFor, type Output } from './processes.ts';

export type { Json, Reply };

/** A whole object, or just enough to name one. A namespaced object with no namespace is in `default`. */
export interface Target {
  apiVersion: string;
  kind: string;
  metadata?: { name?: string; namespace?: string; [field: string]: unknown };
  name?: string;
  namespace?: string;
  [field: string]: unknown;
}

export interface WriteOptions {
  /** The field manager and user agent. Default `lab`. */
  manager?: string;
  subresource?: string;
  query?: Record<string, string>;
  /** Another user's token. */
  token?: string;
}

export type Api = ReturnType<typeof apiOf>;

class ApiError extends Error {
  readonly status: number;
  readonly body: Json;

  constructor(what: string, { status, body }: Reply) {
    super(`${what}: ${status} ${body?.message ?? body}`);
    this.status = status;
    this.body = body;
  }
}

export interface CrdOptions {
  kind: string;
  /** Default `example.com`. */
  group?: string;
  /** Default `v1`. */
  version?: string;
  /** Default: the kind in lower case, plus `s`. */
  plural?: string;
  shortNames?: string[];
  scope?: 'Namespaced' | 'Cluster';
  /** The schema of `spec`. By default it takes anything. */
  spec?: object;
  /** The schema of `status`. By default it takes anything. */
  status?: object;
  /** Default true. */
  statusSubresource?: boolean;
  metadata?: object;
}

/** A valid CustomResourceDefinition. */
export function crd(options: CrdOptions): Json {
  const anything = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const { kind, group = 'example.com', plural = `${kind.toLowerCase()}s`, shortNames } = options;
  const properties = { spec: options.spec ?? anything, status: options.status ?? anything };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}`, ...options.metadata },
    spec: {
      group,
      scope: options.scope ?? 'Namespaced',
      names: { kind, plural, singular: kind.toLowerCase(), shortNames },
      versions: [
        {
          name: options.version ?? 'v1',
          served: true,
          storage: true,
          subresources: options.statusSubresource === false ? {} : { status: {} },
          schema: { openAPIV3Schema: { type: 'object', properties } },
        },
      ],
    },
  };
}

/** All but `request` and `kubectl` return the response's body, and throw `ApiError` on a refusal. */
export function apiOf(plane: ControlPlane) {
  const resources = new Map<string, { name: string; namespaced: boolean }>();
  const baseOf = (apiVersion: string): string =>
    `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`;

  /** Any request, as admin. Only a 429 is retried. */
  async function request(method: string, path: string, options?: SendOptions): Promise<Reply> {
    for (let attempt = 0; ; attempt++) {
      const reply = await send(plane, method, path, options);
      if (reply.status !== 429 || attempt === 100) return reply;
      await sleep(200);
    }
  }

  async function discover({ apiVersion, kind }: Target) {
    const { body } = await request('GET', baseOf(apiVersion));
    const found = body.resources?.find((entry: Json) => entry.kind === kind && !entry.name.includes('/'));
    if (found) resources.set(`${apiVersion}/${kind}`, found);
    return found;
  }

  async function collectionPath(target: Target, fallbackNamespace?: string): Promise<string> {
    const resource = resources.get(`${target.apiVersion}/${target.kind}`) ?? (await discover(target));
    if (!resource) throw new Error(`The API server does not serve ${target.kind} in ${target.apiVersion}.`);
    const namespace = target.metadata?.namespace ?? target.namespace ?? fallbackNamespace;
    const scope = resource.namespaced && namespace ? `/namespaces/${namespace}` : '';
    return `${baseOf(target.apiVersion)}${scope}/${resource.name}`;
  }

  /** The object's path, or its collection's if the target has no name. */
  async function pathOf(target: Target, subresource?: string): Promise<string> {
    const name = target.metadata?.name ?? target.name;
    const parts = [await collectionPath(target, 'default'), name && encodeURIComponent(name), subresource];
    return parts.filter(Boolean).join('/');
  }

  async function call(method: string, target: Target, options: WriteOptions & SendOptions): Promise<Json> {
    const { manager = 'lab', subresource } = options;
    const path =
      method === 'POST' && !subresource
        ? await collectionPath(target, 'default')
        : await pathOf(target, subresource);
    const named = method === 'GET' || method === 'DELETE' ? undefined : { fieldManager: manager };
    const query = new URLSearchParams({ ...named, ...options.query });
    const headers = { 'user-agent': manager.replace(/[^ -~]/g, '?') };
    const reply = await request(method, `${path}?${query}`, { ...options, headers });
    if (reply.status >= 300) throw new ApiError(`${method} ${path}`, reply);
    return reply.body;
  }

  const get = (target: Target, options?: WriteOptions) => call('GET', target, { ...options });
  const create = (object: Target, options?: WriteOptions) =>
    call('POST', object, { ...options, body: object });

  /** Server-side apply, forced. */
  const apply = (object: Target, options?: WriteOptions) =>
    call('PATCH', object, {
      ...options,
      query: { force: 'true', ...options?.query },
      body: object,
      contentType: 'application/apply-patch+yaml',
    });

  return {
    request,
    pathOf,
    get,
    create,
    apply,

    /** Like `get`, but undefined for an object that is not there. */
    find: (target: Target): Promise<Json> =>
      get(target).catch((error) => {
        if (error.status !== 404) throw error;
      }),

    /** The items, across all namespaces if the target names none. */
    async list(target: Target, query?: Record<string, string>): Promise<Json[]> {
      const path = await collectionPath(target);
      const reply = await request('GET', `${path}?${new URLSearchParams(query)}`);
      if (reply.status !== 200) throw new ApiError(`GET ${path}`, reply);
      return reply.body.items.map((item: Json) => ({
        apiVersion: target.apiVersion,
        kind: target.kind,
        ...item,
      }));
    },

    /** One watch, from the present state, until the server or `signal` ends it. */
    async *watch(target: Target, signal: AbortSignal): AsyncGenerator<{ type: string; object: Json }> {
      const path = `${await collectionPath(target)}?watch=1&resourceVersion=0`;
      const input = await open(plane, 'GET', path, { signal });
      if (input.statusCode !== 200) {
        input.resume();
        throw new Error(`GET ${path}: ${input.statusCode}`);
      }
      try {
        for await (const line of createInterface({ input })) yield JSON.parse(line);
      } finally {
        input.destroy();
      }
    },

    put: (object: Target, options?: WriteOptions) => call('PUT', object, { ...options, body: object }),

    /** A JSON merge patch, or a JSON Patch if `patch` is an array. */
    patch: (target: Target, patch: object, options?: WriteOptions) =>
      call('PATCH', target, {
        ...options,
        body: patch,
        contentType: `application/${Array.isArray(patch) ? 'json' : 'merge'}-patch+json`,
      }),

    /** A target with no name deletes the whole collection. */
    delete: (
      target: Target,
      options: WriteOptions & {
        propagationPolicy?: 'Foreground' | 'Background' | 'Orphan';
        gracePeriodSeconds?: number;
      } = {},
    ) => {
      const { propagationPolicy, gracePeriodSeconds } = options;
      return call('DELETE', target, {
        ...options,
        body: { apiVersion: 'v1', kind: 'DeleteOptions', propagationPolicy, gracePeriodSeconds },
      });
    },

    /** Makes the namespace if it is not there. */
    namespace: (name: string) => apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }),

    /** Takes a whole CRD or the options of `crd`. Waits until it is served, and returns `{apiVersion, kind}`. */
    async installCrd(definition: CrdOptions | Target): Promise<{ apiVersion: string; kind: string }> {
      const { spec } = await apply('apiVersion' in definition ? definition : crd(definition));
      const stored = spec.versions.find((version: Json) => version.storage);
      const type = { apiVersion: `${spec.group}/${stored.name}`, kind: spec.names.kind };
      await waitFor(`${type.kind} to be served`, async () => {
        const { body } = await request('GET', '/apis');
        if (!body.groups.some((group: Json) => group.name === spec.group)) return false;
        return (await discover(type)) && (await request('GET', await collectionPath(type))).status !== 404;
      });
      return type;
    },

    /** The real kubectl, as admin unless another kubeconfig is given. */
    kubectl: (
      args: string[],
      options: { input?: string; kubeconfig?: string; env?: NodeJS.ProcessEnv } = {},
    ): Promise<Output> =>
      run('kubectl', [`--cache-dir=${join(plane.folder, 'kubectl-cache')}`, ...args], {
        input: options.input,
        env: { ...process.env, KUBECONFIG: options.kubeconfig ?? plane.kubeconfig, ...options.env },
      }),
  };
}
