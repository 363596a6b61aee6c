import type { Revision } from '../model/history.ts';
import type { KubeObject } from '../model/objects.ts';

/** In the budget, an object counts once for each this many bytes, and at least once. */
const BUDGET_UNIT_BYTES = 4096;
/** If this many objects of a kind were measured, the others are taken to be no smaller than the smallest. */
const ENOUGH_SAMPLES = 16;
/** Most changes leave the size as it was. */
const MEASURE_EVERY_CHANGES = 16;

interface KindSizes {
  measured: number;
  smallest: number;
  /** By UID, for the objects that count more than once. */
  large: Map<string, number>;
}

/** How much of the budget each kind's full objects take. A kind of large objects shows that after its first page. */
export class ObjectSizes {
  private readonly byKind = new Map<string, KindSizes>();
  private changes = 0;

  /** Returns by how much the kind's usage may have grown. */
  note(kind: string, object: KubeObject, event: Revision['event']): number {
    if (event === 'deleted' || (event === 'modified' && ++this.changes % MEASURE_EVERY_CHANGES !== 0))
      return 0;
    const { uid } = object.metadata;
    const sizes = this.byKind.get(kind) ?? {
      measured: 0,
      smallest: Infinity,
      large: new Map<string, number>(),
    };
    this.byKind.set(kind, sizes);
    const before = sizes.large.get(uid) ?? 1;
    const units = Math.max(1, Math.round(JSON.stringify(object).length / BUDGET_UNIT_BYTES));
    sizes.measured++;
    sizes.smallest = Math.min(sizes.smallest, units);
    if (units > 1) sizes.large.set(uid, units);
    else sizes.large.delete(uid);
    return Math.max(0, units - before);
  }

  /** `count` is the number of the kind's objects, measured or not. */
  usage(kind: string, count: number): number {
    const { measured = 0, smallest = 1, large } = this.byKind.get(kind) ?? {};
    const known = [...(large?.values() ?? [])];
    const others = Math.max(0, count - known.length) * (measured >= ENOUGH_SAMPLES ? smallest : 1);
    return known.reduce((sum, units) => sum + units, others);
  }

  hasLarge(kind: string): boolean {
    return Boolean(this.byKind.get(kind)?.large.size);
  }

  keepOnly(exists: (uid: string) => boolean): void {
    for (const { large } of this.byKind.values())
      for (const uid of large.keys()) if (!exists(uid)) large.delete(uid);
  }
}
