// What the name of a field, a flag or a variable says about its value.
import { LRUCache } from 'lru-cache';

/**
 * - `password`: a person chose it, so it may be any text, with spaces too.
 * - `credential`: a token or a key.
 * - `env`: a list or a map of variables, whose values are all masked.
 * - `setting`: it describes or refers to a credential, as in `secretName` or `tokenExpirationSeconds`.
 */
export type NameKind = 'password' | 'credential' | 'env' | 'setting' | 'other';

// These patterns match a name's words, in lower case and with a space between them.
const SETTING = new RegExp(
  String.raw`(?:^| )(?:(?:names?|namespaces?|refs?|references?|selectors?|from|kind|group|version|uid|types?|modes?|` +
    'polic(?:y|ies)|method|algorithm|encoding|format|source|provider|store|class|scopes?|audiences?|issuer|role|labels?|' +
    'annotations?|path|prefix|suffix|helpers?|enabled?|required|seconds|minutes|hours|days|ms|ttl|timeout|duration|interval|period|' +
    'lifetime|expiry|expiration|time|timestamp|at|length|size|count|limit|port|status|state|phase|reason|message|conditions|' +
    'errors?|exception|failed|failure|usages?|operator|effect)|' +
    '(?:topology|label|taint|annotation|selector|partition|sort|cache|domain|values|public|password|username|user name) keys?)$|' +
    '^(?:max|min|num) |(?:^| )(?:existing(?: \\w+)?|image pull|tls|ca|cert) secrets?$|^existing secret ',
);
/** Where a credential is. Unlike a setting, this is masked inside a map of credentials. */
const LOCATION =
  /(?:^| )(?:files?|filename|dir|directory|urls?|uri|endpoint|host|address|arn|mount|volumes?)$/;
const ENV =
  /(?:^| )(?:(?:envs?|environment)(?: (?:vars?|variables?|list|map|raw|overrides?))?|envvars?|extraenvs?|literals)$/;
const PASSWORD =
  /pass ?(?:words?|wd|phrase|code)(?: |$)|(?:^| )(?<!(?:proxy|cgi|wsgi|grpc|by) )(?:pass|(?<= )pass (?!through|thru)[a-z]+|pw|pin|(?:db|my|pg|root|admin|user|require|store|key|bind|ssh|smtp)pass|bindpw|rootpw|[a-z]*pwd)$/;
const CREDENTIAL = new RegExp(
  '(?:token|secret|credential)s?(?: |$)|(?:^| )(?:creds|psk|jwt|bearer|hmac|kubeconfig|dockerconfigjson|dockercfg)(?: |$)|' +
    '(?:api|access|private|secret|signing|encryption|licen[cs]e|client|auth|ssh|account|master|app) ?keys?(?: |$)|' +
    '(?:^| )(?:keys?(?: (?:data|json|base|b))?|(?:master)?auths?|authorization|cookies?|salt|dsn|(?:connection|auth) ?strings?|pat|pem|pfx|jks|keytab|keystore)$',
);

const known = new LRUCache<string, NameKind>({ max: 5000 });
const MAX_NAME_LENGTH = 120;

export function kindOfName(name: string): NameKind {
  const end = name.slice(-MAX_NAME_LENGTH);
  let kind = known.get(end);
  if (!kind) known.set(end, (kind = classify(end)));
  return kind;
}

function classify(name: string): NameKind {
  if (name.endsWith('.p12')) return 'credential';
  // The domain of a label or an annotation, such as external-secrets.io, says nothing about its value.
  const words = name
    .replace(/^[a-z\d-]+\.[a-z\d.-]+\//, '')
    .replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g, ' ')
    .toLowerCase()
    .replace(/[^a-z]+/g, ' ')
    .trim();
  if (SETTING.test(words)) return 'setting';
  if (LOCATION.test(words)) return 'other';
  if (ENV.test(words)) return 'env';
  return PASSWORD.test(words) ? 'password' : CREDENTIAL.test(words) ? 'credential' : 'other';
}

export function isSensitiveName(name: string): boolean {
  const kind = kindOfName(name);
  return kind === 'password' || kind === 'credential';
}

/** Whether a readable field name, such as `spec.env[DB].value`, has a step under which values are masked. */
export function isSensitiveField(field: string): boolean {
  const steps = field.match(/(?<=\[)[^[\]]+|[^.[\]]+/g) ?? [];
  return steps.some((step) => {
    const name = step.replaceAll('"', '');
    return isSensitiveName(name) || kindOfName(name) === 'env';
  });
}

/** Programs that take a password after a one-letter flag. For other programs, `-p` is a port or a path. */
export const PASSWORD_FLAGS: readonly [program: string, flag: string][] = [
  [String.raw`mysql(?:dump|admin|sh)?|mariadb(?:-dump|-admin)?|mongo(?:sh|dump|restore)?|sshpass|login`, 'p'],
  ['(?:redis|valkey)-cli', 'a'],
  ['ldap(?:search|add|modify|delete|whoami)', 'w'],
  ['sqlcmd|mosquitto_[ps]ub', 'P'],
];

const PLACEHOLDER =
  /^(?:|true|false|null|<?nil>?|\(unset\)|\(masked\)|masked-[\da-f]{1,8}|\$\(\w+\)|\$\{\w+\}|\$[A-Z]+_[A-Z_]+|\{\{[ .\w|-]+\}\}|\d{4}-\d\d-\d\dT\d\d:\d\d:[\d.:+Z-]+)$/;

/** A value that cannot be a credential: empty, a boolean, a time, a reference to a variable, or a mask. */
export function isPlaceholder(value: string): boolean {
  return PLACEHOLDER.test(value);
}
