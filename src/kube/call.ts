import { setMaxListeners } from 'node:events';
import { LingerError } from '../model/errors.ts';
import { ApiError, NoAnswerError } from './api.ts';
import { connectionError } from './dial.ts';
import type { Endpoint } from './endpoint.ts';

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

  setDeadline(milliseconds: number): void {
    clearTimeout(this.#timer);
    this.#deadline = Date.now() + milliseconds;
    if (milliseconds === Infinity) return;
    this.#timer = setTimeout(
      () => this.#controller.abort(new NoAnswerError(this.#endpoint.server)),
      milliseconds,
    );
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
