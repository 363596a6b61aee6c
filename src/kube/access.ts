import { at, textAt } from '../model/json.ts';
import type { ResourceType } from '../model/objects.ts';
import type { KubeClient } from './api.ts';

export interface Action {
  verb: string;
  type: Pick<ResourceType, 'group' | 'plural' | 'namespaced'>;
  namespace?: string;
  name?: string;
  subresource?: string;
}

/** Asks the server whether this user may do something. Undefined if the server does not give a clear answer. */
export async function canI(
  client: KubeClient,
  { verb, type, namespace, name, subresource }: Action,
): Promise<boolean | undefined> {
  // The server authorizes a request for a Namespace as one inside that namespace.
  const own = type.group === '' && type.plural === 'namespaces' ? name : undefined;
  const resourceAttributes = {
    verb,
    group: type.group,
    resource: type.plural,
    namespace: type.namespaced ? namespace : own,
    name,
    subresource,
  };
  try {
    const { body } = await client.request({
      method: 'POST',
      path: '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
      body: {
        apiVersion: 'authorization.k8s.io/v1',
        kind: 'SelfSubjectAccessReview',
        spec: { resourceAttributes },
      },
      timeoutMs: 10_000,
    });
    const allowed = at(body, 'status', 'allowed');
    if (allowed === true) return true;
    const unsure = textAt(body, 'status', 'evaluationError') && at(body, 'status', 'denied') !== true;
    return allowed === false && !unsure ? false : undefined;
  } catch {
    return undefined;
  }
}
