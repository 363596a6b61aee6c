// What the editor shows must follow the cluster, also where no watch reports the change.
import { describe, expect, it, onTestFinished } from 'vitest';
import { refOf } from '../../src/model/objects.ts';
import { useCluster } from '../lab/cluster.ts';
import { startFaultProxy } from '../lab/fault-proxy.ts';
import { open } from './open-source.ts';
import { roots, stageOn } from './stage.ts';

const cluster = useCluster();
const { scene, webhook } = stageOn(cluster);
const unchecked = (causes, object) =>
  causes.of(object.metadata.uid)?.skipped.map(({ what, reason }) => `${what}: ${reason}`);
const NEVER_ASKED = [expect.stringContaining('only when you ask why')];

/** No deletion becomes overdue, so no deadline has it explained again. */
async function openThroughProxy(namespace) {
  const proxy = await startFaultProxy(cluster);
  onTestFinished(() => proxy.stop());
  const spec = { kind: 'cluster', kubeconfig: proxy.kubeconfig, namespace };
  return { proxy, ...(await open(spec, { stuckAfterSeconds: 3600 })) };
}

describe('the answer of a dry run', () => {
  it('is kept when it passed, until admission changes', async () => {
    const { stuck, group } = await scene('passed');
    const object = await stuck();
    const { engine, causes } = await open({ kind: 'cluster', kubeconfig: cluster.kubeconfig });
    await expect.poll(() => unchecked(causes, object)).toEqual(NEVER_ASKED);
    await engine.why({ source: 's', object: refOf(object), probe: true });
    await expect.poll(() => unchecked(causes, object)).toEqual([]);
    await webhook(group, { url: `${cluster.server}/nothing` });
    await expect.poll(() => unchecked(causes, object)).toEqual(NEVER_ASKED);
  });

  it('is kept when it could not be made, with the reason', async () => {
    const object = await (await scene('broken')).stuck();
    const { proxy, engine, causes } = await openThroughProxy('broken');
    proxy.fail(({ method }) => method === 'PATCH', { status: 503 });
    await engine.why({ source: 's', object: refOf(object), probe: true });
    await expect
      .poll(() => unchecked(causes, object))
      .toEqual([expect.stringContaining('could not be made')]);
  });
});

it('a failed read is repeated, and so is that of a Lease, whose renewals no watch reports', async () => {
  const [unread, lapsed] = [await scene('unread'), await scene('lapsed')];
  await Promise.all([unread.operator(), lapsed.operator()]);
  const lease = await lapsed.lease('zebra-abc12-def34_1', 3600);
  const { proxy, causes, rootsOf } = await openThroughProxy('');
  const heal = proxy.fail('/namespaces/unread/events', { status: 500, times: Infinity });
  const [first, second] = [await unread.stuck(), await lapsed.stuck()];
  await expect.poll(() => unchecked(causes, first)).toContainEqual(expect.stringMatching(/^events: /));
  await expect.poll(() => rootsOf(second)).toEqual([expect.stringContaining('no longer renews')]);

  heal();
  await cluster.patch(lease, { spec: { renewTime: new Date().toISOString().replace('Z', '000Z') } });
  await expect.poll(() => unchecked(causes, first)).toEqual(NEVER_ASKED);
  await expect.poll(() => rootsOf(second)).toEqual([expect.stringMatching(/^controller-silent/)]);
});

it('a kind that can be listed again is no longer said to be unread', async () => {
  const { namespace } = await scene('listed');
  const proxy = await startFaultProxy(cluster);
  onTestFinished(() => proxy.stop());
  const heal = proxy.fail('/namespaces/listed/configmaps', { status: 500, times: Infinity });
  const object = await cluster.delete(namespace);
  const { causes } = await open({ kind: 'cluster', kubeconfig: proxy.kubeconfig, namespace: 'listed' });
  await expect.poll(() => unchecked(causes, object)).toEqual([expect.stringMatching(/^configmaps: /)]);
  heal();
  await expect.poll(() => unchecked(causes, object)).toEqual([]);
});

it('why answers from the last revision when the object cannot be read, and says so', async () => {
  const { operator, stuck } = await scene('offline');
  await operator({ replicas: 0 });
  const object = await stuck();
  const { proxy, engine } = await openThroughProxy('offline');
  proxy.fail('/widgets/w', { status: 500, times: Infinity });
  const answer = await engine.why({ source: 's', object: refOf(object), probe: false });
  expect(roots(answer)).toEqual([expect.stringContaining('scaled to 0')]);
  expect(answer.skipped.map(({ what }) => what)).toContain('The current state of the object');
});
