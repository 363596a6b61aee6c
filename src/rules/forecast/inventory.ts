// Which finalizers are in use, and the state of each one's controller.
import { compareConfidence, lessSureOf } from '../../model/confidence.ts';
import type { ControllerSummary, FinalizerUse } from '../../model/forecast.ts';
import { kindKey, refOf, type KubeObject } from '../../model/objects.ts';
import type { ClusterFacts, FinalizerContext, ObjectSummary } from '../cause-context.ts';
import { asIfDeleted, finalizerContext } from '../causes.ts';
import { abandonedNow } from '../causes/finalizer-abandoned.ts';
import { controllerOf, isBuiltInFinalizer } from '../controller/identify.ts';
import { isMuted } from '../warnings.ts';
import { controllerDoubt } from './brief-outages.ts';
import { finalizerGroups, type FinalizerGroup } from './finalizer-groups.ts';

/** An object may go between the list and the read. */
const MAX_SAMPLES = 3;
const WORST_FIRST: ControllerSummary['state'][] = ['missing', 'down', 'unknown', 'running', 'built-in'];

/** Those that need attention come first. */
export async function finalizerUses(
  facts: ClusterFacts,
  objects: Iterable<ObjectSummary>,
): Promise<FinalizerUse[]> {
  const checked = await Promise.all(
    (await finalizerGroups(facts, objects)).map(async (group) => {
      const context = await sampleOf(facts, group);
      const abandoned = context && (await abandonedNow(context));
      return {
        ...group,
        controller: await summarizeController(context),
        abandoned: abandoned && !isMuted(abandoned, facts.settings) ? abandoned : undefined,
      };
    }),
  );
  checked.sort((a, b) => compareConfidence(b.controller.confidence, a.controller.confidence));
  const rows = Map.groupBy(checked, ({ finalizer, controller, abandoned }) =>
    [finalizer, controller.state, controller.workload?.uid, abandoned?.severity].join(' '),
  );
  const rank = ({ controller }: FinalizerUse): number => WORST_FIRST.indexOf(controller.state);
  return [...rows.values()]
    .flatMap(([first, ...rest]) => {
      if (!first) return [];
      const { finalizer, controller, abandoned } = first;
      const objects = [first, ...rest].flatMap((group) => group.objects);
      return { finalizer, ...countObjects(objects), controller, ...(abandoned && { abandoned }) };
    })
    .sort((a, b) => rank(a) - rank(b) || a.finalizer.localeCompare(b.finalizer) || b.objects - a.objects);
}

function countObjects(objects: ObjectSummary[]): Pick<FinalizerUse, 'objects' | 'terminating' | 'kinds'> {
  return {
    objects: objects.length,
    terminating: objects.filter(({ deletion }) => deletion).length,
    kinds: [...Map.groupBy(objects, kindKey)]
      .map(([kind, alike]) => ({
        kind,
        count: alike.length,
        namespaces: [...new Set(alike.flatMap(({ namespace }) => namespace || []))].sort(),
      }))
      .sort((a, b) => b.count - a.count || a.kind.localeCompare(b.kind)),
  };
}

/** The finalizer of one object that stands for the group. Undefined if none could be read. */
export async function sampleOf(
  facts: ClusterFacts,
  { finalizer, objects }: FinalizerGroup,
): Promise<FinalizerContext | undefined> {
  for (const summary of objects.slice(0, MAX_SAMPLES)) {
    const object = await readObject(facts, summary);
    if (object) return finalizerContext(asIfDeleted(facts, object), finalizer);
  }
  return undefined;
}

/** The full object, or else its metadata. Null if it is gone, and undefined if it could not be read. */
export async function readObject(
  facts: ClusterFacts,
  summary: ObjectSummary,
): Promise<KubeObject | null | undefined> {
  const object =
    (await facts.objectOf(summary)) ??
    (await facts.getMetadata(kindKey(summary), summary.namespace, summary.name));
  return object && object.metadata.uid !== summary.uid ? null : object;
}

async function summarizeController(context: FinalizerContext | undefined): Promise<ControllerSummary> {
  if (!context)
    return {
      state: 'unknown',
      confidence: 'possible',
      evidence: [{ text: 'No object with it could be read' }],
    };
  const { state, confidence, workload, outage, evidence } = await controllerOf(context);
  const name = context.catalogEntry?.owner;
  if (isBuiltInFinalizer(context) && state !== 'down')
    return { state: 'built-in', confidence: 'confirmed', name, evidence };
  const doubt = await controllerDoubt(context);
  return {
    state,
    confidence: doubt ? 'possible' : lessSureOf(confidence, outage?.confidence ?? confidence),
    workload: workload && refOf(workload),
    name,
    evidence: [
      ...(doubt ? [doubt.evidence] : []),
      ...(outage ? [{ text: outage.message }] : []),
      ...evidence,
    ],
  };
}
