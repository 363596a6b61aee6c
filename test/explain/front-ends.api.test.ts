// There is no controller manager here, so nothing but the tests changes the cluster.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { refOf } from '../../src/model/objects.ts';
import { linger } from '../lab/cli.ts';
import { useCluster } from '../lab/cluster.ts';
import { startFaultProxy } from '../lab/fault-proxy.ts';
import { open } from './open-source.ts';
import { breakConversion, evidence, POD_SPEC, RBAC, roots, rules, stageOn } from './stage.ts';

const cluster = useCluster();
const { make, setStatus, explain, scene, warn, webhook } = stageOn(cluster);
const run = (args, options = {}) => linger(args, { kubeconfig: cluster.kubeconfig, ...options });

async function proxied() {
  const proxy = await startFaultProxy(cluster);
  onTestFinished(() => proxy.stop());
  return proxy;
}

describe('scan and why', () => {
  it('find nothing in a healthy cluster', async () => {
    const { code, json, stderr } = await run(['scan', '-A', '--deep', '-o', 'json']);
    expect({ code, json, stderr }).toEqual({
      code: 0,
      json: { context: 'lab', namespace: '', terminating: [], findings: [], skipped: [] },
      stderr: '',
    });
  });

  it('exit 1 only once a deletion is overdue, and print the chain', async () => {
    const { operator, stuck, namespace } = await scene('shop');
    await operator({ replicas: 0 });
    const object = await stuck('checkout');
    await cluster.delete(namespace);

    const young = await run(['scan', '-n', 'shop', '--stuck-after', '3600', '-o', 'json']);
    expect(young.code).toBe(0);
    expect(young.json.terminating).toHaveLength(2);
    expect(young.json.terminating).toContainEqual(
      expect.objectContaining({ ...refOf(object), finalizers: ['shop.test/cleanup'], stuck: false }),
    );
    expect(young.json.findings).toContainEqual(
      expect.objectContaining({ object: refOf(object), doc: 'linger rules controller-down' }),
    );
    expect((await run(['scan', '-n', 'shop', '--stuck-after', '0'])).code).toBe(1);

    const { code, stdout } = await run(['why', 'ns/shop', '--stuck-after', '0', '-v']);
    expect(code).toBe(1);
    expect(stdout).toMatch(
      /^Namespace shop has been stuck for [^]*\n└─ Waiting on 1 object[^]*\n {3}└─ Widget shop\/checkout\n {6}└─ Deployment shop-ops\/zebra is scaled to 0/,
    );
    expect(stdout).toContain('kubectl scale deployment.apps/zebra -n shop-ops --replicas=1 --context lab');
  });

  it('fail on a name that is not there', async () => {
    expect(await run(['scan', '-n', 'typo'])).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('no namespace "typo"'),
    });
    expect(await run(['why', 'cm/typo'])).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('no ConfigMap default/typo'),
    });
  });

  it('report warnings, which can be muted', async () => {
    const { widget, finalizer, group } = await scene('lost');
    const object = await widget('w', { metadata: { finalizers: undefined }, spec: { size: 1 } });
    await cluster.put(
      { ...object, metadata: { ...object.metadata, finalizers: [finalizer] } },
      { subresource: 'status', manager: 'manager' },
    );
    for (const args of [['scan'], ['why', `widget.${group}/w`]]) {
      const { code, json } = await run([...args, '-n', 'lost', '-o', 'json']);
      expect([code, rules(json)]).toEqual([1, ['finalizer-sent-to-status']]);
    }
    expect((await run(['scan', '-n', 'lost', '--mute', 'finalizer-sent-to-status'])).code).toBe(0);
  });

  it('make a dry run only in why, and never in a read-only context', async () => {
    const { stuck, group } = await scene('probe');
    await stuck();
    const writes = () =>
      readFileSync(cluster.auditLog, 'utf8')
        .split('\n')
        .filter((line) => line.endsWith('}'))
        .map((line) => JSON.parse(line))
        .filter(
          ({ userAgent, verb }) => userAgent.startsWith('linger') && !['get', 'list', 'watch'].includes(verb),
        )
        .map(({ requestURI }) => requestURI);
    const earlier = writes().length;
    const why = ['why', `widget.${group}/w`, '-n', 'probe', '-o', 'json'];
    for (const { json } of [
      await run(['scan', '-A', '-o', 'json']),
      await run([...why, '--no-probe']),
      await run(why, { env: { LINGER_READ_ONLY_CONTEXTS: 'lab' } }),
    ])
      expect(json.skipped).toMatchObject([{ what: expect.stringContaining('Admission') }]);
    expect((await run(why)).json.skipped).toEqual([]);
    await expect.poll(() => writes().slice(earlier)).toEqual([expect.stringContaining('dryRun=All')]);
  });

  it('suspect a dead webhook without a dry run, and look only once something is stuck', async () => {
    const { operator, stuck, group, ops } = await scene('unserved');
    await operator();
    await stuck();
    await webhook(group, { service: { namespace: ops, name: 'checker' } });
    const scan = async (after) =>
      (await run(['scan', '-n', 'unserved', '--stuck-after', after, '-o', 'json'])).json;
    expect(rules(await scan('3600'))).toEqual(['controller-silent']);
    expect(await scan('0')).toMatchObject({
      findings: [{ rule: 'admission-blocks', confidence: 'likely' }],
      skipped: [{ what: expect.stringContaining('Admission') }],
    });
  });

  it('give a user with one namespace a partial answer, and call no controller missing', async () => {
    const { stuck, operator, group } = await scene('few');
    await operator({ replicas: 0 });
    await stuck();
    const limited = { kubeconfig: cluster.limitedKubeconfig };
    expect(await run(['scan', '-A'], limited)).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('Nothing could be read'),
    });

    await make(`${RBAC}/v1`, 'Role', 'few', 'read', {
      rules: [{ apiGroups: [group], resources: ['widgets'], verbs: ['get', 'list'] }],
    });
    await make(`${RBAC}/v1`, 'RoleBinding', 'few', 'read', {
      roleRef: { apiGroup: RBAC, kind: 'Role', name: 'read' },
      subjects: [{ kind: 'User', name: 'limited' }],
    });
    const config = JSON.parse(readFileSync(cluster.limitedKubeconfig, 'utf8'));
    config.contexts[0].context.namespace = 'few';
    const kubeconfig = join(cluster.folder, 'few.kubeconfig');
    writeFileSync(kubeconfig, JSON.stringify(config));
    for (const args of [['scan'], ['scan', '-A'], ['why', `widget.${group}/w`]]) {
      const { code, json } = await run([...args, '--stuck-after', '0', '-o', 'json'], { kubeconfig });
      expect([code, json.findings]).toMatchObject([
        1,
        [{ rule: 'controller-silent', confidence: 'possible' }],
      ]);
      expect(JSON.stringify(json.skipped)).toContain('deployments.apps');
    }
  });

  it('answer although an API hangs', async () => {
    const proxy = await proxied();
    proxy.hang('/apis/lost.test/v1/');
    proxy.hang('/leases');
    const { json } = await run(['scan', '-A', '-o', 'json'], { kubeconfig: proxy.kubeconfig });
    expect(roots(json)).toContain('controller-down: Deployment shop-ops/zebra is scaled to 0');
    expect(json.skipped.map(({ what }) => what)).toEqual(
      expect.arrayContaining(['widgets.lost.test', 'leases.coordination.k8s.io']),
    );
    // No read waits for the API again after one has timed out.
    const reads = proxy.seen('list', '/leases');
    expect(reads.length).toBeGreaterThan(0);
    for (const { time } of reads) expect(time).toBeLessThan(reads[0].endedAt ?? Infinity);
  });

  it('see that the garbage collector has not done its part', async () => {
    const owner = await make('v1', 'ConfigMap', 'default', 'owner');
    await cluster.delete(owner, { propagationPolicy: 'Orphan' });
    expect(roots(await explain(owner))).toEqual([
      'controller-silent: The control plane has not removed orphan',
    ]);

    const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'owner', uid: owner.metadata.uid }];
    await make('v1', 'ConfigMap', 'default', 'kept', { metadata: { ownerReferences } });
    const spec = {
      holderIdentity: 'master_1',
      leaseDurationSeconds: 15,
      renewTime: '2020-01-01T00:00:00.000000Z',
    };
    const lease = await make('coordination.k8s.io/v1', 'Lease', 'kube-system', 'kube-controller-manager', {
      spec,
    });
    expect(rules(await explain(owner))).toEqual(['blocking-dependent', 'controller-down']);
    await cluster.delete(lease);
  });

  it('warn of a live object in a namespace that was forced away', async () => {
    const { widget, namespace } = await scene('forced');
    await widget('w');
    await cluster.delete(namespace);
    await cluster.put({ ...namespace, spec: { finalizers: [] } }, { subresource: 'finalize' });
    const { code, json } = await run(['scan', '-n', 'forced', '-o', 'json']);
    expect([code, json.findings]).toMatchObject([1, [{ rule: 'namespace-missing', severity: 'warning' }]]);
  });
});

describe('a live source', () => {
  it('follows the cluster as it heals', async () => {
    const { operator, stuck } = await scene('heal');
    const deployment = await operator({ replicas: 0 });
    const object = await stuck();
    const { rootsOf, causes } = await open({ kind: 'cluster', kubeconfig: cluster.kubeconfig });
    await expect
      .poll(() => rootsOf(object))
      .toEqual(['controller-down: Deployment heal-ops/zebra is scaled to 0']);
    await cluster.patch(deployment, { spec: { replicas: 1 } });
    await expect
      .poll(() => rootsOf(object))
      .toEqual(['controller-down: Deployment heal-ops/zebra has no ready Pod']);
    await setStatus(deployment, { replicas: 1, readyReplicas: 1 });
    await expect.poll(() => rootsOf(object)).toEqual([expect.stringMatching(/^controller-silent/)]);
    await warn(object, 'BucketNotEmpty', 'the bucket has objects');
    await expect
      .poll(() => rootsOf(object))
      .toEqual(['cleanup-failing: Cleanup for heal.test/cleanup fails (BucketNotEmpty)']);
    await cluster.patch(object, { metadata: { finalizers: null } });
    await expect.poll(() => causes.of(object.metadata.uid)).toBeUndefined();
  });

  it('reads a controller in an unwatched namespace again', async () => {
    const { operator, stuck } = await scene('afar');
    const deployment = await operator({ replicas: 0 });
    const object = await stuck();
    const { rootsOf } = await open(
      { kind: 'cluster', kubeconfig: cluster.kubeconfig, namespace: 'afar' },
      { stuckAfterSeconds: 0 },
    );
    await expect.poll(() => rootsOf(object)).toEqual([expect.stringContaining('scaled to 0')]);
    await cluster.patch(deployment, { spec: { replicas: 1 } });
    await expect.poll(() => rootsOf(object)).toEqual([expect.stringContaining('no ready Pod')]);
  });

  it('keeps what a dry run found until the webhook goes', async () => {
    const { stuck, group } = await scene('keep');
    const object = await stuck();
    // Only a dry run shows that this is no webhook.
    const hook = await webhook(group, { url: `${cluster.server}/nothing` });
    const { engine, rootsOf } = await open({ kind: 'cluster', kubeconfig: cluster.kubeconfig });
    const missing = [expect.stringMatching(/^controller-missing/)];
    const blocked = ['admission-blocks: Webhook check.keep.test cannot be reached'];
    await expect.poll(() => rootsOf(object)).toEqual(missing);
    expect(roots(await engine.why({ source: 's', object: refOf(object), probe: true }))).toEqual(blocked);
    await expect.poll(() => rootsOf(object)).toEqual(blocked);
    expect(await engine.report({ source: 's', object: refOf(object) })).toContain(
      ': webhook check.keep.test cannot be reached \\(confirmed\\)',
    );

    const readOnly = await open(
      { kind: 'cluster', kubeconfig: cluster.kubeconfig },
      { readOnlyContexts: ['lab'] },
    );
    const unprobed = await readOnly.engine.why({ source: 's', object: refOf(object), probe: true });
    expect(roots(unprobed)).toEqual(missing);
    expect(unprobed.findings[0].fixes.filter(({ write }) => write)).toEqual([]);

    await cluster.delete(hook);
    await expect.poll(() => rootsOf(object)).toEqual(missing);
  });

  it('explains a Pod in its grace period without a request, and notices the end of it', async () => {
    await cluster.namespace('rollout');
    const pod = await make('v1', 'Pod', 'rollout', 'web', { spec: { ...POD_SPEC, nodeName: 'gone' } });
    const proxy = await proxied();
    const { rootsOf } = await open(
      { kind: 'cluster', kubeconfig: proxy.kubeconfig, namespace: 'rollout' },
      { stuckAfterSeconds: 0 },
    );
    await cluster.delete(pod, { gracePeriodSeconds: 12 });
    await expect.poll(() => rootsOf(pod)).toEqual(['grace-period: Its grace period has not ended']);
    expect(
      proxy.requests.filter(
        ({ path }) => /nodes|deployments$|roles$/.test(path) && !path.includes('rollout'),
      ),
    ).toEqual([]);
    await expect.poll(() => rootsOf(pod)).toEqual(['node-unreachable: Node gone no longer exists']);
  });

  it('reads the log of a Pod, or says why not', async () => {
    const { engine } = await open({ kind: 'cluster', kubeconfig: cluster.kubeconfig, namespace: 'default' });
    const pod = await make('v1', 'Pod', 'default', 'quiet', { spec: POD_SPEC });
    expect(await engine.podLogs({ source: 's', pod: refOf(pod) })).toBe(
      '==> Pod default/quiet, main <==\n(empty)\n',
    );
    await cluster.delete(pod);
    await expect(engine.podLogs({ source: 's', pod: refOf(pod) })).rejects.toThrow('is gone');
  });

  it('leaves a recording in which the same rules run, to the same causes', async () => {
    const { stuck } = await scene('taped');
    const [quiet, failing] = [await stuck('quiet'), await stuck('failing')];
    await warn(failing, 'DeleteFailed', 'access denied');
    const live = await open({ kind: 'cluster', kubeconfig: cluster.kubeconfig, namespace: 'taped' });
    await expect.poll(() => live.source.history.search(undefined, 'access denied')).toHaveLength(1);
    const path = join(cluster.folder, 'taped.linger');
    await live.engine.exportHistory({ source: 's', path, mask: false });

    const { rootsOf, causes } = await open({ kind: 'file', path });
    await expect.poll(() => rootsOf(quiet)).toEqual([expect.stringMatching(/^controller-missing: /)]);
    expect(evidence(causes.of(failing.metadata.uid))).toContain('access denied');
  });

  it('exports an object with the controller that lives elsewhere, so that its cause is the same offline', async () => {
    const { operator, stuck } = await scene('handed');
    await operator({ replicas: 0 });
    const object = await stuck('checkout');
    const live = await open({ kind: 'cluster', kubeconfig: cluster.kubeconfig, namespace: 'handed' });
    const down = ['controller-down: Deployment handed-ops/zebra is scaled to 0'];
    await expect.poll(() => live.rootsOf(object)).toEqual(down);
    const path = join(cluster.folder, 'handed.linger');
    const subject = { scope: 'object', object: refOf(object) };
    await live.engine.exportHistory({ source: 's', path, subject, mask: true });

    const { rootsOf, causes } = await open({ kind: 'file', path });
    await expect.poll(() => rootsOf(object)).toEqual(down);
    const sureness = (from) => from.of(object.metadata.uid).findings[0].confidence;
    expect(sureness(causes)).toBe(sureness(live.causes));
  });
});

it('many stuck kinds share one read of their CRDs', async () => {
  await cluster.namespace('kinds');
  const groups = Array.from({ length: 12 }, (_, n) => `kind${n}.test`);
  for (const type of await Promise.all(groups.map((group) => cluster.installCrd({ kind: 'Part', group }))))
    await cluster.delete(
      await make(type.apiVersion, type.kind, 'kinds', 'p', { metadata: { finalizers: ['a.test/x'] } }),
    );
  const proxy = await proxied();
  const { json } = await run(['scan', '-n', 'kinds', '-o', 'json'], { kubeconfig: proxy.kubeconfig });
  expect(json.terminating).toHaveLength(12);
  expect(proxy.seen('list', 'customresourcedefinitions')).toHaveLength(1);
  // Those of the first kinds are read while the scan is still listing.
  expect(proxy.seen('other', 'customresourcedefinitions')).toHaveLength(3);
});

it('objects in 40 namespaces cost no more requests than one', async () => {
  const { operator, stuck } = await scene('spread');
  await operator();
  const proxy = await proxied();
  const requests = async () => {
    const before = proxy.requests.length;
    const { json } = await run(['scan', '-A', '-o', 'json'], { kubeconfig: proxy.kubeconfig });
    expect(roots(json)).toContain(
      'controller-silent: Deployment spread-ops/zebra is running, but has not removed spread.test/cleanup',
    );
    return proxy.requests.length - before;
  };
  await stuck();
  const one = await requests();
  for (let n = 0; n < 40; n++) {
    await cluster.namespace(`spread-${n}`);
    await stuck('w', { metadata: { namespace: `spread-${n}` } });
  }
  expect(await requests()).toBeLessThanOrEqual(one);
});

it('500 objects behind one dead controller are one cause, and cost no more requests than one', async () => {
  const { operator, widget, apiVersion, kind } = await scene('many');
  await operator({ replicas: 0 });
  const proxy = await proxied();
  const scanWith = async (from, to) => {
    for (let n = from; n < to; n += 20)
      await Promise.all(Array.from({ length: Math.min(20, to - n) }, (_, step) => widget(`w${n + step}`)));
    await cluster.delete({ apiVersion, kind, namespace: 'many' });
    const before = proxy.requests.length;
    const { json } = await run(['scan', '-n', 'many', '-o', 'json'], { kubeconfig: proxy.kubeconfig });
    expect(json.terminating).toHaveLength(to);
    expect(roots(json)).toEqual(['controller-down: Deployment many-ops/zebra is scaled to 0']);
    return proxy.requests.length - before;
  };
  const one = await scanWith(0, 1);
  expect(await scanWith(1, 500)).toBeLessThanOrEqual(one);

  const { engine } = await open({ kind: 'cluster', kubeconfig: cluster.kubeconfig, namespace: 'many' });
  const { groups } = await engine.scanSummary({ source: 's' });
  expect(groups).toMatchObject([{ objects: 500, rootCauses: [expect.stringContaining('scaled to 0')] }]);
  expect(groups[0].examples).toHaveLength(5);
});

it('a kind that cannot be converted is suspected when the garbage collector stalls', async () => {
  const { widget, definition } = await scene('stall');
  await widget('w');
  await breakConversion(cluster, definition);
  const owner = await make('v1', 'ConfigMap', 'stall', 'owner');
  await cluster.delete(owner, { propagationPolicy: 'Foreground' });
  await expect
    .poll(async () => (await explain(owner)).findings)
    .toMatchObject([{ rule: 'conversion-webhook-down', confidence: 'likely' }]);
});
