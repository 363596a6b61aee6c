import { SilenceError } from './api.ts';

const SLOTS = 8;
/** The most slots for an API that has yet to answer, or has stopped answering. */
const DOUBTFUL_SLOTS = 2;
const OVERDUE_MS = 5000;

interface Turn {
  api: string;
  overdue: boolean;
  start(): void;
  fail(error: Error): void;
}

/**
 * Lets eight list requests run at once. One group-version can be a server of its own that hangs,
 * so it must answer to get more than two, and up to eight overdue requests stop counting.
 */
export class ListQueue {
  #waiting: Turn[] = [];
  readonly #running = new Set<Turn>();
  readonly #answering = new Set<string>();

  /** A list that is under way goes first, so that its snapshot does not expire in the queue. */
  async run<T>(
    api: string,
    underWay: boolean,
    signal: AbortSignal | undefined,
    request: () => Promise<T>,
  ): Promise<T> {
    const turn = await this.#wait(api, underWay, signal);
    const timer = setTimeout(() => {
      turn.overdue = true;
      this.#answering.delete(api);
      this.#advance();
    }, OVERDUE_MS);
    try {
      const result = await request();
      this.#answering.add(api);
      return result;
    } catch (error) {
      if (error instanceof SilenceError && !this.#answering.has(api)) {
        for (const other of this.#waiting.filter((other) => other.api === api)) other.fail(error);
      }
      throw error;
    } finally {
      clearTimeout(timer);
      this.#running.delete(turn);
      this.#advance();
    }
  }

  #wait(api: string, underWay: boolean, signal: AbortSignal | undefined): Promise<Turn> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      // A signal of its own keeps hundreds of listeners off the caller's.
      const own = AbortSignal.any(signal ? [signal] : []);
      const cancel = (): void => turn.fail(own.reason as Error);
      const leave = (): void => {
        own.removeEventListener('abort', cancel);
        this.#waiting = this.#waiting.filter((other) => other !== turn);
      };
      const turn: Turn = {
        api,
        overdue: false,
        start: () => {
          leave();
          this.#running.add(turn);
          resolve(turn);
        },
        fail: (error) => {
          leave();
          reject(error);
        },
      };
      own.addEventListener('abort', cancel);
      this.#waiting = underWay ? [turn, ...this.#waiting] : [...this.#waiting, turn];
      this.#advance();
    });
  }

  #advance(): void {
    for (const turn of this.#waiting) {
      const running = [...this.#running];
      if (running.length >= 2 * SLOTS || running.filter(({ overdue }) => !overdue).length >= SLOTS) return;
      const alike = running.filter(({ api }) => api === turn.api).length;
      if (alike < DOUBTFUL_SLOTS || this.#answering.has(turn.api)) turn.start();
    }
  }
}
