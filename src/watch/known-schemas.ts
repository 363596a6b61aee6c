import type { Change } from '../model/change.ts';
import { groupOf, isCustomGroup, type TypeName } from '../model/objects.ts';
import type { KindSchema } from '../model/schema.ts';
import { isZero } from '../rules/shared/zero-defaults.ts';

interface PendingWrite {
  change: Change;
  row: number;
}

const MAX_PENDING_WRITES = 1000;

/** The schemas that the warning rules use, and the writes that must be checked again when their schema arrives. */
export class KnownSchemas {
  private readonly schemas = new Map<string, KindSchema>();
  private pending: PendingWrite[] = [];

  get(type: TypeName): KindSchema | undefined {
    return this.schemas.get(keyOf(type));
  }

  /** Returns the writes that waited for this schema. */
  set(schema: KindSchema): PendingWrite[] {
    this.schemas.set(keyOf(schema), schema);
    const { due = [], rest = [] } = Object.groupBy(this.pending, ({ change }) =>
      keyOf(change.object) === keyOf(schema) ? 'due' : 'rest',
    );
    this.pending = rest;
    return due;
  }

  /** Keeps a write that changed a zero value in a custom resource whose schema is not known yet. */
  keepIfNeeded(change: Change, row: number): void {
    const { fields, object } = change;
    const changedZero = fields.some(({ from, path }) => isZero(from) && path[0] !== 'status');
    if (!changedZero || this.get(object) || !isCustomGroup(groupOf(object.apiVersion))) return;
    if (this.pending.push({ change, row }) > MAX_PENDING_WRITES) this.pending.shift();
  }
}

function keyOf({ apiVersion, kind }: TypeName): string {
  return `${apiVersion} ${kind}`;
}
