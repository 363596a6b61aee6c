// A front to a real API server that also serves its Namespaces as other kinds, with the same metadata, as OpenShift does.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { kubeconfigText, type ControlPlane } from './control-plane.ts';
import { open, type Json } from './http.ts';

/** Linger knows the first by name, and has never heard of the second. */
const MIRRORS = [
  { group: 'project.openshift.io', kind: 'Project', resource: 'projects' },
  { group: 'tenancy.example.com', kind: 'Space', resource: 'spaces' },
];
const VERBS = ['create', 'delete', 'get', 'list', 'patch', 'update', 'watch'];

export interface MirrorOptions {
  /** The list of this resource is answered before that of the other. */
  first: 'spaces' | 'namespaces';
  /** The mirrors leave out `managedFields`. */
  bare?: boolean;
}

export async function startMirrorFront(plane: ControlPlane, { first, bare }: MirrorOptions) {
  const firstListed = Promise.withResolvers<void>();
  const paths: string[] = [];

  const server = createServer(
    { cert: plane.ca, key: readFileSync(plane.caFile.replace(/crt$/, 'key')) },
    (request, response) => void serve(request, response).catch(() => response.destroy()),
  );

  async function serve(request, response): Promise<void> {
    const { pathname, searchParams } = new URL(request.url, 'https://127.0.0.1');
    paths.push(pathname);
    const discovered = MIRRORS.find(({ group }) => pathname === `/apis/${group}/v1`);
    if (discovered) {
      response.writeHead(200, { 'content-type': 'application/json' });
      response.end(JSON.stringify(resourceListOf(discovered)));
      return;
    }
    const prefixOf = ({ group, resource }) => `/apis/${group}/v1/${resource}`;
    const mirror = MIRRORS.find((each) => pathname.startsWith(prefixOf(each)));
    const listed = searchParams.has('limit') && /\/(spaces|namespaces)$/.exec(pathname)?.[1];
    if (listed && listed !== first) await firstListed.promise;
    const closed = new AbortController();
    response.on('close', () => closed.abort());
    const answer = await open(
      plane,
      request.method,
      mirror ? request.url.replace(prefixOf(mirror), '/api/v1/namespaces') : request.url,
      {
        body: await text(request),
        contentType: request.headers['content-type'],
        headers: { accept: request.headers.accept ?? '*/*' },
        signal: closed.signal,
      },
    );
    response.writeHead(answer.statusCode, { 'content-type': answer.headers['content-type'] }).flushHeaders();
    const revive = (key: string, value: Json): Json => {
      if (value?.kind === 'APIGroupDiscoveryList' && pathname === '/apis')
        return { ...value, items: [...value.items, ...MIRRORS.map(discoveryOf)] };
      if (value?.kind === 'APIGroupList')
        return { ...value, groups: [...value.groups, ...MIRRORS.map(groupOf)] };
      if (mirror && value?.kind === 'Namespace')
        return { ...value, apiVersion: `${mirror.group}/v1`, kind: mirror.kind };
      return mirror && bare && key === 'managedFields' ? undefined : value;
    };
    const lines = createInterface({ input: answer }).on('error', () => response.destroy());
    for await (const line of lines) response.write(`${JSON.stringify(JSON.parse(line, revive))}\n`);
    response.end(() => listed === first && firstListed.resolve());
  }

  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const kubeconfig = join(plane.folder, `mirror-${port}.kubeconfig`);
  const endpoint = { server: `https://127.0.0.1:${port}`, ca: plane.ca, token: plane.token };
  writeFileSync(kubeconfig, kubeconfigText(endpoint, 'user', plane.context), { mode: 0o600 });
  return {
    kubeconfig,
    /** Of every request so far. */
    paths,
    stop(): void {
      server.close().closeAllConnections();
    },
  };
}

function discoveryOf({ group, kind, resource }: (typeof MIRRORS)[number]): Json {
  const responseKind = { group, version: 'v1', kind };
  const resources = [{ resource, responseKind, scope: 'Cluster', verbs: VERBS }];
  return { metadata: { name: group }, versions: [{ version: 'v1', freshness: 'Current', resources }] };
}

// A server without aggregated discovery, such as 1.25, lists its groups and is then asked for each.
function groupOf({ group }: (typeof MIRRORS)[number]): Json {
  const version = { groupVersion: `${group}/v1`, version: 'v1' };
  return { name: group, versions: [version], preferredVersion: version };
}

function resourceListOf({ group, kind, resource }: (typeof MIRRORS)[number]): Json {
  const resources = [{ name: resource, singularName: '', namespaced: false, kind, verbs: VERBS }];
  return { kind: 'APIResourceList', groupVersion: `${group}/v1`, resources };
}
