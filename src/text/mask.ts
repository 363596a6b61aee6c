import { isList, isRecord, own, parseJson, textAt } from '../model/json.ts';

const SENSITIVE =
  /passw(or)?d|passphrase|pwd|token|secret|credential|connection_?string|dsn$|authorization|(api|access|private|signing|encryption|license|client|auth|ssh|account|master|[._-])[._-]?keys?(data|id)?$|[a-z]keys?$|^keys?$|\.(pem|p12|jks)$/i;
/** Names that point at a secret, or at a label, without holding one. */
const HARMLESS = /^(secretName|topologyKey|matchLabelKeys|mismatchLabelKeys)$/;
/** In these, `key` is the name of a label, a taint or a Secret's entry. */
const KEY_SIBLINGS = ['operator', 'effect', 'path'];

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
      .replace(
        /(:\/\/[^\s:/@]{1,200}:)([^\s@/]{1,200})(?=@)/g,
        (_all, lead: string, secret: string) => lead + hide(secret),
      )
      .replace(
        /((?:passw(?:or)?d|token|secret|(?:api|access|private|secret)[_-]?key)["']?[ \t]?[=:][ \t]*["']?)([^\s"',;&]+)/gi,
        (_all, lead: string, secret: string) => lead + hide(secret),
      );
  };
  return visit(root, false) as Value;
}
