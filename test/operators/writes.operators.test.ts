// Each write bug of the Go operator beside its innocent twin, as a watch and the audit log see them.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { DryRunResults } from '../../src/explain/dry-run-results.ts';
import { LogResults } from '../../src/explain/log-results.ts';
import { scopeOfSource } from '../../src/explain/scope.ts';
import { why } from '../../src/explain/why.ts';
import { refOf } from '../../src/model/objects.ts';
import { Lines } from '../../src/views/timeline/lines.ts';
import { TimelineModel } from '../../src/views/timeline/timeline-model.ts';
import { useCluster } from '../lab/cluster.ts';
import { openStage } from '../lab/operator/stage.ts';
import { mentions } from '../rules/table.ts';
import { open, story } from '../store/audit/log.ts';
import { watching } from '../watch/watching.ts';
import { deploy, installCrd } from './install.ts';
import { GO } from './operators.ts';
import { PROVIDER_ERROR } from './provider.ts';
import { runOperator } from './run.ts';

const cluster = useCluster({ controllerManager: true });
const DEPLOYMENT = { apiVersion: 'apps/v1', kind: 'Deployment' };
const RESYNC = '--resync=20ms';
let stage;
let type;
let runs = 0;

beforeAll(async () => {
  stage = openStage(cluster);
  type = await installCrd(stage, GO);
  await deploy(stage, GO);
});
afterAll(() => stage?.close());

/** Starts the operator and a watch, and creates a Database. */
async function start(...flags: string[]) {
  const namespace = `shop-${++runs}`;
  const run = await runOperator(stage, GO, { namespace, flags });
  onTestFinished(() => run.stop());
  const live = await watching(cluster.kubeconfig, { namespace });
  const manifest = { ...type, metadata: { name: 'orders', namespace }, spec: { preload: true } };
  const object = await cluster.create(manifest, { manager: 'kubectl-create' });
  return {
    ...run,
    live,
    object,
    proxy: { ...DEPLOYMENT, metadata: { name: 'orders-proxy', namespace } },
    /** The watches of all tests share one history. */
    findings: () => live.warnings().filter((finding) => finding.object.namespace === namespace),
    ready: () => run.reconciled(object),
    reconciles: (times) => run.until(`${times} reconciles`, () => run.provider.setUpCalls > times),

    /** Opens the audit log of the namespace. `edit` may change its events. */
    async audit(edit = (events) => events) {
      // An event is written after its response, so the last write is followed by a marker.
      const marker = crypto.randomUUID();
      await cluster.request('GET', `/api/v1/namespaces/${marker}`);
      const read = () => readFileSync(cluster.auditLog, 'utf8');
      await expect.poll(() => read().includes(marker)).toBe(true);
      const events = read()
        .split('\n')
        .slice(0, -1)
        .filter(
          (line) => line.includes(`"namespace":"${namespace}"`) || line.includes('"resource":"customres'),
        )
        .map((line) => JSON.parse(line));
      const source = await open(edit(events));
      onTestFinished(() => source.close());
      return source;
    },
  };
}

const audited = (run) => expect.poll(async () => (await run.audit()).warnings());
const watched = (run) => expect.poll(() => run.findings());

/** Checks that neither the watch nor the audit log has a warning or a hint, once both have the last write to `object`. */
async function expectNothing(run, object = run.object) {
  const now = await cluster.find(object);
  if (now) await run.live.reaches(now);
  else await expect.poll(() => run.live.rows(object).map(({ type }) => type)).toContain('deleted');
  expect([run.findings(), (await run.audit()).warnings()]).toEqual([[], []]);
}

test('the correct operator gets no finding beside an autoscaler and a second status writer', async () => {
  const run = await start('--proxy', '--events', RESYNC);
  await addCondition(await run.ready());
  await run.reconciled(await cluster.patch(run.object, { spec: { preload: false } }));
  await run.reconciled(await cluster.patch(run.object, GO.edit));
  for (const replicas of [1, 0, 1, 0, 1, 0]) await scale(run, replicas);
  await run.reconciles(30);
  expect((await cluster.get(run.object)).status.conditions).toHaveLength(2);
  await run.deleteWith('done', run.object);
  await run.gone(run.object);
  await expectNothing(run);
});

function addCondition({ metadata: { name, namespace } }) {
  const condition = { type: 'BackedUp', status: 'True', reason: 'Done', message: '' };
  const status = { conditions: [{ ...condition, lastTransitionTime: '2030-01-01T00:00:00Z' }] };
  const writer = { manager: 'snapshot-controller', subresource: 'status' };
  return cluster.apply({ ...type, metadata: { name, namespace }, status }, writer);
}

function scale(run, replicas) {
  return cluster.patch(run.proxy, { spec: { replicas } }, { manager: 'autoscaler', subresource: 'scale' });
}

test('a status that is sent with Update is lost', async () => {
  const run = await start('--status-with-update');
  await audited(run).toMatchObject([
    { rule: 'status-sent-to-object', severity: 'warning', confidence: 'confirmed', manager: 'manager' },
  ]);
  expect((await cluster.get(run.object)).status).toBeUndefined();
});

describe('refused writes', () => {
  test.for([
    [['--create-with-version'], 'the new object has a resourceVersion', 'should not be set'],
    [['--status-from-old-copy', '--keep-old-copy'], 'it sends a stale copy', 'has been modified'],
    [['--status-with-patch'], 'RBAC does not allow it', 'cannot patch resource'],
  ])('%j gives one row and one finding: %s', async ([flags, mistake, answer]) => {
    const run = await start(...flags);
    await audited(run).toMatchObject([
      { rule: 'writes-refused', message: expect.stringContaining(mistake), evidence: mentions(answer) },
    ]);
    const source = await run.audit();
    const timeline = new Lines(
      new TimelineModel(source, { scope: 'object', object: source.warnings()[0].object }),
    );
    const all = { categories: 0, flagged: false, search: '', expanded: [], start: 0, count: 100 };
    const lines = timeline.page(all).items;
    expect(lines.filter(({ alarming }) => alarming)).toMatchObject([{ type: 'fold' }]);
    expect(lines.filter(({ type }) => type === 'finding')).toHaveLength(1);
  });

  test('one conflict and a retry is normal', async () => {
    const run = await start('--status-from-old-copy');
    await run.ready();
    expect(story(await run.audit())).toContainEqual(expect.stringContaining('refused (409 Conflict)'));
    await expectNothing(run);
  });

  test('a finalizer that is added during the cleanup is the cause of the stuck deletion', async () => {
    const run = await start('--finalizer-in-cleanup');
    await cluster.delete(await run.ready());
    await audited(run).toMatchObject([{ rule: 'writes-refused', finalizer: 'db.example.com/backups' }]);
    const scope = scopeOfSource(await run.audit(), undefined, new DryRunResults(), new LogResults());
    const { findings } = await why(scope, { object: refOf(run.object) });
    expect(findings.filter(({ severity }) => severity === 'cause')).toMatchObject([
      {
        rule: 'writes-refused',
        finalizer: GO.finalizer,
        confidence: 'likely',
        message: expect.stringContaining('it adds a finalizer to a terminating object'),
      },
    ]);
  });
});

test("conditions that are built from scratch erase another controller's", async () => {
  const run = await start('--replace-conditions');
  await addCondition(await run.ready());
  await cluster.patch(run.object, { spec: { preload: false } });
  const erased = {
    rule: 'status-erased',
    severity: 'warning',
    message: 'condition BackedUp of "snapshot-controller" was erased by "manager"',
  };
  await watched(run).toContainEqual(expect.objectContaining(erased));
  await audited(run).toContainEqual(expect.objectContaining(erased));
});

describe('a cleanup that fails', () => {
  test('and is ignored releases the finalizer early', async () => {
    const run = await start('--events', '--ignore-cleanup-error');
    await run.ready();
    run.provider.cleanup = 'failing';
    await cluster.delete(run.object);
    const released = {
      rule: 'finalizer-released-early',
      severity: 'warning',
      finalizer: GO.finalizer,
      evidence: mentions(PROVIDER_ERROR),
    };
    await watched(run).toMatchObject([released]);
    await audited(run).toMatchObject([released]);
    expect(run.provider.holds).toEqual(new Set(['orders']));
  });

  test('until the problem is fixed gets no finding', async () => {
    const run = await start('--events');
    await run.deleteWith('failing', await run.ready());
    await expect
      .poll(() => run.live.words(run.object).filter((text) => text.includes(PROVIDER_ERROR)).length)
      .toBeGreaterThan(1);
    run.provider.cleanup = 'done';
    await run.gone(run.object);
    await expectNothing(run);
  });

  test('once, and then succeeds silently, gets no warning', async () => {
    const run = await start('--events');
    run.provider.outages = 1;
    await run.deleteWith('done', await run.ready());
    await run.gone(run.object);
    await expect.poll(() => run.live.words(run.object).join()).toMatch(/^(?=.*CleanupFailed)(?=.*; deleted)/);
    const findings = [...run.findings(), ...(await run.audit()).warnings()];
    expect(findings.filter(({ severity }) => severity !== 'hint')).toEqual([]);
  });
});

describe('loops', () => {
  test.for([
    ['--recreate-proxy', 'recreate-loop', 'it keeps being deleted, and created again by "manager"'],
    ['--env-from-map', 'rewrite-loop', 'only the order in spec.template.spec.containers[proxy].env changes'],
    ['--request-id-in-status', 'status-hot-loop', 'only an id or a time in status.conditions[Ready].message'],
    ['--map-order-in-status', 'status-hot-loop', 'only the order in status.conditions[Ready].message'],
  ])('%s is one %s', async ([flag, rule, message]) => {
    const run = await start('--proxy', RESYNC, flag);
    const loop = [{ rule, severity: 'warning', message: expect.stringContaining(message) }];
    await watched(run).toMatchObject(loop);
    await run.stop();
    await audited(run).toMatchObject(loop);
    if (rule === 'rewrite-loop')
      expect(story(await run.audit())).toContainEqual(
        expect.stringMatching(/: spec\.template\S+env reordered$/),
      );
  });

  test('a counter in the status is a hint, but only after five minutes', async () => {
    const run = await start('--counter-in-status', RESYNC);
    await run.until('many writes', () => run.live.rows(run.object).length > 180);
    await run.stop();
    await expectNothing(run);
    let time = Date.now();
    const slowed = await run.audit((events) =>
      events.map((event) => {
        if (event.objectRef?.subresource === 'status' && event.responseStatus?.code === 200) time += 2000;
        return { ...event, stageTimestamp: new Date(time).toISOString() };
      }),
    );
    expect(slowed.warnings()).toMatchObject([{ rule: 'status-hot-loop', severity: 'hint' }]);
  });
});

describe('three rounds are a fight', () => {
  test('over the replicas that an autoscaler sets', async () => {
    const run = await start('--proxy', '--reset-replicas');
    run.live.follow({ scope: 'kind', kind: 'Deployment.apps' });
    await run.ready();
    const { uid } = (await cluster.get(run.proxy)).metadata;
    await expect.poll(() => run.live.history.latest(uid)?.partial).toBe(false);
    for (const replicas of [1, 2, 1, 2]) {
      await scale(run, replicas);
      await run.until('the reset', async () => (await cluster.get(run.proxy)).spec.replicas === 0);
    }
    const fight = [{ rule: 'field-fight', severity: 'warning', field: 'spec.replicas' }];
    await watched(run).toMatchObject(fight);
    await audited(run).toMatchObject(fight);
  });

  test('over the finalizer, although the operator puts it back', async () => {
    const run = await start();
    await run.ready();
    for (const round of ['1', '2', '3']) {
      await cluster.patch(
        run.object,
        { metadata: { finalizers: [], labels: { round } } },
        { manager: 'sync' },
      );
      await run.until(
        'the finalizer',
        async () => (await cluster.get(run.object)).metadata.finalizers?.length,
      );
    }
    await run.live.reaches(await cluster.get(run.object));
    const message = `finalizer ${GO.finalizer} keeps being dropped by "sync", and "manager" puts it back`;
    await watched(run).toMatchObject([{ rule: 'finalizer-wiped', message }]);
    await audited(run).toMatchObject([{ rule: 'finalizer-wiped', message }]);
  });
});

test('nobody is told to make a pointer of a value that the operator has kept', async () => {
  const run = await start();
  const kept = await run.create('kept');
  await run.live.reaches(kept);
  await watched(run).toMatchObject([
    { rule: 'default-at-risk', fixes: [{ text: expect.stringMatching(/^"manager" has/) }] },
  ]);
});

// This test changes the CRD, so it is the last.
test('a CRD with no status subresource is found, and its object is not taken for deleted', async () => {
  const crd = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    name: 'databases.db.example.com',
  };
  await cluster.patch(crd, [{ op: 'remove', path: '/spec/versions/0/subresources' }]);
  await expect
    .poll(async () => (await cluster.request('GET', `/apis/${type.apiVersion}`)).body.resources.length)
    .toBe(1);
  const run = await start();
  const withoutCrd = (events) =>
    events.filter(({ objectRef }) => objectRef.resource !== 'customresourcedefinitions');
  await expect
    .poll(async () => (await run.audit(withoutCrd)).warnings())
    .toMatchObject([{ rule: 'status-subresource-missing', confidence: 'likely' }]);
  await audited(run).toMatchObject([{ rule: 'status-subresource-missing', confidence: 'confirmed' }]);
  for (const source of [await run.audit(), await run.audit(withoutCrd)])
    expect(source.history.object(run.object.metadata.uid).deleted).toBeNull();
});
