// Who runs a finalizer, and whether they run: the joined evidence behind the controller rules.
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
import { listNames } from '../../text/format.ts';
import { KIND, type ClusterFacts, type FinalizerContext } from '../cause-context.ts';
import { when } from '../shared/finding-parts.ts';
import { anyWrite, isGuest, isRecent, managersOf, ownWrite } from './activity.ts';
import { namedGrants, searchFor, type Candidate, type Search } from './candidates.ts';
import { isLeaseFor, leasesOf, releaseOf, TIED, type Wanted } from './clues.ts';
import { describeLease, holderOf, isHeldBy, isRenewed } from './leases.ts';
import { isForPeople, readRbac } from './rbac.ts';
import { logFixes, outageOf, podsOf, type Outage } from './workloads.ts';

export interface Controller {
  /** `unknown`: nothing shows that it runs, and nothing that it does not. */
  state: 'running' | 'down' | 'missing' | 'unknown';
  confidence: Confidence;
  evidence: Evidence[];
  workload?: KubeObject;
  outage?: Outage;
  /** Runs and may read the kind, but not write it here: the controller only if it has lost that right. */
  suspect?: KubeObject;
}

const UNKNOWN: Controller = { state: 'unknown', confidence: 'possible', evidence: [] };
const MOST_EXAMINED = 8;

export function isControlPlaneHold(hold: FinalizerContext): boolean {
  return hold.entry?.controller?.builtIn ?? false;
}

const identified = new WeakMap<FinalizerContext, Promise<Controller>>();

/** Worked out once for all the rules that ask. */
export function controllerOf(hold: FinalizerContext): Promise<Controller> {
  const controller = identified.get(hold) ?? identify(hold);
  identified.set(hold, controller);
  return controller;
}

async function identify(hold: FinalizerContext): Promise<Controller> {
  const { facts, ref, finalizer } = hold;
  if (isControlPlaneHold(hold))
    return ref.kind === 'CustomResourceDefinition' ? UNKNOWN : controlPlane(facts);

  const kind = kindKey(ref);
  const type = facts.typeOf(kind) ?? {
    group: groupOf(ref.apiVersion),
    kind: ref.kind,
    plural: `${ref.kind.toLowerCase()}s`,
  };
  const hints = hold.entry?.controller ?? {};
  const rbac = await readRbac(facts, ref.namespace);
  const bound = await facts.cached(`bound ${kind}`, () =>
    Promise.resolve(new Set(namedGrants(rbac, type).map(({ binding }) => binding.metadata.namespace))),
  );
  // Objects share a search unless their namespace has rights of its own.
  const namespace = !rbac.complete || bound.has(ref.namespace) ? ref.namespace : '';
  const wanted: Wanted = {
    type,
    namespace,
    finalizer,
    managers: managersOf(hold),
    hints,
    guest: isGuest(hold),
  };
  const [found, other] = await Promise.all([
    facts.cached(
      ['controller', kind, namespace, finalizer, wanted.guest, ...wanted.managers].join(' '),
      async (facts) => judge(facts, await searchFor(facts, wanted, rbac)),
    ),
    anyWrite(hold),
  ]);

  const write = ownWrite(hold) ?? other;
  if (!write || found.state === 'running') return found;
  const wrote = { text: `Field manager "${write.manager}" wrote at ${when(write.time)}, after the deletion` };
  const noted = { ...found, evidence: [...found.evidence, wrote] };
  if (!isRecent(facts, write.time)) return noted;
  // A write well after the workload was scaled down comes from elsewhere, as when a developer runs it.
  const { workload, outage } = found;
  const changes = (workload?.metadata.managedFields ?? []).map(({ time }) => timeOf(time) ?? 0);
  const elsewhere =
    numberAt(workload, 'spec', 'replicas') === 0 && write.time > Math.max(0, ...changes) + 60_000;
  if (elsewhere || found.confidence === 'possible')
    return { state: 'running', confidence: 'likely', evidence: [wrote, ...(outage?.evidence ?? [])] };
  return found.state === 'missing' ? { ...noted, confidence: 'possible' } : noted;
}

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

async function judge(facts: ClusterFacts, search: Search): Promise<Controller> {
  const { scene, candidates, seen } = search;
  const examined: Examined[] = await Promise.all(
    candidates.slice(0, MOST_EXAMINED).map(async (each) => ({
      ...each,
      outage: await troubleOf(facts, each.workload, search),
    })),
  );
  const workloads = [...seen, ...candidates.map(({ workload }) => refOf(workload))];
  const unclaimed = scene.leases.filter(
    (lease) => isLeaseFor(lease, scene) && !workloads.some((workload) => isHeldBy(lease, workload)),
  );
  const outside = unclaimed.find((lease) => isRenewed(facts, lease));

  const tied = examined.filter(({ weight }) => weight >= TIED);
  const [best] = tied;
  if (best) {
    // Between near equals the one that runs wins, so that a healthy controller is never called down.
    const running = tied.find((each) => !each.outage && each.weight >= best.weight - 1);
    const rivals = tied.filter((each) => each !== (running ?? best));
    const sure = rivals.every((each) => (running ? each.weight < running.weight - 1 : each.outage));
    const confidence = sure && best.weight > TIED ? 'confirmed' : 'likely';
    const others = rivals.slice(0, 3).map(({ workload, outage }) => ({
      text: `Another candidate: ${outage?.message ?? `${labelOf(refOf(workload))} runs`}`,
      object: refOf(workload),
    }));
    if (running) return verdict(running, confidence, others);
    const home = best.workload.metadata.namespace;
    if (!outside || outside.metadata.namespace !== home) return verdict(best, confidence, others);
  }
  if (outside) {
    const evidence = [describeLease(facts, outside), ...(best?.outage?.evidence ?? [])];
    return { state: 'running', confidence: 'likely', evidence };
  }
  return withoutTie(facts, search, examined, unclaimed);
}

function verdict(
  { workload, outage, clues }: Examined,
  confidence: Confidence,
  more: Evidence[] = [],
): Controller {
  const evidence = [...clues.map(({ text, object }) => ({ text, object })), ...more];
  return { state: outage ? 'down' : 'running', confidence, evidence, workload, outage };
}

/** No workload is clearly the controller. */
function withoutTie(
  facts: ClusterFacts,
  search: Search,
  examined: Examined[],
  lapsed: KubeObject[],
): Controller {
  const { scene, unused, complete } = search;
  const resource = resourceName(scene.type);
  const has = (each: Examined, about: string): boolean => each.clues.some((clue) => clue.about === about);
  const plausible = unused.length > 0 ? [] : examined.filter((each) => !has(each, 'reads'));
  const running = plausible.filter(({ outage }) => !outage);
  if (running.length > 0) {
    const names = listNames(running.map(({ workload }) => labelOf(refOf(workload))));
    const clues = running.slice(0, 3).flatMap((each) => verdict(each, 'possible').evidence);
    return { ...UNKNOWN, evidence: [{ text: `It may be run by ${names}, but little shows that` }, ...clues] };
  }
  const [first] = plausible;
  if (first) return verdict(first, first.weight > 1 ? 'likely' : 'possible');

  const lease = lapsed.find((each) => isRenewed(facts, each) === false);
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
  if (scene.hints.offCluster && unused.length === 0)
    return { ...UNKNOWN, evidence: [{ text: 'Its controller often runs outside the cluster' }] };

  const release = isCustomGroup(scene.type.group) ? releaseOf(scene.crd) : undefined;
  const leftovers: Evidence[] = [
    ...unused.slice(0, 3).map(({ account, binding }) => ({
      text: `ServiceAccount ${account.namespace}/${account.name} may write ${resource}, but no workload runs as it`,
      object: refOf(binding),
    })),
    ...(lease ? [describeLease(facts, lease)] : []),
    ...(release && scene.crd
      ? [
          {
            text: `The CRD came with release "${release}", which has no workload left`,
            object: refOf(scene.crd),
          },
        ]
      : []),
  ];
  return {
    state: 'missing',
    confidence: leftovers.length > 0 ? 'likely' : 'possible',
    evidence: [
      ...leftovers,
      { text: `No workload has a role that names ${resource} and lets it write them here` },
      ...scene.unbound
        .filter((role) => !isForPeople(role))
        .slice(0, 3)
        .map((role) => ({
          text: `${labelOf(refOf(role))} would, but nothing binds it: a controller that runs may have lost its binding`,
          object: refOf(role),
        })),
    ],
    suspect:
      unused.length > 0 ? undefined : examined.find((each) => has(each, 'reads') && !each.outage)?.workload,
  };
}

/**
 * A workload's status, corrected by its Lease: Pods that renew it work though they are not ready,
 * and ready Pods that no longer do are hung. A Lease left by an earlier Pod says nothing.
 */
async function troubleOf(
  facts: ClusterFacts,
  workload: KubeObject,
  { scene }: Search,
): Promise<Outage | undefined> {
  const leases = leasesOf(workload, scene);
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
