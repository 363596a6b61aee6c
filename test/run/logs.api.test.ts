// The command's output as rows and as causes, and what follows an injected fault.
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { Run } from '../../src/capture/run.ts';
import { CauseTracker } from '../../src/explain/tracker.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { apiOf } from '../lab/api.ts';
import { linger } from '../lab/cli.ts';
import { useCluster } from '../lab/cluster.ts';
import { allows, operator } from '../rules/builders.ts';
import { endpointIn } from './endpoint.ts';
import { OPERATOR, startPuppet } from './puppet.ts';

const cluster = useCluster({ audit: false });
const FINALIZER = 'example.com/cleanup';
const OTHER = 'backup.other.test/snapshot';
const STUCK = ['--stuck-after', '0'];
const RELEASE = { metadata: { finalizers: null } };

beforeAll(() => cluster.installCrd({ kind: 'Widget' }));

const widget = (name, finalizers = []) =>
  cluster.create(
    { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name, finalizers }, spec: {} },
    { manager: 'kubectl-create' },
  );
const zap = (name, error) =>
  `${new Date().toISOString()}\tERROR\tReconciler error\t${JSON.stringify({ controllerKind: 'Widget', namespace: 'default', name, error })}`;
const causesIn = async (file, name) => {
  const { json } = await linger([
    'why',
    `widget/${name}`,
    '-n',
    'default',
    '--from',
    file,
    '-o',
    'json',
    ...STUCK,
  ]);
  return json.findings.filter(({ severity }) => severity === 'cause');
};

test('the last error is the cause of its own finalizer, in the summary and from the recording', async () => {
  const object = await widget('locked', [OTHER]);
  const run = await startPuppet(cluster, STUCK);
  await run.api.patch(object, { metadata: { finalizers: [OTHER, FINALIZER] } }, OPERATOR);
  await cluster.delete(object);
  for (let attempt = 1; attempt <= 5; attempt++)
    run.log(zap('locked', `bucket is locked, attempt ${attempt}`));
  run.log(zap('unknown', 'no such object'));

  const { code, stderr, rows } = await run.end();
  expect(rows('locked').filter(({ type, alarming }) => type === 'log' && alarming)).toHaveLength(5);
  const quoted = /The command logged at \S+: "bucket is locked, attempt 5"/;
  expect([code, stderr]).toEqual([1, expect.stringMatching(quoted)]);
  expect(await causesIn(run.file, 'locked')).toMatchObject([
    { finalizer: OTHER, message: `Cannot tell why ${OTHER} stays` },
    { finalizer: FINALIZER, rule: 'cleanup-failing', confidence: 'likely' },
  ]);
  const { stdout } = await linger(['history', run.file, 'widget/locked', ...STUCK]);
  expect(stdout).toMatch(
    /\[log · error\] {2}bucket is locked, attempt 3\n(?!.*attempt 4)[^]*… 2 more times: bucket is locked/,
  );
  expect(stdout).toMatch(quoted);
});

test('after injected faults, only a cleanup that cannot run twice is blamed for an error', async () => {
  const names = ['twice', 'once', 'gave-up', 'slow'];
  const [twice, once, gaveUp, slow] = await Promise.all(names.map((name) => widget(name, [FINALIZER])));
  for (const object of [twice, once, gaveUp, slow]) await cluster.delete(object);
  const run = await startPuppet(cluster, [...STUCK, '--fault', 'conflict', '--fault', 'lost-reply']);
  const fails = async (object, patch, options = {}) => {
    const write = run.api.patch(object, patch, { ...OPERATOR, ...options });
    const error = await write.then(
      () => expect.fail('no fault'),
      (thrown) => thrown,
    );
    run.log(zap(object.metadata.name, error.message));
  };
  for (const object of [twice, twice, once, gaveUp]) await fails(object, RELEASE);
  run.log(zap('once', 'deleting the bucket: 404 Not Found'));
  for (const phase of ['One', 'Two']) await fails(slow, { status: { phase } }, { subresource: 'status' });

  const { code, stderr, source } = await run.end();
  expect([code, stderr]).toEqual([1, expect.stringContaining('cannot run a second time')]);
  expect(source.index.get(twice.metadata.uid)).toBeUndefined();
  const [ofOnce, ofGaveUp, ofSlow] = await Promise.all(
    names.slice(1).map((name) => causesIn(run.file, name)),
  );
  expect(ofOnce).toMatchObject([{ rule: 'cleanup-not-repeatable', confidence: 'likely' }]);
  expect(ofGaveUp).toMatchObject([{ rule: 'cleanup-not-repeatable', confidence: 'possible' }]);
  expect(ofSlow).toMatchObject([{ rule: 'controller-silent' }]);
  const { stdout } = await linger(['history', run.file, 'widget/twice']);
  expect(stdout).toMatch(/\[linger run\] {2}injected fault: 409[^]*deleted/);

  // It is stuck before it is overdue, whichever command is asked.
  for (const command of [
    ['why', 'widget/once', '-n', 'default', '--from'],
    ['scan', '--from'],
    ['history'],
  ]) {
    const early = await linger([...command, run.file, '--stuck-after', '1h']);
    expect(early.stdout).toMatch(
      /default\/once (has been |\()stuck for \d+ s\)?: cleanup for \S+ cannot run a second/,
    );
    expect(early.code).toBe(1);
  }
});

test('a live view follows the output, and does not blame the Deployment that is scaled to 0', async () => {
  await cluster.namespace('ops');
  const rules = [allows(['*'], ['widgets'], 'example.com')];
  for (const { metadata, ...rest } of operator({ replicas: 0, rules }, 'widget-operator')) {
    if (rest.spec) rest.spec.template.spec.containers = [{ name: 'manager', image: 'manager' }];
    await cluster.create({ ...rest, metadata: { name: metadata.name, namespace: metadata.namespace } });
  }
  const object = await widget('live');
  await cluster.patch(object, { metadata: { finalizers: [FINALIZER] } }, OPERATOR);
  await cluster.delete(object);
  const run = new Run({
    kubeconfig: cluster.kubeconfig,
    command: 'make run',
    faults: [],
    settings: DEFAULT_SETTINGS,
    openSource: (create) => create({ id: 'run', emit() {} }),
    onProblem: expect.fail,
  });
  onTestFinished(() => run.dispose());
  await apiOf({ ...cluster, ...endpointIn((await run.start()).KUBECONFIG) }).get(object);
  const [source] = run.sources;
  const causes = new CauseTracker(source);
  onTestFinished(() => (causes.dispose(), source.close()));
  const found = () => causes.of(object.metadata.uid)?.findings.map(({ rule }) => rule);
  await expect.poll(found).toEqual(['controller-down']);

  run.output('stderr', Buffer.from(`${zap('live', 'bucket is locked')}\n`));
  await expect.poll(found).toEqual(['cleanup-failing']);
});
