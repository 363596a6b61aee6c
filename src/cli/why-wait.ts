// `why --wait`: progress on stderr, then the answer on stdout.
import { followDeletion, type FollowResult } from '../explain/follow-deletion.ts';
import { scopeOfCluster } from '../explain/scope.ts';
import { why, type WhyQuery } from '../explain/why.ts';
import type { Cluster } from '../kube/cluster.ts';
import { LingerError } from '../model/errors.ts';
import { labelOf } from '../model/objects.ts';
import { escapeMarkdown } from '../text/escape.ts';
import { uninterrupted } from './confirm.ts';
import { settingsFrom, withCluster, type Flags } from './options.ts';
import { EXIT, print, printData, wantsData } from './output.ts';
import { progressLine } from './progress-line.ts';
import { notFoundIn, resolveObject } from './type-name.ts';
import { printWhy } from './why-report.ts';

export async function waitForDeletion(
  typeName: { type: string; name: string },
  waitMs: number,
  flags: Flags,
  dryRun: WhyQuery['dryRun'],
): Promise<void> {
  if (flags.from !== undefined)
    throw new LingerError(
      'bad-input',
      '--wait watches a cluster, and a file does not change. Leave out --wait or --from.',
    );
  await withCluster(flags, async (cluster, namespace) => {
    const { type, object } = resolveObject(cluster, typeName, namespace);
    const settings = settingsFrom(flags);
    const label = labelOf(object);
    const line = progressLine(process.stderr);
    const onProgress = (text: string): void => line.update(`${label}: ${text}`);
    const result = await uninterrupted(['SIGINT', 'SIGTERM'], (signal) =>
      followDeletion(cluster, { type, object, settings, waitMs, signal, onProgress }).catch(
        (error: unknown) => {
          throw signal.aborted
            ? new LingerError('cancelled', `Stopped waiting. ${label} may still be there.`)
            : error;
        },
      ),
    ).finally(() => line.end());
    if (result.state === 'absent' || result.state === 'gone') return printGone(cluster, result, flags);

    // A scope keeps the time at which it was made, so it is made after the wait.
    const scope = scopeOfCluster(cluster, settings);
    const answer = await why(scope, { object: result.object, type, dryRun });
    if (answer.state === 'gone') return printGone(cluster, { ...result, text: `${label} is gone.` }, flags);
    print([`linger: The wait is over. ${result.text}`], process.stderr);
    printWhy(answer, scope, cluster.client.context, flags);
    process.exitCode = EXIT.findings;
  });
}

async function printGone(
  cluster: Cluster,
  { state, object, text }: FollowResult,
  flags: Flags,
): Promise<void> {
  const { context } = cluster.client;
  // A misspelt name looks the same as an object that went before the start, so this says only what was seen.
  const message = state === 'absent' ? (await notFoundIn(cluster, object)).message : text;
  if (wantsData(flags))
    return printData(flags, { context, object, gone: true, message, findings: [], skipped: [] });
  if (flags.output !== 'markdown') return print([message]);
  const outcome = state === 'absent' ? 'was not found' : 'is gone';
  print([`## ${escapeMarkdown(labelOf(object))} ${outcome}`, '', escapeMarkdown(message), '']);
}
