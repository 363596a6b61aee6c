import type { Command } from 'commander';
import { count } from '../text/format.ts';
import { warnAboutNames } from './name-checks.ts';
import { settingsFrom, withFlags, type Flags } from './options.ts';
import { print } from './output.ts';

/** A wrapper such as npx passes Ctrl-C on, so one press can arrive twice. */
const REPEATED_SIGNAL_MS = 1000;
/** A CI job or a container runtime sends one signal, and often kills the process 10 s later. */
const UNATTENDED_END_MS = 7000;

export function addRecordCommand(program: Command): void {
  const command = program
    .command('record')
    .description('record every change to a .linger file, until Ctrl-C')
    .argument('<file>', 'a new file')
    .option('--mask', 'mask env values, and what looks like a credential');
  withFlags(command, 'namespace', 'allNamespaces', 'context', 'kubeconfig', 'exclude').action(
    async (file: string, flags: Flags & { mask?: boolean }) => {
      const { record } = await import('../capture/record.ts');
      const [stop, hurry] = [new AbortController(), new AbortController()];
      let stoppedAt: number | undefined;
      const onSignal = (signal: string): void => {
        if (signal !== 'SIGINT' || !process.stderr.isTTY)
          setTimeout(() => hurry.abort(), UNATTENDED_END_MS).unref();
        stoppedAt ??= Date.now();
        (Date.now() - stoppedAt > REPEATED_SIGNAL_MS ? hurry : stop).abort();
      };
      for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, onSignal);
      const say = (line: string): void => print([line], process.stderr);
      const namespace = flags.allNamespaces ? '' : flags.namespace;
      const { changes, objects } = await record({
        ...flags,
        file,
        namespace,
        mask: flags.mask ?? false,
        settings: settingsFrom(flags),
        say,
        onTypes: (types) => warnAboutNames(flags, types),
        signal: stop.signal,
        hurry: hurry.signal,
      });
      say(`Saved ${count(changes, 'change')} and the first state of ${count(objects, 'object')} to ${file}.`);
    },
  );
}
