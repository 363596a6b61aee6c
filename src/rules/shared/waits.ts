// What the rules about a controller that waits for other objects have in common.
import type { Confidence } from '../../model/findings.ts';
import { labelOf } from '../../model/objects.ts';
import { count } from '../../text/format.ts';
import type { ClusterFacts, FinalizerContext, ObjectSummary, RefContext } from '../cause-context.ts';
import { controllerOf } from '../controller/identify.ts';
import { hasWaited } from './deadlines.ts';
import { isTerminating } from './terminating-namespace.ts';

/** An object as a status or a message names it. A cluster-scoped kind ignores `namespace`. */
export interface NamedObject {
  /** A `kindKey`. */
  kind: string;
  namespace: string;
  name: string;
  uid?: string;
}

/** How long one step of a healthy wait may take, such as the start of a Pod. */
const STEP_MS = 5 * 60_000;

export function isWithinOneStep(facts: ClusterFacts, time: number): boolean {
  return !hasWaited(facts, time, STEP_MS);
}

/** Only a controller that runs can wait. A recent report shows that it runs, even if its workload was not found. */
export async function waitConfidence(context: FinalizerContext, reportedAt = 0): Promise<Confidence> {
  const { state } = await controllerOf(context);
  const doubtful = state === 'missing' || state === 'down';
  return !doubtful || isWithinOneStep(context.facts, reportedAt) ? 'likely' : 'possible';
}

/** The object, if it is terminating. This costs no request where its kind is watched, and one for each kind and namespace elsewhere. */
export async function findTerminating(facts: ClusterFacts, named: NamedObject): Promise<ObjectSummary[]> {
  const { kind, name, uid } = named;
  // A file does not say which kinds have a namespace.
  const namespaced = facts.typeOf(kind)?.namespaced;
  const scope = namespaced ? named.namespace : '';
  const byName = await facts.cached(`terminating ${kind} ${scope}`, async (facts) => {
    const { items } = await facts.listSummaries(kind, scope);
    return Map.groupBy(
      items.filter(({ deletion }) => deletion),
      (each) => each.name,
    );
  });
  return (byName.get(name) ?? []).filter(
    (each) => ['', named.namespace].includes(each.namespace) && (!uid || uid === each.uid),
  );
}

/** In a terminating namespace everything is deleted, so another object's deletion says nothing about this one's controller. */
export function isNamespaceTerminating({ facts, ref }: RefContext): Promise<boolean> {
  return isTerminating(facts, ref.namespace);
}

/** `Widget shop/a` or `3 objects` */
export function labelOrCount(objects: readonly ObjectSummary[]): string {
  const [only] = objects;
  return only && objects.length === 1 ? labelOf(only) : count(objects.length, 'object');
}
