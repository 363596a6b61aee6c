import { LRUCache } from 'lru-cache';
import type { KnownSchema } from '../lint/yaml/crds.ts';
import { messageOf } from '../model/errors.ts';
import { parseJson } from '../model/json.ts';
import type { TypeName } from '../model/objects.ts';
import type { KindSchema } from '../model/schema.ts';
import type { EditorState, SchemaRequest } from '../protocol/language.ts';

/** After this long a schema is asked for again when it is next used, since its CRD may have changed. */
const FRESH_MS = 15_000;

export interface ClusterAnswer {
  schema?: KnownSchema;
  error?: string;
}

/** The connected cluster's schemas. No request waits for a schema: `changed` is called when one has arrived. */
export class ClusterSchemas {
  private readonly known = new LRUCache<string, ClusterAnswer & { json?: string | null; asked: number }>({
    max: 200,
  });
  private readonly ask: (request: SchemaRequest) => Promise<string | null>;
  private readonly changed: () => void;

  constructor(ask: (request: SchemaRequest) => Promise<string | null>, changed: () => void) {
    this.ask = ask;
    this.changed = changed;
  }

  get(cluster: EditorState['cluster'], { apiVersion, kind }: TypeName): ClusterAnswer {
    if (!cluster) return {};
    const key = JSON.stringify([cluster.source, apiVersion, kind]);
    const entry = this.known.get(key) ?? { asked: -Infinity };
    if (performance.now() - entry.asked < FRESH_MS) return entry;
    entry.asked = Infinity;
    this.known.set(key, entry);
    void this.ask({ source: cluster.source, apiVersion, kind })
      .then((json) => {
        if (json === entry.json && entry.error === undefined) return;
        const schema =
          json === null
            ? undefined
            : { ...(parseJson(json) as KindSchema), origin: { cluster: cluster.name } };
        Object.assign(entry, { json, schema, error: undefined });
        this.changed();
      })
      .catch((error: unknown) => {
        if (entry.error === messageOf(error)) return;
        entry.error = messageOf(error);
        this.changed();
      })
      .finally(() => (entry.asked = performance.now()));
    return entry;
  }
}
