// How every front end says what an answer covers, and what it lacks.
import { failedReads, type Skipped } from '../model/skipped.ts';
import { listNames } from './format.ts';

/** `namespace shop of context prod`. An empty namespace stands for all. */
export function scopeText(context: string, namespace: string): string {
  return `${namespace ? `namespace ${namespace}` : 'all namespaces'} of context ${context}`;
}

/** `pods, widgets.example.com could not be read` */
export function unreadText(skipped: readonly Skipped[]): string {
  const names = failedReads(skipped).map(({ what }) =>
    what.replace(/^(The|Its|Defaults|Part|What|Whether) /, (word) => word.toLowerCase()),
  );
  return `${listNames(names)} could not be read`;
}

export const IN_TERMINAL =
  'The program runs in a terminal, where Linger may miss its log. To get the log, set "console": "internalConsole" in launch.json.';
