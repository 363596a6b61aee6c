// Sorts the objects of an answer by their root cause, and keeps apart those that were only counted.
import { errorPattern, everyFinding, quotedError } from './causes.ts';
import { compareConfidence, lessSureOf } from './confidence.ts';
import { SAMPLED_FROM, type Blocker, type Confidence, type Finding, type Fix } from './findings.ts';
import { isForcing } from './fixes.ts';
import { kindKey, type ObjectRef } from './objects.ts';
import { uniqueBy } from './unique.ts';

/** One finalizer of one object, or the object itself where no finalizer is to blame. */
export interface Held {
  object: ObjectRef;
  finalizer: string | undefined;
}

export interface Examined extends Held {
  root: Finding;
  /** The findings about this object that lead to the root cause. The root cause comes first. */
  findings: Finding[];
  /** That of the weakest link between the question and the root cause. */
  confidence: Confidence;
}

export interface CauseGroup {
  examined: [Examined, ...Examined[]];
  /** Not examined. Each examined object of their kind with their finalizer has this cause. */
  alike: Held[];
  /** Other objects that wait for those of this group. */
  waiting: ObjectRef[];
  /** The lowest of any examined object. */
  confidence: Confidence;
}

export interface GroupedCauses {
  /** Causes come before leads, and then those that hold more objects. */
  groups: CauseGroup[];
  /** By UID, each object that the answer knows of. */
  objects: Map<string, Blocker>;
  /** The terminating objects that have no finding, since only a sample of blockers is explained. */
  unexamined: Blocker[];
}

/** `subjects` are the objects that `findings` explain. */
export function groupByRootCause(findings: readonly Finding[], subjects: readonly Blocker[]): GroupedCauses {
  const all = everyFinding(findings);
  const samples = [...new Set(all.map((finding) => finding[SAMPLED_FROM] ?? []))];
  const objects = new Map([...samples.flat(), ...subjects].map((object) => [object.uid, object]));
  // The only blocker was examined, even if its findings are left out with the middle of a long chain.
  const links = samples.filter(({ length }) => length === 1).flat();
  const explained = new Set([...all.map(({ object }) => object), ...links].map((object) => object?.uid));
  const unexamined = [...objects.values()].filter(({ uid, deletion }) => deletion && !explained.has(uid));

  // A scan reaches an object both directly and through each object that waits for it.
  const reached = findings
    .flatMap((finding) => chainsOf(finding, [], 'confirmed'))
    .sort((a, b) => compareConfidence(a.confidence, b.confidence));
  const examined = uniqueBy(reached, (each) => `${heldKey(each)} ${each.key}`);
  const reachedBy = Map.groupBy(reached, ({ key }) => key);
  const groups = [
    ...Map.groupBy(examined, (each) => `${each.confidence === 'possible'} ${each.key}`).values(),
  ].map((members): CauseGroup => {
    const uids = new Set(members.map(({ object }) => object.uid));
    const waiting = (reachedBy.get(members[0]?.key ?? '') ?? [])
      .filter(
        ({ object, start, confidence }) =>
          uids.has(object.uid) && !uids.has(start.uid) && confidence !== 'possible',
      )
      .map(({ start }) => start);
    return {
      examined: members as Examined[] as CauseGroup['examined'],
      alike: [],
      waiting: uniqueBy(waiting, ({ uid }) => uid),
      confidence: members.map(({ confidence }) => confidence).reduce(lessSureOf),
    };
  });
  addAlike(groups, unexamined);
  const isLead = ({ confidence }: CauseGroup): number => Number(confidence === 'possible');
  const size = (group: CauseGroup): number => group.examined.length + group.alike.length;
  return { groups: groups.sort((a, b) => isLead(a) - isLead(b) || size(b) - size(a)), objects, unexamined };
}

export function heldKey({ object, finalizer = '' }: Held): string {
  return `${object.uid} ${finalizer}`;
}

/** Each object once. */
export function objectsOf(items: readonly { object?: ObjectRef }[]): ObjectRef[] {
  return uniqueBy(
    items.flatMap(({ object }) => object ?? []),
    ({ uid }) => uid,
  );
}

/** The first fix that lets the cleanup happen. */
export function bestFix(findings: readonly Finding[]): Fix | undefined {
  return findings.flatMap(({ fixes = [] }) => fixes).find((fix) => !isForcing(fix));
}

/** The fix that skips the cleanup, if Linger offers one and may write. */
export function forcingFix({ findings }: Examined): Fix | undefined {
  return findings.flatMap(({ fixes = [] }) => fixes).find((fix) => fix.write && isForcing(fix));
}

/** `start` is the object that the chain begins with, and `key` is the same for the same root cause. */
type Chain = Examined & { start: ObjectRef; key: string };

/** `above` are the findings that lead to this one, nearest first. */
function chainsOf(finding: Finding, above: Finding[], limit: Confidence): Chain[] {
  const { severity, object, rule, message, causes = [] } = finding;
  if (severity !== 'cause' || !object) return [];
  const confidence = lessSureOf(limit, finding.confidence);
  const path = [finding, ...above];
  const deeper = causes.flatMap((cause) => chainsOf(cause, path, confidence));
  if (deeper.length > 0) return deeper;
  const findings = path.filter((each) => each.object?.uid === object.uid);
  const advice = errorPattern(bestFix([finding])?.text ?? '', object);
  return [
    {
      object,
      finalizer: findings.find((each) => each.finalizer)?.finalizer,
      root: finding,
      findings,
      confidence,
      start: above.at(-1)?.object ?? object,
      key: JSON.stringify([rule, message, quotedError(finding), advice]),
    },
  ];
}

function addAlike(groups: CauseGroup[], unexamined: readonly Blocker[]): void {
  const roleOf = ({ object, finalizer = '' }: Held): string => `${kindKey(object)} ${finalizer}`;
  const onlyGroup = new Map<string, CauseGroup | undefined>();
  for (const group of groups)
    for (const role of new Set(group.examined.map(roleOf)))
      onlyGroup.set(role, onlyGroup.has(role) ? undefined : group);
  for (const object of unexamined)
    for (const finalizer of object.finalizers.length > 0 ? new Set(object.finalizers) : [undefined])
      onlyGroup.get(roleOf({ object, finalizer }))?.alike.push({ object, finalizer });
}
