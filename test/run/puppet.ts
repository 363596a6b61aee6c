// `linger run` around a command that only waits, so that the test can send the operator's requests and print its log.
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { privateFolder } from '../../src/store/home.ts';
import { FileSource } from '../../src/watch/file-source.ts';
import { apiOf } from '../lab/api.ts';
import { spawnLinger, type LingerOptions } from '../lab/cli.ts';
import type { ControlPlane } from '../lab/control-plane.ts';
import { waitFor } from '../lab/processes.ts';
import { endpointIn } from './endpoint.ts';

export const OPERATOR = { manager: 'widget-operator' };
const COMMAND = ['sh', '-c', 'echo "$KUBECONFIG"; cat >&2'];

export const newRecording = (): string => join(privateFolder('recordings'), `${crypto.randomUUID()}.linger`);

/** A recording, with the rows of one name and their details. */
export async function openRecording(file: string) {
  const source = new FileSource(file, { id: file, settings: DEFAULT_SETTINGS, emit() {} });
  onTestFinished(() => source.close());
  await source.loaded;
  const rows = (name: string) =>
    [...source.history.allRows(undefined)]
      .filter(({ object }) => object.name === name)
      .map((row) => ({ ...row, text: row.phrases.join('; '), detail: source.history.detail(row.id) }));
  return { source, rows };
}

export async function startPuppet(plane: ControlPlane, flags: string[] = [], options: LingerOptions = {}) {
  const file = newRecording();
  const process = spawnLinger(['run', '--out', file, ...flags, '--', ...COMMAND], {
    kubeconfig: plane.kubeconfig,
    interactive: true,
    ...options,
  });
  onTestFinished(async () => void (await process.stop('SIGTERM')));
  const kubeconfig = await waitFor('the kubeconfig', () => {
    if (process.child.exitCode !== null) throw new Error(process.output.stderr);
    return /^(.*)\n/.exec(process.output.stdout)?.[1];
  });
  const endpoint = endpointIn(kubeconfig);
  return {
    ...process,
    file,
    kubeconfig,
    endpoint,
    /** Its requests, and its kubectl, go through the proxy. */
    api: apiOf({ ...plane, ...endpoint, kubeconfig }),
    /** Makes the command print to its stderr. */
    log: (text: string) => process.child.stdin.write(`${text}\n`),
    /** Lets the command succeed, and opens the recording. */
    async end() {
      process.child.stdin.end();
      const { code, stderr } = await process.exited;
      return { code, stderr, ...(await openRecording(file)) };
    },
  };
}
