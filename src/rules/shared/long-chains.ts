// Keeps an explanation small when deletions wait for each other in a long chain. Its start and its root cause stay.
import { rootCauses } from '../../model/causes.ts';
import type { Finding } from '../../model/findings.ts';
import { kindKey, labelOf, refOf, type KubeObject } from '../../model/objects.ts';
import { leftOutText } from '../../text/deletion-text.ts';
import type { ClusterFacts, ObjectContext, ObjectSummary } from '../cause-context.ts';

/** The objects at the start of a chain that are always shown. */
const SHOWN = 2;
/** A chain is shortened only if that saves this many objects, which real owners and dependents rarely reach. */
const MIN_LEFT_OUT = 8;
const MAX_LENGTH = 1000;

/**
 * Goes down a chain of owners by their metadata alone, from `start` to the first object that needs explaining.
 * `passed` are the objects before that one. `waiting` are those that wait for `start`.
 */
export async function followChain(
  facts: ClusterFacts,
  waiting: readonly KubeObject[],
  start: ObjectSummary,
): Promise<{ passed: KubeObject[]; end: ObjectSummary }> {
  const parent = waiting.at(-1)?.metadata.uid;
  if (waiting.length < SHOWN || !start.owners.some(({ uid }) => uid === parent))
    return { passed: [], end: start };
  const seen = new Set(waiting.map(({ metadata }) => metadata.uid));
  const explained = new Set(waiting.map((object) => roleOf(object, object.metadata.finalizers ?? [])));
  const passed: KubeObject[] = [];
  let end = start;
  while (seen.size < MAX_LENGTH && !seen.has(end.uid)) {
    const next = await onlyBlocker(facts, end, explained);
    if (!next) break;
    seen.add(end.uid);
    passed.push(asObject(end));
    end = next;
  }
  return passed.length >= MIN_LEFT_OUT ? { passed, end } : { passed: [], end: start };
}

/** An operator's finalizer is taken to wait for a dependent only if it did so earlier in the chain, on the same kind. */
async function onlyBlocker(
  facts: ClusterFacts,
  owner: ObjectSummary,
  explained: ReadonlySet<string>,
): Promise<ObjectSummary | undefined> {
  const isForeground = owner.finalizers.includes('foregroundDeletion');
  if (!isForeground && !explained.has(roleOf(owner, owner.finalizers))) return undefined;
  const blockers = (await facts.dependents(owner)).items.filter(
    ({ deletion, owners }) =>
      deletion && (!isForeground || owners.some((each) => each.uid === owner.uid && each.blockOwnerDeletion)),
  );
  return blockers.length === 1 ? blockers[0] : undefined;
}

function roleOf(type: { apiVersion: string; kind: string }, finalizers: readonly string[]): string {
  return [kindKey(type), ...finalizers].join(' ');
}

/** Enough of it to find and describe a cycle. */
function asObject({ apiVersion, kind, namespace, name, uid, finalizers, owners }: ObjectSummary): KubeObject {
  const links = { finalizers: [...finalizers], ownerReferences: [...owners] };
  return { apiVersion, kind, metadata: { namespace, name, uid, resourceVersion: '', ...links } };
}

/** `causes` are those of the object that the last of `waiting` waits for, after `passed` others. */
export function shortenChain(causes: Finding[], waiting: readonly KubeObject[], passed: number): Finding[] {
  const links = waiting.length === SHOWN ? linksIn(causes) : 0;
  const [kept, leftOut] = links >= MIN_LEFT_OUT ? [rootCauses(causes), passed + links] : [causes, passed];
  const above = waiting.at(-1);
  if (leftOut === 0 || !above) return kept;
  const text = `${leftOutText(leftOut)}, between ${labelOf(refOf(above))} and this one. To see them, ask why the next one is stuck`;
  return kept.map((cause) => ({
    ...cause,
    leftOut,
    evidence: [{ text }, ...cause.evidence.slice(cause.leftOut === undefined ? 0 : 1)],
  }));
}

/** How many objects come before the last one, on the longest way to a root cause. */
function linksIn(findings: readonly Finding[]): number {
  const below = ({ object, causes = [] }: Finding): number[] =>
    causes.map(
      (cause) => linksIn([cause]) + Number(cause.object?.uid !== object?.uid) + (cause.leftOut ?? 0),
    );
  return Math.max(0, ...findings.flatMap(below));
}

/**
 * Several finalizers of one object can wait for the same objects, which would multiply the work and the answer at each
 * link of a chain. They are explained once, and past the start of a chain only the first finalizer shows all of it.
 */
export function oncePerBlockers(
  waiting: readonly KubeObject[],
  explain: ObjectContext['explainBlockers'],
): ObjectContext['explainBlockers'] {
  const results = new Map<string, ReturnType<typeof explain>>();
  return async (blockers) => {
    const key = blockers.map(({ uid }) => uid).join(' ');
    const earlier = results.get(key);
    const result = earlier ?? explain(blockers);
    results.set(key, result);
    const { evidence, causes } = await result;
    return {
      evidence: [...evidence],
      causes: earlier && waiting.length >= SHOWN ? rootCauses(causes) : [...causes],
    };
  };
}
