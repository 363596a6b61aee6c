import type { TypeName } from '../model/objects.ts';
import type { SchemaRequest } from './language.ts';
import type { Method } from './method.ts';

export interface SchemasApi {
  /** A `KindSchema` as JSON text, which the editor passes on unread. Null when the cluster has no such kind. */
  clusterSchema: Method<SchemaRequest, string | null>;
  /** What a manifest can be, with each kind's preferred version first. */
  clusterTypes: Method<{ source: string }, TypeName[]>;
}
