import { at, textAt } from '../model/json.ts';
import type { ResourceType } from '../model/objects.ts';
import type { ServiceAccount } from '../model/rbac.ts';
import { READ_TIMEOUT_MS } from '../watch/list-all-kinds.ts';
import type { Reads } from './reads.ts';

/** Asks the server's authorizers about a service account. A review stores nothing. Undefined when the server gives no clear answer. */
export async function mayAccountWrite(
  { cluster, signal }: Reads,
  account: ServiceAccount,
  { group, plural }: ResourceType,
  namespace: string,
  subresource?: 'status',
): Promise<boolean | undefined> {
  const review = async (verb: string): Promise<boolean | undefined> => {
    const { body } = await cluster.client.request({
      method: 'POST',
      path: '/apis/authorization.k8s.io/v1/subjectaccessreviews',
      body: {
        apiVersion: 'authorization.k8s.io/v1',
        kind: 'SubjectAccessReview',
        spec: {
          user: `system:serviceaccount:${account.namespace}:${account.name}`,
          groups: [
            'system:authenticated',
            'system:serviceaccounts',
            `system:serviceaccounts:${account.namespace}`,
          ],
          resourceAttributes: { verb, group, resource: plural, subresource, namespace },
        },
      },
      signal,
      timeoutMs: READ_TIMEOUT_MS,
    });
    if (at(body, 'status', 'allowed') === true) return true;
    // A binding to a role that is gone is reported as an error too, and is a plain denial.
    return /^$|not found/.test(textAt(body, 'status', 'evaluationError') ?? '') ? false : undefined;
  };
  try {
    return (await review('update')) || (await review('patch'));
  } catch {
    return undefined;
  }
}
