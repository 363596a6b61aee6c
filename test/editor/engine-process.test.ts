import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { EngineProcess } from '../../src/editor/engine-process.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';

const folder = mkdtempSync(join(tmpdir(), 'linger-engine-'));
afterAll(() => rmSync(folder, { recursive: true, force: true }));
const patient = { timeout: 50_000 };

function supervised(script = join(import.meta.dirname, '../../src/engine/main.ts')) {
  const supervisor = { died: vi.fn(), restore: vi.fn(async () => {}), restarted: vi.fn(), gaveUp: vi.fn() };
  const child = new EngineProcess(script, supervisor);
  const log = [];
  child.on('log', (entry) => log.push(entry));
  onTestFinished(() => child.stop());
  const pids = () => log.flatMap(({ message }) => /as process (\d+)/.exec(message)?.[1] ?? []).map(Number);
  return { child, engine: child.engine, supervisor, log, pids };
}

test('it starts on the first call, keeps the problem of an error, prints nothing, and ends when stopped', async () => {
  const { child, engine, log, pids } = supervised();
  expect(pids()).toEqual([]);
  await expect(engine.contexts({})).rejects.toMatchObject({ name: 'LingerError', problem: 'no-kubeconfig' });
  expect(await engine.configure({ settings: DEFAULT_SETTINGS })).toBeUndefined();
  await child.stop();
  await expect.poll(() => isAlive(pids()[0]), patient).toBe(false);
  expect(log.filter(({ level }) => level !== 'info')).toEqual([]);
  await expect(engine.contexts({})).rejects.toMatchObject({ problem: 'cancelled' });
});

test('after kill -9 a pending call fails, and later ones wait for the restored engine', async () => {
  const { engine, supervisor, pids } = supervised();
  const path = join(folder, 'missing.linger');
  supervisor.restore.mockImplementation((fresh) =>
    fresh.open({ source: 's', spec: { kind: 'file', path }, settings: DEFAULT_SETTINGS }),
  );
  const pending = engine.treeCounts({ source: 's' });
  process.kill(pids()[0], 'SIGKILL');
  await expect(pending).rejects.toThrow('stopped before it answered');
  expect(await engine.treeCounts({ source: 's' })).toMatchObject({ stuck: 0 });
  expect(supervisor.died).toHaveBeenCalledExactlyOnceWith('SIGKILL');
  expect(supervisor.restarted).toHaveBeenCalledOnce();
});

test('an engine that cannot start is tried three times, and its output is logged', async () => {
  const script = join(folder, 'broken.cjs');
  writeFileSync(script, 'console.error("cannot load"); process.exitCode = 3;');
  const { engine, supervisor, log, pids } = supervised(script);
  await expect(engine.contexts({})).rejects.toThrow('stopped before it answered');
  await expect.poll(() => supervisor.gaveUp, patient).toHaveBeenCalledOnce();
  await expect(engine.contexts({})).rejects.toThrow('cannot start in this editor (exit code 3)');
  expect(pids()).toHaveLength(3);
  expect(log).toContainEqual({ level: 'error', message: 'cannot load' });
});

test('an engine that starts and then crashes is started again, ever more slowly', async () => {
  const script = join(folder, 'crashing.cjs');
  writeFileSync(
    script,
    `process.send({ jsonrpc: '2.0', method: 'changed' }); process.on('message', () => process.exit(3));`,
  );
  const { engine, supervisor, log } = supervised(script);
  supervisor.restore.mockImplementation((fresh) => fresh.contexts({}));
  await expect(engine.contexts({})).rejects.toThrow('stopped before it answered');
  const delays = () =>
    log.flatMap(({ message }) => /exit code 3.* in (\d+) ms/.exec(message)?.[1] ?? []).slice(0, 3);
  await expect.poll(delays, patient).toEqual(['250', '500', '1000']);
  expect(supervisor.gaveUp).not.toHaveBeenCalled();
});

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
