// Chooses the controller among the ranked programs. Only after that does it ask whether the choice runs.
import type { Confidence, Evidence } from '../../model/findings.ts';
import { labelOf, qualifiedName, refOf, type KubeObject } from '../../model/objects.ts';
import { listNames } from '../../text/format.ts';
import type { ClusterFacts } from '../cause-context.ts';
import { evidenceFor, labelOfProgram, MIN_WEIGHT, type Candidate, type Search } from './candidates.ts';
import { UNKNOWN_CONTROLLER, type Controller } from './controller.ts';
import { describeLease, holderOf, isRenewed, wasHeldByPod } from './leases.ts';
import { withoutWorkload } from './no-workload.ts';
import { customGroupsOf, mayWrite } from './role-clues.ts';
import { logFixes, outageOf, podsOf, type Outage } from './workloads.ts';

/** A program fits as well as the best one if its weight is at most this much lower. */
const MARGIN = 1;
const MAX_RIVALS = 3;

type Examined = Candidate & { outage: Outage | undefined };

export async function chooseController(facts: ClusterFacts, search: Search): Promise<Controller> {
  const top = search.ranked[0]?.weight ?? 0;
  const leading = search.ranked.filter(({ weight }) => weight >= Math.max(top, MIN_WEIGHT) - MARGIN);
  const examined: Examined[] = await Promise.all(
    leading.slice(0, MAX_RIVALS + 1).map(async (each) => ({
      ...each,
      outage: each.workload && (await outageByLease(facts, each.workload, each.leases)),
    })),
  );
  const [best, ...rivals] = examined;
  const chosen = best?.workload && best.weight >= MIN_WEIGHT ? best : undefined;

  const outside = search.context.unclaimedLeases.find((lease) => isRenewed(facts, lease));
  const isReplaced = chosen?.outage && outside?.metadata.namespace === chosen.account.namespace;
  if (outside && (!chosen || isReplaced)) {
    const evidence = [describeLease(facts, outside), ...(chosen?.outage?.evidence ?? [])];
    // Its holder may be a neighbour whose workload could not be read.
    const confidence = !search.complete && wasHeldByPod(outside) ? 'possible' : 'likely';
    return { state: 'running', confidence, evidence };
  }
  const controller = chosen ? withWorkload(search, chosen, rivals) : withoutWorkload(facts, search);
  return controller.confidence === 'possible'
    ? { ...controller, logsToSearch: logsToSearch(examined) }
    : controller;
}

function withWorkload(search: Search, best: Examined, rivals: Examined[]): Controller {
  const { workload, outage } = best;
  const others = rivals.map((rival) => describe(rival, 'Another candidate: '));
  const equals = [best, ...rivals].filter(({ weight }) => weight === best.weight);
  if (equals.length > 1 && equals.some((each) => !each.outage)) {
    const names = listNames(equals.map(labelOfProgram));
    return {
      ...UNKNOWN_CONTROLLER,
      evidence: [
        { text: `${names} fit equally well as its controller. Its log would name this object` },
        ...equals.map((each) => describe(each)),
      ],
    };
  }
  const confidence = rivals.length > 0 ? 'possible' : confidenceIn(best, search);
  const advice: Evidence[] =
    confidence === 'possible'
      ? [
          {
            text: `${labelOfProgram(best)} may not be its controller. The controller’s log would name this object`,
          },
        ]
      : [];
  const evidence = [...evidenceFor(best), ...others, ...advice];
  return { state: outage ? 'down' : 'running', confidence, evidence, workload, outage };
}

function describe(candidate: Examined, prefix = ''): Evidence {
  const { workload, outage } = candidate;
  const state =
    outage?.message ?? `${labelOfProgram(candidate)} ${workload ? 'is running' : 'has no workload'}`;
  return { text: prefix + state, object: workload && refOf(workload) };
}

/** For a candidate that has no rival. */
function confidenceIn(candidate: Candidate, { context, complete }: Search): Confidence {
  const { clues } = candidate;
  const sources = new Set(clues.flatMap(({ source }) => source ?? []));
  const byName = clues.filter(({ identifies }) => identifies);
  if (clues.some(({ doubt }) => doubt) || sources.size < 2) return 'possible';
  // The API states which field manager added the finalizer.
  if (context.addedBy !== 'nobody' && byName.some(({ source }) => source === 'field manager'))
    return 'confirmed';
  // The roles that could be read are for other kinds, as those of a neighbour are.
  if (!complete && byName.length === 0 && !mayWrite(candidate) && customGroupsOf(candidate).length > 0)
    return 'possible';
  // A rival may be among what could not be read. These clues fit no neighbour, even when the controller is gone.
  return complete || byName.length > 0 || sources.has('lease') || sources.has('role') ? 'likely' : 'possible';
}

/** A neighbour logs about the object too, and a controller that is down logs nothing. So a log never overrules a better fit. */
function logsToSearch(examined: Examined[]): Controller['logsToSearch'] {
  const silent = examined.find(({ workload, outage }) => !workload || outage);
  return examined
    .filter(({ outage, weight }) => !outage && weight >= (silent?.weight ?? 0))
    .filter(mayWrite)
    .filter(
      ({ clues }) => clues.every(({ doubt }) => !doubt) || clues.some(({ source }) => source === 'role'),
    )
    .flatMap(({ workload, clues }) =>
      workload ? { workload, doubted: clues.some(({ doubt }) => doubt) } : [],
    );
}

/**
 * The outage of a workload, checked against its Leases. A Pod that renews one is working, even if it is
 * not ready. A ready Pod that has stopped renewing it hangs. A Lease that an earlier Pod left is ignored.
 */
async function outageByLease(
  facts: ClusterFacts,
  workload: KubeObject,
  leases: KubeObject[],
): Promise<Outage | undefined> {
  const outage = await outageOf(facts, workload);
  if (leases.length === 0 || outage?.confidence === 'confirmed') return outage;
  if (!outage && leases.some((lease) => isRenewed(facts, lease) !== false)) return undefined;
  const pods = await podsOf(facts, workload);
  const held = leases.filter((lease) => pods.some((pod) => holderOf(lease).startsWith(pod.metadata.name)));
  if (held.some((lease) => isRenewed(facts, lease))) return undefined;
  const [lease] = pods.length > 0 ? held : leases;
  if (outage || !lease) return outage;
  return {
    verdict: { words: 'Lease has expired', subject: qualifiedName(refOf(workload)) },
    message: `${labelOf(refOf(workload))} no longer renews its Lease`,
    // With no Pod to compare, the Lease may be from an earlier version.
    confidence: pods.length > 0 ? 'likely' : 'possible',
    evidence: [describeLease(facts, lease)],
    fixes: await logFixes(facts, workload),
  };
}
