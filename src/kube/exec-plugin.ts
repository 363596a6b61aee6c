import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isatty } from 'node:tty';
import type { Clock } from '../async/clock.ts';
import { LingerError, messageOf } from '../model/errors.ts';
import { at, listAt, textAt } from '../model/json.ts';
import type { LoginPrompt } from '../model/login-prompt.ts';
import { timeOf } from '../model/objects.ts';
import { printable } from '../text/escape.ts';
import { duration } from '../text/format.ts';
import type { ClientCertificate } from './dial.ts';
import { kubeFolder } from './home.ts';
import { field, flag, readDataOrFile, type SelectedContext } from './kubeconfig.ts';
import { runPluginProcess } from './plugin-process.ts';

export interface Credential extends ClientCertificate {
  authorization?: string;
  expires?: number;
}

/** The plugin was probably waiting for a person, so running it again automatically would only open another prompt. */
export class LoginTimeout extends LingerError {}

let showPrompt: ((prompt: LoginPrompt) => void) | undefined;
let runs = 0;

/** For a front end with no terminal, which shows a waiting plugin's text itself. */
export function showLoginPromptsWith(show: typeof showPrompt): void {
  showPrompt = show;
}

/** Runs the user's credential plugin once. Its standard output holds the secret, and is never quoted. */
export async function runExecPlugin(
  { context, user, cluster }: SelectedContext,
  signal: AbortSignal,
  clock?: Clock,
): Promise<Credential> {
  const name = field(user, 'exec', 'command');
  if (!name) throw new LingerError('bad-kubeconfig', "The kubeconfig's exec entry has no command. Add one.");
  const apiVersion = field(user, 'exec', 'apiVersion');
  const interactive = isInteractive(name, field(user, 'exec', 'interactiveMode'));
  const spec = {
    interactive,
    cluster: flag(user, 'exec', 'provideClusterInfo') ? clusterInfo(cluster) : undefined,
  };
  const env = { ...process.env };
  // The editor sets this for the engine. With it, an Electron program that the plugin opens would start as Node.
  delete env.ELECTRON_RUN_AS_NODE;
  for (const entry of listAt(user.fields, 'exec', 'env'))
    env[textAt(entry, 'name') ?? ''] = textAt(entry, 'value') ?? '';
  env.KUBERNETES_EXEC_INFO = JSON.stringify({ kind: 'ExecCredential', apiVersion, spec });
  const args = listAt(user.fields, 'exec', 'args').map((arg) => (typeof arg === 'string' ? arg : ''));

  const command = await locate(name, user);
  signal.throwIfAborted();
  const id = ++runs;
  const { stdout, said, failure, timedOutAfterMs } = await runPluginProcess(command, args, {
    env,
    interactive,
    signal,
    clock,
    onWaiting: (text) => showPrompt?.({ id, context, text }),
  });
  showPrompt?.({ id, context });
  const step = interactive ? 'Try again' : 'Log in from a terminal until kubectl works, then connect again';
  const explain = (cause: string): string =>
    `The credential plugin "${name}" ${cause}. ${step}.${said && ` It said: ${printable(said)}`}`;

  if (timedOutAfterMs)
    throw new LoginTimeout('unauthorized', explain(`did not finish in ${duration(timedOutAfterMs)}`));
  if (failure) throw new LingerError('unauthorized', explain(`failed (${failure})`));
  const credential = parseCredential(stdout);
  if (!credential) throw new LingerError('unauthorized', explain('printed no token or client certificate'));
  return credential;
}

/** client-go's rule, except in the editor: there an `Always` plugin still runs, since it may have a login in its cache. */
function isInteractive(name: string, mode = 'IfAvailable'): boolean {
  if (!['Never', 'IfAvailable', 'Always'].includes(mode)) {
    throw new LingerError(
      'bad-kubeconfig',
      `The interactiveMode of the credential plugin "${name}" is "${printable(mode)}". Set it to Never, IfAvailable or Always.`,
    );
  }
  if (mode === 'Never' || showPrompt) return false;
  if (mode === 'IfAvailable' || isatty(0)) return isatty(0);
  throw new LingerError(
    'unauthorized',
    `The credential plugin "${name}" has interactiveMode: Always, and standard input is not a terminal. Run this in a terminal, with nothing piped in.`,
  );
}

/** Finds the program as kubectl does, and obeys the plugin allowlist in the user's kuberc. */
async function locate(name: string, user: SelectedContext['user']): Promise<string> {
  const plugins = await import('@kubernetes/client-node/dist/exec_credential_policy.js');
  const command = /[\\/]/.test(name) ? resolve(user.folder, name) : name;
  const found = plugins.lookPath(command);
  if (!found) {
    const hint = field(user, 'exec', 'installHint')?.trim() ?? 'Install it, or put it on the PATH.';
    throw new LingerError(
      'unauthorized',
      `The credential plugin "${name}" was not found, or is not executable. ${printable(hint)}`,
    );
  }
  const kuberc = process.env.KUBERC || join(kubeFolder(), 'kuberc');
  const applies = process.env.KUBECTL_KUBERC !== 'false' && kuberc !== 'off' && existsSync(kuberc);
  try {
    const text = applies ? readFileSync(kuberc, 'utf8') : '';
    // The parser refuses the older kuberc versions, which have no policy.
    if (text.includes('credentialPlugin')) {
      plugins.checkExecCredentialPluginPolicy(plugins.parseKubercExecCredentialPluginPolicy(text), command);
    }
  } catch (error) {
    throw new LingerError('unauthorized', `${messageOf(error)}. Check the plugin policy in ${kuberc}.`);
  }
  return found;
}

function parseCredential(stdout: string): Credential | undefined {
  let status: unknown;
  try {
    status = at(JSON.parse(stdout.trim()), 'status');
  } catch {
    return undefined;
  }
  const [token, cert, key] = ['token', 'clientCertificateData', 'clientKeyData'].map(
    (name) => textAt(status, name) || undefined,
  );
  if (!token && !(cert && key)) return undefined;
  return {
    authorization: token && `Bearer ${token}`,
    cert,
    key,
    expires: timeOf(textAt(status, 'expirationTimestamp')),
  };
}

function clusterInfo(cluster: SelectedContext['cluster']): object {
  const extension = listAt(cluster.fields, 'extensions').find(
    (entry) => textAt(entry, 'name') === 'client.authentication.k8s.io/exec',
  );
  return {
    server: cluster.server,
    'tls-server-name': cluster.tlsServerName,
    'insecure-skip-tls-verify': cluster.skipTLSVerify || undefined,
    'certificate-authority-data': readDataOrFile(cluster, cluster.caData, cluster.caFile)?.toString('base64'),
    'proxy-url': cluster.proxyUrl,
    'disable-compression': flag(cluster, 'disable-compression') || undefined,
    config: at(extension, 'extension') ?? null,
  };
}
