import { InvalidArgumentError, Option, type Command } from 'commander';
import { FAULTS, type Fault } from '../model/run.ts';
import { withFlags } from './options.ts';
import type { RunFlags } from './run-command.ts';

function faultList(text: string, earlier: Fault[] = []): Fault[] {
  const faults = text.split(',').map((name) => FAULTS.find((fault) => fault === name));
  if (faults.includes(undefined)) throw new InvalidArgumentError(`Give ${FAULTS.join(' or ')}.`);
  return [...earlier, ...faults.filter((fault) => fault !== undefined)];
}

export function addRunCommand(program: Command): void {
  const command = program
    .command('run')
    .description('run an operator or an envtest suite, and check what it sends')
    .usage('[options] -- COMMAND...')
    .argument('<command...>', 'such as: make run')
    .option('--out <file>', 'also save a recording to this new file')
    .option('--mask', 'in that file, mask env values and what looks like a credential')
    .addOption(
      new Option(
        '--fault <name>',
        'fail the first finalizer and status writes to each object; may be repeated',
      )
        .choices(FAULTS)
        .argParser(faultList),
    )
    .option('-n, --namespace <name>', 'watch only this namespace (default: all that you may)');
  withFlags(
    command,
    'allNamespaces',
    'context',
    'kubeconfig',
    'exclude',
    'mute',
    'loopWrites',
    'stuckAfter',
    'verbose',
  );
  command.action(async (words: string[], flags: RunFlags) => {
    const { runCommand } = await import('./run-command.ts');
    await runCommand(words, flags);
  });
}
