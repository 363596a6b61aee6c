// Following a wait to its end, with the real disruption controller, Eviction API and namespace controller.
import { expect, test } from 'vitest';
import { evidence, POD_SPEC, QUIET_CONTROLLERS, roots, rules, stageOn } from '../explain/stage.ts';
import { useCluster } from '../lab/cluster.ts';

const cluster = useCluster({
  controllerManager: true,
  controllerManagerFlags: QUIET_CONTROLLERS,
  audit: false,
});
const { make, setStatus, explain, scene } = stageOn(cluster);
const READY = { conditions: [{ type: 'Ready', status: 'True' }] };

async function runningPod(namespace, nodeName, metadata = {}) {
  const spec = { ...POD_SPEC, nodeName, terminationGracePeriodSeconds: 600 };
  const pod = await make('v1', 'Pod', namespace, 'db-0', {
    metadata: { labels: { app: 'db' }, ...metadata },
    spec,
  });
  return setStatus(pod, { phase: 'Running', ...READY });
}

test('blames a PodDisruptionBudget exactly while the API server refuses the eviction', async () => {
  await cluster.namespace('drain');
  const metadata = { finalizers: ['karpenter.sh/termination'] };
  const node = await setStatus(await make('v1', 'Node', undefined, 'draining', { metadata }), READY);
  const pod = await runningPod('drain', 'draining');
  const spec = { minAvailable: 1, selector: { matchLabels: { app: 'db' } } };
  const budget = await make('policy/v1', 'PodDisruptionBudget', 'drain', 'db', { spec });
  const counted = (disruptionsAllowed) =>
    expect
      .poll(async () => (await cluster.get(budget)).status)
      .toMatchObject({ currentHealthy: 1, disruptionsAllowed });
  const evict = async () => {
    const body = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: 'db-0' } };
    return (await cluster.request('POST', `${await cluster.pathOf(pod, 'eviction')}?dryRun=All`, { body }))
      .status;
  };
  await counted(0);
  await cluster.delete(node);

  expect(await evict()).toBe(429);
  const blocked = await explain(node);
  expect(roots(blocked)).toContainEqual(
    expect.stringMatching(/^eviction-blocked: PodDisruptionBudget drain\/db /),
  );
  expect(evidence(blocked)).toContain('Pod drain/db-0');

  await cluster.patch(budget, { spec: { minAvailable: 0 } });
  await counted(1);
  expect(await evict()).toBe(201);
  expect(rules(await explain(node))).not.toContain('eviction-blocked');
});

test('says that a namespace waits for its Pods first, on the versions where it does', async () => {
  const { namespace, widget } = await scene('ordered');
  await setStatus(await make('v1', 'Node', undefined, 'worker'), READY);
  await runningPod('ordered', 'worker');
  const object = await widget('w');
  await cluster.delete(namespace);
  await expect.poll(async () => (await cluster.get(namespace)).status.conditions).toBeDefined();

  const isOrdered = Number((await cluster.request('GET', '/version')).body.minor) >= 33;
  expect((await cluster.get(object)).metadata.deletionTimestamp === undefined).toBe(isOrdered);
  const answer = await explain(namespace);
  expect(answer.findings[0].message === 'Waiting on 1 Pod before it deletes anything else').toBe(isOrdered);
  expect(rules(answer)).toContain('grace-period');
});

test('follows an Argo CD Application to the object in its status whose operator is down', async () => {
  const { stuck, operator, group } = await scene('deployed');
  await operator({ replicas: 0 });
  await stuck();
  const { apiVersion, kind } = await cluster.installCrd({ kind: 'Application', group: 'argoproj.io' });
  const application = await make(apiVersion, kind, 'deployed', 'shop', {
    metadata: { finalizers: ['resources-finalizer.argocd.argoproj.io'] },
    spec: { destination: { name: 'in-cluster' } },
  });
  const resources = [{ group, kind: 'Widget', namespace: 'deployed', name: 'w' }];
  await cluster.delete(await setStatus(application, { resources }, 'argocd-application-controller'));
  expect(roots(await explain(application))).toContain(
    'controller-down: Deployment deployed-ops/zebra is scaled to 0',
  );
});
