import { afterAll, beforeAll } from 'vitest';
import { apiOf, type Api } from './api.ts';
import { startControlPlane, type ControlPlane, type ControlPlaneOptions } from './control-plane.ts';

export { crd } from './api.ts';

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
