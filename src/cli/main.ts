import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { allowServiceAccount } from '../kube/service-account.ts';
import { messageOf } from '../model/errors.ts';
import { normalizeArguments } from './arguments.ts';
import { addCompletionCommand } from './completion.ts';
import { addHistoryCommand } from './history.ts';
import { addLintCommand } from './lint.ts';
import { EXIT, exitOnOutputError, print } from './output.ts';
import { addRecordCommand } from './record.ts';
import { addRemoveFinalizerCommand } from './remove-finalizer.ts';
import { addRulesCommand } from './rules.ts';
import { addRunCommand } from './run.ts';
import { addScanCommand } from './scan.ts';
import { addWhyCommand } from './why.ts';

const program = new Command('linger')
  .description('Debug Kubernetes finalizers and status.')
  .version(manifest.version)
  .showHelpAfterError('Run it with --help for usage.')
  .addHelpText('after', '\nExit codes: 0 nothing wrong, 1 something stuck or a warning, 2 failed or refused.')
  .exitOverride();

process.stdout.on('error', exitOnOutputError);
process.on('uncaughtException', (error) => {
  fail(error);
  process.exit();
});

function fail(error: unknown): void {
  if (!(error instanceof CommanderError)) print(`linger: ${messageOf(error)}`.split('\n'), process.stderr);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? EXIT.ok : EXIT.failed;
}

allowServiceAccount();
addScanCommand(program);
addWhyCommand(program);
addRecordCommand(program);
addRunCommand(program);
addHistoryCommand(program);
addLintCommand(program);
addRemoveFinalizerCommand(program);
addRulesCommand(program);
addCompletionCommand(program);

async function run(words: string[]): Promise<void> {
  await program.parseAsync(normalizeArguments(program, words), { from: 'user' });
}

run(process.argv.slice(2)).catch(fail);
