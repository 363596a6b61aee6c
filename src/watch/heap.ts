import { setFlagsFromString } from 'node:v8';

/**
 * Call in a process that reads a long stream. Where memory is plentiful, V8 lets garbage grow to several times what
 * is live before it collects, which doubled the peak.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--heap-growing-percent=40');
}
