// More objects and faster changes than a small control plane can serve, replayed from a stand-in on loopback.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createSecureServer, type Http2ServerResponse } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { kubeconfigText } from '../lab/control-plane.ts';
import { scratchFolder, waitFor } from '../lab/processes.ts';
import { KINDS, objectAt, statusAt, typeAt, type BenchCluster } from './dataset.ts';
import { check, megabytes, report, seconds, startEngine } from './measure.ts';
import { stored } from './watching.ts';

const CHANGES = 200_000;

/** What the real server sent for one object, as the pattern for all. */
export async function capture(cluster: BenchCluster) {
  const object = await cluster.patch(
    objectAt(KINDS),
    { status: statusAt(0) },
    { manager: 'manager', subresource: 'status' },
  );
  return { object, cert: cluster.ca, key: readFileSync(cluster.caFile.replace(/crt$/, 'key')) };
}

async function startReplay({ object, cert, key }: Awaited<ReturnType<typeof capture>>, objects: number) {
  const perKind = objects / KINDS;
  const spec = JSON.stringify(object.spec);
  const managedFields = Array.from({ length: KINDS }, (_, kind) =>
    object.metadata.managedFields.map((entry) => ({ ...entry, apiVersion: typeAt(kind).apiVersion })),
  );
  const metadataAt = (index: number, version: number) =>
    JSON.stringify({
      ...object.metadata,
      managedFields: managedFields[index % KINDS],
      name: `thing-${index}`,
      uid: `00000000-0000-4000-8000-${String(index).padStart(12, '0')}`,
      resourceVersion: String(version),
    });
  const textAt = (index: number, version: number) =>
    `{"metadata":${metadataAt(index, version)},"spec":${spec},"status":${JSON.stringify(statusAt(version))}}`;
  let version = 1;
  const watches = new Map<number, Http2ServerResponse>();
  const types = Array.from({ length: KINDS }, (_, index) => typeAt(index));
  const groups = [...Map.groupBy(types, ({ group }) => group)].map(([name, members]) => {
    const resources = members.map(({ kind, plural, group }) => ({
      resource: plural,
      responseKind: { group, version: 'v1', kind },
      scope: 'Namespaced',
      verbs: ['get', 'list', 'watch'],
    }));
    return { metadata: { name }, versions: [{ version: 'v1', resources }] };
  });

  const server = createSecureServer({ cert, key, maxSessionMemory: 1000 }, (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, 'https://127.0.0.1');
    const [, name, crd] = /\/thing(\d+)s(\..*)?$/.exec(pathname) ?? [];
    const kind = Number(name);
    response.setHeader('content-type', 'application/json');
    if (/^\/apis?$/.test(pathname)) {
      return void response.end(
        JSON.stringify({
          kind: 'APIGroupDiscoveryList',
          apiVersion: 'apidiscovery.k8s.io/v2',
          items: pathname === '/api' ? [] : groups,
        }),
      );
    }
    if (name === undefined) return void response.writeHead(404).end('{}');
    if (crd) {
      const schema = {
        openAPIV3Schema: { properties: { spec: { properties: { preload: { default: true } } } } },
      };
      return void response.end(
        JSON.stringify({
          spec: { group: types[kind].group, names: types[kind], versions: [{ name: 'v1', schema }] },
        }),
      );
    }
    if (query.has('watch')) return void watches.set(kind, response.writeHead(200));
    const from = Number(query.get('continue'));
    const to = Math.min(perKind, from + Number(query.get('limit')));
    const item = request.headers.accept?.includes('Partial')
      ? (index: number) => `{"metadata":${metadataAt(index, 1)}}`
      : (index: number) => textAt(index, 1);
    const items = Array.from({ length: to - from }, (_, offset) => item((from + offset) * KINDS + kind));
    response.end(
      `{"metadata":{"resourceVersion":"1","continue":"${to < perKind ? to : ''}"},"items":[${items}]}`,
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const kubeconfig = join(scratchFolder('replay'), 'kubeconfig');
  writeFileSync(
    kubeconfig,
    kubeconfigText(
      { server: `https://127.0.0.1:${(server.address() as AddressInfo).port}`, ca: cert, token: 'none' },
      'replay',
    ),
  );

  return {
    kubeconfig,
    stop: () => void server.close(),
    /** Changes the objects of the first `kinds` kinds in turn, on all their watches at once, as fast as the reader takes them. */
    async flood(changes: number, kinds: number, onSent: (sent: number) => void): Promise<void> {
      let sent = 0;
      const feed = async (kind: number): Promise<void> => {
        const watch = watches.get(kind)!;
        for (let turn = 0; sent < changes;) {
          let text = '';
          do text += `{"type":"MODIFIED","object":${textAt((turn++ % perKind) * KINDS + kind, ++version)}}\n`;
          while (++sent % 25 > 0);
          onSent(sent);
          if (!watch.write(text)) await once(watch, 'drain');
        }
      };
      await Promise.all(Array.from({ length: kinds }, (_, kind) => feed(kind)));
    },
  };
}

export async function benchReplay(
  pattern: Awaited<ReturnType<typeof capture>>,
  sizes = [5000, 50_000, 500_000],
): Promise<void> {
  for (const objects of sizes) {
    const replay = await startReplay(pattern, objects);
    const engine = await startEngine(replay.kubeconfig);
    report(
      `Replay of ${objects.toLocaleString('en-US')} objects, until all are stored`,
      `${seconds(await engine.live())}, ${megabytes(engine.pid)} MB`,
    );
    const rows = () => stored(engine.historyFile()).rows;
    check(rows() === objects, `${rows()} of ${objects} objects were stored`);
    // A thousand busy objects, whose last revisions stay in memory; then all of them, each read back from the disk.
    for (const kinds of objects === 50_000 ? [4, KINDS] : []) {
      const [began, before] = [performance.now(), rows()];
      const memory: number[] = [];
      let lead = 0;
      await replay.flood(CHANGES, kinds, (sent) => {
        if (sent % 10_000 === 0) lead = Math.max(lead, sent - (rows() - before));
        if (sent % (CHANGES / 4) === 0) memory.push(megabytes(engine.pid, 'VmRSS'));
      });
      await waitFor('every change to be stored', () => rows() === before + CHANGES);
      const rate = Math.round(CHANGES / ((performance.now() - began) / 1000));
      report(
        `${CHANGES} replayed changes to ${(objects * kinds) / KINDS} objects`,
        `${rate} a second, all stored; the sender at most ${lead} ahead; ${memory.join(', ')} MB after each quarter`,
      );
    }
    await engine.stop();
    replay.stop();
  }
}
