// The benchmark's cluster: 200 custom kinds and 50,000 objects of about 2.5 KB, 100 of them stuck.
import { createHash } from 'node:crypto';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { apiOf, type Api } from '../lab/api.ts';
import { startControlPlane } from '../lab/control-plane.ts';

export const KINDS = 200;
export const OBJECTS = 50_000;
export const STUCK = 100;
/** Each holds a tenth of the objects of every kind. */
export const NAMESPACES = Array.from({ length: 10 }, (_, index) => `team-${index}`);

export function typeAt(index: number) {
  const [group, kind] = [`g${index % 20}.bench.example.com`, `Thing${index}`];
  return { apiVersion: `${group}/v1`, group, kind, plural: `${kind.toLowerCase()}s` };
}

/** The object at a position in 0..OBJECTS. A third of its bytes are digests, which do not compress well. */
export function objectAt(index: number) {
  const { apiVersion, kind } = typeAt(index % KINDS);
  const serial = Math.floor(index / KINDS);
  const digest = (salt: number) => createHash('sha256').update(`${index} ${salt}`).digest('hex');
  const parts = Array.from({ length: 12 }, (_, part) => ({
    name: `part-${part}`,
    image: `registry.example.com/team/part-${part}@sha256:${digest(part)}`,
    replicas: 2,
    enabled: true,
  }));
  const metadata = {
    name: `thing-${serial}`,
    namespace: NAMESPACES[serial % 10],
    labels: { app: `app-${serial}` },
  };
  return { apiVersion, kind, metadata, spec: { preload: true, parts } };
}

/** A status write that makes real progress. */
export function statusAt(turn: number) {
  const lastTransitionTime = new Date(1.8e12 + turn * 1000).toISOString().replace('.000', '');
  const ready = {
    type: 'Ready',
    status: 'True',
    reason: 'Synced',
    message: `Applied revision ${turn}`,
    lastTransitionTime,
  };
  return { revision: turn, conditions: [ready] };
}

export const times = (length: number, work: (index: number) => Promise<unknown>) =>
  pLimit(16).map(Array.from({ length }), (_, index) => work(index));

/** Loading takes minutes, so the data is kept for the next run. */
export async function startKeptCluster(name: string, load: (api: Api) => Promise<void>) {
  const folder = join(import.meta.dirname, '../../.lab', name);
  const done = join(folder, 'loaded');
  if (!existsSync(done)) rmSync(folder, { recursive: true, force: true });
  const plane = await startControlPlane({ folder, audit: false });
  const cluster = { ...plane, ...apiOf(plane) };
  if (existsSync(done)) return cluster;

  console.error(`Loading a cluster into .lab/${name}, once.`);
  await load(cluster);
  writeFileSync(done, '');
  return cluster;
}

export const startBenchCluster = () => startKeptCluster('bench', load);

async function load(cluster: Api): Promise<void> {
  const spec = {
    type: 'object',
    'x-kubernetes-preserve-unknown-fields': true,
    properties: { preload: { type: 'boolean', default: true } },
  };
  await Promise.all(NAMESPACES.map((name) => cluster.namespace(name)));
  await times(KINDS, (index) => cluster.installCrd({ ...pick(typeAt(index)), spec }));
  await times(OBJECTS, (index) => cluster.create(objectAt(index), { manager: 'helm' }));
  await times(STUCK, async (index) => {
    const object = objectAt(index * (OBJECTS / STUCK - 1));
    await cluster.patch(
      object,
      { metadata: { finalizers: ['example.com/cleanup'] } },
      { manager: 'manager' },
    );
    await cluster.delete(object);
  });
}

const pick = ({ group, kind }: { group: string; kind: string }) => ({ group, kind });

export type BenchCluster = Awaited<ReturnType<typeof startBenchCluster>>;
