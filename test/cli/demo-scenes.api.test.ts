import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { namespaceOf, refOf } from '../../src/model/objects.ts';
import { privateFolder } from '../../src/store/home.ts';
import { findingsIn } from '../capture/findings.ts';
import { open } from '../explain/open-source.ts';
import { linger, spawnLinger } from '../lab/cli.ts';
import { useCluster } from '../lab/cluster.ts';
import { CAST, openStage, playAllScenes, replayHealthyLife } from '../lab/operator/scenes.ts';
import { waitFor } from '../lab/processes.ts';

const cluster = useCluster({ controllerManager: true, audit: false });
const cli = (...args) => linger([...args, '-o', 'json'], { kubeconfig: cluster.kubeconfig });
const chain = (finding) => [finding.rule, ...(finding.causes?.flatMap(chain) ?? [])];
const recording = join(privateFolder(), 'demo.linger');
const OVERDUE = { stuckAfterSeconds: 0 };
const closers = [];
const openForAll = (spec) => open(spec, OVERDUE, (close) => closers.push(close));
const exports = new Map();
let stage, live, recorded;

beforeAll(async () => {
  const recorder = spawnLinger(['record', recording, '-A'], { kubeconfig: cluster.kubeconfig });
  await recorder.waitForStderr(/^Recording/);
  live = await openForAll({ kind: 'cluster', kubeconfig: cluster.kubeconfig, namespace: '' });
  await playAllScenes((stage = openStage(cluster, { pace: 0.1, repeat: false })));
  await replayHealthyLife(stage);
  await waitFor(
    'the loop',
    async () => (await cli('history', recording, 'feed/prices')).json.changes.length > 25,
  );
  await recorder.stop();
  recorded = await openForAll({ kind: 'file', path: recording });
});
afterAll(() => Promise.all([stage?.close(), ...closers.map((close) => close())]));

/** A masked export, opened. Scenes that ask for the same subject share it. */
async function exported(subject) {
  const key = JSON.stringify(subject);
  if (!exports.has(key)) {
    const path = join(privateFolder(), `${crypto.randomUUID()}.linger`);
    await live.engine.exportHistory({ source: 's', path, subject, mask: true });
    exports.set(key, { ...(await openForAll({ kind: 'file', path })), path });
  }
  return exports.get(key);
}

test('scan lists what is terminating, with or without finalizers, and what is only waiting as not stuck', async () => {
  const { code, json, stderr } = await cli('scan', '-A', '--stuck-after', '0');
  expect([code, stderr]).toEqual([1, '']);
  expect(json.terminating.map(({ kind, name, stuck }) => `${kind} ${name} ${stuck}`).sort()).toEqual([
    'Bucket invoices true',
    'CronTab nightly-report true',
    'Namespace shop true',
    'Pod web-0 false',
    'Widget checkout true',
  ]);
});

test.each([
  ['shop', ['namespace-content', 'controller-down']],
  ['pod', ['grace-period']],
  ['bucket', ['admission-blocks']],
  ['cronTab', ['controller-silent']],
  ['mesh', ['not-ready']],
  ['database', ['finalizer-sent-to-status']],
])('why explains the %s scene', async (scene, rules) => {
  const { kind, metadata } = CAST[scene];
  expect(chain((await cli('why', `${kind}/${metadata.name}`)).json.findings[0])).toEqual(
    expect.arrayContaining(rules),
  );
});

describe.each([
  ['database', 'finalizer-sent-to-status'],
  ['webComponent', 'default-overwrite'],
  ['cronTab', 'controller-silent'],
  ['pod', 'grace-period'],
  ['shop', 'namespace-content'],
  ['widget', 'controller-down'],
  ['bucket', 'admission-blocks'],
  ['mesh', 'not-ready'],
  ['feed', 'status-hot-loop'],
])('the %s scene has the same findings live', (scene, rule) => {
  async function expectSame(file, object) {
    const seen = await findingsIn(live, object);
    expect(seen[0].rule).toBe(rule);
    expect(await findingsIn(file, object)).toEqual(seen);
  }

  test.each([
    ['the object', (object) => ({ scope: 'object', object })],
    ['the object and its dependents', (object) => ({ scope: 'family', object })],
    ['its namespace', (object) => ({ scope: 'namespace', namespace: namespaceOf(object) })],
    ['everything', () => undefined],
  ])('and in a masked export of %s', async (_name, subjectOf) => {
    const object = await cluster.get(CAST[scene]);
    await expectSame(await exported(subjectOf(refOf(object))), object);
  });

  test('and after linger record', async () => expectSame(recorded, await cluster.get(CAST[scene])));
});

test('a recording of one namespace has the causes that lie outside it', async () => {
  const path = join(privateFolder(), 'default.linger');
  const recorder = spawnLinger(['record', path, '-n', 'default', '--mask'], {
    kubeconfig: cluster.kubeconfig,
  });
  await recorder.waitForStderr(/^Recording/);
  await recorder.stop();
  const causes = async (...args) =>
    (await cli('scan', '-n', 'default', '--stuck-after', '0', ...args)).json.findings
      .filter(({ severity }) => severity === 'cause')
      .map(({ object, message, confidence }) => `${object.name}: ${message} (${confidence})`);
  const seen = await causes();
  expect(seen).toHaveLength(3);
  expect(await causes('--from', path)).toEqual(seen);
});

test('an export of only a Pod does not take the cluster for one with no control plane', async () => {
  const { path } = await exported({ scope: 'object', object: refOf(await cluster.get(CAST.pod)) });
  expect((await cli('history', path)).json.terminating).toMatchObject([{ name: 'web-0' }]);
});

test('a fresh recording shows each write bug, and a healthy life with none', async () => {
  const { code, json } = await cli('history', recording);
  const warnings = json.findings.filter(({ severity }) => severity === 'warning');
  expect([code, warnings.map(({ rule, object }) => `${rule} ${object.name}`).sort()]).toEqual([
    1,
    ['default-overwrite menu', 'finalizer-sent-to-status orders', 'status-hot-loop prices'],
  ]);
  expect(json.changes.findLast(({ object }) => object.kind === 'Environment').type).toBe('deleted');
});
