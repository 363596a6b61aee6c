import type { KubeObject } from '../model/objects.ts';

/** In the budget, an object counts once for each this many bytes, and at least once. */
const BUDGET_UNIT_BYTES = 4096;
/** The first objects of a kind are all measured. Until there are this many, one large object cannot stand for the kind. */
const FIRST_SAMPLES = 16;
const SAMPLE_EVERY = 32;

/** Estimates the size of each kind's full objects from a sample of those that arrive. */
export class ObjectSizes {
  /** `bytes` is a moving average. */
  private readonly byKind = new Map<string, { seen: number; bytes: number }>();

  /** Returns whether the estimate has grown. */
  note(kind: string, object: KubeObject): boolean {
    const size = this.byKind.get(kind) ?? { seen: 0, bytes: 0 };
    this.byKind.set(kind, size);
    const isFirst = ++size.seen <= FIRST_SAMPLES;
    if (!isFirst && size.seen % SAMPLE_EVERY !== 0) return false;
    const before = this.weight(kind);
    size.bytes += (JSON.stringify(object).length - (isFirst ? 0 : size.bytes)) / FIRST_SAMPLES;
    return this.weight(kind) > before;
  }

  /** How many times each object of the kind counts in the budget. */
  weight(kind: string): number {
    return Math.max(1, Math.round((this.byKind.get(kind)?.bytes ?? 0) / BUDGET_UNIT_BYTES));
  }
}
