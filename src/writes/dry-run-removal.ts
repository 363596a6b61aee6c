import type { Cluster } from '../kube/cluster.ts';
import { refOf, type KubeObject } from '../model/objects.ts';
import { guardedWrite } from './guard.ts';
import { obstacleTo, routed } from './preconditions.ts';
import { ATTEMPTS, Target } from './target.ts';

/**
 * A dry run of the guarded removal, which rejects with the server's `ApiError` if something would block it.
 * An object or finalizer that has gone meanwhile is no refusal. The caller checks that the context is not read-only.
 */
export async function dryRunRemoval(
  cluster: Cluster,
  object: KubeObject,
  finalizer: string,
  signal?: AbortSignal,
): Promise<void> {
  const ref = refOf(object);
  const request = routed({ action: 'remove-finalizer', object: ref, finalizer, allowLive: true }, object);
  const target = await Target.of(cluster, ref, signal);
  let now: KubeObject | undefined = object;
  for (let attempt = 1; attempt <= ATTEMPTS && now && !obstacleTo(request, now); attempt++) {
    try {
      await target.dryRun(guardedWrite(request, now, target.type), signal);
      return;
    } catch (error) {
      now = await target.afterRace(error, request, now, attempt, signal);
    }
  }
}
