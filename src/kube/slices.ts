import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';

const SLICE_MS = 20;
const oneAtATime = pLimit(1);
let busyMs = 0;

/**
 * Works through one batch at a time for the whole process, and lets the event loop run after each slice.
 * The events of hundreds of busy watches then wait as unread bytes, and requests from the editor still get their answers.
 */
export function processInSlices<Item>(items: Iterable<Item>, handle: (item: Item) => void): Promise<void> {
  return oneAtATime(async () => {
    let began = performance.now();
    for (const item of items) {
      handle(item);
      if (busyMs + performance.now() - began < SLICE_MS) continue;
      await nextTurn();
      busyMs = 0;
      began = performance.now();
    }
    busyMs += performance.now() - began;
  });
}

/** A stream is busy after `chunks` small chunks in a row, each within `gapMs` of the last. */
const BUSY = { chunks: 50, gapMs: 80, smallBytes: 48 << 10 };
const COLLECT_MS = 40;

/**
 * Lets the chunks of a busy stream collect for a moment. One transaction and one wake-up then serve several events.
 * A stream that is quiet, or that is behind, is passed on at once.
 */
export async function* collectWhenBusy(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  let streak = 0;
  let lastAt = -Infinity;
  for await (const chunk of chunks) {
    streak = performance.now() - lastAt < BUSY.gapMs ? streak + 1 : 0;
    lastAt = performance.now();
    yield chunk;
    if (streak >= BUSY.chunks && chunk.length < BUSY.smallBytes) await sleep(COLLECT_MS);
  }
}
