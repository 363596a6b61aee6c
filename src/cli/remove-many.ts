// `remove-finalizer --all PATTERN`
import { parseLabelSelector } from '../model/label-selector.ts';
import { failedReads } from '../model/skipped.ts';
import { OUTCOMES } from '../model/writes.ts';
import { count } from '../text/format.ts';
import { scopeText, unreadText } from '../text/scope-text.ts';
import { performRemovals, planRemovals, type PlannedRemoval } from '../writes/bulk-removal.ts';
import { selectRemovals, type LeftOut } from '../writes/bulk-selection.ts';
import { countObjects, leftOutLines, resultLines, type ReportedResult } from './bulk-results.ts';
import { nothingToRemoveLines, reviewLines } from './bulk-review.ts';
import { ask, isYes, notConfirmed, uninterrupted } from './confirm.ts';
import { settingsFrom, withCluster, type Flags } from './options.ts';
import { EXIT, print, printData, wantsData } from './output.ts';
import { progressLine } from './progress-line.ts';

export interface RemoveManyFlags extends Flags {
  dryRun?: boolean;
  yes?: boolean;
  allowDataLoss?: boolean;
}

export function removeMany(pattern: string, flags: RemoveManyFlags): Promise<void> {
  // A bad selector is refused before the cluster is contacted.
  if (flags.selector) parseLabelSelector(flags.selector);
  return withCluster(flags, async (cluster, namespace) => {
    const { context } = cluster.client;
    const destination = { cluster, settings: settingsFrom(flags) };
    const verbose = flags.verbose ?? false;
    const line = progressLine(process.stderr);
    const progress = (verb: string) => (done: number, total: number) =>
      total > 0 && line.update(`${verb}: ${done.toLocaleString('en-US')} of ${count(total, 'object')}`);

    line.update(`Listing ${scopeText(context, namespace)}`);
    const query = { pattern, namespace, labelSelector: flags.selector };
    const { selection, plan } = await selectRemovals(destination, query)
      .then(async (selection) => ({
        selection,
        plan: await planRemovals(destination, selection, { progress: progress('Dry run') }),
      }))
      .finally(() => line.end());
    const { removals, refused, dependents } = plan;
    const willAsk = removals.length > 0 && !flags.dryRun;
    print(
      removals.length > 0
        ? reviewLines(selection, plan, verbose)
        : nothingToRemoveLines(selection, refused, context, verbose),
      willAsk || wantsData(flags) ? process.stderr : process.stdout,
    );

    const confirmed = willAsk ? await confirm(removals, namespace || context, flags) : removals;
    const isConfirmed = new Set(confirmed);
    const unconfirmed = removals
      .filter((removal) => !isConfirmed.has(removal))
      .map(({ object, finalizer }): LeftOut => ({ object, finalizer, reason: 'can-destroy-data' }));
    const made: ReportedResult[] = flags.dryRun
      ? removals.map((removal) => ({ ...removal, outcome: 'dry-run', text: removal.plan.effect }))
      : await uninterrupted(
          ['SIGINT', 'SIGTERM'],
          (signal) =>
            performRemovals(destination, selection, confirmed, { signal, progress: progress('Removing') }),
          () => {
            line.end();
            const notice =
              'Finishing the writes under way. Press Ctrl-C again to quit without their outcome.';
            print([notice], process.stderr);
          },
        ).finally(() => line.end());

    const results = [...made, ...refused];
    const { skipped } = selection;
    const isIncomplete = failedReads(skipped).length > 0;
    const hasFailed = results.some(({ outcome }) => outcome !== 'dry-run' && !OUTCOMES[outcome]);
    process.exitCode = hasFailed || isIncomplete || unconfirmed.length > 0 ? EXIT.failed : EXIT.ok;
    if (removals.length > 0) {
      const lines = flags.dryRun
        ? [`The dry run passed for ${countObjects(removals)}. Nothing was changed.`]
        : [
            ...resultLines(results, unconfirmed, namespace, verbose),
            ...leftOutLines(unconfirmed, namespace, verbose),
          ];
      print(lines, wantsData(flags) ? process.stderr : process.stdout);
    }
    if (isIncomplete)
      print(
        [`linger: More objects may be stuck: ${unreadText(skipped)}. Run it again once they can be.`],
        process.stderr,
      );
    if (!wantsData(flags)) return;
    printData(flags, {
      context,
      results: results.map(({ object, finalizer, outcome, backup = null, text: message }) => ({
        object,
        finalizer,
        outcome,
        backup,
        message,
      })),
      leftOut: [...selection.leftOut, ...unconfirmed],
      dependents,
      skipped,
    });
  });
}

/** One question. A plain yes, like `--yes`, covers only the removals that cannot destroy data. */
async function confirm(
  removals: PlannedRemoval[],
  word: string,
  { yes, allowDataLoss }: RemoveManyFlags,
): Promise<PlannedRemoval[]> {
  const safe = removals.filter(({ risky }) => !risky);
  if (yes) return allowDataLoss ? removals : safe;
  if (safe.length === removals.length) {
    if (isYes(await ask(`Remove from ${countObjects(removals)}? [y/N] `))) return removals;
    throw notConfirmed();
  }
  // A namespace may be named "y".
  const typed = isYes(word) ? `all in ${word}` : word;
  const other = safe.length > 0 ? `, or y for only the ${countObjects(safe)} with no data at risk` : '';
  const answer = await ask(`This can destroy data. Type "${typed}" for ${countObjects(removals)}${other}: `);
  if (answer === typed) return removals;
  if (isYes(answer) && safe.length > 0) return safe;
  throw notConfirmed();
}
