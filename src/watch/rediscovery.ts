import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from '../kube/cluster.ts';
import { resourceName } from '../model/objects.ts';

/** Discovery lags behind a CRD that comes or goes, so it is read again after each of these waits until it agrees. */
const WAITS_MS = [20, 50, 100, 250, 500, 1000, 2000, 5000];

export interface RediscoveryHooks {
  signal: AbortSignal;
  /** `cluster.types` is fresh. A kind that is new in it may have had writes `since` then. */
  onDiscovered(since: number): void;
  /** Another cluster answers at this address now. */
  onReplaced(): void;
  onError(error: unknown): void;
}

/** Reads discovery again when something suggests that it changed. Requests that come close together share a read. */
export class Rediscovery {
  private readonly cluster: Cluster;
  private readonly hooks: RediscoveryHooks;
  private readonly expected = new Map<string, boolean>();
  private since: number | undefined;
  private requests = 0;

  constructor(cluster: Cluster, hooks: RediscoveryHooks) {
    this.cluster = cluster;
    this.hooks = hooks;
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
    if (!running) this.run().catch((error: unknown) => this.hooks.onError(error));
  }

  private async run(): Promise<void> {
    const { signal } = this.hooks;
    try {
      for (let attempt = 0, round = 0; attempt < WAITS_MS.length; round++) {
        // A long run of changes, as when an operator is installed, is followed more slowly.
        await sleep(Math.max(WAITS_MS[attempt] ?? 0, Math.min(1000, round * 20)), undefined, { signal });
        const { requests } = this;
        const read = await this.read();
        for (const [resource, served] of this.expected)
          if (this.isServed(resource) === served) this.expected.delete(resource);
        if (read && requests === this.requests && this.expected.size === 0) return;
        attempt = requests === this.requests ? attempt + 1 : 0;
      }
    } finally {
      this.expected.clear();
      this.since = undefined;
    }
  }

  private async read(): Promise<boolean> {
    const { signal } = this.hooks;
    try {
      const [same] = await Promise.all([this.cluster.isSame(signal), this.cluster.rediscover(signal)]);
      signal.throwIfAborted();
      if (same) this.hooks.onDiscovered(this.since ?? 0);
      else this.hooks.onReplaced();
      return true;
    } catch (error) {
      this.hooks.onError(error);
      return false;
    }
  }
}
