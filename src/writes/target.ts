import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, resourcePath, type ApiResponse } from '../kube/api.ts';
import type { Cluster } from '../kube/cluster.ts';
import { LingerError } from '../model/errors.ts';
import { same, textAt } from '../model/json.ts';
import { labelOf, type KubeObject, type ObjectRef, type ResourceType } from '../model/objects.ts';
import { FIELD_MANAGER, type WriteRequest } from '../model/writes.ts';
import { guardedWrite, type GuardedWrite } from './guard.ts';
import { obstacleTo } from './preconditions.ts';

/** How often a write is tried while other clients keep winning the race. */
export const MAX_ATTEMPTS = 10;

/** The kind at the version asked for, since a field's path means something only in that version. */
export async function typeAt(
  cluster: Cluster,
  of: { apiVersion: string; kind: string },
  signal?: AbortSignal,
): Promise<ResourceType> {
  if (!cluster.typeAt(of)) await cluster.rediscover(signal);
  const type = cluster.typeAt(of);
  if (!type) throw new LingerError('not-found', cluster.whyNotServed(of));
  return type;
}

/** The object that a write is for: one name on one server. */
export class WriteTarget {
  readonly cluster: Cluster;
  readonly type: ResourceType;
  readonly ref: ObjectRef;

  private constructor(cluster: Cluster, type: ResourceType, ref: ObjectRef) {
    this.cluster = cluster;
    this.type = type;
    this.ref = ref;
  }

  static async of(cluster: Cluster, ref: ObjectRef, signal?: AbortSignal): Promise<WriteTarget> {
    return new WriteTarget(cluster, await typeAt(cluster, ref, signal), ref);
  }

  /** Whatever has the name now, which may be a new object with another UID. */
  read(signal?: AbortSignal): Promise<KubeObject | undefined> {
    return this.cluster.client.get(this.type, this.ref.namespace, this.ref.name, { signal });
  }

  path({ subresource }: GuardedWrite): string {
    return resourcePath(this.type, this.ref.namespace, this.ref.name, subresource);
  }

  dryRun(write: GuardedWrite, signal?: AbortSignal): Promise<ApiResponse> {
    // A DELETE with a body takes its options from there alone: in the query, `dryRun` would be ignored.
    const body = write.method === 'DELETE' ? { ...write.body, dryRun: ['All'] } : write.body;
    return this.#send({ ...write, body }, 'All', signal);
  }

  /** Takes no signal: cancelling a write under way would only hide its outcome. */
  write(write: GuardedWrite): Promise<ApiResponse> {
    return this.#send(write);
  }

  #send(write: GuardedWrite, dryRun?: string, signal?: AbortSignal): Promise<ApiResponse> {
    const { method, body } = write;
    return this.cluster.client.request({
      method,
      path: this.path(write),
      query: { dryRun, fieldManager: method === 'DELETE' ? undefined : FIELD_MANAGER },
      contentType: method === 'PATCH' ? 'application/json-patch+json' : undefined,
      body,
      signal,
      // Longer than a webhook may take, so that the server gets to name a slow one.
      timeoutMs: 40_000,
    });
  }

  /**
   * After a refusal of the write built from `before`: returns the newer object if another client changed it first, and throws `error` otherwise.
   * A failed test, a schema and a policy all answer 422, and a missing namespace 404, so only a new read can tell.
   */
  async rereadAfterConflict(
    error: unknown,
    request: WriteRequest,
    before: KubeObject,
    attempt: number,
    signal?: AbortSignal,
  ): Promise<KubeObject | undefined> {
    if (!(error instanceof ApiError) || ![404, 409, 422].includes(error.status)) throw error;
    if (attempt > 1) await sleep(Math.random() * 20 * attempt);
    const now = await this.read(signal);
    if (!now || obstacleTo(request, now)) return now;
    if (now.metadata.resourceVersion === before.metadata.resourceVersion) throw error;
    const patchTestFailed =
      textAt(error.body, 'message')?.startsWith('the server rejected our request') ?? false;
    const guardChanged = !same(
      guardedWrite(request, now, this.type),
      guardedWrite(request, before, this.type),
    );
    if (patchTestFailed || guardChanged || error.status === 409) return now;
    throw error;
  }

  tooManyConflicts(): LingerError {
    return new LingerError(
      'api',
      `Another client changed ${labelOf(this.ref)} during each of ${MAX_ATTEMPTS} attempts. Its timeline shows which client. Wait until it is done, then try again.`,
    );
  }

  /** The server's refusal, reworded where it would mislead. */
  refusal(error: ApiError): string {
    const { namespace } = this.ref;
    return error.status === 404 && namespace && textAt(error.body, 'details', 'kind') === 'namespaces'
      ? `The object is still stored, but its namespace "${namespace}" is gone, and the server accepts no write there. Create that namespace again, then retry.`
      : error.message;
  }
}
