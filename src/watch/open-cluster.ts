import { Backoff } from '../async/backoff.ts';
import type { Clock } from '../async/clock.ts';
import { Cluster, ClusterReplacedError, type ClusterOptions } from '../kube/cluster.ts';
import { problemOf } from '../model/errors.ts';

const RETRY = { firstMs: 1000, maxMs: 20_000 };

export interface OpenOptions {
  clock: Clock;
  signal: AbortSignal;
  /** Called before each new attempt. Without it, there is only one attempt. */
  onRetry?: (error: unknown) => void;
}

/** Connects, and tries again while the cluster is down or starting. An error that the user must fix is thrown. */
export async function openCluster(
  spec: ClusterOptions & { clusterId?: string },
  { clock, signal, onRetry }: OpenOptions,
): Promise<Cluster> {
  const backoff = new Backoff(RETRY, () => clock.random());
  for (;;) {
    try {
      const cluster = await Cluster.open(spec, signal);
      if (!signal.aborted && (spec.clusterId ?? cluster.id) === cluster.id) return cluster;
      await cluster.close();
      signal.throwIfAborted();
      throw new ClusterReplacedError(cluster.client.context);
    } catch (error) {
      if (!onRetry || !['unreachable', 'api'].includes(problemOf(error) ?? '')) throw error;
      onRetry(error);
      await clock.sleep(backoff.next(), signal);
    }
  }
}
