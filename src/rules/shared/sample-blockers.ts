// Keeps an explanation small when an object waits for thousands of others.
import type { Evidence } from '../../model/findings.ts';
import { kindKey, labelOf, toRef } from '../../model/objects.ts';
import { count, listNames } from '../../text/format.ts';
import type { ObjectSummary } from '../cause-context.ts';

const MOST_GROUPS = 12;
const MOST_ALIKE = 3;

/** Picks at most `budget` terminating objects to explain, the oldest of each sort first, and names the rest. */
export function sample(
  blockers: readonly ObjectSummary[],
  budget: number,
): { chosen: ObjectSummary[]; evidence: Evidence[] } {
  const since = (member: ObjectSummary): number => member.deletion?.requested ?? Number.MAX_SAFE_INTEGER;
  const sorted = blockers.toSorted((a, b) => since(a) - since(b) || (labelOf(a) < labelOf(b) ? -1 : 1));
  const groups = [
    ...Map.groupBy(sorted, (member) =>
      [kindKey(member), Boolean(member.deletion), ...member.finalizers].join(' '),
    ).values(),
  ];
  const shown = groups.slice(0, MOST_GROUPS);
  const chosen = Array.from({ length: MOST_ALIKE }, (_, rank) => shown.flatMap((group) => group[rank] ?? []))
    .flat()
    .filter((member) => member.deletion)
    .slice(0, budget);

  const evidence = shown.flatMap((group): Evidence[] => {
    const named = group.slice(0, MOST_ALIKE);
    const rest = group.length - named.length;
    return [
      ...named.map((member) => ({ text: `${labelOf(member)} ${stateOf(member)}`, object: toRef(member) })),
      ...(rest > 0
        ? [
            {
              text: `${count(rest, `more ${group[0]?.kind ?? ''} object`)} like these, not examined one by one`,
            },
          ]
        : []),
    ];
  });
  const others = groups.slice(MOST_GROUPS).flat();
  if (others.length > 0) {
    const kinds = listNames([...new Set(others.map(({ kind }) => kind))]);
    evidence.push({ text: `${count(others.length, 'more object')} (${kinds}), not examined` });
  }
  if (chosen.length < shown.filter(([first]) => first?.deletion).length)
    evidence.push({ text: 'The chain is followed no further here: ask why for one of these objects' });
  return { chosen, evidence };
}

function stateOf({ deletion, finalizers }: ObjectSummary): string {
  if (!deletion) return 'is not terminating';
  return finalizers.length > 0 ? `is terminating, held by ${listNames(finalizers)}` : 'is terminating';
}
