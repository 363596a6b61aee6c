// Keeps an explanation small when an object waits for thousands of others.
import { errorPattern } from '../../model/causes.ts';
import { conditionsOf } from '../../model/conditions.ts';
import type { Evidence } from '../../model/findings.ts';
import { at, isRecord, textAt } from '../../model/json.ts';
import { kindKey, labelOf, toRef } from '../../model/objects.ts';
import { uniqueBy } from '../../model/unique.ts';
import { count, listNames } from '../../text/format.ts';
import type { ClusterFacts, ObjectSummary } from '../cause-context.ts';

const MAX_GROUPS = 12;
/** A group shows this many objects, and more only if they differ. */
const MIN_PER_GROUP = 3;
const MAX_PER_GROUP = 8;
/** The most objects of a group that are read to see whether they differ. */
const MAX_COMPARED = 500;

/**
 * Picks at most `budget` terminating objects to explain. Of those with the same kind and finalizers, it takes the
 * oldest one of each state. The evidence names or counts all of them.
 */
export async function sampleBlockers(
  facts: ClusterFacts,
  blockers: readonly ObjectSummary[],
  budget: number,
): Promise<{ chosen: ObjectSummary[]; evidence: Evidence[] }> {
  const since = (blocker: ObjectSummary): number => blocker.deletion?.requested ?? Number.MAX_SAFE_INTEGER;
  const sorted = blockers.toSorted((a, b) => since(a) - since(b) || (labelOf(a) < labelOf(b) ? -1 : 1));
  const groups = [
    ...Map.groupBy(sorted, (blocker) =>
      [kindKey(blocker), Boolean(blocker.deletion), ...blocker.finalizers].join(' '),
    ).values(),
  ];
  const shown = await Promise.all(
    groups.slice(0, MAX_GROUPS).map(async (group) => ({
      size: group.length,
      samples: budget > 0 ? await samplesOf(facts, group) : group.slice(0, MIN_PER_GROUP),
    })),
  );
  const chosen = Array.from({ length: MAX_PER_GROUP }, (_, rank) =>
    shown.flatMap(({ samples }) => samples[rank] ?? []),
  )
    .flat()
    .filter((blocker) => blocker.deletion)
    .slice(0, budget);

  const evidence = shown.flatMap(({ size, samples }): Evidence[] => {
    const [first] = samples;
    const rest = count(size - samples.length, `more ${first?.kind ?? ''} object`);
    const note = first?.deletion ? 'not checked: their causes may differ' : 'not terminating either';
    return [
      ...samples.map((blocker) => ({
        text: `${labelOf(blocker)} ${stateOf(blocker)}`,
        object: toRef(blocker),
      })),
      ...(size > samples.length ? [{ text: `${rest}, ${note}` }] : []),
    ];
  });
  const others = groups.slice(MAX_GROUPS).flat();
  if (others.length > 0) {
    const kinds = listNames([...new Set(others.map(({ kind }) => kind))]);
    evidence.push({ text: `${count(others.length, 'more object')} (${kinds}), not checked` });
  }
  if (chosen.length < shown.filter(({ samples }) => samples[0]?.deletion).length)
    evidence.push({
      text: 'Linger stopped following the chain here. To see more, ask why one of these objects is stuck',
    });
  return { chosen, evidence };
}

async function samplesOf(facts: ClusterFacts, group: ObjectSummary[]): Promise<ObjectSummary[]> {
  // Objects that still have time to stop have no cause yet that could differ.
  const compared = group
    .filter(({ deletion }) => deletion && deletion.deadline <= facts.now)
    .slice(0, MAX_COMPARED);
  if (group.length <= MIN_PER_GROUP || compared.length === 0) return group.slice(0, MIN_PER_GROUP);
  const states = await Promise.all(compared.map((blocker) => signsOf(facts, blocker)));
  const different = uniqueBy(compared, (_, index) => states[index]).slice(0, MAX_PER_GROUP);
  return [...new Set([...different, ...group.slice(0, MIN_PER_GROUP)])].slice(
    0,
    Math.max(MIN_PER_GROUP, different.length),
  );
}

/** What the rules would look at, without what differs between any two objects, such as names and times. */
async function signsOf(facts: ClusterFacts, blocker: ObjectSummary): Promise<string> {
  const [object, events] = await Promise.all([facts.objectOf(blocker), facts.events(blocker)]);
  if (!object) return '';
  const { annotations = {}, managedFields = [] } = object.metadata;
  const reports = [
    ...conditionsOf(object).map(({ type, status, reason, message }) =>
      [type, status, reason, message].join(' '),
    ),
    ...Object.values(isRecord(object.status) ? object.status : {}).filter(
      (value) => typeof value === 'string',
    ),
    ...events
      .filter(
        ({ time, detail }) =>
          time >= (blocker.deletion?.requested ?? 0) && textAt(detail, 'type') === 'Warning',
      )
      .map(({ detail }) => textAt(detail, 'message') ?? ''),
  ];
  return JSON.stringify([
    [...new Set(reports.map((text) => errorPattern(text, blocker)))].sort(),
    Object.keys(annotations).sort(),
    managedFields.map(({ manager }) => manager).sort(),
    ['nodeName', 'paused', 'suspend'].map((key) => at(object, 'spec', key)),
  ]);
}

function stateOf({ deletion, finalizers }: ObjectSummary): string {
  if (!deletion) return 'is not terminating';
  return finalizers.length > 0 ? `is terminating, held by ${listNames(finalizers)}` : 'is terminating';
}
