import { Backoff } from '../async/backoff.ts';
import type { Clock } from '../async/clock.ts';
import type { Cluster } from '../kube/cluster.ts';
import { resourceName } from '../model/objects.ts';
import type { IdentityCheck } from './identity-check.ts';

/** Discovery lags behind a CRD that is added or deleted, so it is read again after each of these waits until it agrees. */
const WAITS_MS = [20, 50, 100, 250, 500, 1000, 2000, 5000];

export interface RediscoveryOptions {
  clock: Clock;
  signal: AbortSignal;
  /** `cluster.types` is fresh. A kind that is new in it may have had writes `since` then. */
  onDiscovered(since: number): void;
  onError(error: unknown): void;
}

/** Reads discovery again when something suggests that it changed. Requests that come close together share a read. */
export class Rediscovery {
  private readonly cluster: Cluster;
  private readonly identity: IdentityCheck;
  private readonly options: RediscoveryOptions;
  private readonly expected = new Map<string, boolean>();
  private since: number | undefined;
  private requests = 0;

  constructor(cluster: Cluster, identity: IdentityCheck, options: RediscoveryOptions) {
    this.cluster = cluster;
    this.identity = identity;
    this.options = options;
  }

  get running(): boolean {
    return this.since !== undefined;
  }

  isServed(resource: string): boolean {
    return this.cluster.types.some((type) => resourceName(type) === resource);
  }

  /** `since` is the earliest that the change can have happened; `expected` is what discovery should come to show. */
  request(since: number, expected?: { resource: string; served: boolean }): void {
    const { running } = this;
    this.requests++;
    this.since = Math.min(since, this.since ?? since);
    if (expected) this.expected.set(expected.resource, expected.served);
    if (!running) this.run().catch((error: unknown) => this.options.onError(error));
  }

  private async run(): Promise<void> {
    const { clock, signal } = this.options;
    const backoff = new Backoff(WAITS_MS);
    try {
      for (let round = 0; backoff.attempts < WAITS_MS.length; round++) {
        // A long run of changes, as when an operator is installed, is followed more slowly.
        await clock.sleep(Math.max(backoff.next(), Math.min(1000, round * 20)), signal);
        const { requests } = this;
        const read = await this.read();
        for (const [resource, served] of this.expected)
          if (this.isServed(resource) === served) this.expected.delete(resource);
        if (read && requests === this.requests && this.expected.size === 0) return;
        if (requests !== this.requests) backoff.reset();
      }
    } finally {
      this.expected.clear();
      this.since = undefined;
    }
  }

  private async read(): Promise<boolean> {
    const { signal } = this.options;
    try {
      await this.cluster.rediscover(signal);
      await this.identity.confirm();
      signal.throwIfAborted();
      this.options.onDiscovered(this.since ?? 0);
      return true;
    } catch (error) {
      this.options.onError(error);
      return false;
    }
  }
}
