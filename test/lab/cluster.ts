import { afterAll, beforeAll } from 'vitest';
import { type Api, apiOf } from './api.ts';
import { type ControlPlane, type ControlPlaneOptions, startControlPlane } from './control-plane.ts';

export { ApiError, crd } from './api.ts';

export type Cluster = ControlPlane & Api;

/**
 * A private control plane for the calling file or suite. The handle is filled in by `beforeAll`,
 * so read its fields inside hooks and tests. Pass `controllerManager: true` for garbage collection
 * and namespace deletion.
 */
export function useCluster(options?: ControlPlaneOptions): Cluster {
  const cluster = {} as Cluster;
  beforeAll(async () => {
    const plane = await startControlPlane(options);
    Object.assign(cluster, plane, apiOf(plane));
  });
  afterAll(() => cluster.stop?.());
  return cluster;
}
