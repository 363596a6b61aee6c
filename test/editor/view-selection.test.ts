import { expect, test, vi } from 'vitest';
import { SourcePool } from '../../src/editor/source-pool.ts';
import { ViewSelection } from '../../src/editor/view-selection.ts';
import { LingerError } from '../../src/model/errors.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';

vi.mock('vscode', async () => ({
  EventEmitter: (await import('vscode-jsonrpc')).Emitter,
  Disposable: class {
    constructor(dispose) {
      this.dispose = dispose;
    }
  },
  workspace: { isTrusted: true },
}));

/** Each context leads to a cluster of its own. */
function setUp() {
  const kubeconfig = {
    current: 'a',
    contexts: ['a', 'b'].map((name) => ({ name, server: `https://${name}` })),
  };
  const engine = {
    contexts: vi.fn(async () => kubeconfig),
    open: vi.fn(async ({ spec }) => ({
      state: 'live',
      synced: true,
      name: spec.context,
      server: `https://${spec.context}`,
      clusterId: `uid-${spec.context}`,
    })),
    close: vi.fn(async () => {}),
  };
  const memory = new Map();
  const pool = new SourcePool(engine, () => DEFAULT_SETTINGS);
  const selection = new ViewSelection(
    pool,
    engine,
    { get: (key) => memory.get(key), update: (key, value) => memory.set(key, value) },
    () => '',
  );
  return { kubeconfig, engine, pool, selection };
}

test('callers that ask at once share one connection', async () => {
  const { engine, selection } = setUp();
  expect(new Set(await Promise.all([selection.current(), selection.current()])).size).toBe(1);
  expect(engine.open).toHaveBeenCalledOnce();
});

test('a retained source outlives a change of context, and comes back pinned to its cluster', async () => {
  const { kubeconfig, engine, pool, selection } = setUp();
  const first = await selection.current();
  const hold = pool.retain(first);
  kubeconfig.current = 'b';
  await selection.kubeconfigChanged();
  expect(pool.status(await selection.current()).name).toBe('b');

  pool.engineDied('SIGKILL');
  expect(pool.status(first)).toMatchObject({ state: 'reconnecting', staleSince: expect.any(Number) });
  engine.open.mockClear();
  await pool.restore(engine);
  expect(engine.open.mock.calls[0][0]).toMatchObject({
    source: first,
    spec: { context: 'a', clusterId: 'uid-a' },
  });
  expect(pool.status(first).staleSince).toBeUndefined();

  expect(engine.close).not.toHaveBeenCalled();
  hold.dispose();
  expect(engine.close).toHaveBeenCalledExactlyOnceWith({ source: first });
});

test('a working source is kept when the kubeconfig changes elsewhere or is unreadable for a moment', async () => {
  const { engine, selection } = setUp();
  const source = await selection.current();
  await selection.kubeconfigChanged();
  engine.contexts.mockRejectedValueOnce(new Error('half written'));
  await selection.kubeconfigChanged();
  expect(selection.shown).toBe(source);
});

test('a context that now leads to another server is a new source', async () => {
  const { kubeconfig, selection } = setUp();
  const source = await selection.current();
  kubeconfig.contexts[0].server = 'https://rebuilt';
  await selection.kubeconfigChanged();
  expect(selection.shown).not.toBe(source);
});

test('disconnecting while connecting opens nothing', async () => {
  const { engine, selection } = setUp();
  const connecting = selection.current();
  selection.disconnect();
  await expect(connecting).rejects.toMatchObject({ problem: 'cancelled' });
  expect(engine.open).not.toHaveBeenCalled();
});

test('when the engine cannot start, a source says so, and not that its call got no answer', async () => {
  const { engine, pool, selection } = setUp();
  const opening = Promise.withResolvers();
  engine.open.mockReturnValue(opening.promise);
  const source = await selection.liveCluster();
  pool.engineFailed(new LingerError('refused', 'cannot start'));
  opening.reject(new LingerError('unreachable', 'no answer'));
  await opening.promise.catch(() => undefined);
  await expect(pool.ready(source)).rejects.toThrow('cannot start');
});
