import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { send, type Endpoint } from './http.ts';
import {
  freePorts,
  removeScratchFolder,
  scratchFolder,
  startDaemon,
  waitFor,
  type Daemon,
} from './processes.ts';

export interface ControlPlaneOptions {
  /** Also runs kube-controller-manager: garbage collection, namespace deletion, volume protection. Default false. */
  controllerManager?: boolean;
  /** These come last, so they override the lab's own. */
  apiServerFlags?: string[];
  controllerManagerFlags?: string[];
  /** An audit Policy, or false for no log. By default writes are logged whole, and reads as metadata. */
  audit?: object | false;
  /** Keeps the data here, for a later start to find. By default it is in a folder that `stop` removes. */
  folder?: string;
  /** The name of the kubeconfig's context. Default `lab`. */
  context?: string;
}

export interface ControlPlane extends Endpoint {
  folder: string;
  context: string;
  caFile: string;
  /** The path of a kubeconfig for `admin`, who may do anything. */
  kubeconfig: string;
  /** The path of a kubeconfig for the user `limited`, who has no rights until a role is bound. */
  limitedKubeconfig: string;
  limitedToken: string;
  /** The path of the audit log. */
  auditLog: string;
  etcdUrl: string;
  /** Kills the API server. etcd keeps running. */
  stopApiServer(): Promise<void>;
  /** Starts it again on the same port, with any further flags, and waits until it is ready. */
  startApiServer(flags?: string[]): Promise<void>;
  restartApiServer(flags?: string[]): Promise<void>;
  stop(): Promise<void>;
}

const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [
    { level: 'None', users: ['system:apiserver'], verbs: ['get', 'list', 'watch'] },
    { level: 'RequestResponse', verbs: ['create', 'update', 'patch', 'delete', 'deletecollection'] },
    { level: 'Metadata' },
  ],
};

/** A kubeconfig with one context, as JSON, which is YAML too. */
export function kubeconfigText({ server, ca, token }: Endpoint, user: string, context = 'lab'): string {
  const cluster = { server, 'certificate-authority-data': Buffer.from(ca).toString('base64') };
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': context,
    clusters: [{ name: context, cluster }],
    users: [{ name: user, user: { token } }],
    contexts: [{ name: context, context: { cluster: context, user } }],
  };
  return JSON.stringify(config, null, 2);
}

/** Starts real etcd and kube-apiserver on loopback. There is no kubelet: write Pod and Node status yourself. */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const folder = options.folder ? resolve(options.folder) : scratchFolder('cluster');
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const write = (name: string, text: string): string => {
    writeFileSync(join(folder, name), text, { mode: 0o600 });
    return join(folder, name);
  };
  const daemons = new Map<string, Daemon>();
  const start = (program: string, args: string[]): void => {
    daemons.set(program, startDaemon(program, args, { log: join(folder, `${program}.log`) }));
  };

  const [port, etcdPort, peerPort] = await freePorts(3);
  const server = `https://127.0.0.1:${port}`;
  const etcdUrl = `http://127.0.0.1:${etcdPort}`;
  const [token, limitedToken, managerToken] = [0, 1, 2].map(() => randomBytes(24).toString('hex'));
  const tokens = write(
    'tokens.csv',
    [
      `${token},admin,admin,system:masters`,
      `${limitedToken},limited,limited`,
      `${managerToken},system:kube-controller-manager,manager,system:masters`,
    ].join('\n'),
  );
  const signingKey = join(folder, 'service-accounts.key');
  if (!existsSync(signingKey)) {
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    write('service-accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }).toString());
  }
  // The API server makes this on its first start: its own certificate, followed by the CA's.
  const caFile = join(folder, 'certs', 'apiserver.crt');
  const auditLog = join(folder, 'audit.log');
  const auditFlags =
    options.audit === false
      ? []
      : [
          `--audit-policy-file=${write('audit-policy.json', JSON.stringify(options.audit ?? AUDIT_POLICY))}`,
          `--audit-log-path=${auditLog}`,
        ];

  async function isReady(): Promise<boolean> {
    for (const daemon of daemons.values()) daemon.assertRunning();
    try {
      const endpoint = { server, token, ca: readFileSync(caFile, 'utf8') };
      const replies = await Promise.all(
        ['/readyz', '/api/v1/namespaces/default'].map((path) => send(endpoint, 'GET', path)),
      );
      return replies.every((reply) => reply.status === 200);
    } catch {
      return false;
    }
  }

  async function startApiServer(flags: string[] = []): Promise<void> {
    start('kube-apiserver', [
      `--etcd-servers=${etcdUrl}`,
      `--secure-port=${port}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      `--cert-dir=${join(folder, 'certs')}`,
      `--token-auth-file=${tokens}`,
      '--authorization-mode=RBAC',
      `--service-account-issuer=${server}`,
      `--service-account-key-file=${signingKey}`,
      `--service-account-signing-key-file=${signingKey}`,
      '--service-cluster-ip-range=10.96.0.0/16',
      // Endpoints may not hold a loopback address.
      '--endpoint-reconciler-type=none',
      // A webhook's Service then fails at once with "no endpoints", and no cluster IP is ever dialled.
      '--enable-aggregator-routing',
      // Pods can then be made in a namespace that has no default ServiceAccount yet.
      '--disable-admission-plugins=ServiceAccount',
      ...auditFlags,
      ...(options.apiServerFlags ?? []),
      ...flags,
    ]);
    await waitFor('the API server', isReady);
  }

  async function stopApiServer(): Promise<void> {
    await daemons.get('kube-apiserver')?.stop();
    daemons.delete('kube-apiserver');
  }

  async function stop(): Promise<void> {
    // Without fsync, kept data is whole only if etcd gets to close it.
    for (const [program, daemon] of [...daemons].reverse()) {
      await daemon.stop(program === 'etcd' && options.folder ? 'SIGTERM' : 'SIGKILL');
    }
    if (!options.folder) removeScratchFolder(folder);
  }

  try {
    start('etcd', [
      `--data-dir=${join(folder, 'etcd')}`,
      `--listen-client-urls=${etcdUrl}`,
      `--advertise-client-urls=${etcdUrl}`,
      `--listen-peer-urls=http://127.0.0.1:${peerPort}`,
      `--quota-backend-bytes=${4 * 2 ** 30}`,
      '--unsafe-no-fsync',
    ]);
    await startApiServer();
    const ca = readFileSync(caFile, 'utf8');
    const context = options.context ?? 'lab';
    const kubeconfigFor = (user: string, token: string): string =>
      write(`${user}.kubeconfig`, kubeconfigText({ server, ca, token }, user, context));
    if (options.controllerManager) {
      start('kube-controller-manager', [
        `--kubeconfig=${kubeconfigFor('controller-manager', managerToken)}`,
        `--service-account-private-key-file=${signingKey}`,
        '--leader-elect=false',
        '--secure-port=0',
        ...(options.controllerManagerFlags ?? []),
      ]);
      await waitFor('the controller manager', async () => {
        daemons.get('kube-controller-manager')?.assertRunning();
        const path = '/api/v1/namespaces/default/serviceaccounts/default';
        return (await send({ server, ca, token }, 'GET', path)).status === 200;
      });
    }
    return {
      folder,
      context,
      server,
      ca,
      caFile,
      token,
      limitedToken,
      kubeconfig: kubeconfigFor('admin', token),
      limitedKubeconfig: kubeconfigFor('limited', limitedToken),
      auditLog,
      etcdUrl,
      stopApiServer,
      startApiServer,
      async restartApiServer(flags) {
        await stopApiServer();
        await startApiServer(flags);
      },
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
