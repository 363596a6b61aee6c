import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { privateFolder } from '../../src/store/home.ts';
import { linger, spawnLinger } from '../lab/cli.ts';
import { useCluster } from '../lab/cluster.ts';
import { CAST, openStage, playAllScenes, replayHealthyLife } from '../lab/operator/scenes.ts';
import { waitFor } from '../lab/processes.ts';

const cluster = useCluster({ controllerManager: true, audit: false });
const cli = (...args) => linger([...args, '-o', 'json'], { kubeconfig: cluster.kubeconfig });
const chain = (finding) => [finding.rule, ...(finding.causes?.flatMap(chain) ?? [])];
const recording = join(privateFolder(), 'demo.linger');
let stage;

beforeAll(async () => {
  const recorder = spawnLinger(['record', recording, '-A'], { kubeconfig: cluster.kubeconfig });
  await recorder.waitForStderr(/^Recording/);
  await playAllScenes((stage = openStage(cluster, { pace: 0.1, repeat: false })));
  await replayHealthyLife(stage);
  await waitFor(
    'the loop',
    async () => (await cli('history', recording, 'feed/prices')).json.changes.length > 25,
  );
  await recorder.stop();
});
afterAll(() => stage?.close());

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

test.each([
  ['a fresh recording', recording],
  ['the sample recording', join(import.meta.dirname, '../../media/sample.linger')],
])('%s shows each write bug, and a healthy life with none', async (_name, file) => {
  const { code, json } = await cli('history', file);
  const warnings = json.findings.filter(({ severity }) => severity === 'warning');
  expect([code, warnings.map(({ rule, object }) => `${rule} ${object.name}`).sort()]).toEqual([
    1,
    ['default-overwrite menu', 'finalizer-sent-to-status orders', 'status-hot-loop prices'],
  ]);
  expect(json.changes.findLast(({ object }) => object.kind === 'Environment').type).toBe('deleted');
});
