// The three real operators under `linger run`.
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { useCluster } from '../lab/cluster.ts';
import { openStage } from '../lab/operator/stage.ts';
import { openRecording } from '../run/puppet.ts';
import { installCrd } from './install.ts';
import { GO, JAVA, KOPF, OPERATORS } from './operators.ts';
import { PROVIDER_ERROR } from './provider.ts';
import { OTHER, runOperator } from './run.ts';

const cluster = useCluster({ controllerManager: true, audit: false });
const CRD = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  name: 'databases.db.example.com',
};
let stage;
let runs = 0;

beforeAll(async () => {
  stage = openStage(cluster);
  await Promise.all(OPERATORS.map((operator) => installCrd(stage, operator)));
});
afterAll(() => stage?.close());

/** Starts the operator as `linger run -- make run` does. */
async function start(operator, flags = [], lingerFlags = [], options = { local: true }) {
  const namespace = `shop-${++runs}`;
  const lingerRun = ['-n', namespace, ...lingerFlags];
  const run = await runOperator(stage, operator, { namespace, flags, lingerRun, ...options });
  onTestFinished(() => run.stop());
  // The log of a run that fails says more than the assertion.
  onTestFinished(({ task }) => void (task.result.state === 'fail' && console.log(run.log())));
  await run.until('Linger to record', () => run.log().includes('linger: Recording'));
  const type = await installCrd(stage, operator);
  return {
    ...run,
    /** Creates an object that the operator may never finish with. */
    submit: (spec = operator.spec) =>
      cluster.create(
        { ...type, metadata: { name: 'orders', namespace }, spec },
        { manager: 'kubectl-create' },
      ),
    /** Waits for a warning to be printed while the operator runs. */
    warns: (rule) => run.until(rule, () => run.log().includes(`, ${rule}]`)),
    /** Ends the run. `rows` are those of the custom resource. */
    async end() {
      const { code, recording } = await run.interrupt();
      const { source, rows } = await openRecording(recording);
      const findings = source.warnings().filter(({ rule }) => rule !== 'default-at-risk');
      const rowsOf = (kind, name = 'orders') => rows(name).filter(({ object }) => object.kind === kind);
      const summary = run.log().slice(run.log().search(/^linger: (No|\d+) (warning|stuck)/m));
      return { code, findings, summary, rows: rowsOf(type.kind), rowsOf };
    },
  };
}

/** The JVM ends with the code of the signal. */
const cleanExitOf = (operator) => (operator === JAVA ? 130 : 0);

async function expectConfirmed(run, rule, fields = {}) {
  await run.warns(rule);
  const { code, findings, summary } = await run.end();
  expect(findings).toMatchObject([{ rule, severity: 'warning', confidence: 'confirmed', ...fields }]);
  expect([code, summary]).toEqual([cleanExitOf(run.operator) || 1, expect.stringContaining(rule)]);
  expect(summary).not.toMatch(/audit|the log/i);
}

describe.for(OPERATORS)('the correct $folder operator', (operator) => {
  test.for([['conflict'], ['lost-reply'], ['conflict', 'lost-reply']].map((faults) => ({ faults })))(
    'survives $faults with no finding',
    async ({ faults }) => {
      const run = await start(operator, operator === GO ? ['--events'] : [], ['--fault', faults.join()]);
      const object = await run.submit();
      // When kopf loses the reply to adding its finalizer, it runs no handler until the object changes again.
      if (operator === KOPF && faults.includes('lost-reply'))
        await run.until('the finalizer', async () => (await cluster.get(object)).metadata.finalizers);
      else await run.reconciled(object);
      await run.reconciled(await cluster.patch(object, operator.edit, { manager: 'kubectl-edit' }));
      await cluster.delete(object);
      await run.gone(object);

      const { code, findings, summary, rows } = await run.end();
      expect({ code, findings }).toEqual({ code: cleanExitOf(operator), findings: [] });
      expect(summary).toMatch(/^linger: No warning in/);
      expect(run.provider.holds).toEqual(new Set());
      const injected = rows.filter(({ type }) => type === 'fault').map(({ detail }) => detail);
      expect(injected.map(({ change, fault }) => `${change} ${fault}`).sort()).toEqual(
        ['finalizer-added', 'finalizer-removed', 'status'].flatMap((change) =>
          faults.map((fault) => `${change} ${fault}`),
        ),
      );
    },
  );
});

test.for([GO, JAVA])('a finalizer that $folder sends to /status is confirmed', async (operator) => {
  const run = await start(operator, ['--finalizer-to-status']);
  await run.create();
  await expectConfirmed(run, 'finalizer-sent-to-status', { finalizer: operator.finalizer });
});

test('a false that the Update for a finalizer leaves out is confirmed', async () => {
  const run = await start(GO, ['--update-whole-object']);
  await run.create();
  await expectConfirmed(run, 'default-overwrite', { field: 'spec.preload', manager: 'main' });
});

describe('removing one of several finalizers by replacing', () => {
  test('the object is confirmed', async () => {
    const run = await start(JAVA, ['--replace-without-finalizers']);
    await cluster.delete(await run.addOtherFinalizer(await run.create()));
    await expectConfirmed(run, 'finalizer-wiped', { message: expect.stringContaining(OTHER.finalizer) });
  });

  test('the list is confirmed', async () => {
    const run = await start(KOPF, ['--replace-finalizers']);
    const object = await run.addOtherFinalizer(await run.create());
    await cluster.patch(object, KOPF.edit, { manager: 'kubectl-edit' });
    await expectConfirmed(run, 'finalizer-wiped', { finalizer: OTHER.finalizer });
  });

  test('with createOrReplace is refused, when Linger too has only the rights of the ServiceAccount', async () => {
    const run = await start(JAVA, ['--create-or-replace'], [], { local: false });
    await cluster.delete(await run.addOtherFinalizer(await run.create()));
    await expectConfirmed(run, 'writes-refused', {
      message: expect.stringContaining('RBAC does not allow it'),
    });
  });
});

test.for([
  ['--status-with-update', 'status-sent-to-object', 'not to /status'],
  ['--status-from-old-copy --keep-old-copy', 'writes-refused', 'it sends a stale copy'],
  ['--create-with-version', 'writes-refused', 'the new object has a resourceVersion'],
])('%s is a confirmed %s', async ([flags, rule, message]) => {
  const run = await start(GO, flags.split(' '));
  await run.submit({ preload: true });
  await expectConfirmed(run, rule, { message: expect.stringContaining(message) });
});

describe('a cleanup that cannot run twice', () => {
  test('passes with no fault', async () => {
    const run = await start(GO, ['--cleanup-only-once']);
    const object = await run.create();
    await cluster.delete(object);
    await run.gone(object);
    expect(await run.end()).toMatchObject({ code: 0, findings: [] });
  });

  test('hangs after a conflict, and that is reported', async () => {
    const run = await start(GO, ['--cleanup-only-once'], ['--fault', 'conflict']);
    await cluster.delete(await run.create());
    await run.until('retries', () => run.provider.deleteCalls > 3);
    const { code, summary } = await run.end();
    expect(code).toBe(1);
    expect(summary).toMatch(/1 stuck deletion.*cannot run a second time \(likely\).*no such backups/s);
  });
});

test.for([
  { operator: GO, format: 'console' },
  { operator: GO, format: 'json' },
  { operator: GO, format: 'klog' },
  { operator: KOPF, format: 'full' },
  { operator: KOPF, format: 'json' },
  { operator: JAVA, format: 'logback' },
])(
  'the $format log of $operator.folder is on its object, and has the cause',
  async ({ operator, format }) => {
    const run = await start(operator, operator === JAVA ? [] : [`--log-format=${format}`], [
      '--stuck-after',
      '0s',
    ]);
    const [object] = await Promise.all([run.create(), run.create('orders-2')]);
    await run.deleteWith('failing', object);
    const { code, summary, rows, rowsOf } = await run.end();
    expect(code).toBe(cleanExitOf(operator) || 1);
    expect(summary).toContain(`cleanup for ${operator.finalizer} fails (error in its log) (likely)`);
    expect(summary).toMatch(new RegExp(`The command logged at .*${PROVIDER_ERROR}`));

    const logged = (of) => of.filter(({ type }) => type === 'log');
    const quoting = (of) => logged(of).filter(({ text }) => text.includes(PROVIDER_ERROR));
    expect(quoting(rows)[0]).toMatchObject({ alarming: true });
    const healthy = rowsOf(object.kind, 'orders-2');
    expect(logged(healthy)).toContainEqual(expect.objectContaining({ alarming: false }));
    expect([quoting(healthy), logged(rowsOf('Pod'))]).toEqual([[], []]);
  },
);

test('built-in kinds are written as protobuf, and a loop of such writes is found', async () => {
  const run = await start(GO, ['--proxy', '--env-from-map', '--resync=20ms']);
  await run.create();
  await run.warns('rewrite-loop');
  const { findings, rowsOf } = await run.end();
  expect(findings).toMatchObject([{ rule: 'rewrite-loop', manager: 'main' }]);
  const proxied = { contentType: 'application/vnd.kubernetes.protobuf' };
  for (const kind of ['Pod', 'PersistentVolumeClaim'])
    expect(rowsOf(kind)[0]).toMatchObject({ type: 'created', detail: { verb: 'create', proxied } });
  const reordered = rowsOf('Deployment', 'orders-proxy').filter(({ text }) => text.includes('reordered'));
  expect(reordered.at(-1)).toMatchObject({ detail: { verb: 'update', proxied } });
});

test('a result that kopf stores and the CRD lacks is confirmed', async () => {
  const run = await start(KOPF, ['--undeclared-status']);
  await run.create();
  await expectConfirmed(run, 'field-pruned', { field: 'status.publish' });
});

// These tests change the CRD, so they are the last.
describe('with an old CRD', () => {
  test('a field that an Update sends and the CRD lacks is confirmed', async () => {
    const path = '/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/observedGeneration';
    await cluster.patch(CRD, [{ op: 'remove', path }]);
    const run = await start(GO);
    await run.submit();
    await expectConfirmed(run, 'field-pruned', { field: 'status.observedGeneration' });
  });

  test('a missing status subresource is confirmed', async () => {
    await cluster.patch(CRD, [{ op: 'remove', path: '/spec/versions/0/subresources' }]);
    const run = await start(GO);
    await run.submit();
    await expectConfirmed(run, 'status-subresource-missing');
  });
});
