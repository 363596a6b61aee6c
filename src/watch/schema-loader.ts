import pLimit from 'p-limit';
import type { Cluster } from '../kube/cluster.ts';
import { resourceName, type ResourceType } from '../model/objects.ts';
import { skippedForError, type Skipped } from '../model/skipped.ts';
import type { IdentityCheck } from './identity-check.ts';
import type { WritableSource } from './source.ts';

/** A schema that could not be read is asked for again at the kind's next write after this long. */
const RETRY_MS = 5000;
const NO_SCHEMA = new Error('the server publishes no schema for it');

/** Brings the schema of each custom kind that has objects into the history, and keeps it current. */
export class SchemaLoader {
  private readonly source: WritableSource;
  private readonly cluster: Cluster;
  private readonly identity: IdentityCheck;
  private readonly onChange: () => void;
  private readonly limit = pLimit(4);
  private readonly loads = new Map<
    string,
    { type: ResourceType; done: Promise<void>; failure?: { at: number; error: unknown } }
  >();
  private disposed = false;

  constructor(source: WritableSource, cluster: Cluster, identity: IdentityCheck, onChange: () => void) {
    this.source = source;
    this.cluster = cluster;
    this.identity = identity;
    this.onChange = onChange;
  }

  /** Never rejects: a failure shows in `skipped`. */
  load(type: ResourceType): Promise<void> {
    const name = resourceName(type);
    const known = this.loads.get(name);
    if (
      known?.type.version === type.version &&
      this.source.now() - (known.failure?.at ?? Infinity) < RETRY_MS
    )
      return known.done;
    const done = this.limit(() => this.read(type)).catch((error: unknown) => {
      // Its CRD may have changed or gone since.
      if (this.loads.get(name)?.done !== done) return;
      this.loads.set(name, { type, done, failure: { at: this.source.now(), error } });
      this.onChange();
    });
    this.loads.set(name, { type, done });
    if (known?.failure) this.onChange();
    return done;
  }

  /** Call after a change to the CRD with this name. */
  reload(name: string, deleted: boolean): void {
    this.cluster.forgetSchemas(name.slice(name.indexOf('.') + 1));
    // The kind's next write loads the new schema, and is checked again when the schema arrives.
    const known = this.loads.get(name);
    this.loads.delete(name);
    if (known?.failure) this.onChange();
    if (deleted) return;
    if (
      known &&
      this.source.index.kinds().some(([kind]) => kind === `${known.type.kind}.${known.type.group}`)
    )
      void this.load(known.type);
  }

  skipped(): Skipped[] {
    const served = new Set(this.cluster.types.map(resourceName));
    return [...this.loads]
      .filter(([name]) => served.has(name))
      .flatMap(([name, { failure }]) => {
        const what = `the defaults of ${name}`;
        if (!failure) return [];
        return failure.error === NO_SCHEMA
          ? { what, reason: NO_SCHEMA.message }
          : skippedForError(what, failure.error);
      });
  }

  /** Resolves once nothing is being read. */
  async idle(): Promise<void> {
    await Promise.all([...this.loads.values()].map(({ done }) => done));
  }

  dispose(): void {
    this.disposed = true;
  }

  private async read(type: ResourceType): Promise<void> {
    const schema = this.disposed ? undefined : await this.cluster.schema(type);
    if (schema) await this.identity.confirm();
    if (this.disposed) return;
    if (!schema) throw NO_SCHEMA;
    this.source.record({ type: 'schema', ...schema });
    // Only the defaults are needed here, and a cluster's schemas can add up to hundreds of megabytes.
    this.cluster.forgetSchemas(type.group, type.plural);
  }
}
