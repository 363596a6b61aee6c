// Runs one real operator on a namespace of its own.
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Json } from '../lab/api.ts';
import { cliPath, linger } from '../lab/cli.ts';
import { ensureNode, isReady, POD } from '../lab/operator/kubelet.ts';
import type { Stage } from '../lab/operator/stage.ts';
import { adopt, scratchFolder, startDaemon, waitFor } from '../lab/processes.ts';
import { deploy, installCrd, kubeletLogs } from './install.ts';
import { GO, type Operator } from './operators.ts';
import { startProvider } from './provider.ts';

/** The finalizer of another controller, for which the tests write. */
export const OTHER = { finalizer: 'backup.example.io/snapshot', manager: 'snapshot-controller' };
const LEASE = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease' };

export interface RunOptions {
  namespace: string;
  /** The flags that switch on bugs, or choose a log format. */
  flags?: string[];
  /** Runs it as the admin, with nothing installed but the CRD. The Go operator is named `main`, as under `go run`. */
  local?: boolean;
  /** Starts it under `linger run`, with these flags. */
  lingerRun?: string[];
}

export async function runOperator(stage: Stage, operator: Operator, options: RunOptions) {
  const { api, plane } = stage;
  const { namespace, flags = [], local, lingerRun } = options;
  const type = await installCrd(stage, operator);
  const installed = local ? undefined : await deploy(stage, operator);
  for (const name of [namespace, operator.namespace]) await api.namespace(name);
  // The new leader then does not wait for the Lease of the last run to expire.
  await api.delete({ ...LEASE, namespace: operator.namespace });

  const folder = scratchFolder('operator');
  const command = [...operator.command(), ...flags];
  if (local && operator === GO) symlinkSync(command[0], (command[0] = join(folder, 'main')));
  const [recording, pidFile] = [join(folder, 'run.linger'), join(folder, 'pid')];
  if (lingerRun) {
    const savePid = ['sh', '-c', 'echo $$ > "$0"; exec "$@"', pidFile];
    command.unshift(process.execPath, cliPath, 'run', '--out', recording, ...lingerRun, '--', ...savePid);
  }
  const provider = await startProvider();
  const log = join(folder, 'log');
  const daemon = startDaemon(command[0], command.slice(1), {
    log,
    // Nothing else is inherited, so that no variable can name another cluster or a proxy.
    env: {
      PATH: process.env.PATH,
      LINGER_HOME: process.env.LINGER_HOME,
      KUBECONFIG: installed?.kubeconfig ?? plane.kubeconfig,
      HOSTNAME: installed?.pod.metadata.name ?? 'laptop',
      WATCH_NAMESPACE: namespace,
      PROVIDER_URL: provider.url,
    },
  });

  let published = 0;
  /** Gives the kubelet's stand-in the lines that the operator has logged since the last call. */
  async function publishLog(time = new Date()): Promise<void> {
    const lines = readFileSync(log, 'utf8').split('\n').slice(published, -1);
    published += lines.length;
    if (installed && lines.length > 0)
      (await kubeletLogs(stage)).write(installed.pod, lines.join('\n'), { time });
  }

  /** Like `waitFor`, but fails with the operator's log if it ends. */
  const until = <T>(what: string, probe: () => T | Promise<T>) =>
    waitFor(what, () => (daemon.assertRunning(), probe()), 100_000);

  // Linger gives its command a process group of its own, which would outlive a killed Linger.
  const readPid = (): number | false => existsSync(pidFile) && Number(readFileSync(pidFile, 'utf8'));
  const endCommand = lingerRun && adopt(await until('Linger to start the operator', readPid));

  const reconciled = (object: Json): Promise<Json> =>
    until('the operator to reconcile', async () => {
      const now = await api.get(object);
      return now.status?.observedGeneration === now.metadata.generation && now;
    });

  return {
    ...installed,
    api,
    operator,
    namespace,
    provider,
    until,
    reconciled,
    log: () => readFileSync(log, 'utf8'),

    /** What `linger why` answers, without hints. */
    async why({ apiVersion, kind, metadata }: Json): Promise<Json> {
      await publishLog();
      const type = [kind, ...apiVersion.split('/').slice(0, -1)].join('.');
      const args = ['why', `${type}/${metadata.name}`, '-n', namespace, '-o', 'json'];
      const { findings } = (await linger(args, { kubeconfig: plane.kubeconfig })).json;
      return { findings: findings.filter(({ severity }) => severity !== 'hint') };
    },

    /** Creates an object, and waits until the operator has reconciled it. */
    async create(name = 'orders'): Promise<Json> {
      const manifest = { ...type, metadata: { name, namespace }, spec: operator.spec };
      return reconciled(await api.create(manifest, { manager: 'kubectl-create' }));
    },

    addOtherFinalizer: (object: Json): Promise<Json> =>
      api.patch(object, [{ op: 'add', path: '/metadata/finalizers/-', value: OTHER.finalizer }], OTHER),

    /** Puts the Pod of a Database on the Node, as the scheduler would. Only then does it have a grace period. */
    async schedulePod({ metadata: { name } }: Json): Promise<Json> {
      const pod = { ...POD, metadata: { name, namespace } };
      const body = { ...pod, kind: 'Binding', target: { name: await ensureNode(stage) } };
      await api.request('POST', await api.pathOf(pod, 'binding'), { body });
      await until('the Pod to run', async () => isReady(await api.get(pod)));
      return pod;
    },

    /** Deletes the object, and waits until the operator has asked the provider, and has retried unless the cleanup is done. */
    async deleteWith(cleanup: typeof provider.cleanup, object: Json): Promise<void> {
      Object.assign(provider, { cleanup, deleteCalls: 0 });
      await publishLog(new Date(Date.now() - 1000));
      await api.delete(object);
      const calls = cleanup === 'done' ? 1 : 2;
      await until('the operator to call the provider', () => provider.deleteCalls >= calls);
    },

    gone: (object: Json) => until('the object to go', async () => !(await api.find(object))),

    /** Stops the operator as Ctrl-C does. Returns the exit code of `linger run`, and the file that it wrote. */
    async interrupt(): Promise<{ code: number | null; recording: string }> {
      await daemon.stop('SIGINT');
      return { code: await daemon.exited, recording };
    },

    async stop(): Promise<void> {
      endCommand?.();
      // Linger then ends by itself, and removes its kubeconfig.
      await (lingerRun ? daemon.exited : daemon.stop());
      provider.stop();
    },
  };
}
