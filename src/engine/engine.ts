import { LingerError } from '../model/errors.ts';
import type { Emit, Engine } from '../protocol/engine.ts';
import { createCausesApi } from './methods/explain.ts';
import type { Host } from './host.ts';
import { createPreviewApi } from '../views/live-state.ts';
import { createSchemasApi } from './methods/schemas.ts';
import { createSourcesApi } from './methods/sources.ts';
import type { Source } from '../watch/source.ts';
import { createTimelineApi } from './methods/timeline.ts';
import { createTreeApi } from '../views/tree/tree.ts';
import { createWritesApi } from './methods/writes.ts';

export function createEngine(emit: Emit): Engine {
  const sources = new Map<string, Source>();
  const host: Host = {
    emit,
    source: (id) => {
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
    ...createSourcesApi(host, sources),
    ...createCausesApi(host),
    ...createSchemasApi(host),
    ...createTreeApi(host),
    ...createTimelineApi(host),
    ...createWritesApi(host),
    ...createPreviewApi(host),
  };
}
