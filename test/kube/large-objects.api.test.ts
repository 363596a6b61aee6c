import { gzipSync } from 'node:zlib';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { connect } from '../../src/kube/client.ts';
import { linger } from '../lab/cli.ts';
import { useCluster } from '../lab/cluster.ts';
import { startFaultProxy } from '../lab/fault-proxy.ts';
import { watching } from '../watch/watching.ts';

const cluster = useCluster({ audit: false });
const BLOBS = 30;
const blobs = { group: 'example.com', version: 'v1', kind: 'Blob', plural: 'blobs', namespaced: true };
let small;
let stuck;

beforeAll(async () => {
  const type = await cluster.installCrd({ kind: 'Blob' });
  for (let index = 0; index < BLOBS; index++) {
    const metadata = { name: `blob-${index + 10}`, finalizers: ['example.com/hold'] };
    stuck = await cluster.create({ ...type, metadata, spec: { text: 'x'.repeat(1_400_000) } });
  }
  await cluster.delete(stuck);
  small = await cluster.create({
    ...(await cluster.installCrd({ kind: 'Widget' })),
    metadata: { name: 'a' },
  });
});

async function front() {
  const proxy = await startFaultProxy(cluster);
  onTestFinished(proxy.stop);
  const fullPages = () =>
    proxy.seen('list', '/blobs').filter(({ headers }) => headers.accept === 'application/json');
  return { proxy, limits: () => fullPages().map(({ query }) => Number(query.get('limit'))) };
}

test('pages of large objects hold few, and a page that is too large is asked for only once', async () => {
  const { proxy, limits } = await front();
  const client = connect(proxy);
  onTestFinished(() => client.close());
  for (let round = 0; round < 2; round++) {
    const pages = await Array.fromAsync(client.list(blobs), ({ items }) =>
      items.map(({ metadata }) => metadata.uid),
    );
    expect(new Set(pages.flat()).size).toBe(BLOBS);
  }
  expect(limits()).toEqual([500, 16, ...Array(7 + 15).fill(2)]);
  expect(await Array.fromAsync(client.list(blobs, { metadataOnly: true }))).toHaveLength(1);
});

test('a large object counts as many in the budget, and the list of full objects is given up', async () => {
  const { proxy, limits } = await front();
  const source = await watching(proxy.kubeconfig, { settings: { wholeObjectBudget: 5000 } });
  expect(source.status.notices).toEqual([
    'Past the budget of 5,000 full objects, only metadata is read for Blob.example.com (each object counts once for each 4 KB).',
  ]);
  expect(limits()).toEqual([500, 16]);
  expect(source.index.ofKind('Blob.example.com')).toHaveLength(BLOBS);
  const isFull = ({ metadata }) => !source.history.latest(metadata.uid).partial;
  await expect.poll(() => [small, stuck].map(isFull)).toEqual([true, true]);
});

test('a kind whose server ignores the page size and sends too much is skipped, and not read again', async () => {
  const { proxy, limits } = await front();
  const body = Buffer.concat(Array(300).fill(gzipSync(Buffer.alloc(1 << 20, ' '))));
  proxy.answer(
    ({ path, headers }) => path.endsWith('/blobs') && headers.accept === 'application/json',
    (response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(body),
  );
  const source = await watching(proxy.kubeconfig);
  expect(source.status.skipped).toEqual([
    {
      what: 'blobs.example.com',
      reason: expect.stringContaining('more than 256 MB in one answer'),
      failed: true,
    },
  ]);
  expect(limits()).toEqual([500, 16]);
});

test('a few stuck objects of a large kind are read one by one', async () => {
  const { proxy, limits } = await front();
  for (const index of [10, 11, 12, 13])
    await cluster.delete({ ...stuck, metadata: { name: `blob-${index}` } });
  const { json } = await linger(['scan', '-A', '-o', 'json'], proxy);
  expect(json.terminating).toHaveLength(5);
  expect(limits()).toEqual([]);
});
