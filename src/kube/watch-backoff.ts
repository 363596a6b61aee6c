import { Backoff } from '../async/backoff.ts';
import type { Clock } from '../async/clock.ts';
import type { LingerError } from '../model/errors.ts';
import { ApiError } from './api.ts';

type RetryCause = 'outage' | 'refusal' | 'ended' | 'relist' | 'rights-lost';

/** With a dial that takes 10 s to fail, this maximum still resumes within 30 s of the server's return. */
const LIMITS = { firstMs: 500, maxMs: 15_000 };
/** Rights take a person some time to renew, and each refusal is a line in the cluster's audit log. */
const RIGHTS_LIMITS = { firstMs: 2000, maxMs: 60_000 };
const LOGIN_WAIT_MS = 15_000;
const MAX_RETRY_AFTER_MS = 300_000;

/**
 * The waits of one reflector. Each cause has its own back-off, because a server that returns from a long outage
 * answers 429 and then 410, and those must not each cost the maximum wait.
 */
export class WatchBackoff {
  readonly #clock: Clock;
  readonly #byCause = new Map<RetryCause, Backoff>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  next(cause: RetryCause): number {
    const backoff =
      this.#byCause.get(cause) ??
      new Backoff(cause === 'rights-lost' ? RIGHTS_LIMITS : LIMITS, () => this.#clock.random());
    this.#byCause.set(cause, backoff);
    return backoff.next();
  }

  after(error: LingerError): number {
    const answer = error instanceof ApiError ? error : undefined;
    const isLogin = error.problem === 'unauthorized' || error.problem === 'bad-kubeconfig';
    const required = isLogin ? LOGIN_WAIT_MS : Math.min(answer?.retryAfterMs ?? 0, MAX_RETRY_AFTER_MS);
    const own = this.next(answer && answer.status < 500 ? 'refusal' : 'outage');
    return Math.max(own, required + Math.min(required, 5000) * this.#clock.random());
  }

  reset(): void {
    this.#byCause.clear();
  }
}
