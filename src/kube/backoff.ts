import type { Clock } from '../async/clock.ts';
import type { LingerError } from '../model/errors.ts';
import { ApiError } from './api.ts';

type Trouble = 'outage' | 'refusal' | 'ended' | 'relist';

const FIRST_MS = 500;
/** With a dial that takes 10 s to fail, this still resumes within 30 s of the server's return. */
const LONGEST_MS = 15_000;
const LOGIN_MS = 15_000;
const LONGEST_RETRY_AFTER_MS = 300_000;

/**
 * Jittered waits that double. Each sort of trouble counts apart, since a server that is back from
 * a long outage answers 429 and then 410, and those must not each cost the longest wait.
 */
export class Backoff {
  readonly #clock: Clock;
  readonly #counts = new Map<Trouble, number>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  next(trouble: Trouble): number {
    const count = this.#counts.get(trouble) ?? 0;
    this.#counts.set(trouble, count + 1);
    return Math.min(LONGEST_MS, FIRST_MS * 2 ** count) * (0.5 + this.#clock.random() / 2);
  }

  after(error: LingerError): number {
    const answer = error instanceof ApiError ? error : undefined;
    const login = error.problem === 'unauthorized' || error.problem === 'bad-kubeconfig';
    const asked = login ? LOGIN_MS : Math.min(answer?.retryAfterMs ?? 0, LONGEST_RETRY_AFTER_MS);
    const own = this.next(answer && answer.status < 500 ? 'refusal' : 'outage');
    return Math.max(own, asked + Math.min(asked, 5000) * this.#clock.random());
  }

  reset(): void {
    this.#counts.clear();
  }
}
