import { setImmediate as nextTurn } from 'node:timers/promises';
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
