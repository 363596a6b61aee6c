import type { Command } from 'commander';
import { scopeOfCluster, type ExplainScope } from '../explain/scope.ts';
import { why, type WhyAnswer } from '../explain/why.ts';
import { deletionOf, isStuck, labelOf } from '../model/objects.ts';
import { isOverdue } from '../model/readiness.ts';
import { failedReads } from '../model/skipped.ts';
import { stateText, withDocs } from '../text/report.ts';
import { unreadText } from '../text/scope-text.ts';
import { dryRunRemoval } from '../writes/dry-run-removal.ts';
import { setExitCode } from './exit-code.ts';
import { findingLines, holdersText, rulesHint, skippedLines } from './findings-text.ts';
import { settingsFrom, withCluster, withFlags, type Flags } from './options.ts';
import { print, printJson } from './output.ts';
import { notFoundIn, resolveObject, splitTypeName } from './type-name.ts';

type WhyFlags = Flags & { probe: boolean };

export function addWhyCommand(program: Command): void {
  const command = program
    .command('why')
    .summary('say why one object does not go away, or is not ready')
    .description(
      'Say why one object does not go away or is not ready, down to the root cause, and list its warnings. A server dry run of each removal shows what would block it; nothing is changed.',
    )
    .argument('<TYPE/NAME>', 'the object, such as widget/checkout or ns/shop')
    .option('--no-probe', 'make no dry run, which leaves webhooks, policies and schemas unchecked');
  withFlags(command, 'namespace', 'context', 'kubeconfig', 'output', 'stuckAfter', 'mute').action(
    (text: string, flags: WhyFlags) => {
      const typeName = splitTypeName(text);
      return withCluster(flags, async (cluster, namespace) => {
        const { type, object } = resolveObject(cluster, typeName, namespace);
        const scope = scopeOfCluster(cluster, settingsFrom(flags));
        const answer = await why(scope, { object, type, dryRun: flags.probe ? dryRunRemoval : undefined });
        if (answer.state === 'gone') throw await notFoundIn(cluster, object);
        printAnswer(answer, scope, cluster.client.context, flags);
      });
    },
  );
}

function printAnswer(
  answer: WhyAnswer,
  { now, settings }: ExplainScope,
  context: string,
  flags: Flags,
): void {
  const { object, state, metadata, findings, skipped, notReady } = answer;
  const deletion = metadata && deletionOf(metadata);
  const stuck = deletion
    ? isStuck(deletion, now, settings.stuckAfterSeconds)
    : notReady !== undefined && isOverdue(notReady, now, settings.stuckAfterSeconds);
  const wrong = state === 'unreadable' || stuck || findings.some(({ severity }) => severity === 'warning');
  setExitCode(wrong, skipped);
  if (flags.output === 'json') {
    const readiness = notReady && {
      state: notReady.state,
      since: new Date(notReady.since).toISOString(),
      overdue: stuck,
    };
    return printJson({ context, object, notReady: readiness, findings: withDocs(findings), skipped });
  }
  const early = notReady && !stuck ? `, which is under the limit of ${settings.stuckAfterSeconds} s` : '';
  const rest = deletion
    ? holdersText(stuck, metadata.finalizers ?? [])
    : findings.length === 0
      ? failedReads(skipped).length > 0
        ? `, but ${unreadText(skipped)}, so it may have warnings`
        : ', and has no warnings'
      : early;
  print([
    `${labelOf(object)} ${stateText(answer, now, settings)}${rest}${wrong ? '' : ` (context ${context})`}`,
    ...findingLines(findings, object),
    ...skippedLines(skipped),
    ...(findings.length > 0 ? ['', ...rulesHint(findings)] : []),
  ]);
}
