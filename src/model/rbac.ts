// What RBAC allows each service account to do with a kind.
import { listAt, textAt } from './json.ts';
import type { KubeObject, ResourceType } from './objects.ts';

export interface ServiceAccount {
  namespace: string;
  name: string;
}

export interface Grant {
  /** A name or namespace of `*` stands for a group of accounts. */
  account: ServiceAccount;
  role: KubeObject;
  binding: KubeObject;
}

export interface Rbac {
  grants: Grant[];
  /** Roles that no binding gives to anyone. */
  unbound: KubeObject[];
  /** All roles and bindings of the cluster could be read. */
  complete: boolean;
}

/** What a role says about one kind. */
export interface Access {
  writes: boolean;
  /** The role names the kind or its group. A wildcard alone does not count. */
  named: boolean;
  watches: boolean;
  status: boolean;
  finalizers: boolean;
}

export function grantsOf(roles: KubeObject[], bindings: KubeObject[]): Omit<Rbac, 'complete'> {
  const byName = new Map(
    roles.map((role) => [`${role.metadata.namespace ?? ''}/${role.metadata.name}`, role]),
  );
  const unbound = new Set(roles);
  const grants = bindings.flatMap((binding) => {
    const bindingNamespace = textAt(binding, 'roleRef', 'kind') === 'Role' ? binding.metadata.namespace : '';
    const role = byName.get(`${bindingNamespace ?? ''}/${textAt(binding, 'roleRef', 'name') ?? ''}`);
    if (!role) return [];
    return listAt(binding, 'subjects').flatMap((subject) => {
      unbound.delete(role);
      const account = accountOf(subject, binding.metadata.namespace ?? '');
      return account ? { account, role, binding } : [];
    });
  });
  return { grants, unbound: [...unbound] };
}

function accountOf(subject: unknown, bindingNamespace: string): ServiceAccount | undefined {
  const name = textAt(subject, 'name') ?? '';
  if (textAt(subject, 'kind') === 'ServiceAccount')
    return { namespace: textAt(subject, 'namespace') || bindingNamespace, name };
  const parts = /^system:(?:authenticated|serviceaccounts?(?::([^:]+))?(?::([^:]+))?)$/.exec(name);
  return parts ? { namespace: parts[1] ?? '*', name: parts[2] ?? '*' } : undefined;
}

export function grantsTo({ grants }: Pick<Rbac, 'grants'>, { namespace, name }: ServiceAccount): Grant[] {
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

/** The default roles of Kubernetes. Operators add their kinds to them, so they do not identify a controller. */
export function isDefaultRole({ kind, metadata }: KubeObject): boolean {
  return kind === 'ClusterRole' && /^(cluster-admin|admin|edit|view|system:.*)$/.test(metadata.name);
}

/** Operators install such roles for the people who use them, and do not bind them. */
export function isRoleForUsers({ metadata }: KubeObject): boolean {
  const aggregated = Object.keys(metadata.labels ?? {}).some((key) => key.includes('/aggregate-to-'));
  return aggregated || /editor|admin/.test(metadata.name);
}

export function groupsOf(role: KubeObject): string[] {
  return listAt(role, 'rules').flatMap((rule) => listAt(rule, 'apiGroups').map(String));
}
