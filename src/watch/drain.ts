import { abortable, type Clock } from '../async/clock.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { Source } from './source.ts';
import type { Watcher } from './watcher.ts';

/** The writes in flight have arrived once nothing has changed for this long. */
const QUIET_MS = 300;
const MAX_WAIT_MS = 2000;
const ANSWER_TIMEOUT_MS = 5000;
const POLL_MS = 50;

/**
 * Waits a short time for the writes that are in flight, and for the schemas that they need.
 * Resolves to false if the server does not answer, since a dead connection looks like a quiet cluster.
 */
export async function drain(
  source: Source,
  cluster: Cluster,
  watcher: Watcher,
  clock: Clock,
): Promise<boolean> {
  const answered = succeedsWithin(ANSWER_TIMEOUT_MS, clock, (signal) => cluster.assertSame(signal));
  let changedAt = clock.now();
  const unsubscribe = source.subscribe(() => (changedAt = clock.now()));
  await succeedsWithin(MAX_WAIT_MS, clock, async (signal) => {
    while (clock.now() - changedAt < QUIET_MS || watcher.catchingUp) await clock.sleep(POLL_MS, signal);
  });
  unsubscribe();
  await succeedsWithin(MAX_WAIT_MS, clock, (signal) => abortable(watcher.schemas.idle(), signal));
  return answered;
}

function succeedsWithin(
  milliseconds: number,
  clock: Clock,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<boolean> {
  const timeout = new AbortController();
  const cancel = clock.after(milliseconds, () => timeout.abort());
  return work(timeout.signal)
    .then(
      () => true,
      () => false,
    )
    .finally(cancel);
}
