// What can be said about the controller when no workload fits.
import type { Evidence } from '../../model/findings.ts';
import { labelOf, qualifiedName, refOf, resourceName, type KubeObject } from '../../model/objects.ts';
import { isRoleForUsers } from '../../model/rbac.ts';
import type { ClusterFacts } from '../cause-context.ts';
import { labelOfProgram, MIN_WEIGHT, type Candidate, type Search } from './candidates.ts';
import { UNKNOWN_CONTROLLER, type Controller } from './controller.ts';
import { releaseOf } from './install-clues.ts';
import { describeLease, holderOf, isRenewed, wasHeldByPod } from './leases.ts';
import { isLocalProcess } from './managers.ts';
import { mayWrite } from './role-clues.ts';
import type { Outage } from './workloads.ts';

const MAX_NAMED = 3;

/** What an operator that is gone has left behind to show where it came from. */
export interface Origin {
  /** The namespace that it ran in, and what shows that. */
  home?: { namespace: string; evidence: Evidence };
  release?: { name: string; evidence: Evidence };
}

export type MissingController = Controller & { origin?: Origin };

export function withoutWorkload(facts: ClusterFacts, search: Search): MissingController {
  const { context, ranked, complete } = search;
  const lease = context.unclaimedLeases.find((each) => isRenewed(facts, each) === false);
  if (lease && !wasHeldByPod(lease)) {
    const message = `Its controller no longer renews ${labelOf(refOf(lease))}`;
    const fixes = [
      { text: `Start the controller again where it ran: ${holderOf(lease).split('_')[0] ?? ''}` },
    ];
    const outage: Outage = {
      verdict: { words: 'Lease has expired', subject: qualifiedName(refOf(lease)) },
      message,
      confidence: 'likely',
      evidence: [describeLease(facts, lease)],
      fixes,
    };
    return { state: 'down', confidence: 'likely', evidence: [], outage };
  }
  const writers = ranked.filter((each) => each.workload && mayWrite(each));
  const passedOver = writers.slice(0, MAX_NAMED).map(whyPassedOver);
  if (!complete) {
    const evidence = [{ text: 'Not all workloads and roles could be read' }, ...passedOver];
    return { ...UNKNOWN_CONTROLLER, evidence, isUnread: true };
  }

  const accounts = ranked.filter(
    ({ workload, weight, clues }) => !workload && weight >= MIN_WEIGHT && clues.some(({ source }) => source),
  );
  const leftovers: Evidence[] = [
    ...accounts.slice(0, MAX_NAMED).map((each) => ({
      text: `${labelOfProgram(each)} may write ${resourceName(context.type)}, but no workload runs as it`,
      object: each.clues.find(({ object }) => object)?.object,
    })),
    ...(lease ? [describeLease(facts, lease)] : []),
    ...emptyRelease(search),
  ];
  if (context.hints.offCluster && leftovers.length === 0)
    return { ...UNKNOWN_CONTROLLER, evidence: [{ text: 'Its controller often runs outside the cluster' }] };

  // An account that is left over must fit clearly better than any workload.
  const best = Math.max(MIN_WEIGHT, accounts[0]?.weight ?? 0);
  const hasRival = ranked.some(({ workload, weight }) => workload && weight >= best - 1);
  const mayBeLocal = !lease && context.managers.some(isLocalProcess);
  return {
    state: 'missing',
    origin: originOf(
      search,
      accounts.filter(({ weight }) => weight >= best - 1),
    ),
    confidence: leftovers.length > 0 && !hasRival && !mayBeLocal ? 'likely' : 'possible',
    evidence: [
      ...leftovers,
      ...(writers.length > 0
        ? passedOver
        : [{ text: `No workload may write ${resourceName(context.type)} here` }]),
      ...context.unbound
        .filter((role) => !isRoleForUsers(role))
        .slice(0, MAX_NAMED)
        .map((role) => ({
          text: `${labelOf(refOf(role))} allows it, but has no binding. A running controller may have lost its binding`,
          object: refOf(role),
        })),
    ],
  };
}

/** `accounts` fit about equally well, so only what they agree on counts. Without any, the CRD's Helm release may tell. */
function originOf(search: Search, accounts: Candidate[]): Origin {
  const { crd } = search.context;
  const ofCrd = crd && emptyRelease(search).length > 0 ? helmOrigin(crd) : {};
  const origins = accounts.map((each): Origin => {
    const grants = each.grantsHere.filter(({ writes, account }) => writes && account.name !== '*');
    const binding = grants[0] && refOf(grants[0].binding);
    const evidence = binding && {
      text: `${labelOf(binding)} names ${labelOfProgram(each)}, but no workload runs as it`,
      object: binding,
    };
    return {
      home: evidence && { namespace: each.account.namespace, evidence },
      release: grants.map((grant) => helmOrigin(grant.binding).release).find(Boolean) ?? ofCrd.release,
    };
  });
  const [{ home, release } = ofCrd] = origins;
  return {
    ...(origins.every((each) => each.home?.namespace === home?.namespace) && { home }),
    ...(origins.every((each) => each.release?.name === release?.name) && { release }),
  };
}

/** Other tools set the label `instance` too, so it counts only beside `managed-by: Helm`. */
function helmOrigin(left: KubeObject): Origin {
  const { annotations = {}, labels = {} } = left.metadata;
  const isHelm =
    'meta.helm.sh/release-name' in annotations || labels['app.kubernetes.io/managed-by'] === 'Helm';
  const name = isHelm ? releaseOf(left) : undefined;
  if (!name) return {};
  const namespace = annotations['meta.helm.sh/release-namespace'];
  const object = refOf(left);
  const text = `${labelOf(object)} came from Helm release ${name}${namespace ? ` in namespace ${namespace}` : ''}`;
  const evidence = { text, object };
  return { release: { name, evidence }, ...(namespace && { home: { namespace, evidence } }) };
}

function whyPassedOver(candidate: Candidate): Evidence {
  const [against] = candidate.clues.filter(({ doubt }) => doubt).sort((a, b) => a.weight - b.weight);
  const reason = against ? `but it ${against.text}` : 'but nothing else connects it to this object';
  return {
    text: `${labelOfProgram(candidate)} may write it, ${reason}`,
    object: candidate.workload && refOf(candidate.workload),
  };
}

/** Many projects have a release for their CRDs alone, which never had a workload. */
function emptyRelease({ context: { crd, fromOtherProduct }, ranked }: Search): Evidence[] {
  const release = crd?.metadata.annotations?.['meta.helm.sh/release-name'];
  if (!crd || !release || fromOtherProduct || /crd|base/.test(release)) return [];
  if (ranked.some(({ workload }) => releaseOf(workload) === release)) return [];
  return [{ text: `The CRD came with release "${release}", which has no workload left`, object: refOf(crd) }];
}
