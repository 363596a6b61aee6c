import type { OutgoingHttpHeaders } from 'node:http';
import { Backoff } from '../async/backoff.ts';
import { systemClock, type Clock } from '../async/clock.ts';
import { LingerError, messageOf } from '../model/errors.ts';
import { at, isRecord, listAt, same } from '../model/json.ts';
import { endpointOf, type Endpoint } from './endpoint.ts';
import type { Credential } from './exec-plugin.ts';
import { LoginTimeout, runExecPlugin } from './exec-plugin.ts';
import { field, readDataOrFile, type ConfigEntry, type SelectedContext } from './kubeconfig.ts';

/** How long a token or certificate from a file is used before the file is read again, as in kubectl. */
const REREAD_MS = 60_000;
const LOGIN_PAUSES_MS = [10, 10, 30, 90, 270, 810, 900].map((seconds) => seconds * 1000);

/** The credentials of one context. All requests share one login, and a login that did not help is repeated only after a pause. */
export class Credentials {
  /** Fixed at the start, so that an edit of the kubeconfig cannot change whom a session acts as. */
  readonly impersonation: OutgoingHttpHeaders;
  readonly #endpoint: Endpoint;
  readonly #reload: () => SelectedContext;
  readonly #signal: AbortSignal;
  readonly #clock: Clock;
  #selection: SelectedContext;
  #current: Credential | undefined;
  #pending: Promise<Credential> | undefined;
  #failure: LingerError | undefined;
  /** Counts the logins since the server last accepted a request. */
  readonly #backoff = new Backoff(LOGIN_PAUSES_MS);
  #notBefore = 0;

  constructor(
    selection: SelectedContext,
    reload: () => SelectedContext,
    signal: AbortSignal,
    clock: Clock = systemClock,
  ) {
    this.impersonation = impersonationOf(selection.user);
    this.#endpoint = endpointOf(selection.cluster);
    this.#selection = selection;
    this.#reload = reload;
    this.#signal = signal;
    this.#clock = clock;
  }

  async get(): Promise<Credential> {
    if (this.#current && this.#clock.now() < (this.#current.expires ?? Infinity)) return this.#current;
    if (this.#failure && !this.#pending && !this.#mayRenew()) throw this.#failure;
    return (this.#pending ??= this.#renew().finally(() => (this.#pending = undefined)));
  }

  /** Call when the server has accepted the credential. */
  accepted(credential: Credential): void {
    if (credential !== this.#current) return;
    this.#backoff.reset();
    this.#notBefore = 0;
  }

  /** The server answered 401. Returns another credential, if there is one worth trying. */
  async refused(credential: Credential): Promise<Credential | undefined> {
    if (credential === this.#current && this.#mayRenew()) this.#current = undefined;
    const next = await this.get();
    return next.authorization === credential.authorization && next.cert === credential.cert
      ? undefined
      : next;
  }

  #mayRenew(): boolean {
    return this.#adoptEdits() || !runsPlugin(this.#selection.user) || this.#clock.now() >= this.#notBefore;
  }

  /** Switches to the context's user as it is on disk now, unless the context has moved to another server. */
  #adoptEdits(): boolean {
    try {
      const next = this.#reload();
      if (same(next.user, this.#selection.user)) return false;
      if (endpointOf(next.cluster).fingerprint !== this.#endpoint.fingerprint) return false;
      if (!same(impersonationOf(next.user), this.impersonation)) return false;
      this.#selection = next;
      this.#backoff.reset();
      return true;
    } catch {
      // A kubeconfig that is gone or half written changes nothing.
      return false;
    }
  }

  async #renew(): Promise<Credential> {
    const first = this.#backoff.attempts === 0;
    const pause = this.#backoff.next();
    try {
      const credential = await this.#obtain();
      if (!/^[\x20-\x7e]*$/.test(credential.authorization ?? '')) {
        throw new LingerError(
          'bad-kubeconfig',
          'The token holds a line break or another character that cannot be sent. Correct it.',
        );
      }
      const now = this.#clock.now();
      // The first credential may come from a plugin's stale cache, so after a 401 the plugin runs once more at once.
      this.#notBefore = first ? 0 : now + pause;
      // A credential that looks expired on arrival means a wrong clock, not a reason to log in for every request.
      if ((credential.expires ?? Infinity) <= now) credential.expires = now + REREAD_MS;
      this.#failure = undefined;
      return (this.#current = credential);
    } catch (error) {
      this.#notBefore = error instanceof LoginTimeout ? Infinity : this.#clock.now() + pause;
      this.#failure =
        error instanceof LingerError
          ? error
          : new LingerError(
              'unauthorized',
              `The login failed (${messageOf(error)}). Log in again until kubectl works.`,
            );
      throw this.#failure;
    }
  }

  async #obtain(): Promise<Credential> {
    // Like kubectl, never send credentials without TLS.
    if (this.#endpoint.url.protocol === 'http:') return {};
    const { user } = this.#selection;
    if (runsPlugin(user)) return runExecPlugin(this.#selection, this.#signal, this.#clock);
    return {
      authorization: storedAuthorization(user),
      cert: readDataOrFile(user, user.certData, user.certFile)?.toString(),
      key: readDataOrFile(user, user.keyData, user.keyFile)?.toString(),
      expires: this.#clock.now() + REREAD_MS,
    };
  }
}

/** As in kubectl, a stored credential takes priority over a plugin. */
function runsPlugin(user: SelectedContext['user']): boolean {
  const stored = user.token ?? field(user, 'tokenFile') ?? user.username ?? user.certData ?? user.certFile;
  return isRecord(user.fields.exec) && !stored;
}

function storedAuthorization(user: SelectedContext['user']): string | undefined {
  let token = user.token ?? providerToken(user);
  try {
    token = readDataOrFile(user, undefined, field(user, 'tokenFile'))?.toString().trim() || token;
  } catch (error) {
    if (!token) throw error;
  }
  if (token) return `Bearer ${token.trim()}`;
  return (
    user.username && `Basic ${Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64')}`
  );
}

/**
 * Renewing an OIDC token is left to kubectl. Providers hand out a new refresh token each time,
 * so a renewal that is not written back to the kubeconfig would log kubectl out.
 */
function providerToken(user: ConfigEntry): string | undefined {
  const name = field(user, 'auth-provider', 'name');
  if (name === undefined || name === 'oidc') return field(user, 'auth-provider', 'config', 'id-token');
  throw new LingerError(
    'bad-kubeconfig',
    `The auth-provider "${name}" is no longer part of kubectl. Use an exec plugin, such as gke-gcloud-auth-plugin or kubelogin.`,
  );
}

function impersonationOf(user: ConfigEntry): OutgoingHttpHeaders {
  // Node writes a header's characters as single bytes, and the server reads them as UTF-8.
  const values = (items: unknown[]): string[] =>
    items.flatMap((item) => (typeof item === 'string' && item ? Buffer.from(item).toString('latin1') : []));
  const extra = at(user.fields, 'as-user-extra');
  const headers: [string, string[]][] = [
    ['impersonate-user', values([user.fields.as])],
    ['impersonate-uid', values([user.fields['as-uid']])],
    ['impersonate-group', values(listAt(user.fields, 'as-groups'))],
    ...Object.keys(isRecord(extra) ? extra : {}).map((key): [string, string[]] => [
      `impersonate-extra-${encodeURIComponent(key)}`,
      values(listAt(extra, key)),
    ]),
  ];
  return Object.fromEntries(headers.filter(([, list]) => list.length > 0));
}
