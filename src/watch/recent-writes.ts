import { LRUCache } from 'lru-cache';
import type { Change } from '../model/change.ts';
import { fieldStepOf } from '../rules/shared/field-steps.ts';
import type { RecentWrite, RepeatsInput } from '../rules/warning-inputs.ts';

const WINDOW_MS = 60_000;
/** The limit over all objects. The objects that were written least recently are dropped first, and those are not in a loop. */
const MAX_WRITES = 20_000;
/** A write that changes more fields than this always counts as progress. */
export const MAX_FIELDS = 24;

interface WriteWindow {
  writes: RecentWrite[];
  total: number;
  /** Since when the window has held enough writes for a finding. */
  busySince: number | undefined;
}

/** The last minute of writes to each object, in bounded memory. */
export class RecentWrites {
  private readonly windows = new LRUCache<string, WriteWindow>({
    maxSize: MAX_WRITES,
    sizeCalculation: ({ writes }) => writes.length,
  });

  count(uid: string): number {
    return this.windows.peek(uid)?.writes.length ?? 0;
  }

  /** Adds a write. Returns the object's recent writes if they should be checked for repetition now. */
  add({ object, time, writer, fields }: Change, threshold: number): RepeatsInput | undefined {
    const { uid } = object.metadata;
    const earlier = this.windows.get(uid);
    const writes =
      earlier?.writes
        .filter((write) => time - write.time <= WINDOW_MS)
        .slice(-Math.min(threshold * 10, MAX_WRITES / 2)) ?? [];
    writes.push({
      time,
      manager: writer.manager,
      fields:
        fields.length > MAX_FIELDS
          ? [{ field: '', from: '', to: object.metadata.resourceVersion }]
          : fields.map(fieldStepOf),
    });
    const total = writes.length === 1 ? 1 : (earlier?.total ?? 0) + 1;
    const busySince = writes.length >= threshold ? (earlier?.busySince ?? writes[0]?.time) : undefined;
    this.windows.set(uid, { writes, total, busySince });
    // The cost of a check grows with the number of writes, so an object that stays busy is checked less often.
    return busySince !== undefined && (total <= threshold * 2 || total % threshold === 0)
      ? { object, writes, threshold, busyMs: time - busySince }
      : undefined;
  }

  forget(uid: string): void {
    this.windows.delete(uid);
  }
}
