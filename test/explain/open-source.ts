import { onTestFinished } from 'vitest';
import { explainMethods } from '../../src/engine/methods/explain.ts';
import { sourceMethods } from '../../src/engine/methods/sources.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { waitFor } from '../lab/processes.ts';
import { roots } from './stage.ts';

/** Opens a cluster or a file as the editor does, under the source id `s`, for the length of one test unless `onEnd` is given. */
export async function open(
  spec,
  settings = {},
  onEnd: (close: () => Promise<void>) => void = onTestFinished,
) {
  const sources = new Map();
  const host = { emit: () => {}, get: (id) => sources.get(id) };
  const engine = { ...sourceMethods(host, sources), ...explainMethods(host) };
  await engine.open({
    source: 's',
    spec,
    settings: { ...DEFAULT_SETTINGS, memoryOnlyContexts: ['*'], ...settings },
  });
  onEnd(() => engine.close({ source: 's' }));
  const { source, causes } = sources.get('s');
  await waitFor(`${source.status.name} to open`, () => /^(live|recorded)$/.test(source.status.state));
  return {
    engine,
    source,
    causes,
    rootsOf: (object) => roots(causes.of(object.metadata.uid) ?? { findings: [] }),
  };
}
