import { messageOf, problemOf } from './errors.ts';

/** Something that could not be checked, so that a partial answer is never taken for a complete one. */
export interface Skipped {
  what: string;
  reason: string;
  /** A read went wrong. Without it, the user's rights or choices left this out, or it cannot hide a fault. */
  failed?: true;
  /** For a POSIX shell: it collects what a dump lacks. `reason` ends with it too, and so reads well alone. */
  command?: string;
}

/** For a read that was refused or went wrong. */
export function skippedForError(what: string, error: unknown): Skipped {
  return { what, reason: messageOf(error), ...(problemOf(error) !== 'forbidden' && { failed: true }) };
}

export function failedReads(skipped: readonly Skipped[]): Skipped[] {
  return skipped.filter(({ failed }) => failed);
}

/** Whether a source has seen all that the user may and wants to see, so that finding nothing means something. */
export function isComplete(status: {
  state: string;
  synced: boolean;
  staleSince?: number;
  skipped: readonly Skipped[];
}): boolean {
  const { state, synced, staleSince, skipped } = status;
  return synced && state !== 'reconnecting' && staleSince === undefined && failedReads(skipped).length === 0;
}

const NO_NAMESPACE = 'It does not exist. Check the name, or pick another namespace.';

/** For the namespace that the user chose as the scope. */
export function skippedAsMissing(namespace: string): Skipped {
  return { what: `Namespace ${namespace}`, reason: NO_NAMESPACE, failed: true };
}

export function isMissingNamespace({ reason }: Skipped): boolean {
  return reason === NO_NAMESPACE;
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

/** For a front end that shows a command on a line of its own. */
export function splitCommand({ reason, command }: Skipped): { words: string; command?: string } {
  return command ? { words: reason.slice(0, -command.length).trimEnd(), command } : { words: reason };
}

/** Removes duplicates, of which a failed read is kept. A user with few rights may not read most kinds, so those become one entry. */
export function foldSkipped(entries: Iterable<Skipped>): Skipped[] {
  const given = [...entries];
  const all = [...new Map([...given, ...failedReads(given)].map((entry) => [entry.what, entry])).values()];
  const refused = all.filter(({ reason, failed }) => !failed && /cannot (list|get) resource/.test(reason));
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
