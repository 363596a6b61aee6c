import { distance } from 'fastest-levenshtein';

/** The name that `typed` is most likely a misspelling of. Undefined if no name is close. */
export function nearestName(typed: string, names: readonly string[]): string | undefined {
  if (typed.length > 100) return undefined;
  const [best] = names
    .map((name) => ({ name, apart: distance(typed.toLowerCase(), name.toLowerCase()) }))
    .sort((a, b) => a.apart - b.apart);
  return best && best.apart <= Math.max(2, typed.length / 3) && best.apart < typed.length
    ? best.name
    : undefined;
}
