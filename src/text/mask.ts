import { isList, isRecord, own, parseJson, textAt } from '../model/json.ts';

const SENSITIVE =
  /passw(or)?d|passphrase|pwd|token|secret|credential|connection_?string|dsn$|authorization|(api|access|private|signing|encryption|license|client|auth|ssh|account|master|[._-])[._-]?keys?(data|id)?$|[a-z]keys?$|^keys?$|\.(pem|p12|jks)$/i;
/** Names that point at a secret, or at a label, without holding one. */
const HARMLESS = /^(secretName|topologyKey|matchLabelKeys|mismatchLabelKeys)$/;
/** In these, `key` is the name of a label, a taint or a Secret's entry. */
const KEY_SIBLINGS = ['operator', 'effect', 'path'];

const URL_PASSWORD = /(:\/\/[^\s:/@]{0,200}:)([^\s@/]{1,200})(?=@)/g;

function isSensitiveName(name: string): boolean {
  return SENSITIVE.test(name) && !HARMLESS.test(name);
}

/** Whether a readable field name, such as `spec.env[DB].value`, is one whose value an export masks. */
export function isSensitiveField(field: string): boolean {
  const names = field.split(/[.[\]"]+/).filter((name) => name !== '');
  return names.some((name) => /^(env|.*Env|envVars)$/.test(name) || isSensitiveName(name));
}

/**
 * Replaces env values, and the strings in fields named like passwords, tokens and keys, with what `hide` gives.
 * Objects that are embedded as JSON text, as in last-applied, are masked within.
 */
export function mask<Value>(root: Value, hide: (text: string) => string): Value {
  const visit = (value: unknown, hidden: boolean): unknown => {
    if (typeof value === 'string') return hidden && value !== '' ? hide(value) : visitText(value);
    if (isList(value)) return value.map((item) => visit(item, hidden));
    if (!isRecord(value)) return value;
    // A name and value pair, or a JSON Patch step, is as sensitive as what it names.
    const named = isSensitiveField(
      (textAt(value, 'name') ?? textAt(value, 'path') ?? '').replaceAll('/', '.'),
    );
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => {
        if (key === 'managedFields') return [key, item];
        if (/^(env|.*Env|envVars)$/.test(key)) return [key, visit(item, true)];
        const reference =
          key === 'name' ||
          /(Ref|From)$/.test(key) ||
          (key === 'key' && ['name', ...KEY_SIBLINGS].some((sibling) => own(value, sibling) !== undefined));
        return [
          key,
          visit(item, !reference && (hidden || isSensitiveName(key) || (named && key === 'value'))),
        ];
      }),
    );
  };
  const visitText = (text: string): string => {
    if (/^\s*[{[]/.test(text)) {
      try {
        const embedded = parseJson(text);
        const masked = JSON.stringify(visit(embedded, false));
        return masked === JSON.stringify(embedded) ? text : masked;
      } catch {
        // Not JSON: treat it as any other text.
      }
    }
    return text
      .replace(URL_PASSWORD, (_all, lead: string, secret: string) => lead + hide(secret))
      .replace(
        /((?:passw(?:or)?d|token|secret|(?:api|access|private|secret)[_-]?key)["']?[ \t]?[=:][ \t]*["']?)([^\s"',;&]+)/gi,
        (_all, lead: string, secret: string) => lead + hide(secret),
      );
  };
  return visit(root, false) as Value;
}

const MASKED = '(masked)';
/** Credentials that are known by their form. The first group of each pattern stays. */
const CREDENTIALS = [
  /()-----BEGIN [A-Z ]+-----[^]*?(?:-----END [A-Z ]+-----|$)/g,
  /(\b(?:string)?data\\*["']?[:=] ?)(?:map\[string\][\w[\]]+)?(?:\{[^]*|map\[[^]*)/gi,
  // A password may have a `/` or an `@` that is not escaped. Go then quotes its start as a port.
  /((?<!https?):\/\/[^\s:/@]{0,200}:|invalid port \\*":)(?:[^\s"']{1,200}(?=@)|[^\s"'\\]+(?=\\*" after))/g,
  /(:\/\/[^\s:/@]{0,200}:)[^\s/]{1,200}(?=@)/g,
  /(\bauthorization[:=] ?)[a-z][\w-]{0,30} [^\s"']+/gi,
  /(\bname\\*["']?: ?\\*["'][^"']{1,200}["'], ?\\*["']?value\\*["']?: ?)(\\*["'])[^]*?(?:(?<!\\)\2|$)/gi,
  /((?<![a-z])(?:auth|pass|passw(?:or)?d)(?:=|\\*["']: ?\\*["'](?=[^\s"'\\]+\\*["'])))[^\s"'\\]+/gi,
  /(\bmysql\w* [^"']{0,200}?(?<= )-p| (?:-u|--user) [^\s:]{1,200}:)[^\s"']+/g,
  /(\b(?:token|key|secret|password) \\*["']?)[\da-f]{20}\w*/gi,
  /(:\/\/)[^\s:/@]{16,200}(?=@)/g,
  /(\b[\w-]{1,64}:)[^\s@]{1,200}(?=@tcp\()/g,
  /(\b(?:Bearer|Basic) )(?![a-z]+\b(?![=+/.-]))[\w.~+/=-]{6,}/g,
  /([?&][\w-]{0,30}(?:sig|signature|code)=)[^\s"'&\\]+/gi,
  /(--[\w-]{0,30}(?:password|token|secret|key) )[^\s"']+/gi,
  /(\b(?:password|identified by) )(?:'[^']*'|\\*"[^"]*")/gi,
  /()\b(?:eyJ[\w-]{8,}\.[\w.-]+|A[KS]IA[A-Z\d]{16}|(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hv[sb]\.|sk[-_]|AIza)[\w-]{16,})/g,
];
const ASSIGNED_NAME = /(?<![\w.-])([\w.-]{1,80})\\*["']?(?: ?= ?|: ?)/g;
const ASSIGNED_VALUE =
  /^(?:(\\*["'])[^]*?(?:(?<!\\)\1|$)|\[[^\]]*\]?|\{[^}]*\}?|(?:Bearer |Basic |token )?[^\s"',;&]+)/;

/** Masks the credentials in free text, such as a line of a log. */
export function maskLogText(text: string): string {
  const known = CREDENTIALS.reduce((rest, pattern) => rest.replace(pattern, `$1${MASKED}`), text);
  return maskAssignments(known).replace(/[A-Za-z\d+/]{32,}={0,2}/g, (word) =>
    looksRandom(word) ? MASKED : word,
  );
}

function maskAssignments(text: string): string {
  let [result, done] = ['', 0];
  for (const { 0: lead, 1: name = '', index } of text.matchAll(ASSIGNED_NAME)) {
    if (index < done || !isSensitiveName(name) || /^secretsmanager$|(Ref|Error|Exception)$/.test(name))
      continue;
    const start = index + lead.length;
    const value = ASSIGNED_VALUE.exec(text.slice(start))?.[0] ?? '';
    // In `cannot get secret: Secret "db" not found`, a sentence goes on after the colon.
    const isProse =
      /^(secret|token|credential|key)s?: $/i.test(lead) &&
      /^[A-Za-z][a-z]{0,14}:? \S/.test(text.slice(start));
    if (!value || isProse) continue;
    result += text.slice(done, start) + MASKED;
    done = start + value.length;
  }
  return result + text.slice(done);
}

/** A key in base64 changes between capitals, small letters and digits far more often than a name or a path does. */
function looksRandom(word: string): boolean {
  const changes = word.match(/[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]/g)?.length ?? 0;
  return /[A-Z]/.test(word) && /[a-z]/.test(word) && /\d/.test(word) && changes > word.length / 6;
}
