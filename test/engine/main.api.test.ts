import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { EngineProcess } from '../../src/editor/engine-process.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { dist } from '../lab/cli.ts';
import { useCluster } from '../lab/cluster.ts';
import { watching } from '../watch/watching.ts';

const cluster = useCluster({ audit: false });

test('after kill -9 of the engine, the history opens with every write in it or inside a gap', async () => {
  const object = await cluster.create({
    ...(await cluster.installCrd({ kind: 'Widget' })),
    metadata: { name: 'a' },
    spec: { size: 0 },
  });
  const supervisor = { died: () => void child.stop(), restore: async () => {}, restarted() {} };
  const child = new EngineProcess(join(dist, 'engine.cjs'), supervisor);
  onTestFinished(() => child.stop());
  let pid, state;
  child.on('log', ({ message }) => (pid ??= Number(/process (\d+)/.exec(message)[1])));
  child.on('status', ({ status }) => (state = status.state));
  await child.engine.open({
    source: 's',
    spec: { kind: 'cluster', kubeconfig: cluster.kubeconfig },
    settings: DEFAULT_SETTINGS,
  });
  await expect.poll(() => state).toBe('live');

  const written = [object];
  const write = async () => written.push(await cluster.patch(object, { spec: { size: written.length } }));
  while (written.length < 50) await write();
  const ref = await child.engine.find({ source: 's', type: 'widget', namespace: 'default', name: 'a' });
  await expect
    .poll(async () => (await child.engine.historyDigest({ source: 's', object: ref })).join())
    .toContain('49 writes');
  await write();
  process.kill(pid, 'SIGKILL');
  const killed = Date.now();
  while (written.length < 60) await write();

  const source = await watching(cluster.kubeconfig);
  const stored = source.rows(object).map((row) => row.resourceVersion);
  const versions = written.map(({ metadata }) => metadata.resourceVersion);
  expect([stored.slice(0, 50), stored.at(-1)]).toEqual([versions.slice(0, 50), versions.at(-1)]);
  expect(source.gaps(object).filter(({ from, to }) => from <= killed && killed <= to)).toHaveLength(1);
  expect(source.history.db.get('PRAGMA integrity_check')).toEqual({ integrity_check: 'ok' });
});
