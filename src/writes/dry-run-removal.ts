import type { Cluster } from '../kube/cluster.ts';
import { refOf, type KubeObject } from '../model/objects.ts';
import { guardedWrite } from './guard.ts';
import { obstacleTo, routeSpecFinalizer } from './preconditions.ts';
import { MAX_ATTEMPTS, WriteTarget } from './target.ts';

/**
 * A dry run of the guarded removal, which rejects with the server's `ApiError` if something would block it.
 * An object or finalizer that has gone in the meantime does not count as a refusal. The caller checks that the context is not read-only.
 */
export async function dryRunRemoval(
  cluster: Cluster,
  object: KubeObject,
  finalizer: string,
  signal?: AbortSignal,
): Promise<void> {
  const ref = refOf(object);
  const request = routeSpecFinalizer(
    { action: 'remove-finalizer', object: ref, finalizer, allowLive: true },
    object,
  );
  const target = await WriteTarget.of(cluster, ref, signal);
  let now: KubeObject | undefined = object;
  for (let attempt = 1; attempt <= MAX_ATTEMPTS && now && !obstacleTo(request, now); attempt++) {
    try {
      await target.dryRun(guardedWrite(request, now, target.type), signal);
      return;
    } catch (error) {
      now = await target.rereadAfterConflict(error, request, now, attempt, signal);
    }
  }
}
