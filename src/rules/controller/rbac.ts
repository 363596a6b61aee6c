import { grantsOf, type Rbac } from '../../model/rbac.ts';
import type { ClusterFacts } from '../cause-context.ts';

const GROUP = 'rbac.authorization.k8s.io';

/** Reads all roles and bindings. If the user may not list them in all namespaces, reads those of one namespace. */
export async function readRbac(facts: ClusterFacts, namespace: string): Promise<Rbac> {
  const within = (scope: string): Promise<Rbac> =>
    facts.cached(`rbac ${scope}`, async (facts) => {
      const lists = await Promise.all([
        facts.list(`ClusterRole.${GROUP}`, ''),
        facts.list(`Role.${GROUP}`, scope),
        facts.list(`ClusterRoleBinding.${GROUP}`, ''),
        facts.list(`RoleBinding.${GROUP}`, scope),
      ]);
      const [roles, bindings] = [lists.slice(0, 2), lists.slice(2)].map((pair) =>
        pair.flatMap((list) => list.items),
      );
      return {
        ...grantsOf(roles ?? [], bindings ?? []),
        complete: !scope && lists.every((list) => list.complete),
      };
    });
  const all = await within('');
  return all.complete || !namespace || all.grants.some((grant) => grant.binding.kind === 'RoleBinding')
    ? all
    : within(namespace);
}
