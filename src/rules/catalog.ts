import { matchesPattern, type FinalizerEntry } from '../model/settings.ts';
import { escapeMarkdown } from '../text/escape.ts';
import { CATALOG } from './catalog-data.ts';
import type { CatalogEntry } from './catalog-entry.ts';

/** The user's entries come first. Then an exact name comes before a pattern, and an entry for the kind before one for all kinds. */
export function lookupFinalizer(
  name: string,
  kind: string,
  userEntries: FinalizerEntry[] = [],
): CatalogEntry | undefined {
  const shipped = bestOf(CATALOG, name, kind);
  const own = bestOf(userEntries, name, kind);
  if (!own || !shipped) return own ?? shipped;
  // A user's entry for a known finalizer keeps the controller hints, and cannot turn `destructive` off.
  return { ...shipped, kinds: undefined, ...own, ...(shipped.destructive && { destructive: true }) };
}

function bestOf(entries: readonly CatalogEntry[], name: string, kind: string): CatalogEntry | undefined {
  const rank = (entry: CatalogEntry): number => (entry.name === name ? 0 : 2) + (entry.kinds?.length ? 0 : 1);
  return entries
    .filter((entry) => !entry.kinds?.length || entry.kinds.includes(kind))
    .filter((entry) => entry.name === name || (entry.name.includes('*') && matchesPattern(entry.name, name)))
    .sort((a, b) => rank(a) - rank(b))[0];
}

/** An entry as labelled sentences, in the order in which every front end shows them. */
export function catalogFacts(entry: FinalizerEntry): [label: string, text: string][] {
  return [
    ['Owner', entry.owner],
    ['Waits for', entry.waitsFor],
    [entry.destructive ? 'If forced (can destroy data)' : 'If forced', entry.ifForced],
    ['Safer way', entry.saferWay],
  ];
}

export function catalogMarkdown(entry: FinalizerEntry): string {
  return catalogFacts(entry)
    .map(([label, text]) => `**${label}:** ${escapeMarkdown(text)}`)
    .join('\n\n');
}
