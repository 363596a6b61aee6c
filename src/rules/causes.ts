// Why a terminating object waits: the list of cause rules, and the order in which they are asked.
import type { Finding, Fix } from '../model/findings.ts';
import { deletionOf, isStuck, refOf, type KubeObject } from '../model/objects.ts';
import { lookupFinalizer } from './catalog.ts';
import type { ClusterFacts, FinalizerContext, ObjectContext, ObjectSummary, Rule } from './cause-context.ts';
import { apiServiceUnavailable } from './causes/apiservice-unavailable.ts';
import { awaitedDependents, blockingDependent } from './causes/blocking-dependent.ts';
import { cleanupFailing } from './causes/cleanup-failing.ts';
import { cleanupInProgress } from './causes/cleanup-in-progress.ts';
import { controllerDown } from './causes/controller-down.ts';
import { controllerForbidden } from './causes/controller-forbidden.ts';
import { controllerMissing } from './causes/controller-missing.ts';
import { controllerPaused } from './causes/controller-paused.ts';
import { controllerSilent } from './causes/controller-silent.ts';
import { crdInstances } from './causes/crd-instances.ts';
import { dependentsRecreated } from './causes/dependents-recreated.ts';
import { finalizerSentToStatus } from './causes/finalizer-sent-to-status.ts';
import { awaitsKubelet, gracePeriod, isInGrace } from './causes/grace-period.ts';
import { namespaceContent } from './causes/namespace-content.ts';
import { namespaceMissing } from './causes/namespace-missing.ts';
import { nodeUnreachable } from './causes/node-unreachable.ts';
import { ownershipCycle } from './causes/ownership-cycle.ts';
import { refusedRemoval } from './causes/refusals.ts';
import { stillInUse } from './causes/still-in-use.ts';
import { volumeInUse } from './causes/volume-in-use.ts';
import { finalization, removal, unexplained } from './shared/forcing-fixes.ts';
import { sample } from './shared/sample-blockers.ts';

/** The rules of one tier run together. A later tier is asked only when the earlier ones found nothing. */
type Tiers<Subject> = Rule<Subject>[][];

/** What holds an object apart from its finalizers. */
const OBJECT_RULES: Tiers<ObjectContext> = [
  [namespaceContent, apiServiceUnavailable, nodeUnreachable],
  [gracePeriod],
];

const FINALIZER_RULES: Tiers<FinalizerContext> = [
  [crdInstances, dependentsRecreated, blockingDependent, volumeInUse, stillInUse],
  [
    controllerPaused,
    controllerDown,
    controllerForbidden,
    finalizerSentToStatus,
    cleanupFailing,
    controllerMissing,
  ],
  [awaitedDependents],
  [cleanupInProgress],
  [controllerSilent],
];

/** The most objects in one explanation. */
const BUDGET = 60;

/** The causes of a terminating object, at least one, each nested down to its root. None for any other object. */
export function causesOf(facts: ClusterFacts, object: KubeObject): Promise<Finding[]> {
  return explain(facts, object, [], BUDGET);
}

async function explain(
  facts: ClusterFacts,
  object: KubeObject,
  waiting: KubeObject[],
  budget: number,
): Promise<Finding[]> {
  const deletion = deletionOf(object.metadata);
  if (!deletion) return [];
  const overdue = isStuck(deletion, facts.now, facts.settings.stuckAfterSeconds);
  if (!overdue) facts.recheckAt(deletion.deadline + facts.settings.stuckAfterSeconds * 1000);
  const finalizers = [...new Set(object.metadata.finalizers)];
  const subject: ObjectContext = {
    facts,
    object,
    ref: refOf(object),
    deletion,
    waiting,
    explainBlockers: (blockers) => descend(facts, blockers, [...waiting, object], budget - 1),
  };

  const cycle = ownershipCycle(subject);
  if (cycle.length > 0) return cycle;
  const routine = isInGrace(subject) && facts.background;
  const [stranded, own, ...held] = await Promise.all([
    routine ? [] : namespaceMissing(subject),
    firstOf(OBJECT_RULES, subject),
    ...(routine ? [] : finalizers).map((finalizer) => holdCauses(subject, finalizer)),
  ]);
  // Nothing can be written to a stranded object, so no other fix would work.
  if (stranded.length > 0) return stranded;
  const findings = own.length > 0 || held.flat().length > 0 ? own : await unexplained(subject);
  const force = object.kind === 'Namespace' && overdue ? await finalization(subject) : undefined;
  return distinct([...findings.map((finding) => withFix(finding, force)), ...held.flat()]);
}

async function holdCauses(subject: ObjectContext, finalizer: string): Promise<Finding[]> {
  const { facts, ref } = subject;
  const entry = await facts.cached(`catalog ${ref.kind} ${finalizer}`, () =>
    Promise.resolve(lookupFinalizer(finalizer, ref.kind, facts.settings.finalizerCatalog)),
  );
  const hold: FinalizerContext = { ...subject, finalizer, entry };
  const [refused, found] = await Promise.all([refusedRemoval(hold), firstOf(FINALIZER_RULES, hold)]);
  const all = [...refused, ...found].filter(
    ({ rule }) => rule !== 'controller-silent' || !awaitsKubelet(hold.object),
  );
  // A guess from silence gives way to anything that was seen.
  const isGuess = ({ rule, confidence }: Finding): boolean =>
    rule === 'controller-silent' ||
    rule === 'cleanup-in-progress' ||
    (rule === 'controller-missing' && confidence === 'possible');
  const seen = all.some((finding) => !isGuess(finding) && finding.confidence !== 'possible');
  const kept = seen ? all.filter((finding) => !isGuess(finding)) : all;
  const removable = refused.length === 0 && !isInGrace(hold) && kept[0]?.rule !== 'cleanup-in-progress';
  return kept.map((finding) => withFix(finding, removable ? removal(hold) : undefined));
}

async function firstOf<Subject>(tiers: Tiers<Subject>, subject: Subject): Promise<Finding[]> {
  for (const tier of tiers) {
    const findings = (await Promise.all(tier.map(async (rule) => rule(subject)))).flat();
    if (findings.length > 0) return findings;
  }
  return [];
}

async function descend(
  facts: ClusterFacts,
  blockers: readonly ObjectSummary[],
  waiting: KubeObject[],
  budget: number,
): ReturnType<ObjectContext['explainBlockers']> {
  const { chosen, evidence } = sample(blockers, Math.max(0, budget));
  const causes = await Promise.all(
    chosen.map(async (member) => {
      const object = await facts.objectOf(member);
      return object ? explain(facts, object, waiting, Math.floor(budget / chosen.length)) : [];
    }),
  );
  return { evidence, causes: causes.flat() };
}

function withFix(finding: Finding, fix: Fix | undefined): Finding {
  return fix ? { ...finding, fixes: [...(finding.fixes ?? []), fix] } : finding;
}

/** Two lines of evidence can lead to one fault. */
function distinct(findings: Finding[]): Finding[] {
  const keyOf = ({ rule, message, object, finalizer }: Finding): string =>
    [rule, message, object?.uid, finalizer].join(' ');
  return [...Map.groupBy(findings, keyOf).values()].flatMap(([first]) => {
    if (!first) return [];
    const { causes = [], ...finding } = first;
    return causes.length > 0 ? { ...finding, causes: distinct(causes) } : finding;
  });
}
