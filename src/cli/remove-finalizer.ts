import { createInterface } from 'node:readline/promises';
import type { Command } from 'commander';
import { LingerError } from '../model/errors.ts';
import { refOf } from '../model/objects.ts';
import { OUTCOMES, type WritePlan, type WriteResult } from '../model/writes.ts';
import { confirmationOf } from '../rules/confirmation.ts';
import { printable } from '../text/escape.ts';
import { actionText, kubectlText } from '../text/write-text.ts';
import { planWrite } from '../writes/plan.ts';
import { SHELL } from './findings-text.ts';
import { settingsFrom, withCluster, withFlags, type Flags } from './options.ts';
import { EXIT, print, printJson } from './output.ts';
import { notFoundIn, resolveObject, splitTypeName } from './type-name.ts';

interface RemoveFlags extends Flags {
  dryRun?: boolean;
  yes?: boolean;
  allowLive?: boolean;
}

export function addRemoveFinalizerCommand(program: Command): void {
  const command = program
    .command('remove-finalizer')
    .description('remove one finalizer safely: dry run, confirmation, backup, guarded patch, check')
    .argument('<TYPE/NAME>', 'the object, such as widget/checkout')
    .argument('<FINALIZER>', 'the finalizer to remove')
    .option('--dry-run', 'show what would happen, and change nothing')
    .option('-y, --yes', 'do not ask for confirmation')
    .option('--allow-live', 'also remove it from an object that is not terminating');
  withFlags(command, 'namespace', 'context', 'kubeconfig', 'output').action(removeFinalizer);
}

async function removeFinalizer(typeName: string, finalizer: string, flags: RemoveFlags): Promise<void> {
  const named = splitTypeName(typeName);
  await withCluster(flags, async (cluster, namespace) => {
    const { type, object: wanted } = resolveObject(cluster, named, namespace);
    const object = await cluster.client.get(type, wanted.namespace, wanted.name, { metadataOnly: true });
    if (!object) throw await notFoundIn(cluster, wanted);
    const destination = { cluster, settings: settingsFrom(flags) };
    const { allowLive } = flags;
    const plan = await planWrite(destination, {
      action: 'remove-finalizer',
      object: refOf(object),
      finalizer,
      allowLive,
    });
    const json = flags.output === 'json';
    const lines = [
      actionText(plan.request),
      ...confirmationOf(plan, SHELL).flatMap((paragraph) => ['', ...paragraph]),
      '',
    ];
    print(lines, json || !flags.dryRun ? process.stderr : process.stdout);

    const report = (result: Omit<WriteResult, 'outcome'> & { outcome: string }, more: string[]): void => {
      const { outcome, text: message, backup = null } = result;
      if (json)
        printJson({
          outcome,
          backup,
          message,
          object: refOf(object),
          warnings: plan.warnings,
          cause: plan.cause,
          dependents: plan.dependents,
        });
      else print([message, ...more]);
    };
    if (flags.dryRun) {
      const kubectl = kubectlText(plan.kubectl, SHELL);
      report({ outcome: 'dry-run', text: 'The dry run passed. Nothing was changed.' }, [
        'The same write with kubectl:',
        kubectl,
      ]);
      return;
    }
    if (!flags.yes) await confirm(plan);
    const { performWrite } = await import('../writes/perform.ts');
    const result = await uninterrupted(() => performWrite(destination, plan));
    report(result, result.backup ? [`Backup: ${result.backup}`] : []);
    process.exitCode = OUTCOMES[result.outcome] ? EXIT.ok : EXIT.failed;
  });
}

async function confirm({ typeName, request }: WritePlan): Promise<void> {
  if (!process.stdin.isTTY) {
    throw new LingerError(
      'refused',
      'Nothing was changed: there is no terminal to ask on. Add --yes to go ahead, or --dry-run.',
    );
  }
  const { name } = request.object;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const question = typeName
    ? `This can destroy data. Type "${printable(name)}" to go ahead: `
    : 'Go ahead? [y/N] ';
  // Ctrl-C and Ctrl-D close the prompt, which is a no.
  const answer = await new Promise<string>((done) => {
    terminal.once('close', () => done(''));
    terminal.question(question).then(done, () => done(''));
  });
  terminal.close();
  if (typeName ? answer.trim() !== name : !/^y(es)?$/i.test(answer.trim()))
    throw new LingerError('cancelled', 'Not confirmed. Nothing was changed.');
}

/** The first Ctrl-C does not stop the process, since that would leave the write's outcome unknown. */
async function uninterrupted<Result>(run: () => Promise<Result>): Promise<Result> {
  const wait = (): void =>
    print(['Finishing the write. Press Ctrl-C again to quit without its outcome.'], process.stderr);
  process.once('SIGINT', wait);
  try {
    return await run();
  } finally {
    process.off('SIGINT', wait);
  }
}
