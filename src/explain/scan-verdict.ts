import { failedReads, isMissingNamespace } from '../model/skipped.ts';
import { count } from '../text/format.ts';
import { unreadText } from '../text/scope-text.ts';
import { ADMISSION } from './dry-run-results.ts';
import { LOGS } from './log-results.ts';
import type { ScanAnswer } from './scan.ts';

/** What a scan of `place` comes to. `isCurrent` is false while lists are under way or the connection is lost. */
export function scanVerdict({ terminating, skipped }: ScanAnswer, place: string, isCurrent = true): string {
  if (skipped.some(isMissingNamespace)) return `There is no ${place}. Check the name.`;
  const stuck = terminating.filter((object) => object.stuck).length;
  const early = terminating.length - stuck;
  const doubt = !isCurrent
    ? 'Linger is still reading, or has lost the connection'
    : failedReads(skipped).length > 0 && unreadText(skipped);
  const waiting = `${count(early, 'object is', 'objects are')} terminating`;
  const alsoWaiting = early > 0 ? ` ${waiting}, but not overdue yet.` : '';
  if (stuck > 0)
    return `${stuck.toLocaleString('en-US')} stuck in ${place}.${alsoWaiting}${doubt ? ` There may be more: ${doubt}.` : ''}`;
  if (doubt) return `Cannot tell whether anything is stuck in ${place}: ${doubt}.${alsoWaiting}`;
  const isPartial = skipped.some(({ what }) => ![ADMISSION, LOGS].includes(what));
  const scope = isPartial ? `what could be read of ${place}` : place;
  return early > 0 ? `${waiting} in ${scope}, but not overdue yet.` : `Nothing is stuck in ${scope}.`;
}
