// A debugged envtest suite, as the editor drives it. The test starts a real API server through the wrapper.
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createEngine } from '../../src/engine/engine.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { apiOf } from '../lab/api.ts';
import { startControlPlane } from '../lab/control-plane.ts';
import { run as exec, waitFor } from '../lab/processes.ts';

test('a pause from before the first source holds up each deadline, until the program continues', async () => {
  const [run, source] = ['suite', 'suite'];
  const opened = [];
  const engine = createEngine((name, event) => name === 'runSource' && opened.push(event.source));
  const binary = (await exec('sh', ['-c', 'command -v kube-apiserver'])).stdout.trim();
  const { environment, folder } = await engine.startRun({
    run,
    command: 'go test',
    faults: [],
    variables: { TEST_ASSET_KUBE_APISERVER: binary, GODEBUG: 'own=1' },
    settings: { ...DEFAULT_SETTINGS, stuckAfterSeconds: 1 },
  });
  onTestFinished(() => engine.close({ source }));
  expect(environment.GODEBUG).toMatch(/^own=1,/);
  await engine.runDebugged({ run, paused: true, inTerminal: false });

  vi.stubEnv('PATH', `${dirname(environment.TEST_ASSET_KUBE_APISERVER)}:${process.env.PATH}`);
  const plane = await startControlPlane({ audit: false });
  vi.unstubAllEnvs();
  onTestFinished(() => plane.stop());
  await expect.poll(() => opened).toEqual([source]);
  const api = apiOf(plane);
  const type = await api.installCrd({ kind: 'Widget' });
  const status = { conditions: [{ type: 'Ready', status: 'False', reason: 'Waiting' }] };
  const unready = await api.create({ ...type, metadata: { name: 'unready' }, spec: {} });
  await api.patch(unready, { status }, { subresource: 'status' });
  await api.delete(await api.create({ ...type, metadata: { name: 'held', finalizers: ['example.com/x'] } }));

  const tree = async () => JSON.stringify((await engine.tree({ source, expanded: {}, pages: {} })).rows);
  await waitFor('the limit to pass', async () => /at a breakpoint · ([3-9]|\d\d) s/.test(await tree()));
  expect(await engine.treeCounts({ source })).toMatchObject({ stuck: 0, terminating: 1, notReady: 0 });

  await engine.runDebugged({ run, paused: false, inTerminal: false });
  await expect.poll(() => engine.treeCounts({ source })).toMatchObject({ stuck: 1, notReady: 1 });
  expect(await engine.finishRun({ run })).toMatchObject({
    text: expect.stringContaining('1 stuck deletion in'),
    isClean: false,
    source,
  });
  expect(existsSync(folder)).toBe(false);
});
