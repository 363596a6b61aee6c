import { expect, onTestFinished } from 'vitest';
import { explainMethods } from '../../src/engine/methods/explain.ts';
import { sourceMethods } from '../../src/engine/methods/sources.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { roots } from './stage.ts';

/** Opens a cluster or a file as the editor does, under the source id `s`, for the length of one test. */
export async function open(spec, settings = {}) {
  const sources = new Map();
  const host = { emit: () => {}, get: (id) => sources.get(id) };
  const engine = { ...sourceMethods(host, sources), ...explainMethods(host) };
  await engine.open({
    source: 's',
    spec,
    settings: { ...DEFAULT_SETTINGS, memoryOnlyContexts: ['*'], ...settings },
  });
  onTestFinished(() => engine.close({ source: 's' }));
  const { source, causes } = sources.get('s');
  await expect.poll(() => source.status.state).toMatch(/^(live|recorded)$/);
  return {
    engine,
    source,
    causes,
    rootsOf: (object) => roots(causes.of(object.metadata.uid) ?? { findings: [] }),
  };
}
