// What RBAC says about whether a program is the controller.
import { isCustomGroup, labelOf, refOf, resourceName, type KubeObject } from '../../model/objects.ts';
import {
  accessOf,
  groupsWithNamedStatus,
  isDefaultRole,
  writtenGroups,
  type Grant,
} from '../../model/rbac.ts';
import type { Clue, Program, SearchContext } from './clue.ts';

const ROLE_BINDINGS = { group: 'rbac.authorization.k8s.io', plural: 'rolebindings' };

export function mayWrite({ grantsHere }: Program): boolean {
  return grantsHere.some(({ writes }) => writes);
}

/** The custom API groups that its own roles name and allow it to write, or only those where it may write a status. */
export function customGroupsOf({ grants }: Program, subresource?: 'status'): string[] {
  const own = grants.filter(({ role, account }) => !isDefaultRole(role) && account.name !== '*');
  return [...new Set(own.flatMap(({ role }) => writtenGroups(role, subresource)))].filter(isCustomGroup);
}

/** An operator that installs other programs must hold each permission that it gives them, whether it uses it or not. */
export function handsOnRoles({ grants }: Program): boolean {
  return grants.some(({ role }) => !isDefaultRole(role) && accessOf(role, ROLE_BINDINGS).writes);
}

/** A role that would let a workload or account of this name write the kind, and has lost its binding. */
export function unboundRoleFor(name: string, { unbound }: SearchContext): KubeObject | undefined {
  const stem = (text: string): string =>
    text.replace(/(-(controller|manager|cluster|role|clusterrole|sa|account))+$/, '');
  return unbound.find((role) => stem(role.metadata.name) === stem(name));
}

export function roleClues(program: Program, search: SearchContext): Clue[] {
  return mayWrite(program) ? writerClues(program, search) : lostPermissionClues(program, search);
}

function allowedBy({ binding }: Grant, what: string): Pick<Clue, 'text' | 'object'> {
  return { text: `may ${what}, through ${labelOf(refOf(binding))}`, object: refOf(binding) };
}

function writerClues(program: Program, search: SearchContext): Clue[] {
  const { type, writesStatus, fromOtherProduct, addedBy } = search;
  const { grantsHere } = program;
  const resource = resourceName(type);
  const own = grantsHere.filter(({ role, account }) => !isDefaultRole(role) && account.name !== '*');
  const byKind = own.find(({ writes }) => writes === 'kind');
  const byGroup = own.find(({ writes }) => writes === 'group');
  const reconciles = own.some(({ status, finalizers }) => status === 'kind' || finalizers === 'kind');
  const custom = isCustomGroup(type.group);
  const reconciled = customGroupsOf(program, 'status');

  const clues: Clue[] = [];
  if (byKind) {
    const what = `write ${resource}${reconciles ? ' and their status or finalizers' : ''}`;
    // Most operators may write some built-in kinds, so that alone counts for little.
    const weight = (custom ? 4 : 1) + (reconciles ? 2 : 0);
    clues.push({ weight, source: 'role', ...allowedBy(byKind, what) });
  } else if (byGroup && custom) {
    // A program that may write all kinds of several groups often only uses some of them.
    const source = reconciled.length === 1 ? 'role' : undefined;
    clues.push({ weight: 3, source, ...allowedBy(byGroup, `write all kinds in ${type.group}`) });
  } else {
    const grant = grantsHere.find(({ writes }) => writes);
    if (grant) clues.push({ weight: 1, ...allowedBy(grant, `write ${resource}, among many other kinds`) });
  }
  if (writesStatus && !grantsHere.some(({ status }) => status))
    clues.push({ weight: -6, doubt: 'weak', text: 'may not write the status, which the controller did' });
  else if (custom && !reconciles && !fromOtherProduct && addedBy !== 'second controller') {
    // The core of a product and its providers write each other's kinds, but each names only the status of its own.
    const named = program.grants.flatMap(({ role }) => groupsWithNamedStatus(role));
    if (named.length > 0 && !(byGroup && named.includes(type.group)))
      clues.push({
        weight: -5,
        doubt: 'weak',
        text: `has roles for the status of other kinds, not of ${resource}`,
      });
  }
  if (!grantsHere.some(({ watches }) => watches))
    clues.push({ weight: -2, doubt: 'weak', text: `may not watch ${resource}` });
  return clues;
}

/** A program that may not write the object is either a controller that lost its permission, or no controller at all. */
function lostPermissionClues(program: Program, search: SearchContext): Clue[] {
  const { name, account, grants, grantsHere, leases } = program;
  const resource = resourceName(search.type);
  const role = unboundRoleFor(name, search) ?? unboundRoleFor(account.name, search);
  if (role) {
    const text = `is named like ${labelOf(refOf(role))}, which has no binding`;
    return [{ weight: 4, source: 'role', text, object: refOf(role) }];
  }
  if (!search.rbac.complete && grants.every((grant) => !grant.any)) return [];
  const custom = isCustomGroup(search.type.group);
  const status = grantsHere.find((grant) => grant.status === 'kind');
  if (status && custom)
    return [{ weight: 4, source: 'role', ...allowedBy(status, `write only the status of ${resource}`) }];
  const elsewhere = grants.filter(({ writes }) => writes === 'kind' || writes === 'group');
  const [grant] = elsewhere;
  if (grant && custom) {
    const allowed = allowedBy(grant, `write ${resource} only in other namespaces`);
    // It may be another copy of the operator, for its own namespace.
    const isLocal = elsewhere.every(({ binding }) => binding.metadata.namespace === account.namespace);
    return [isLocal ? { weight: 1, doubt: 'firm', ...allowed } : { weight: 3, source: 'role', ...allowed }];
  }
  const text = `may not write ${resource}`;
  if (customGroupsOf(program).length > 0)
    return [{ weight: -6, doubt: 'weak', text: `${text}, but may write other custom kinds` }];
  // A program that elects a leader and may write no custom kind has probably lost a role.
  return leases.length > 0 && custom ? [] : [{ weight: -1, doubt: 'weak', text }];
}
