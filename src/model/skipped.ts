/** Something that could not be checked, so that a partial answer is never taken for a complete one. */
export interface Skipped {
  what: string;
  reason: string;
}

const EXCLUDED =
  'This kind is excluded (--exclude, or the setting linger.excludedKinds), so it was not read.';

/** For a kind that the user chose to leave out. `resource` is its name for kubectl. */
export function skippedAsExcluded(resource: string): Skipped {
  return { what: resource, reason: EXCLUDED };
}

export function isExcluded({ reason }: Skipped): boolean {
  return reason === EXCLUDED;
}

/** Removes duplicates. A user with few rights may not read most kinds, so those become one entry. */
export function foldSkipped(entries: Iterable<Skipped>): Skipped[] {
  const all = [...new Map([...entries].map((entry) => [entry.what, entry])).values()];
  const refused = all.filter(({ reason }) => /cannot (list|get) resource/.test(reason));
  const folded = {
    what: refused
      .map(({ what }) => what)
      .sort()
      .join(', '),
    reason:
      'Forbidden: you may not read these. Ask for get and list on them, or use another context or namespace.',
  };
  const kept = refused.length > 3 ? [folded, ...all.filter((entry) => !refused.includes(entry))] : all;
  return kept.sort((a, b) => a.what.localeCompare(b.what));
}
