// Keeps an explanation small when an object waits for thousands of others.
import type { Evidence } from '../../model/findings.ts';
import { kindKey, labelOf, toRef } from '../../model/objects.ts';
import { count, listNames } from '../../text/format.ts';
import type { ObjectSummary } from '../cause-context.ts';

const MAX_GROUPS = 12;
const MAX_PER_GROUP = 3;

/** Picks at most `budget` terminating objects to explain, the oldest of each group of similar objects first. The evidence names or counts all of them. */
export function sampleBlockers(
  blockers: readonly ObjectSummary[],
  budget: number,
): { chosen: ObjectSummary[]; evidence: Evidence[] } {
  const since = (blocker: ObjectSummary): number => blocker.deletion?.requested ?? Number.MAX_SAFE_INTEGER;
  const sorted = blockers.toSorted((a, b) => since(a) - since(b) || (labelOf(a) < labelOf(b) ? -1 : 1));
  const groups = [
    ...Map.groupBy(sorted, (blocker) =>
      [kindKey(blocker), Boolean(blocker.deletion), ...blocker.finalizers].join(' '),
    ).values(),
  ];
  const shown = groups.slice(0, MAX_GROUPS);
  const chosen = Array.from({ length: MAX_PER_GROUP }, (_, rank) =>
    shown.flatMap((group) => group[rank] ?? []),
  )
    .flat()
    .filter((blocker) => blocker.deletion)
    .slice(0, budget);

  const evidence = shown.flatMap((group): Evidence[] => {
    const named = group.slice(0, MAX_PER_GROUP);
    const rest = group.length - named.length;
    return [
      ...named.map((blocker) => ({
        text: `${labelOf(blocker)} ${stateOf(blocker)}`,
        object: toRef(blocker),
      })),
      ...(rest > 0
        ? [
            {
              text: `${count(rest, `more ${group[0]?.kind ?? ''} object`)} like these, not checked one by one`,
            },
          ]
        : []),
    ];
  });
  const others = groups.slice(MAX_GROUPS).flat();
  if (others.length > 0) {
    const kinds = listNames([...new Set(others.map(({ kind }) => kind))]);
    evidence.push({ text: `${count(others.length, 'more object')} (${kinds}), not checked` });
  }
  if (chosen.length < shown.filter(([first]) => first?.deletion).length)
    evidence.push({
      text: 'Linger stopped following the chain here. To see more, ask why one of these objects is stuck',
    });
  return { chosen, evidence };
}

function stateOf({ deletion, finalizers }: ObjectSummary): string {
  if (!deletion) return 'is not terminating';
  return finalizers.length > 0 ? `is terminating, held by ${listNames(finalizers)}` : 'is terminating';
}
