import { Timer, type Clock } from '../async/clock.ts';
import type { WatchEvent } from '../kube/api.ts';
import { ClusterReplacedError, type Cluster } from '../kube/cluster.ts';
import type { WatchClient } from '../kube/reflector.ts';

/** Watches are renewed all the time. Those that bring no change share one check in this time. */
const IDLE_CHECK_MS = 5000;

export interface IdentityCheckOptions {
  clock: Clock;
  signal: AbortSignal;
  onReplaced(error: ClusterReplacedError): void;
}

/**
 * Keeps the answers of another cluster out of this cluster's history. A proxy can switch to a rebuilt cluster
 * without any error, so an answer is used only after a check that started after the answer arrived.
 */
export class IdentityCheck implements WatchClient {
  private readonly cluster: Cluster;
  private readonly options: IdentityCheckOptions;
  private running: Promise<unknown> = Promise.resolve();
  /** The check that has not started yet, which all new callers share. */
  private next: Promise<void> | undefined;
  private started = 0;
  /** The number of the last check that passed. */
  private passed = 0;
  private readonly idleCheck: Timer;

  constructor(cluster: Cluster, options: IdentityCheckOptions) {
    this.cluster = cluster;
    this.options = options;
    // `check` reports a replaced cluster, and the watches report any other failure.
    this.idleCheck = new Timer(options.clock, () => void this.confirm().catch(() => undefined));
    options.signal.addEventListener('abort', () => this.idleCheck.cancel());
  }

  /** Resolves if every answer that has arrived so far came from the cluster that was opened. */
  confirm(): Promise<void> {
    if (!this.cluster.hasUid) return Promise.resolve();
    this.next ??= this.running.then(() => {
      const check = this.check();
      this.next = undefined;
      this.running = check.catch(() => undefined);
      return check;
    });
    return this.next;
  }

  async *list(...request: Parameters<WatchClient['list']>): ReturnType<WatchClient['list']> {
    for await (const page of this.cluster.client.list(...request)) {
      await this.confirm();
      yield page;
    }
  }

  async watch(...request: Parameters<WatchClient['watch']>): ReturnType<WatchClient['watch']> {
    const batches = await this.cluster.client.watch(...request);
    if (!this.options.signal.aborted) this.idleCheck.start(IDLE_CHECK_MS);
    return this.afterCheck(batches, this.started + 1);
  }

  /** Holds back the first change of a watch until a check that started after the watch was opened has passed. */
  private async *afterCheck(
    batches: AsyncIterable<Iterable<WatchEvent>>,
    check: number,
  ): AsyncIterable<Iterable<WatchEvent>> {
    for await (const batch of batches) {
      if (this.passed >= check || !this.cluster.hasUid) yield batch;
      else {
        const events = [...batch];
        if (events.some(({ type }) => type !== 'BOOKMARK')) await this.confirm();
        yield events;
      }
    }
  }

  private async check(): Promise<void> {
    const number = ++this.started;
    try {
      await this.cluster.assertSame(this.options.signal);
      this.passed = number;
    } catch (error) {
      if (error instanceof ClusterReplacedError) this.options.onReplaced(error);
      throw error;
    }
  }
}
