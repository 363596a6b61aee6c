import { LRUCache } from 'lru-cache';
import { isTimestamp, type Change } from '../model/change.ts';
import type { RecentWrite } from '../rules/warning-inputs.ts';

const WINDOW_MS = 60_000;
/** The limit over all objects. The objects that were written least recently are dropped first, and those are not in a loop. */
const MAX_WRITES = 20_000;
/** A write that changes more fields than this always counts as progress. */
const MAX_FIELDS = 24;

/** The last minute of writes to each object, in bounded memory. */
export class RecentWrites {
  private readonly windows = new LRUCache<string, { writes: RecentWrite[]; total: number }>({
    maxSize: MAX_WRITES,
    sizeCalculation: ({ writes }) => writes.length,
  });

  count(uid: string): number {
    return this.windows.peek(uid)?.writes.length ?? 0;
  }

  /** Adds a write. Returns the object's recent writes if they should be checked for repetition now. */
  add({ object, time, writer, fields }: Change, threshold: number): readonly RecentWrite[] | undefined {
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
          ? [{ field: '', from: '', to: object.metadata.resourceVersion, timestamp: false }]
          : fields.map((change) => {
              const timestamp = isTimestamp(change);
              return {
                field: change.field,
                from: timestamp ? '' : shortJson(change.from),
                to: timestamp ? '' : shortJson(change.to),
                timestamp,
              };
            }),
    });
    const total = writes.length === 1 ? 1 : (earlier?.total ?? 0) + 1;
    this.windows.set(uid, { writes, total });
    // The cost of a check grows with the number of writes, so an object that stays busy is checked less often.
    return writes.length >= threshold && (total <= threshold * 2 || total % threshold === 0)
      ? writes
      : undefined;
  }

  forget(uid: string): void {
    this.windows.delete(uid);
  }
}

/** The value as JSON text. A long text is shortened, and ends in a hash of the full text. */
function shortJson(value: unknown): string {
  const text = value === undefined ? '' : JSON.stringify(value);
  if (text.length <= 100) return text;
  let hash = 0;
  for (let index = 0; index < text.length; index++) hash = (Math.imul(hash, 31) + text.charCodeAt(index)) | 0;
  return Array.from(text.slice(0, 80)).concat(`… ${hash}`).join('');
}
