import { NoAnswerError } from './api.ts';
import type { Link } from './link.ts';

const SLOTS = 8;
/** A request spends a round trip on the wire, where it costs the server nothing. So a distant server gets more slots. */
const DISTANT = { fromMs: 40, msPerSlot: 2.5, maxSlots: 48 };
/** The share of the slots for an API that has not answered yet, or has stopped answering. */
const SHARE_UNTIL_ANSWERED = 1 / 4;
const OVERDUE_MS = 5000;

interface QueuedRequest {
  api: string;
  overdue: boolean;
  start(): void;
  fail(error: Error): void;
}

/**
 * Limits the list requests that run at once. A group-version can be an aggregated API that hangs, so it gets
 * all slots only after it has answered. Up to eight overdue requests do not count against the limit.
 */
export class ListQueue {
  #waiting: QueuedRequest[] = [];
  readonly #running = new Set<QueuedRequest>();
  readonly #answering = new Set<string>();
  readonly #link: Pick<Link, 'roundTripMs' | 'dialError'>;

  constructor(link: Pick<Link, 'roundTripMs' | 'dialError'>) {
    this.#link = link;
  }

  /** An urgent request goes first: a next page, whose snapshot may expire, or a read that waits behind a list of all kinds. */
  async run<T>(
    api: string,
    isUrgent: boolean,
    signal: AbortSignal | undefined,
    request: () => Promise<T>,
  ): Promise<T> {
    const queued = await this.#wait(api, isUrgent, signal);
    const timer = setTimeout(() => {
      queued.overdue = true;
      this.#answering.delete(api);
      this.#advance();
    }, OVERDUE_MS);
    try {
      const result = await request();
      this.#answering.add(api);
      return result;
    } catch (error) {
      // Otherwise each eight would wait for an attempt of their own, and an outage would take half a minute to show.
      if (error instanceof Error && error === this.#link.dialError)
        for (const other of this.#waiting) other.fail(error);
      if (error instanceof NoAnswerError && !this.#answering.has(api)) {
        for (const other of this.#waiting.filter((other) => other.api === api)) other.fail(error);
      }
      throw error;
    } finally {
      clearTimeout(timer);
      this.#running.delete(queued);
      this.#advance();
    }
  }

  #wait(api: string, isUrgent: boolean, signal: AbortSignal | undefined): Promise<QueuedRequest> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      // A derived signal avoids adding hundreds of listeners to the caller's signal.
      const own = AbortSignal.any(signal ? [signal] : []);
      const cancel = (): void => queued.fail(own.reason as Error);
      const leave = (): void => {
        own.removeEventListener('abort', cancel);
        this.#waiting = this.#waiting.filter((other) => other !== queued);
      };
      const queued: QueuedRequest = {
        api,
        overdue: false,
        start: () => {
          leave();
          this.#running.add(queued);
          resolve(queued);
        },
        fail: (error) => {
          leave();
          reject(error);
        },
      };
      own.addEventListener('abort', cancel);
      this.#waiting = isUrgent ? [queued, ...this.#waiting] : [...this.#waiting, queued];
      this.#advance();
    });
  }

  #advance(): void {
    const extra = Math.max(0, (this.#link.roundTripMs ?? 0) - DISTANT.fromMs) / DISTANT.msPerSlot;
    const slots = Math.min(SLOTS + Math.floor(extra), DISTANT.maxSlots);
    for (const queued of this.#waiting) {
      const running = [...this.#running];
      if (running.length >= slots + SLOTS || running.filter(({ overdue }) => !overdue).length >= slots)
        return;
      const sameApi = running.filter(({ api }) => api === queued.api).length;
      if (sameApi < slots * SHARE_UNTIL_ANSWERED || this.#answering.has(queued.api)) queued.start();
    }
  }
}
