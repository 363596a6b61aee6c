// Which service accounts RBAC lets do what to a kind.
import { listAt, textAt } from '../../model/json.ts';
import type { KubeObject, ResourceType } from '../../model/objects.ts';
import type { Account, ClusterFacts } from '../cause-context.ts';

export interface Grant {
  /** A name or namespace of `*` stands for a group of accounts. */
  account: Account;
  role: KubeObject;
  binding: KubeObject;
}

export interface Rbac {
  grants: Grant[];
  /** Roles that no binding gives to anyone. */
  unbound: KubeObject[];
  complete: boolean;
}

/** What a role says about one kind. */
export interface Access {
  writes: boolean;
  /** It names the kind or its group, as an administrator's wildcard does not. */
  named: boolean;
  watches: boolean;
  status: boolean;
  finalizers: boolean;
}

const GROUP = 'rbac.authorization.k8s.io';

/** Falls back to one namespace for a user who may read no more. */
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
        pair.flatMap((l) => l.items),
      );
      return { ...join(roles ?? [], bindings ?? []), complete: !scope && lists.every((l) => l.complete) };
    });
  const all = await within('');
  return all.complete || !namespace || all.grants.some((grant) => grant.binding.kind === 'RoleBinding')
    ? all
    : within(namespace);
}

function join(roles: KubeObject[], bindings: KubeObject[]): Omit<Rbac, 'complete'> {
  const byName = new Map(
    roles.map((role) => [`${role.metadata.namespace ?? ''}/${role.metadata.name}`, role]),
  );
  const unbound = new Set(roles);
  const grants = bindings.flatMap((binding) => {
    const home = textAt(binding, 'roleRef', 'kind') === 'Role' ? binding.metadata.namespace : '';
    const role = byName.get(`${home ?? ''}/${textAt(binding, 'roleRef', 'name') ?? ''}`);
    if (!role) return [];
    return listAt(binding, 'subjects').flatMap((subject) => {
      unbound.delete(role);
      const account = accountOf(subject, binding.metadata.namespace ?? '');
      return account ? { account, role, binding } : [];
    });
  });
  return { grants, unbound: [...unbound] };
}

function accountOf(subject: unknown, home: string): Account | undefined {
  const name = textAt(subject, 'name') ?? '';
  if (textAt(subject, 'kind') === 'ServiceAccount')
    return { namespace: textAt(subject, 'namespace') || home, name };
  const parts = /^system:(?:authenticated|serviceaccounts?(?::([^:]+))?(?::([^:]+))?)$/.exec(name);
  return parts ? { namespace: parts[1] ?? '*', name: parts[2] ?? '*' } : undefined;
}

export function grantsTo({ grants }: Pick<Rbac, 'grants'>, { namespace, name }: Account): Grant[] {
  return grants.filter(
    ({ account }) => [namespace, '*'].includes(account.namespace) && [name, '*'].includes(account.name),
  );
}

export function appliesIn({ binding }: Grant, namespace: string): boolean {
  return [undefined, namespace].includes(binding.metadata.namespace);
}

export function accessOf(
  role: KubeObject,
  { group, plural }: Pick<ResourceType, 'group' | 'plural'>,
): Access {
  const access = { writes: false, named: false, watches: false, status: false, finalizers: false };
  for (const rule of listAt(role, 'rules')) {
    const has = (field: string, ...values: string[]): boolean =>
      listAt(rule, field).some((value) => values.includes(String(value)));
    const [status, finalizers] = [`${plural}/status`, `${plural}/finalizers`];
    if (!has('apiGroups', group, '*') || !has('resources', plural, status, finalizers, '*')) continue;
    const writes = has('verbs', 'update', 'patch', '*');
    access.named ||=
      has('resources', plural, status, finalizers) || (group !== '' && has('apiGroups', group));
    access.writes ||= writes && has('resources', plural, '*');
    access.watches ||= has('verbs', 'watch', '*');
    access.status ||= writes && has('resources', status, '*');
    access.finalizers ||= writes && has('resources', finalizers);
  }
  return access;
}

/** Roles for people and for Kubernetes itself. Operators add their kinds to them, which ties nobody to a kind. */
export function isStockRole({ kind, metadata }: KubeObject): boolean {
  return kind === 'ClusterRole' && /^(cluster-admin|admin|edit|view|system:.*)$/.test(metadata.name);
}

/** Operators ship such roles for their users, and leave them unbound. */
export function isForPeople({ metadata }: KubeObject): boolean {
  const aggregated = Object.keys(metadata.labels ?? {}).some((key) => key.includes('/aggregate-to-'));
  return aggregated || /editor|admin/.test(metadata.name);
}

export function groupsOf(role: KubeObject): string[] {
  return listAt(role, 'rules').flatMap((rule) => listAt(rule, 'apiGroups').map(String));
}
