import { NoAnswerError } from './api.ts';

const SLOTS = 8;
/** The limit for an API that has not answered yet, or has stopped answering. */
const MAX_SLOTS_UNTIL_ANSWERED = 2;
const OVERDUE_MS = 5000;

interface QueuedRequest {
  api: string;
  overdue: boolean;
  start(): void;
  fail(error: Error): void;
}

/**
 * Lets eight list requests run at once. A group-version can be an aggregated API that hangs, so it gets more
 * than two slots only after it has answered. Up to eight overdue requests do not count against the limit.
 */
export class ListQueue {
  #waiting: QueuedRequest[] = [];
  readonly #running = new Set<QueuedRequest>();
  readonly #answering = new Set<string>();

  /** The next page of a list goes first, so that the list's snapshot does not expire in the queue. */
  async run<T>(
    api: string,
    isNextPage: boolean,
    signal: AbortSignal | undefined,
    request: () => Promise<T>,
  ): Promise<T> {
    const queued = await this.#wait(api, isNextPage, signal);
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

  #wait(api: string, isNextPage: boolean, signal: AbortSignal | undefined): Promise<QueuedRequest> {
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
      this.#waiting = isNextPage ? [queued, ...this.#waiting] : [...this.#waiting, queued];
      this.#advance();
    });
  }

  #advance(): void {
    for (const queued of this.#waiting) {
      const running = [...this.#running];
      if (running.length >= 2 * SLOTS || running.filter(({ overdue }) => !overdue).length >= SLOTS) return;
      const sameApi = running.filter(({ api }) => api === queued.api).length;
      if (sameApi < MAX_SLOTS_UNTIL_ANSWERED || this.#answering.has(queued.api)) queued.start();
    }
  }
}
