import pLimit from 'p-limit';

/** Few enough to leave the API server and its webhooks room for everyone else. */
const AT_ONCE = 4;

export interface BulkOptions<Item, Result> {
  run: (item: Item) => Promise<Result>;
  /** The result for an item whose run threw. */
  failed: (item: Item, error: unknown) => Result;
  /** The result for an item that had not begun when `signal` fired. Those under way are finished. */
  cancelled: (item: Item) => Result;
  signal: AbortSignal;
  progress?: (done: number) => void;
}

/** One result for each item, in their order, whatever happens to the others. */
export function runBulk<Item, Result>(
  items: readonly Item[],
  { run, failed, cancelled, signal, progress }: BulkOptions<Item, Result>,
): Promise<Result[]> {
  let done = 0;
  return pLimit(AT_ONCE).map(items, async (item) => {
    if (signal.aborted) return cancelled(item);
    const result = await run(item).catch((error: unknown) => failed(item, error));
    progress?.(++done);
    return result;
  });
}
