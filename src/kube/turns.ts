import { setImmediate as nextTurn } from 'node:timers/promises';
import pLimit from 'p-limit';

const SLICE_MS = 20;
const oneAtATime = pLimit(1);
let busy = 0;

/**
 * Works through one batch at a time for the whole process, and lets the event loop run after each slice.
 * Hundreds of flooded watches then wait as unread bytes, and requests from the editor still get their answers.
 */
export function inTurn<Item>(items: Iterable<Item>, take: (item: Item) => void): Promise<void> {
  return oneAtATime(async () => {
    let began = performance.now();
    for (const item of items) {
      take(item);
      if (busy + performance.now() - began < SLICE_MS) continue;
      await nextTurn();
      busy = 0;
      began = performance.now();
    }
    busy += performance.now() - began;
  });
}
