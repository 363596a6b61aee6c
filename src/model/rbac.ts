// What RBAC allows each service account to do with a kind.
import { listAt, textAt } from './json.ts';
import { isCustomGroup, type KubeObject, type ResourceType } from './objects.ts';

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

/** How closely a rule names a kind: by its plural, by `*` within its API group, or by `*` for the group. */
export type Match = 'kind' | 'group' | 'wildcard';

/** What a role allows for one kind, each with the closest rule that allows it. */
export interface Access {
  any?: Match;
  writes?: Match;
  watches?: Match;
  status?: Match;
  finalizers?: Match;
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

const MATCHES: Match[] = ['kind', 'group', 'wildcard'];

function has(rule: unknown, field: string, ...values: string[]): boolean {
  return listAt(rule, field).some((value) => values.includes(String(value)));
}

function allowsWrites(rule: unknown): boolean {
  return has(rule, 'verbs', 'update', 'patch', '*');
}

/** A rule with `resourceNames` counts only if they include `name`. */
export function accessOf(
  role: KubeObject,
  { group, plural }: Pick<ResourceType, 'group' | 'plural'>,
  name = '',
): Access {
  const rules = listAt(role, 'rules').filter(
    (rule) =>
      has(rule, 'apiGroups', group, '*') &&
      (listAt(rule, 'resourceNames').length === 0 || has(rule, 'resourceNames', name)),
  );
  const closest = (among: unknown[], subresource = ''): Match | undefined => {
    const matches = among.map((rule): Match | undefined => {
      if (has(rule, 'resources', plural + subresource)) return 'kind';
      if (!has(rule, 'resources', '*', `*${subresource}`)) return undefined;
      return group !== '' && has(rule, 'apiGroups', group) ? 'group' : 'wildcard';
    });
    return MATCHES.find((match) => matches.includes(match));
  };
  const writing = rules.filter(allowsWrites);
  const watching = rules.filter((rule) => has(rule, 'verbs', 'watch', '*'));
  const status = closest(writing, '/status');
  return {
    any: closest(rules) ?? status,
    writes: closest(writing),
    watches: closest(watching),
    status,
    finalizers: closest(writing, '/finalizers'),
  };
}

/** Whether the role allows writing the kind by a rule that names it or its group. */
export function namesForWriting(role: KubeObject, type: Pick<ResourceType, 'group' | 'plural'>): boolean {
  const { writes } = accessOf(role, type);
  return writes !== undefined && writes !== 'wildcard' && !isDefaultRole(role);
}

export function resourceNamesIn(role: KubeObject): string[] {
  return listAt(role, 'rules').flatMap((rule) => listAt(rule, 'resourceNames').map(String));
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

/** The API groups that the role names in a rule that allows writing, or only writing a status. */
export function writtenGroups(role: KubeObject, subresource?: 'status'): string[] {
  const covers = (resource: unknown): boolean => resource === '*' || String(resource).endsWith('/status');
  return listAt(role, 'rules')
    .filter((rule) => allowsWrites(rule) && (!subresource || listAt(rule, 'resources').some(covers)))
    .flatMap((rule) => listAt(rule, 'apiGroups').map(String))
    .filter((group) => group !== '*');
}

/** The custom API groups in which the role allows writing the status of a kind that it names. */
export function groupsWithNamedStatus(role: KubeObject): string[] {
  const namesStatus = (resource: unknown): boolean => /^[^*]+\/status$/.test(String(resource));
  return listAt(role, 'rules')
    .filter((rule) => allowsWrites(rule) && listAt(rule, 'resources').some(namesStatus))
    .flatMap((rule) => listAt(rule, 'apiGroups').map(String))
    .filter(isCustomGroup);
}
