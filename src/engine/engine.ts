import { LingerError } from '../core/errors.ts';
import type { Emit, Engine } from './api.ts';
import { createCausesApi } from './causes/causes.ts';
import type { Host } from './host.ts';
import { createPreviewApi } from './preview/preview.ts';
import { createSchemasApi } from './language/schemas-api.ts';
import { createSourcesApi } from './sources/sources.ts';
import type { Source } from './sources/source.ts';
import { createTimelineApi } from './timeline/timeline.ts';
import { createTreeApi } from './tree/tree.ts';
import { createWritesApi } from './writes/writes.ts';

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
