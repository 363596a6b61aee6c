import type { Command } from 'commander';
import { labelOf } from '../model/objects.ts';
import { withDocs } from '../text/report.ts';
import { why } from '../explain/one-shot.ts';
import { findingLines, skippedLines, stateText } from './findings-text.ts';
import { settingsFrom, splitTypeName, withCluster, withFlags, type Flags } from './options.ts';
import { EXIT, print, printJson } from './output.ts';

export function addWhyCommand(program: Command): void {
  const command = program
    .command('why')
    .summary('say why one object does not go away')
    .description(
      'Say why one object does not go away, down to the root cause, and list its warnings. A server dry run of each removal shows what would block it; nothing is changed.',
    )
    .argument('<TYPE/NAME>', 'the object, such as widget/checkout or ns/shop')
    .option('--no-probe', 'make no dry run, which leaves webhooks, policies and schemas unchecked');
  withFlags(command, 'namespace', 'context', 'kubeconfig', 'output', 'stuckAfter', 'mute').action(
    async (text: string, flags: Flags & { probe: boolean }) => {
      const target = { ...splitTypeName(text), probe: flags.probe };
      const { object, terminating, findings, skipped, unreadable } = await withCluster(
        flags,
        (cluster, namespace) =>
          why({ cluster, namespace, settings: settingsFrom(flags), kubeconfig: flags.kubeconfig }, target),
      );
      const wrong =
        unreadable ?? (terminating?.stuck || findings.some(({ severity }) => severity === 'warning'));
      process.exitCode = wrong ? EXIT.findings : EXIT.ok;
      if (flags.output === 'json') return printJson({ object, findings: withDocs(findings), skipped });
      const state = unreadable
        ? 'cannot be read'
        : terminating
          ? stateText(terminating)
          : 'is not terminating';
      print([
        `${labelOf(object)}  ${state}${findings.length === 0 ? ', and has no warnings' : ''}`,
        ...findingLines(findings, object),
        ...skippedLines(skipped),
      ]);
    },
  );
}
