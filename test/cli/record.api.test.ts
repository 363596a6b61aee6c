import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { constants, gunzipSync } from 'node:zlib';
import { beforeAll, expect, test, type TestContext } from 'vitest';
import { privateFolder } from '../../src/store/home.ts';
import { linger, spawnLinger } from '../lab/cli.ts';
import { crd, useCluster } from '../lab/cluster.ts';
import { startFaultProxy } from '../lab/fault-proxy.ts';

const cluster = useCluster({ audit: false });
const WIDGET = { apiVersion: 'example.com/v1', kind: 'Widget' };
const newFile = () => join(privateFolder('recordings'), `${crypto.randomUUID()}.linger`);
const textOf = (file) => gunzipSync(readFileSync(file), { finishFlush: constants.Z_SYNC_FLUSH }).toString();

beforeAll(() => cluster.installCrd({ kind: 'Widget' }));

/** A recorder behind a fault proxy, and a writer that keeps its own list of what it wrote, and when. */
async function start({ expect, onTestFinished }: TestContext, ...flags) {
  const proxy = await startFaultProxy(cluster);
  const file = newFile();
  const recorder = spawnLinger(['record', file, ...flags], { kubeconfig: proxy.kubeconfig });
  onTestFinished(async () => {
    await recorder.stop('SIGKILL');
    await proxy.stop();
  });
  await recorder.waitForStderr(/^Recording/);
  const name = `w-${crypto.randomUUID()}`;
  const namespace = flags[0] === '-n' ? flags[1] : 'default';
  const written = [];
  const write = async (times = 3, type = WIDGET) => {
    for (let turn = 0; turn < times; turn++) {
      const began = Date.now();
      const { metadata } = await cluster.apply({
        ...type,
        metadata: { name, namespace },
        spec: { turn: written.length },
      });
      written.push({ version: metadata.resourceVersion, began, ended: Date.now() });
    }
  };
  const caughtUp = () =>
    expect.poll(() => textOf(file)).toContain(`"resourceVersion":"${written.at(-1).version}"`);
  const history = async (path = file) => {
    const { json } = await linger(['history', path, '-o', 'json']);
    return {
      ...json,
      changes: json.changes.filter(({ object, type }) => object.name === name && type !== 'deleted'),
    };
  };
  return { proxy, file, recorder, written, write, caughtUp, history };
}

/** A gap starts when the last event arrived, so the late event of another test would move its start. */
async function startInOwnNamespace(context: TestContext) {
  const namespace = `n-${crypto.randomUUID()}`;
  await cluster.namespace(namespace);
  return start(context, '-n', namespace);
}

const versions = (list) => list.map((item) => item.version ?? item.resourceVersion);
const watchOfWidgets = ({ kind, path }) => kind === 'watch' && path.endsWith('/widgets');

function expectStoredOrInGap(written, { changes, gaps }, kind) {
  const stored = versions(changes);
  expect(stored).toEqual(versions(written).filter((version) => stored.includes(version)));
  const inGap = ({ began, ended }) =>
    gaps.some((gap) => gap.kind === kind && Date.parse(gap.from) <= ended && began <= Date.parse(gap.to));
  expect(written.filter((write) => !stored.includes(write.version) && !inGap(write))).toEqual([]);
}

test.concurrent(
  'no write is lost or doubled by a cut event, 429, 5xx or a silent connection',
  async (context) => {
    const { proxy, recorder, written, write, caughtUp, history } = await start(context);
    const faults = [
      () => void proxy.cutMidEvent('/widgets'),
      () => (
        proxy.fail(watchOfWidgets, { status: 429, retryAfter: 1, times: 2 }),
        proxy.endWatches('/widgets')
      ),
      () => (proxy.fail(watchOfWidgets, { status: 503, times: 2 }), proxy.endWatches('/widgets')),
      () => (proxy.silence(), proxy.restore()),
    ];
    for (const fault of faults) {
      fault();
      await write();
      await caughtUp();
    }
    await write();
    expect((await recorder.stop()).code).toBe(0);
    const { changes, gaps } = await history();
    expect(versions(changes)).toEqual(versions(written));
    expect(gaps.filter(({ kind }) => kind === 'Widget.example.com')).toEqual([]);
  },
  240_000,
);

test.concurrent.for(['down', 'silence'])(
  'a recording that ends while the connection is %s ends in a gap',
  async (fault, context) => {
    const { proxy, recorder, written, write, caughtUp, history } = await startInOwnNamespace(context);
    await write();
    await caughtUp();
    proxy[fault]();
    await write();
    await recorder.stop();
    const result = await history();
    expect(result.changes).toHaveLength(3);
    expectStoredOrInGap(written, result, 'Widget.example.com');
  },
);

test.concurrent(
  'a recording says each time that a kind loses its rights, and ends in a gap if they do not return',
  async (context) => {
    const { proxy, recorder, written, write, caughtUp, history } = await startInOwnNamespace(context);
    const refuse = () => {
      proxy.fail('/widgets', { status: 403, times: Infinity });
      proxy.endWatches('/widgets');
    };
    const skips = () => recorder.output.stderr.match(/^Skipped widgets.example.com: .*Ask for that right/gm);
    await write();
    await caughtUp();
    refuse();
    await context.expect.poll(skips).toHaveLength(1);
    await write();
    proxy.restore();
    await recorder.waitForStderr('No longer skipped: widgets.example.com');
    refuse();
    await context.expect.poll(skips).toHaveLength(2);
    await write();
    expect((await recorder.stop()).stderr).toMatch(/The recording ends with a gap for .*Widget.example.com/);
    const result = await history();
    expect(result.changes.map(({ inferred }) => inferred)).toEqual([false, false, false, true]);
    expectStoredOrInGap(written, result, 'Widget.example.com');
  },
);

test.concurrent(
  'writes missed across a 410 are inside a gap, and their result is inferred',
  async (context) => {
    const { proxy, recorder, written, write, caughtUp, history } = await startInOwnNamespace(context);
    await write();
    await caughtUp();
    const lift = proxy.fail(watchOfWidgets, { status: 503, times: Infinity });
    proxy.endWatches('/widgets');
    await write();
    proxy.fail(watchOfWidgets, { status: 410, asEvent: true });
    lift();
    await caughtUp();
    await recorder.stop();
    const result = await history();
    expect(result.changes.map(({ inferred }) => inferred)).toEqual([false, false, false, true]);
    expectStoredOrInGap(written, result, 'Widget.example.com');
  },
);

test.concurrent(
  'each write to a CRD that is deleted and created again is stored or inside a gap',
  async (context) => {
    const { recorder, written, write, caughtUp, history } = await start(context, '-A');
    for (let round = 0; round < 3; round++) {
      await write(3, await cluster.installCrd({ kind: 'Phoenix' }));
      await caughtUp();
      await cluster.delete(crd({ kind: 'Phoenix' }));
      await context.expect.poll(() => cluster.find(crd({ kind: 'Phoenix' }))).toBeUndefined();
    }
    await recorder.stop();
    expectStoredOrInGap(written, await history(), 'Phoenix.example.com');
  },
);

test.concurrent('an object that comes to be read in full can still be read back', async (context) => {
  const { file, recorder } = await start(context, '-A');
  const definition = crd({ kind: 'Widget' });
  const label = (turn) => cluster.patch(definition, { metadata: { labels: { turn: `t${turn}` } } });
  for (let turn = 0; turn < 5; turn++) await label(turn);
  await context.expect.poll(() => textOf(file)).toContain('openAPIV3Schema');
  const { metadata } = await label(5);
  await recorder.stop();
  const { json } = await linger(['history', file, 'crd/widgets.example.com', '-o', 'json']);
  expect([json.badLines.count, json.changes.at(-1).resourceVersion]).toEqual([0, metadata.resourceVersion]);
});

test.concurrent('after kill -9 the one file, copied alone, holds what was written', async (context) => {
  const { file, recorder, written, write, caughtUp, history } = await start(context);
  await write(50);
  await caughtUp();
  await recorder.stop('SIGKILL');
  const copy = newFile();
  copyFileSync(file, copy);
  const { changes, notices } = await history(copy);
  expect(versions(changes)).toEqual(versions(written));
  expect(notices).toEqual([expect.stringContaining('cut short')]);
});

test.concurrent('an existing file is refused and kept; a cluster that refuses leaves no file', async () => {
  const [existing, fresh] = [newFile(), newFile()];
  writeFileSync(existing, 'precious');
  expect(await linger(['record', existing], { kubeconfig: cluster.kubeconfig })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('already exists'),
  });
  expect(readFileSync(existing, 'utf8')).toBe('precious');
  expect(await linger(['record', fresh], { kubeconfig: cluster.limitedKubeconfig })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('You may not list'),
  });
  expect(existsSync(fresh)).toBe(false);
});

test.concurrent('a failed recording leaves an empty file that it did not make as it was', async () => {
  const [empty, link] = [newFile(), newFile()];
  writeFileSync(empty, '');
  symlinkSync(empty, link);
  for (const file of [empty, link]) {
    expect((await linger(['record', file], { kubeconfig: cluster.limitedKubeconfig })).stderr).toContain(
      'You may not list',
    );
    expect(readFileSync(file, 'utf8')).toBe('');
  }
});

test.concurrent.skipIf(process.platform === 'win32')(
  'a failed recording does not remove a pipe',
  async () => {
    const pipe = newFile();
    execFileSync('mkfifo', [pipe]);
    const [{ stderr }] = await Promise.all([
      linger(['record', pipe], { kubeconfig: cluster.limitedKubeconfig }),
      readFile(pipe),
    ]);
    expect(stderr).toContain('You may not list');
    expect(statSync(pipe).isFIFO()).toBe(true);
  },
);

// These two need the cluster to themselves.
test('Secret data is never recorded, and --mask hides the rest', async (context) => {
  const { file, recorder } = await start(context, '-A', '--mask');
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'db' },
    stringData: { a: 'hunter-two' },
  };
  const widget = {
    ...WIDGET,
    metadata: { name: 'masked' },
    spec: {
      token: 'hunter-two',
      colour: 'crimson',
      args: ['--password', 'hunter-two'],
      values: 'extraEnvVars:\n  - name: MODE\n    value: hunter-two\ncache: redis://:hunter-two@db\n',
      manifests: [{ apiVersion: 'v1', kind: 'Secret', data: { a: btoa('hunter-two') } }],
    },
  };
  for (const object of [secret, widget])
    await cluster.kubectl(['apply', '-f', '-'], { input: JSON.stringify(object) });
  await cluster.patch(widget, { spec: { token: 'hunter-three' } });
  const { stderr } = await recorder.stop();
  expect(stderr).toMatch(
    /^Recording all namespaces.*\n(Reading what explains.*\n)?(The file also holds.*\n)?Saved .*\n$/,
  );
  expect(textOf(file)).toMatch(/"kind":"Secret"[^]*crimson|crimson[^]*"kind":"Secret"/);
  expect(textOf(file)).not.toMatch(/hunter-t|aHVudGVyLX/);
  expect((await linger(['history', file, 'widget/masked'])).stdout).toMatch(
    /spec.token masked-\w+ → masked-\w+/,
  );
});

test('each write around a restart of the API server is stored or inside a gap', async (context) => {
  const { recorder, written, write, caughtUp, history } = await start(context, '-A');
  await write();
  await cluster.stopApiServer();
  await recorder.waitForStderr(/^Reconnecting/);
  await cluster.startApiServer();
  await cluster.installCrd({ kind: 'Widget' });
  await write();
  await caughtUp();
  await recorder.waitForStderr(/^Watching again/);
  await recorder.stop();
  expectStoredOrInGap(written, await history(), 'Widget.example.com');
}, 240_000);
