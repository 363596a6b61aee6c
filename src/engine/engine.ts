import type { ExplainedSource } from '../explain/tracker.ts';
import { LingerError } from '../model/errors.ts';
import type { Emit, Engine } from '../protocol/engine.ts';
import type { Host } from './host.ts';
import { explainMethods } from './methods/explain.ts';
import { followMethods } from './methods/follow.ts';
import { previewMethods } from './methods/preview.ts';
import { runMethods } from './methods/runs.ts';
import { schemaMethods } from './methods/schemas.ts';
import { sourceMethods } from './methods/sources.ts';
import { timelineMethods } from './methods/timeline.ts';
import { treeMethods } from './methods/tree.ts';
import { writeMethods } from './methods/writes.ts';

export function createEngine(emit: Emit): Engine {
  const sources = new Map<string, ExplainedSource>();
  const host: Host = {
    emit,
    get: (id) => {
      const source = sources.get(id);
      if (!source)
        throw new LingerError(
          'not-found',
          'That cluster or recording is no longer open. Open it again from the Linger view.',
        );
      return source;
    },
  };
  return {
    ...sourceMethods(host, sources),
    ...runMethods(host, sources),
    ...explainMethods(host),
    ...followMethods(host),
    ...schemaMethods(host),
    ...treeMethods(host),
    ...timelineMethods(host),
    ...writeMethods(host),
    ...previewMethods(host),
  };
}
