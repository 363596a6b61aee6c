import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { apiOf, type Api } from '../api.ts';
import type { ControlPlane } from '../control-plane.ts';

export interface StageOptions {
  /** Multiplies every pause of the scenes. Default 1, the speed for people. */
  pace?: number;
  /** False plays the recurring scenes only once; each has a function to play it again. Default true. */
  repeat?: boolean;
  /** Hears of each failure of a background loop, which then starts over. */
  onError?: (error: unknown) => void;
}

/** What the scenes share: a cluster, a clock, and loops that end together. */
export interface Stage {
  plane: ControlPlane;
  api: Api;
  signal: AbortSignal;
  pause(seconds: number): Promise<void>;
  /** Runs `step` in the background, and again `seconds` after each time it ends or fails. */
  loop(seconds: number, step: () => Promise<unknown>): void;
  /** Plays `step` again and again with a pause before each, unless `repeat` is off. */
  recur(seconds: number, step: () => Promise<unknown>): void;
  /** Makes a thing the first time that its key is asked for. */
  once<T>(key: string, make: () => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/** The control plane must run the controller manager. */
export function openStage(plane: ControlPlane, options: StageOptions = {}): Stage {
  const closing = new AbortController();
  const { signal } = closing;
  setMaxListeners(0, signal);
  const loops: Promise<void>[] = [];
  const made = new Map<string, Promise<unknown>>();
  const pause: Stage['pause'] = (seconds) =>
    sleep(seconds * 1000 * (options.pace ?? 1), undefined, { signal });

  const loop: Stage['loop'] = (seconds, step) => {
    const repeat = async (): Promise<void> => {
      while (!signal.aborted) {
        await step().catch((error) => error.name === 'AbortError' || options.onError?.(error));
        await sleep(seconds * 1000, undefined, { signal }).catch(() => {});
      }
    };
    loops.push(repeat());
  };

  return {
    plane,
    api: apiOf(plane),
    signal,
    pause,
    loop,
    recur(seconds, step) {
      if (options.repeat !== false) loop(0, () => pause(seconds).then(step));
    },
    once<T>(key: string, make: () => Promise<T>) {
      if (!made.has(key)) made.set(key, make());
      return made.get(key) as Promise<T>;
    },
    async close() {
      closing.abort();
      await Promise.all(loops);
    },
  };
}

/** Kubernetes' `Time`: whole seconds. */
export const now = (): string => new Date().toISOString().replace(/\.\d+/, '');

/** Kubernetes' `MicroTime`. */
export const microNow = (): string => new Date().toISOString().replace('Z', '000Z');
