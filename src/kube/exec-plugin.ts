import type { ChildProcess } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { spawn } from 'cross-spawn';
import { LingerError, messageOf } from '../model/errors.ts';
import { at, listAt, textAt } from '../model/json.ts';
import { timeOf } from '../model/objects.ts';
import { printable } from '../text/escape.ts';
import { duration } from '../text/format.ts';
import type { ClientCertificate } from './dial.ts';
import { field, flag, readDataOrFile, type SelectedContext } from './kubeconfig.ts';

export interface Credential extends ClientCertificate {
  authorization?: string;
  expires?: number;
}

/** Long enough for a login in the browser. */
const TIMEOUT_MS = 120_000;
const PROMPT_AFTER_MS = 2000;
const MAX_OUTPUT = 1 << 20;

/** The plugin was probably waiting for a person, so running it again automatically would only open another prompt. */
export class LoginTimeout extends LingerError {}

/** Runs the user's credential plugin once. Its standard output holds the secret, and is never quoted. */
export async function runExecPlugin(
  { user, cluster }: SelectedContext,
  signal: AbortSignal,
  timeoutMs = TIMEOUT_MS,
): Promise<Credential> {
  const name = field(user, 'exec', 'command');
  if (!name) throw new LingerError('bad-kubeconfig', "The kubeconfig's exec entry has no command. Add one.");
  const apiVersion = field(user, 'exec', 'apiVersion');
  const spec = {
    interactive: false,
    cluster: flag(user, 'exec', 'provideClusterInfo') ? clusterInfo(cluster) : undefined,
  };
  const env = { ...process.env };
  for (const entry of listAt(user.fields, 'exec', 'env'))
    env[textAt(entry, 'name') ?? ''] = textAt(entry, 'value') ?? '';
  env.KUBERNETES_EXEC_INFO = JSON.stringify({ kind: 'ExecCredential', apiVersion, spec });
  const args = listAt(user.fields, 'exec', 'args').map((arg) => (typeof arg === 'string' ? arg : ''));

  const command = await locate(name, user);
  signal.throwIfAborted();
  // cross-spawn quotes for the .cmd files that gcloud and az are on Windows.
  const child = spawn(command, args, { env, stdio: ['ignore', 'pipe', 'pipe'], windowsHide: true });
  const { stdout, stderr, failure } = await finish(child, signal, timeoutMs);
  const said = stderr.trim() ? ` It said: ${printable(stderr.trim())}` : '';
  const explain = (cause: string): string =>
    `The credential plugin "${name}" ${cause}. Log in from a terminal until kubectl works, then connect again.${said}`;

  if (failure === 'timeout')
    throw new LoginTimeout('unauthorized', explain(`did not finish in ${duration(timeoutMs)}`));
  if (failure) throw new LingerError('unauthorized', explain(`failed (${failure})`));
  const credential = parseCredential(stdout);
  if (!credential) throw new LingerError('unauthorized', explain('printed no token or client certificate'));
  return credential;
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
  const kuberc = process.env.KUBERC || join(homedir(), '.kube', 'kuberc');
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

interface Outcome {
  stdout: string;
  stderr: string;
  failure: string | undefined;
}

function finish(child: ChildProcess, signal: AbortSignal, timeoutMs: number): Promise<Outcome> {
  return new Promise((done) => {
    let stdout = '';
    let stderr = '';
    const end = (failure?: string): void => {
      clearTimeout(timer);
      clearInterval(prompter);
      signal.removeEventListener('abort', cancel);
      child.kill('SIGKILL');
      child.stdout?.destroy();
      child.stderr?.destroy();
      done({ stdout, stderr, failure });
    };
    const cancel = (): void => end('cancelled');
    let timer = setTimeout(end, timeoutMs, 'timeout');
    // A slow plugin may have printed a link or a code, which the user needs to see before the timeout.
    let unshown = '';
    const prompter = setInterval(() => {
      if (unshown.trim())
        process.stderr.write(`${unshown.trim().split(/\r?\n/).map(printable).join('\n')}\n`);
      unshown = '';
    }, PROMPT_AFTER_MS);
    signal.addEventListener('abort', cancel);
    child.stdout?.setEncoding('utf8').on('data', (text: string) => {
      stdout += text;
      if (stdout.length > MAX_OUTPUT) end('too much output');
    });
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-2000);
      unshown = (unshown + text).slice(-2000);
    });
    child.on('error', (error) => end(textAt(error, 'code') ?? messageOf(error)));
    child.on('exit', (code, killedBy) => {
      const failure = code === 0 ? undefined : (killedBy ?? `exit code ${code ?? 0}`);
      // A browser that the plugin started can hold its pipes open after the plugin has exited.
      clearTimeout(timer);
      timer = setTimeout(end, 1000, failure);
      child.on('close', () => end(failure));
    });
  });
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
