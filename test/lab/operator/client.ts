import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Api, Json } from '../api.ts';
import { now } from './stage.ts';

/** The field manager of a Go operator, whose binary Kubebuilder names `manager`. */
export const MANAGER = 'manager';

export type Client = ReturnType<typeof clientOf>;

/** The calls of a controller-runtime client. Like those, each writes the whole object and refreshes it in place. */
export function clientOf(api: Api, component: string) {
  async function write(object: Json, subresource?: string): Promise<void> {
    Object.assign(object, await api.put(object, { manager: MANAGER, subresource }));
  }

  return {
    update: (object: Json) => write(object),
    updateStatus: (object: Json) => write(object, 'status'),

    /** Sets status fields and conditions (`Ready: ['True', 'Reason', 'Message']`), and writes if that changed anything. */
    async report(object: Json, fields: object, conditions: Record<string, string[]> = {}): Promise<void> {
      const observedGeneration = object.metadata.generation;
      const list: Json[] = structuredClone(object.status?.conditions ?? []);
      for (const [type, [status, reason, message = '']] of Object.entries(conditions)) {
        if (!list.some((condition) => condition.type === type)) list.push({ type });
        const condition = list.find((entry) => entry.type === type);
        if (condition.status !== status) condition.lastTransitionTime = now();
        Object.assign(condition, { status, reason, message });
      }
      const status = { ...object.status, ...fields, observedGeneration, conditions: list };
      if (!isDeepStrictEqual(status, object.status)) await write(Object.assign(object, { status }), 'status');
    },

    async event(object: Json, reason: string, message: string, type = 'Normal'): Promise<void> {
      const { name, namespace, uid, resourceVersion } = object.metadata;
      const event = {
        apiVersion: 'v1',
        kind: 'Event',
        metadata: { name: `${name}.${randomBytes(8).toString('hex')}`, namespace },
        involvedObject: {
          apiVersion: object.apiVersion,
          kind: object.kind,
          name,
          namespace,
          uid,
          resourceVersion,
        },
        source: { component },
        type,
        reason,
        message,
        count: 1,
        firstTimestamp: now(),
        lastTimestamp: now(),
      };
      await api.create(event, { manager: MANAGER });
    },
  };
}

/** Changes the object in memory, and returns whether it had to. */
export function addFinalizer({ metadata }: Json, finalizer: string): boolean {
  if (metadata.finalizers?.includes(finalizer)) return false;
  metadata.finalizers = [...(metadata.finalizers ?? []), finalizer];
  return true;
}

/** Changes the object in memory, and returns whether it had to. */
export function removeFinalizer({ metadata }: Json, finalizer: string): boolean {
  if (!metadata.finalizers?.includes(finalizer)) return false;
  metadata.finalizers = metadata.finalizers.filter((name: string) => name !== finalizer);
  return true;
}
