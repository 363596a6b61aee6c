// The clues that connect a workload to a finalizer, and the weight of each.
import type { Evidence } from '../../model/findings.ts';
import { listAt, textAt } from '../../model/json.ts';
import {
  isCustomGroup,
  labelOf,
  refOf,
  resourceName,
  type KubeObject,
  type ResourceType,
} from '../../model/objects.ts';
import {
  accessOf,
  appliesIn,
  grantsTo,
  groupsOf,
  isDefaultRole,
  type Grant,
  type Rbac,
} from '../../model/rbac.ts';
import { matchesPattern } from '../../model/settings.ts';
import type { ControllerHints } from '../catalog-entry.ts';
import { holderOf, isHeldBy } from './leases.ts';
import { isGenericManager } from './managers.ts';
import { runsAs, templateOf } from './workloads.ts';

/** Describes the controller to search for. It names no single object, so one search serves many objects. */
export interface ControllerQuery {
  type: Pick<ResourceType, 'group' | 'plural' | 'kind'>;
  namespace: string;
  finalizer: string;
  /** The field managers that added the finalizer or write the status, without people and deploy tools. */
  managers: string[];
  hints: ControllerHints;
  /** The finalizer was added by a different controller from the one that writes the status. */
  addedByOtherController: boolean;
}

export interface SearchContext extends ControllerQuery {
  rbac: Rbac;
  /** The grants whose role names the kind. */
  grants: Grant[];
  /** Roles that name the kind and let it be written, but that nothing binds. */
  unbound: KubeObject[];
  leases: KubeObject[];
  crd: KubeObject | undefined;
}

export interface Clue extends Evidence {
  weight: number;
  about?: 'writes' | 'reads' | 'lease';
}

/** The weight from which a workload counts as the controller. */
export const MIN_CONTROLLER_WEIGHT = 3;

const COMMON_WORDS =
  /^(finalizers?|clean(up)?|protect(ion)?|delet(e|ion)|resources?|example|kubernetes|operators?|controllers?|manager|cluster|services?|cloud|apps|test|.{0,3})$/;

function domainOf(finalizer: string): string {
  return (finalizer.split('/')[0] ?? '').replace(/^finalizers?\./, '');
}

/** Whether two names are under one registered domain. Many projects share `k8s.io` and the like, so there the subdomain counts too. */
function isSameDomain(a: string, b: string): boolean {
  const root = (name: string): string =>
    name
      .split('.')
      .slice(/(k8s|kubernetes|github)\.io$/.test(name) ? -3 : -2)
      .join('.');
  return a.includes('.') && root(a) === root(b);
}

/**
 * A Lease is named `ID.DOMAIN`, for the API group or for a domain above it.
 * One under a sibling group belongs to another operator of the same vendor.
 */
function isLeaseUnder(name: string, domain: string): boolean {
  const above = name.slice(name.indexOf('.'));
  return isSameDomain(name, domain) && (`.${domain}`.endsWith(above) || name.endsWith(`.${domain}`));
}

export function isLeaseFor(
  lease: KubeObject,
  { type, finalizer, managers, hints }: ControllerQuery,
): boolean {
  const { name } = lease.metadata;
  const domain = domainOf(finalizer);
  // Where the finalizer names only the vendor, the group says more.
  const vendorOnly = isCustomGroup(type.group) && type.group.endsWith(`.${domain}`);
  return (
    (hints.leases ?? []).some((pattern) => matchesPattern(pattern, name)) ||
    managers.some((manager) => !isGenericManager(manager) && name.includes(manager.toLowerCase())) ||
    (!vendorOnly && isLeaseUnder(name, domain)) ||
    (isCustomGroup(type.group) && (isLeaseUnder(name, type.group) || isNamedFor(name, type.kind)))
  );
}

function isNamedFor(name: string, word: string): boolean {
  const words = name.split(/[-.]/);
  return [word.toLowerCase(), `${word.toLowerCase()}s`].some((form) => words.includes(form));
}

/** The clues in a workload's name. They need only metadata, so they can decide which namespaces to read. */
export function nameClues(name: string, { type, finalizer, managers, hints }: SearchContext): Clue[] {
  const clues: Clue[] = [];
  const known = hints.workloads?.find((pattern) => matchesPattern(pattern, name));
  if (known)
    clues.push({ weight: known.includes('*') ? 2 : 5, text: 'has the usual name of its controller' });
  const manager = managers.find(
    (each) => !isGenericManager(each) && `-${name}-`.includes(`-${each.toLowerCase()}-`),
  );
  if (manager)
    clues.push({ weight: name === manager ? 5 : 3, text: `is named like the field manager "${manager}"` });
  const kindWords = isCustomGroup(type.group) ? [type.kind.toLowerCase(), ...type.group.split('.')] : [];
  const words = [...finalizer.toLowerCase().split(/[./-]/), ...kindWords];
  const word = words.find((each) => !COMMON_WORDS.test(each) && isNamedFor(name, each));
  // A word that is only in the finalizer counts more, because it distinguishes two controllers of one kind.
  if (word && /operator|controller|manager/.test(name))
    clues.push({ weight: kindWords.includes(word) ? 1 : 2, text: `has a name that contains "${word}"` });
  return clues;
}

/** A role that would let this workload or account write the kind, and has lost its binding. */
export function unboundRoleFor(name: string, { unbound }: SearchContext): KubeObject | undefined {
  const stem = (text: string): string =>
    text.replace(/(-(controller|manager|cluster|role|clusterrole|sa|account))+$/, '');
  return unbound.find((role) => stem(role.metadata.name) === stem(name));
}

/** The namespaces that Helm and OLM say a CRD was installed from. */
export function releaseNamespaces(crd: KubeObject | undefined): string[] {
  const helm = crd?.metadata.annotations?.['meta.helm.sh/release-namespace'];
  const olm = olmLabels(crd).map((key) => key.slice(key.lastIndexOf('.') + 1));
  return [...(helm ? [helm] : []), ...olm].filter((name) => /^[a-z0-9-]+$/.test(name));
}

function olmLabels(object: KubeObject | undefined): string[] {
  return Object.keys(object?.metadata.labels ?? {}).filter((key) => key.startsWith('operators.coreos.com/'));
}

export function releaseOf(object: KubeObject | undefined): string | undefined {
  const { annotations, labels } = object?.metadata ?? {};
  return annotations?.['meta.helm.sh/release-name'] ?? labels?.['app.kubernetes.io/instance'];
}

export function cluesFor(workload: KubeObject, searchContext: SearchContext): Clue[] {
  const ref = refOf(workload);
  const clues = [...rbacClues(workload, searchContext), ...nameClues(ref.name, searchContext)];

  const role =
    unboundRoleFor(ref.name, searchContext) ?? unboundRoleFor(runsAs(workload).name, searchContext);
  if (role && !clues.some(({ about }) => about === 'writes'))
    clues.push({
      weight: 3,
      text: `is named like ${labelOf(refOf(role))}, which has no binding`,
      object: refOf(role),
    });

  const images = listAt(templateOf(workload), 'spec', 'containers').map(
    (container) => /([^/:@]+)(:[^/]*)?(@.*)?$/.exec(textAt(container, 'image') ?? '')?.[1],
  );
  const image = searchContext.managers.find(
    (manager) => !isGenericManager(manager) && images.includes(manager),
  );
  if (image) clues.push({ weight: 3, text: `runs an image named like the field manager "${image}"` });

  const release = releaseOf(searchContext.crd);
  const olm = olmLabels(searchContext.crd).some((key) => olmLabels(workload).includes(key));
  if (searchContext.crd && (olm || (release !== undefined && release === releaseOf(workload)))) {
    const text = `belongs to the same ${olm ? 'OLM operator' : `release "${release ?? ''}"`} as the CRD`;
    clues.push({ weight: 2, text, object: refOf(searchContext.crd) });
  }

  // For a built-in kind, a shared domain says little about a workload that RBAC does not allow to write that kind.
  const mayAct =
    isCustomGroup(searchContext.type.group) ||
    clues.length > 0 ||
    !searchContext.rbac.complete ||
    grantsTo(searchContext.rbac, runsAs(workload)).some(
      ({ role }) => accessOf(role, searchContext.type).writes,
    );
  const held = leasesOf(workload, searchContext);
  const lease = held.find((each) => isLeaseFor(each, searchContext)) ?? held[0];
  if (lease && mayAct) {
    const text = `holds the leader ${labelOf(refOf(lease))} (${holderOf(lease)})`;
    clues.push({
      weight: isLeaseFor(lease, searchContext) ? 3 : 1,
      about: 'lease',
      text,
      object: refOf(lease),
    });
  }
  return clues.map((clue) => ({ object: ref, ...clue, text: `${labelOf(ref)} ${clue.text}` }));
}

export function leasesOf({ kind, metadata }: KubeObject, { leases }: SearchContext): KubeObject[] {
  return leases.filter(
    (lease) =>
      [metadata.namespace, 'kube-system'].includes(lease.metadata.namespace) &&
      isHeldBy(lease, { kind, name: metadata.name }),
  );
}

function rbacClues(workload: KubeObject, searchContext: SearchContext): Clue[] {
  const account = runsAs(workload);
  const grants = grantsTo(searchContext, account).map((grant) => ({
    ...grant,
    ...accessOf(grant.role, searchContext.type),
  }));
  const here = grants.filter((grant) => appliesIn(grant, searchContext.namespace));
  const writer = here.find((grant) => grant.writes);
  const [grant] = writer ? [writer] : grants;
  if (!grant) return [];
  const may = (what: string): Pick<Clue, 'text' | 'object'> => ({
    text: `runs as ${account.name}, which ${labelOf(refOf(grant.binding))} allows to ${what}`,
    object: refOf(grant.binding),
  });
  const resource = resourceName(searchContext.type);
  const custom = isCustomGroup(searchContext.type.group);
  const reconciles = here.some((each) => each.finalizers || (custom && each.status));
  if (!writer) {
    const what = grant.writes
      ? `write ${resource} in another namespace`
      : `use ${resource}, but not write them`;
    return custom ? [{ weight: reconciles ? 3 : 2, about: 'reads', ...may(what) }] : [];
  }
  const domain = domainOf(searchContext.finalizer);
  const foreign = domain.includes('.') && !isSameDomain(domain, searchContext.type.group);
  const related =
    foreign && customGroupsOf(workload, searchContext).some((group) => isSameDomain(group, domain));
  // The kind's own operator does not handle a finalizer that another product put on it.
  if (foreign && searchContext.addedByOtherController && reconciles && !related) return [];
  // Most operators may write some built-in kinds, so that alone counts for little.
  const base = custom ? 4 + Number(here.some((each) => each.watches)) : 1;
  const what = `write ${resource}${reconciles ? ' and their status or finalizers' : ''}`;
  const weight = base + (reconciles ? 2 : 0) + (related ? (custom ? 4 : 2) : 0);
  return [
    { weight, about: 'writes', ...may(related ? `${what}; it also has permissions in ${domain}` : what) },
  ];
}

function customGroupsOf(workload: KubeObject, { rbac }: SearchContext): string[] {
  return grantsTo(rbac, runsAs(workload))
    .filter(({ role, account }) => !isDefaultRole(role) && account.name !== '*')
    .flatMap(({ role }) => groupsOf(role))
    .filter((group) => group !== '*' && isCustomGroup(group));
}

/** The workload has roles only for other custom resources, so a similar name or a shared release is a coincidence. */
export function belongsElsewhere(workload: KubeObject, searchContext: SearchContext): boolean {
  const groups = customGroupsOf(workload, searchContext);
  const ours = (group: string): boolean =>
    isSameDomain(group, domainOf(searchContext.finalizer)) && !isCustomGroup(searchContext.type.group);
  return groups.length > 0 && !groups.some(ours) && grantsTo(searchContext, runsAs(workload)).length === 0;
}
