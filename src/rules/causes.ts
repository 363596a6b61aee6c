// Runs the cause rules on an object that is terminating or not ready. `CauseSteps` describes each step.
import { everyFinding, rootCauses } from '../model/causes.ts';
import { SAMPLED_FROM, type Evidence, type Finding, type Fix } from '../model/findings.ts';
import { deletionOf, groupOf, isCustomGroup, refOf, type KubeObject } from '../model/objects.ts';
import { gracePeriodOf } from '../model/pods.ts';
import { notReadyOf } from '../model/readiness.ts';
import { uniqueBy } from '../model/unique.ts';
import { lookupFinalizer } from './catalog.ts';
import type {
  ClusterFacts,
  ControllerContext,
  FinalizerContext,
  LiveContext,
  ObjectContext,
  ObjectSummary,
  RefContext,
} from './cause-context.ts';
import { cleanupFailing } from './causes/cleanup-failing.ts';
import { isFromOtherProduct } from './controller/managers.ts';
import { findRule, RULES } from './list.ts';
import type { CauseSteps, Check } from './rule.ts';
import { hasWaited } from './shared/deadlines.ts';
import { quote } from './shared/finding-parts.ts';
import { finalizeNamespaceFix, removeFinalizerFix } from './shared/forcing-fixes.ts';
import { isInGracePeriod } from './shared/grace.ts';
import { followChain, oncePerBlockers, shortenChain } from './shared/long-chains.ts';
import { sampleBlockers } from './shared/sample-blockers.ts';
import { dryRunOf } from './shared/webhooks.ts';

/** The most objects that one explanation covers. */
const MAX_OBJECTS = 60;
/** How many levels of owners and owned objects one explanation follows. */
const MAX_OWNERS = 3;

/**
 * The causes of a terminating object, at least one, or of an object that is not ready. Each is nested down to its
 * root. None for any other object.
 */
export function causesOf(facts: ClusterFacts, object: KubeObject): Promise<Finding[]> {
  return object.metadata.deletionTimestamp
    ? explain(facts, object, [], MAX_OBJECTS)
    : explainNotReady(facts, object, []);
}

/** Warnings about an object that is not terminating, but whose deletion would be stuck. */
export function liveObjectWarnings(context: RefContext): Promise<Finding[]> {
  return runSteps(['liveObject'], context);
}

/** The causes that are named by the error with which a read of the object failed. */
export function causesOfReadError(context: RefContext, error: string): Promise<Finding[]> {
  return runSteps(['readError'], context, error, { text: `Reading it fails. ${error}` });
}

export function causesOfWriteError(
  context: RefContext,
  error: string,
  terminating: boolean,
): Promise<Finding[]> {
  return runSteps(['writeError'], context, error, { text: `A write failed: ${quote(error)}` }, terminating);
}

/** Runs the checks of one step together. Goes on to the next step only if they found nothing. */
async function runSteps<Step extends keyof CauseSteps>(
  steps: readonly Step[],
  ...args: Parameters<CauseSteps[Step]>
): Promise<Finding[]> {
  for (const step of steps) {
    const checks = RULES.flatMap(({ causes }) => (causes?.[step] as Check<typeof args> | undefined) ?? []);
    const findings = (await Promise.all(checks.map(async (check) => check(...args)))).flat();
    if (findings.length > 0) return findings;
  }
  return [];
}

function objectContext(
  parts: Omit<ObjectContext, 'ref' | 'explainBlockers' | 'explainError'>,
  budget: number,
): ObjectContext {
  const { facts, object, waiting } = parts;
  const context: ObjectContext = {
    ...parts,
    ref: refOf(object),
    explainBlockers: oncePerBlockers(waiting, (blockers) =>
      explainBlockers(facts, blockers, [...waiting, object], budget - 1),
    ),
    explainError: (error) => explainError(context, error),
  };
  return context;
}

/** The object as it would be if it were deleted now. One that is terminating already keeps its deletion. */
export function asIfDeleted(
  facts: ClusterFacts,
  object: KubeObject,
  goesToo?: ObjectContext['goesToo'],
): ObjectContext {
  const parts = { facts, object, waiting: [], goesToo };
  const deletion = deletionOf(object.metadata);
  if (deletion) return objectContext({ ...parts, deletion }, 0);
  const deletionGracePeriodSeconds = gracePeriodOf(object);
  return objectContext(
    {
      ...parts,
      object: { ...object, metadata: { ...object.metadata, deletionGracePeriodSeconds } },
      deletion: { requested: facts.now, deadline: facts.now + deletionGracePeriodSeconds * 1000 },
      foreseen: true,
    },
    0,
  );
}

async function explain(
  facts: ClusterFacts,
  object: KubeObject,
  waiting: KubeObject[],
  budget: number,
): Promise<Finding[]> {
  const deletion = deletionOf(object.metadata);
  if (!deletion) return [];
  const overdue = hasWaited(facts, deletion.deadline);
  const context = objectContext({ facts, object, deletion, waiting }, budget);

  const cycle = await runSteps(['cycle'], context);
  if (cycle.length > 0) return cycle;
  // Pods stop all the time. Unless a user asks, one that is within its grace period is not worth any request.
  const routine = isInGracePeriod(context) && facts.background;
  const finalizers = routine ? [] : [...new Set(object.metadata.finalizers)];
  const [unwritable, ofObject, ...byFinalizer] = await Promise.all([
    routine ? [] : runSteps(['unwritable'], context),
    runSteps(['objectBlocker', 'objectDelay'], context),
    ...finalizers.map((finalizer) => explainFinalizer(context, finalizer)),
  ]);
  if (unwritable.length > 0) return unwritable;
  const ofFinalizers = byFinalizer.flat();
  const findings =
    ofObject.length + ofFinalizers.length > 0 ? ofObject : await runSteps(['objectFallback'], context);
  const force = object.kind === 'Namespace' && overdue ? await finalizeNamespaceFix(context) : undefined;
  return distinct([...findings.map((finding) => withFix(finding, force)), ...ofFinalizers]);
}

/** `owners` are the UIDs of the objects that wait for this one. */
async function explainNotReady(
  facts: ClusterFacts,
  object: KubeObject,
  owners: string[],
): Promise<Finding[]> {
  const notReady = notReadyOf(object);
  if (!notReady) return [];
  const { settings } = facts;
  const ref = refOf(object);
  const catalogEntry = (object.metadata.finalizers ?? [])
    .filter((finalizer) => !isFromOtherProduct({ object, finalizer }))
    .map((finalizer) => lookupFinalizer(finalizer, ref.kind, settings.finalizerCatalog))
    .find((entry) => entry && !entry.controller?.builtIn);
  const context: LiveContext = {
    facts,
    object,
    ref,
    notReady,
    catalogEntry,
    explainError: (error) => explainError(context, error),
    async controllerFaults() {
      if (!isCustomGroup(groupOf(ref.apiVersion))) return [];
      const faults = await runSteps(['liveControllerFault'], context);
      return faults.some(isSure) ? faults.filter((fault) => !isGuess(fault)) : faults;
    },
    async explainOwned(owned) {
      if (owners.length >= MAX_OWNERS || [...owners, ref.uid].includes(owned.metadata.uid)) return [];
      const deletion = deletionOf(owned.metadata);
      if (deletion)
        return hasWaited(facts, deletion.deadline) ? explain(facts, owned, [], MAX_OBJECTS / 10) : [];
      const findings = await explainNotReady(facts, owned, [...owners, ref.uid]);
      return findings.filter(({ severity }) => severity === 'cause');
    },
  };
  return distinct(await runSteps(['notReady'], context));
}

export async function finalizerContext(parent: ObjectContext, finalizer: string): Promise<FinalizerContext> {
  const { facts, ref } = parent;
  const catalogEntry = await facts.cached(`catalog ${ref.kind} ${finalizer}`, () =>
    Promise.resolve(lookupFinalizer(finalizer, ref.kind, facts.settings.finalizerCatalog)),
  );
  const context: FinalizerContext = {
    ...parent,
    finalizer,
    catalogEntry,
    explainError: (error) => explainError(context, error),
  };
  return context;
}

async function explainFinalizer(parent: ObjectContext, finalizer: string): Promise<Finding[]> {
  const context = await finalizerContext(parent, finalizer);
  const [refused, found] = await Promise.all([explainRefusal(context), causesOfFinalizer(context)]);
  const all = [...refused, ...found];
  const observed = all.filter((finding) => !isGuess(finding));
  const kept = observed.some(isSure) ? observed : all;
  const first = kept.slice(0, 1);
  const mustStay =
    [...first, ...kept.filter(isSure)].some(keepsFinalizer) || rootCauses(first).every(keepsFinalizer);
  const removable = refused.length === 0 && !isInGracePeriod(context) && !mustStay;
  return kept.map((finding) =>
    withFix(finding, removable && !keepsFinalizer(finding) ? removeFinalizerFix(context) : undefined),
  );
}

async function causesOfFinalizer(context: FinalizerContext): Promise<Finding[]> {
  const blockers = await runSteps(['finalizerBlocker'], context);
  if (blockers.length > 0) return blockers;
  const faults = await runSteps(['controllerFault'], context);
  // A controller that cannot work waits for nothing. One that reports an error may wait as well.
  if (faults.some((fault) => isSure(fault) && fault.rule !== cleanupFailing.id)) return faults;
  const shown = new Set(everyFinding(faults).map(({ rule }) => rule));
  const waits = (await runSteps(['knownWait', 'reportedWait'], context)).filter(
    ({ rule }) => !shown.has(rule),
  );
  if (faults.length > 0 || waits.some(isSure)) return [...faults, ...waits];

  const owned = await runSteps(['ownedObjects'], context);
  if (owned.some(isSure)) return owned;
  const progress = await runSteps(['progress'], context);
  if (progress.length > 0) return [...progress, ...waits.filter(keepsFinalizer), ...owned];
  return [...waits, ...owned, ...(await runSteps(['finalizerFallback'], context))];
}

function isSure({ confidence }: Finding): boolean {
  return confidence !== 'possible';
}

function isGuess(finding: Finding): boolean {
  return findRule(finding.rule)?.causes?.isGuess?.(finding) ?? false;
}

function keepsFinalizer({ rule }: Finding): boolean {
  return findRule(rule)?.causes?.keepsFinalizer ?? false;
}

/** Why the API server refuses to remove the finalizer, if it does. */
async function explainRefusal(context: FinalizerContext): Promise<Finding[]> {
  const refusal = await dryRunOf(context);
  if (refusal === undefined) return runSteps(['withoutDryRun'], context);
  if (refusal === null) return [];
  const source = {
    text: `A dry run of the removal failed with ${refusal.status}: ${quote(refusal.message)}`,
  };
  return runSteps(['refusal', 'invalidObject', 'refusalFallback'], context, refusal, source);
}

function explainError(context: ObjectContext | ControllerContext, error: string): Promise<Finding[]> {
  return runSteps(['controllerError'], context, error, { text: `The controller reports: ${quote(error)}` });
}

async function explainBlockers(
  facts: ClusterFacts,
  blockers: readonly ObjectSummary[],
  waiting: KubeObject[],
  budget: number,
): Promise<{ evidence: Evidence[]; causes: Finding[] }> {
  const { chosen, evidence } = await sampleBlockers(facts, blockers, Math.max(0, budget));
  const causes = await Promise.all(
    chosen.map(async (blocker) => {
      const { passed, end } = await followChain(facts, waiting, blocker);
      const object = await facts.objectOf(end);
      if (!object) return [];
      const found = await explain(facts, object, [...waiting, ...passed], Math.floor(budget / chosen.length));
      return shortenChain(found, waiting, passed.length);
    }),
  );
  return { evidence, causes: causes.flat().map((cause) => ({ ...cause, [SAMPLED_FROM]: blockers })) };
}

function withFix(finding: Finding, fix: Fix | undefined): Finding {
  return fix ? { ...finding, fixes: [...(finding.fixes ?? []), fix] } : finding;
}

/** Two checks can find the same cause. It is reported once. */
function distinct(findings: Finding[]): Finding[] {
  const keyOf = ({ rule, message, object, finalizer }: Finding): string =>
    [rule, message, object?.uid, finalizer].join(' ');
  return uniqueBy(findings, keyOf).map(({ causes = [], ...finding }) =>
    causes.length > 0 ? { ...finding, causes: distinct(causes) } : finding,
  );
}
