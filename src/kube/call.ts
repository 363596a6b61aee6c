import { setMaxListeners } from 'node:events';
import { LingerError } from '../model/errors.ts';
import { ApiError, NoAnswerError } from './api.ts';
import { connectionError } from './dial.ts';
import type { Endpoint } from './endpoint.ts';
import type { Link } from './link.ts';

/** On a narrow link an answer queues behind the others, so its deadline waits until they pause for this long. */
const PAUSE_MS = 1000;
/** The API server gives up on a request after a minute. This leaves time for the buffers of a tunnel to drain. */
const MAX_QUEUED_MS = 120_000;

/** One request's deadline and cancellation. */
export class Call {
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  readonly #endpoint: Endpoint;
  readonly #sources: AbortSignal[];
  readonly #cancel = (): void => this.#controller.abort(cancelled());
  #timer: NodeJS.Timeout | undefined;
  #deadline = Infinity;

  constructor(endpoint: Endpoint, closed: AbortSignal, caller: AbortSignal | undefined) {
    this.#endpoint = endpoint;
    this.#sources = caller ? [closed, caller] : [closed];
    for (const source of this.#sources) {
      setMaxListeners(0, source);
      source.addEventListener('abort', this.#cancel);
      if (source.aborted) this.#cancel();
    }
  }

  /** With a `link`, the deadline does not pass while other answers are arriving on it. */
  setDeadline(milliseconds: number, link?: Link): void {
    clearTimeout(this.#timer);
    this.#deadline = Date.now() + milliseconds;
    if (milliseconds === Infinity) return;
    const expire = (): void => {
      if (link && link.quietMs < PAUSE_MS && Date.now() < this.#deadline + MAX_QUEUED_MS)
        this.#timer = setTimeout(expire, PAUSE_MS);
      else this.#controller.abort(new NoAnswerError(this.#endpoint.server));
    };
    this.#timer = setTimeout(expire, milliseconds);
  }

  end(): void {
    clearTimeout(this.#timer);
    for (const source of this.#sources) source.removeEventListener('abort', this.#cancel);
  }

  /** Ends the call, and returns the real cause of an error that was thrown during it. */
  fail(error: unknown): LingerError {
    this.end();
    if (this.signal.aborted) return this.signal.reason as LingerError;
    // Timers stop while the machine sleeps, but the date moves on.
    if (Date.now() > this.#deadline && !(error instanceof ApiError))
      return new NoAnswerError(this.#endpoint.server);
    return connectionError(this.#endpoint, error);
  }
}

export function cancelled(): LingerError {
  return new LingerError('cancelled', 'Cancelled.');
}
