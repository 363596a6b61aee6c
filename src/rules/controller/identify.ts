// Decides which controller handles a finalizer, and whether it is running. The controller rules report the result.
import type { Confidence, Evidence } from '../../model/findings.ts';
import { numberAt } from '../../model/json.ts';
import {
  groupOf,
  isCustomGroup,
  kindKey,
  labelOf,
  refOf,
  resourceName,
  timeOf,
  type KubeObject,
} from '../../model/objects.ts';
import { isRoleForUsers } from '../../model/rbac.ts';
import { listNames } from '../../text/format.ts';
import { KIND, type ClusterFacts, type FinalizerContext } from '../cause-context.ts';
import { timestamp } from '../shared/finding-parts.ts';
import { isRecent, lastWriteToAnyObject, lastWriteToObject } from './activity.ts';
import { namedGrants, searchFor, type Candidate, type Search } from './candidates.ts';
import { isLeaseFor, leasesOf, MIN_CONTROLLER_WEIGHT, releaseOf, type ControllerQuery } from './clues.ts';
import { describeLease, holderOf, isHeldBy, isRenewed } from './leases.ts';
import { isAddedByOtherController, managersOf } from './managers.ts';
import { readRbac } from './rbac.ts';
import { logFixes, outageOf, podsOf, type Outage } from './workloads.ts';

export interface Controller {
  /** `unknown` means that there is no evidence either way. */
  state: 'running' | 'down' | 'missing' | 'unknown';
  confidence: Confidence;
  evidence: Evidence[];
  workload?: KubeObject;
  outage?: Outage;
  /** A running workload that may read the kind, but not write it here. It may be a controller that lost that permission. */
  readOnlyCandidate?: KubeObject;
}

const UNKNOWN: Controller = { state: 'unknown', confidence: 'possible', evidence: [] };
const MAX_EXAMINED = 8;

export function isBuiltInFinalizer(context: FinalizerContext): boolean {
  return context.catalogEntry?.controller?.builtIn ?? false;
}

const identified = new WeakMap<FinalizerContext, Promise<Controller>>();

/** The result is computed once for all the rules that ask. */
export function controllerOf(context: FinalizerContext): Promise<Controller> {
  const controller = identified.get(context) ?? identify(context);
  identified.set(context, controller);
  return controller;
}

async function identify(context: FinalizerContext): Promise<Controller> {
  const { facts, ref, finalizer } = context;
  if (isBuiltInFinalizer(context))
    return ref.kind === 'CustomResourceDefinition' ? UNKNOWN : controlPlane(facts);

  const kind = kindKey(ref);
  const type = facts.typeOf(kind) ?? {
    group: groupOf(ref.apiVersion),
    kind: ref.kind,
    plural: `${ref.kind.toLowerCase()}s`,
  };
  const hints = context.catalogEntry?.controller ?? {};
  const rbac = await readRbac(facts, ref.namespace);
  const bound = await facts.cached(`bound ${kind}`, () =>
    Promise.resolve(new Set(namedGrants(rbac, type).map(({ binding }) => binding.metadata.namespace))),
  );
  // Objects share a search unless their namespace has its own role bindings for the kind.
  const namespace = !rbac.complete || bound.has(ref.namespace) ? ref.namespace : '';
  const query: ControllerQuery = {
    type,
    namespace,
    finalizer,
    managers: managersOf(context),
    hints,
    addedByOtherController: isAddedByOtherController(context),
  };
  const [found, other] = await Promise.all([
    facts.cached(
      ['controller', kind, namespace, finalizer, query.addedByOtherController, ...query.managers].join(' '),
      async (facts) => chooseController(facts, await searchFor(facts, query, rbac)),
    ),
    lastWriteToAnyObject(context),
  ]);

  const write = lastWriteToObject(context) ?? other;
  if (!write || found.state === 'running') return found;
  const wrote = {
    text: `Field manager "${write.manager}" wrote at ${timestamp(write.time)}, after the deletion`,
  };
  const noted = { ...found, evidence: [...found.evidence, wrote] };
  if (!isRecent(facts, write.time)) return noted;
  // A write long after the workload was scaled to 0 comes from another process, such as one on a developer's machine.
  const { workload, outage } = found;
  const changes = (workload?.metadata.managedFields ?? []).map(({ time }) => timeOf(time) ?? 0);
  const elsewhere =
    numberAt(workload, 'spec', 'replicas') === 0 && write.time > Math.max(0, ...changes) + 60_000;
  if (elsewhere || found.confidence === 'possible')
    return { state: 'running', confidence: 'likely', evidence: [wrote, ...(outage?.evidence ?? [])] };
  return found.state === 'missing' ? { ...noted, confidence: 'possible' } : noted;
}

/** The state of kube-controller-manager, as its Lease shows it. */
export async function controlPlane(facts: ClusterFacts): Promise<Controller> {
  const lease = await facts.get(KIND.lease, 'kube-system', 'kube-controller-manager');
  const renewed = lease ? isRenewed(facts, lease) : undefined;
  if (!lease || renewed === undefined) return UNKNOWN;
  const evidence = [describeLease(facts, lease)];
  if (renewed) return { state: 'running', confidence: 'confirmed', evidence };
  const fixes = [{ text: 'Restart kube-controller-manager, or ask whoever runs the control plane' }];
  const message = 'kube-controller-manager no longer renews its Lease';
  return {
    state: 'down',
    confidence: 'likely',
    evidence: [],
    outage: { message, confidence: 'likely', evidence, fixes },
  };
}

type Examined = Candidate & { outage: Outage | undefined };

async function chooseController(facts: ClusterFacts, search: Search): Promise<Controller> {
  const { searchContext, candidates, seen } = search;
  const examined: Examined[] = await Promise.all(
    candidates.slice(0, MAX_EXAMINED).map(async (each) => ({
      ...each,
      outage: await outageByLease(facts, each.workload, search),
    })),
  );
  const workloads = [...seen, ...candidates.map(({ workload }) => refOf(workload))];
  const unclaimed = searchContext.leases.filter(
    (lease) => isLeaseFor(lease, searchContext) && !workloads.some((workload) => isHeldBy(lease, workload)),
  );
  const outside = unclaimed.find((lease) => isRenewed(facts, lease));

  const matches = examined.filter(({ weight }) => weight >= MIN_CONTROLLER_WEIGHT);
  const [best] = matches;
  if (best) {
    // If two workloads fit about equally, the running one is chosen, so that a healthy controller is not reported as down.
    const running = matches.find((each) => !each.outage && each.weight >= best.weight - 1);
    const rivals = matches.filter((each) => each !== (running ?? best));
    const sure = rivals.every((each) => (running ? each.weight < running.weight - 1 : each.outage));
    const confidence = sure && best.weight > MIN_CONTROLLER_WEIGHT ? 'confirmed' : 'likely';
    const others = rivals.slice(0, 3).map(({ workload, outage }) => ({
      text: `Another candidate: ${outage?.message ?? `${labelOf(refOf(workload))} is running`}`,
      object: refOf(workload),
    }));
    if (running) return controllerFrom(running, confidence, others);
    const home = best.workload.metadata.namespace;
    if (!outside || outside.metadata.namespace !== home) return controllerFrom(best, confidence, others);
  }
  if (outside) {
    const evidence = [describeLease(facts, outside), ...(best?.outage?.evidence ?? [])];
    return { state: 'running', confidence: 'likely', evidence };
  }
  return withoutClearMatch(facts, search, examined, unclaimed);
}

function controllerFrom(
  { workload, outage, clues }: Examined,
  confidence: Confidence,
  more: Evidence[] = [],
): Controller {
  const evidence = [...clues.map(({ text, object }) => ({ text, object })), ...more];
  return { state: outage ? 'down' : 'running', confidence, evidence, workload, outage };
}

/** No workload is clearly the controller. */
function withoutClearMatch(
  facts: ClusterFacts,
  search: Search,
  examined: Examined[],
  unclaimed: KubeObject[],
): Controller {
  const { searchContext, unused, complete } = search;
  const resource = resourceName(searchContext.type);
  const has = (each: Examined, about: string): boolean => each.clues.some((clue) => clue.about === about);
  const plausible = unused.length > 0 ? [] : examined.filter((each) => !has(each, 'reads'));
  const running = plausible.filter(({ outage }) => !outage);
  if (running.length > 0) {
    const names = listNames(running.map(({ workload }) => labelOf(refOf(workload))));
    const clues = running.slice(0, 3).flatMap((each) => controllerFrom(each, 'possible').evidence);
    return {
      ...UNKNOWN,
      evidence: [{ text: `Its controller may be ${names}, but the evidence is weak` }, ...clues],
    };
  }
  const [first] = plausible;
  if (first) return controllerFrom(first, first.weight > 1 ? 'likely' : 'possible');

  const lease = unclaimed.find((each) => isRenewed(facts, each) === false);
  // A holder that is not named like a Pod was a process on somebody's machine.
  if (lease && unused.length === 0 && !/-\w{5,10}-\w{5}(_|$)|^$/.test(holderOf(lease))) {
    const message = `Its controller no longer renews ${labelOf(refOf(lease))}`;
    const fixes = [
      { text: `Start the controller again where it ran: ${holderOf(lease).split('_')[0] ?? ''}` },
    ];
    const outage: Outage = { message, confidence: 'likely', evidence: [describeLease(facts, lease)], fixes };
    return { state: 'down', confidence: 'likely', evidence: [], outage };
  }
  if (!complete) return { ...UNKNOWN, evidence: [{ text: 'Not all workloads and roles could be read' }] };
  if (searchContext.hints.offCluster && unused.length === 0)
    return { ...UNKNOWN, evidence: [{ text: 'Its controller often runs outside the cluster' }] };

  const release = isCustomGroup(searchContext.type.group) ? releaseOf(searchContext.crd) : undefined;
  const leftovers: Evidence[] = [
    ...unused.slice(0, 3).map(({ account, binding }) => ({
      text: `ServiceAccount ${account.namespace}/${account.name} may write ${resource}, but no workload runs as it`,
      object: refOf(binding),
    })),
    ...(lease ? [describeLease(facts, lease)] : []),
    ...(release && searchContext.crd
      ? [
          {
            text: `The CRD came with release "${release}", which has no workload left`,
            object: refOf(searchContext.crd),
          },
        ]
      : []),
  ];
  return {
    state: 'missing',
    confidence: leftovers.length > 0 ? 'likely' : 'possible',
    evidence: [
      ...leftovers,
      { text: `No workload has a role that names ${resource} and allows writing them here` },
      ...searchContext.unbound
        .filter((role) => !isRoleForUsers(role))
        .slice(0, 3)
        .map((role) => ({
          text: `${labelOf(refOf(role))} allows it, but has no binding. A running controller may have lost its binding`,
          object: refOf(role),
        })),
    ],
    readOnlyCandidate:
      unused.length > 0 ? undefined : examined.find((each) => has(each, 'reads') && !each.outage)?.workload,
  };
}

/**
 * The outage of a workload, checked against its Lease. A Pod that renews the Lease is working, even if it is
 * not ready. A ready Pod that has stopped renewing it hangs. A Lease that an earlier Pod left is ignored.
 */
async function outageByLease(
  facts: ClusterFacts,
  workload: KubeObject,
  { searchContext }: Search,
): Promise<Outage | undefined> {
  const leases = leasesOf(workload, searchContext);
  const outage = await outageOf(facts, workload);
  if (outage)
    return outage.confidence === 'likely' && (await isLeading(facts, workload, leases)) ? undefined : outage;
  const [lease] = leases;
  if (!lease || leases.some((each) => isRenewed(facts, each) !== false)) return undefined;
  const pods = await podsOf(facts, workload);
  if (pods.length > 0 && !pods.some((pod) => holderOf(lease).startsWith(pod.metadata.name))) return undefined;
  return {
    message: `${labelOf(refOf(workload))} no longer renews its Lease`,
    confidence: 'likely',
    evidence: [describeLease(facts, lease)],
    fixes: await logFixes(facts, workload),
  };
}

async function isLeading(facts: ClusterFacts, workload: KubeObject, leases: KubeObject[]): Promise<boolean> {
  const pods = await podsOf(facts, workload);
  return leases.some(
    (lease) => pods.some((pod) => holderOf(lease).startsWith(pod.metadata.name)) && isRenewed(facts, lease),
  );
}
