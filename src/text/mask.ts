// Masks the credentials in an object, and in the JSON and YAML that its strings hold.
import { isList, isRecord, own, parseJson, textAt, type JsonRecord } from '../model/json.ts';
import { isPlaceholder, isSensitiveName, kindOfName, PASSWORD_FLAGS } from './mask-names.ts';
import { maskText, type Hide } from './mask-text.ts';
import { maskYaml } from './mask-yaml.ts';

export { isSensitiveField } from './mask-names.ts';

/**
 * What is masked at a place in an object.
 * - `text`: only what looks like a credential.
 * - `scalar`: a string or a number. The fields of a record speak for themselves, as under `auth`.
 * - `credential`: every value but for settings and references.
 * - `env`: every value but for the names of variables and where they come from.
 * - `all`: every value, as in a Secret's data.
 */
type Zone = 'text' | 'scalar' | 'credential' | 'env' | 'all';

/** Rules match objects by these, and none can hold a credential. */
const IDENTIFIERS = /^(?:uid|finalizers|resourceNames|resourceVersion|apiVersion|kind|namespace|caBundle)$/;
/** With one of its siblings, a field is no credential: `key` then names a label, a taint or a Secret's entry. */
const HARMLESS_BESIDE = new Map([
  ['key', ['value', 'values', 'operator', 'effect', 'path', 'property', 'secretName']],
  ['secretKey', ['remoteRef', 'remoteKey']],
  ['pass', ['fail']],
]);
const PAIR_NAME = /^(?:name|key|path|parameter(?:key|name))$/i;
const PAIR_VALUE = /^(?:values?|string|array|default|[a-z]+Value)$/i;
const PASSWORD_PROGRAMS = PASSWORD_FLAGS.map(
  ([program, flag]) => [new RegExp(`(?:^|/)(?:${program})$`), `-${flag}`] as const,
);
/** Documents inside strings inside documents. Each level reads its text again. */
const MAX_EMBEDDING = 4;

/** Replaces each credential with what `hide` gives for it. Booleans, zeros and empty strings stay, since the rules compare them. */
export function mask<Value>(root: Value, hide: Hide): Value {
  return new Masking(hide, 0).value(root, 'text') as Value;
}

class Masking {
  private readonly hide: Hide;
  private readonly embedding: number;

  constructor(hide: Hide, embedding: number) {
    this.hide = hide;
    this.embedding = embedding;
  }

  value(value: unknown, zone: Zone): unknown {
    if (isList(value)) return this.list(value, zone);
    if (isRecord(value)) return this.record(value, zone === 'scalar' ? 'text' : zone);
    if (typeof value === 'string')
      return zone === 'text' ? this.text(value) : isPlaceholder(value) ? value : this.hide(value);
    // What is left of `object` is an int64. The prefix keeps 1 and "1" apart.
    const isNumber = Boolean(value) && typeof value !== 'boolean';
    return zone !== 'text' && isNumber ? this.hide(`number ${JSON.stringify(value)}`) : value;
  }

  /** In a reference, such as `secretKeyRef`, `key` names an entry. */
  private record(record: JsonRecord, zone: Zone, isReference = false): JsonRecord {
    return Object.fromEntries(
      Object.entries(record).map(([key, item]) => [
        /:\/\/|=/.test(key) ? maskText(key, this.hide) : key,
        isReference && key === 'key' ? this.value(item, zone) : this.field(record, key, item, zone),
      ]),
    );
  }

  private field(record: JsonRecord, key: string, item: unknown, zone: Zone): unknown {
    const inner = zoneOfField(record, key, item, zone);
    if (inner !== 'text') return this.value(item, inner);
    if (IDENTIFIERS.test(key) && [item].flat().every((each) => typeof each === 'string')) return item;
    if (key === 'name' && typeof item === 'string' && !/[\s=/]/.test(item)) return item;
    if (key === 'openAPIV3Schema') return this.schema(item, '');
    if (isRecord(item) && kindOfName(key) === 'setting') return this.record(item, inner, true);
    const command = key === 'args' ? own(record, 'command') : undefined;
    return isList(command) && isList(item) ? this.list(item, inner, command) : this.value(item, inner);
  }

  /** A list may be a command line, in which a word is secret because of the words before it. */
  private list(items: unknown[], zone: Zone, command: unknown[] = []): unknown[] {
    const programs = [...command, ...items].filter((item) => typeof item === 'string');
    const flags: string[] = PASSWORD_PROGRAMS.flatMap(([program, flag]) =>
      programs.some((word) => program.test(word)) ? flag : [],
    );
    return items.map((item, index) => {
      if (isRecord(item) || isList(item)) return this.value(item, zone);
      const word = typeof item === 'string' ? item : '';
      const lead = zone === 'text' || zone === 'env' ? leadOfSecret(word, zone, flags) : undefined;
      if (lead) return `${lead}${String(this.value(word.slice(lead.length), 'all'))}`;
      const previous = index > 0 ? items[index - 1] : command.at(-1);
      if (typeof previous !== 'string' || !/^--?[\w.-]+$/.test(previous) || /^--[a-z]/.test(word))
        return this.value(item, zone);
      if (flags.includes(previous) || isSensitiveName(previous)) return this.value(item, 'all');
      const user = /^(?:-u|--user)$/.test(previous) && /^(?!\d+:\d+$)[^:]+:(?!\/\/)/.exec(word)?.[0];
      return user ? `${user}${String(this.value(word.slice(user.length), 'all'))}` : this.value(item, zone);
    });
  }

  /** A schema's `password` describes a field. Only its default and its example can be values of it. */
  private schema(node: unknown, property: string): unknown {
    if (isList(node)) return node.map((item) => this.schema(item, property));
    if (!isRecord(node)) return node;
    const entries = Object.entries(node).map(([key, item]): [string, unknown] => {
      if (key === 'default' || key === 'example') return [key, this.field({}, property, item, 'text')];
      if (key !== 'properties' || !isRecord(item)) return [key, this.schema(item, property)];
      const properties = Object.entries(item).map(
        ([name, child]) => [name, this.schema(child, name)] as const,
      );
      return [key, Object.fromEntries(properties)];
    });
    return Object.fromEntries(entries);
  }

  private text(text: string): string {
    if (this.embedding >= MAX_EMBEDDING || !/^\s*[{[]|\n/.test(text)) return maskText(text, this.hide);
    const inner = new Masking(this.hide, this.embedding + 1);
    try {
      const embedded = parseJson(text);
      const masked = JSON.stringify(inner.value(embedded, 'text'));
      return masked === JSON.stringify(embedded) ? text : masked;
    } catch {
      return maskYaml(text, (value) => inner.value(value, 'text'), this.hide) ?? maskText(text, this.hide);
    }
  }
}

/** What stays of a word such as `--password=x`, `--set=db.password=x` or `-px`, whose rest is a secret. */
function leadOfSecret(word: string, zone: Zone, flags: string[]): string | undefined {
  const [both, first = '', name = '', inner = ''] = /^(([\w.-]+)=)(?:([\w.-]+)=)?/.exec(word) ?? [];
  if (first && (zone === 'env' || isSensitiveName(name))) return first;
  return isSensitiveName(inner) ? both : flags.find((flag) => word.startsWith(flag));
}

/** A template for a Secret often has its `type`, and no `kind`. */
function isSecretLike(record: JsonRecord): boolean {
  return (
    own(record, 'kind') === 'Secret' || /^(?:Opaque$|kubernetes\.io\/)/.test(textAt(record, 'type') ?? '')
  );
}

function zoneOfField(record: JsonRecord, key: string, item: unknown, zone: Zone): Zone {
  if (
    zone === 'all' ||
    key === 'stringData' ||
    (key === 'data' && (zone === 'credential' || isSecretLike(record)))
  )
    return 'all';
  const isHarmless = HARMLESS_BESIDE.get(key)?.some((sibling) => Object.hasOwn(record, sibling));
  if (zone === 'env')
    return key === 'name' || isHarmless || (/(?:Ref|From)$/.test(key) && typeof item === 'object')
      ? 'text'
      : 'env';
  if (isHarmless) return 'text';
  const kind = kindOfName(key);
  // A map of credentials may have any keys, so only a field of the API's own style counts as a setting there.
  if (kind === 'setting') return zone === 'credential' && /[^a-zA-Z]|^[A-Z]/.test(key) ? zone : 'text';
  // `environment: production` is a label.
  if (kind === 'env') return typeof item === 'string' && !/[=:]/.test(item) ? zone : 'env';
  if (kind !== 'other')
    return zone === 'text' && /(?:^|[a-z])(?:[Aa]uth|[Aa]uthorization)$/.test(key) ? 'scalar' : 'credential';
  return zone === 'text' && PAIR_VALUE.test(key) ? zoneOfPair(record, item) : zone;
}

/** The value of a name and value pair, or of a JSON Patch step, is masked as it would be under that name. */
function zoneOfPair(pair: JsonRecord, value: unknown): Zone {
  if (Object.hasOwn(pair, 'operator') || Object.hasOwn(pair, 'effect')) return 'text';
  const zones = Object.keys(pair)
    .filter((key) => PAIR_NAME.test(key))
    .map((key) => {
      const name = textAt(pair, key) ?? '';
      const steps = name.startsWith('/')
        ? name.split('/').filter((step) => !/^(?:\d*|-)$/.test(step))
        : [name];
      // A patch does not show the kind of its object, nor the argument before the one that it sets.
      if (steps.includes('data') || /\/(?:args|command)\/(?:\d+|-)$/.test(name)) return 'all';
      return steps.reduce<Zone>(
        (zone, step, index) =>
          zoneOfField(
            {},
            step.replaceAll('~1', '/'),
            index === steps.length - 1 ? value : {},
            zone === 'scalar' ? 'text' : zone,
          ),
        'text',
      );
    });
  return zones.find((zone) => zone !== 'text') ?? 'text';
}
