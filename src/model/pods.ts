import { conditionsOf } from './conditions.ts';
import { at, listAt, textAt } from './json.ts';
import { kindKey, type KubeObject } from './objects.ts';

export function hasFinished(pod: KubeObject): boolean {
  return ['Succeeded', 'Failed'].includes(textAt(pod, 'status', 'phase') ?? '');
}

/** A terminating Pod is not ready, whatever its condition says. */
export function isPodReady(pod: KubeObject): boolean {
  const ready = conditionsOf(pod).some(({ type, status }) => type === 'Ready' && status === 'True');
  return ready && !pod.metadata.deletionTimestamp;
}

/** Whether a deleted Pod still waits for its kubelet, which confirms the stop with a second delete that has no grace period. */
export function awaitsKubelet(object: KubeObject): boolean {
  return kindKey(object) === 'Pod' && (object.metadata.deletionGracePeriodSeconds ?? 0) > 0;
}

/** A Pod uses a claim from when it is scheduled until it is deleted, even after it has finished. */
export function usesClaim(pod: KubeObject, claim: KubeObject): boolean {
  const claimOf = (volume: unknown): string | undefined =>
    at(volume, 'ephemeral') === undefined
      ? textAt(volume, 'persistentVolumeClaim', 'claimName')
      : `${pod.metadata.name}-${textAt(volume, 'name') ?? ''}`;
  return (
    Boolean(textAt(pod, 'spec', 'nodeName')) &&
    listAt(pod, 'spec', 'volumes').some((volume) => claimOf(volume) === claim.metadata.name)
  );
}
