// What a recorder tells its user about the writes that it cannot see.
import type { Gap } from '../model/history.ts';
import type { SourceStatus } from '../protocol/sources.ts';
import { listNames } from '../text/format.ts';

/** Lines for the kinds that have started or stopped being skipped, and for new notices. */
export function coverageNews(before: SourceStatus | undefined, now: SourceStatus): string[] {
  const linesOf = (status: SourceStatus | undefined): string[] => [
    ...(status?.skipped.map(({ what, reason }) => `Skipped ${what}: ${reason}`) ?? []),
    ...(status?.notices ?? []),
  ];
  const known = new Set(linesOf(before));
  const stillSkipped = new Set(now.skipped.map(({ what }) => what));
  // While reconnecting, the failing kinds are not listed one by one.
  const resumed = now.state === 'live' ? before?.skipped.filter(({ what }) => !stillSkipped.has(what)) : [];
  return [
    ...linesOf(now).filter((line) => !known.has(line)),
    ...(resumed ?? []).map(({ what }) => `No longer skipped: ${what}`),
  ];
}

export function openGapsText(gaps: Gap[]): string {
  const kinds = listNames(
    gaps.map(({ kind }) => kind),
    3,
  );
  return `The recording ends with a gap for ${kinds}, so the last changes may be missing.`;
}
