/** JSON as the API server sends it. Keys are data: `__proto__` and `constructor` are ordinary names here. */
export type JsonRecord = Record<string, unknown>;

/** Keys and list positions from the root of an object to one field. */
export type Path = readonly (string | number)[];

const rawJson = JSON as typeof JSON & {
  rawJSON(text: string): object;
  isRawJSON?(value: unknown): value is { rawJSON: string };
};

/** The digits of an integer too large for a number, which `parseJson` keeps as they were sent. */
export function exactDigits(value: unknown): string | undefined {
  return rawJson.isRawJSON?.(value) ? value.rawJSON : undefined;
}

/** V8 matches sixteen `\d` in a row eight times faster than `\d{16}`. */
const LONG_NUMBER = new RegExp(`${'\\d'.repeat(16)}[,\\]}\\s]`);

/** `JSON.parse`, except that an int64 survives: `JSON.stringify` writes its digits back unchanged. */
export function parseJson(text: string): unknown {
  if (!LONG_NUMBER.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value: unknown, context?: { source?: string }) =>
    typeof value === 'number' && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? '')
      ? rawJson.rawJSON(context?.source ?? '')
      : value,
  );
}

export function isRecord(value: unknown): value is JsonRecord {
  return (
    typeof value === 'object' && value !== null && !Array.isArray(value) && exactDigits(value) === undefined
  );
}

export function isList(value: unknown): value is unknown[] {
  return Array.isArray(value);
}

export function own(record: JsonRecord, key: string): unknown {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

/** Assigns without letting `__proto__` reach the prototype. */
export function put(record: JsonRecord, key: string, value: unknown): void {
  if (key === '__proto__')
    Object.defineProperty(record, key, { value, enumerable: true, writable: true, configurable: true });
  else record[key] = value;
}

/** The value at a path, or undefined where anything on the way is missing or of another type. */
export function at(root: unknown, ...path: Path): unknown {
  let value = root;
  for (const step of path) {
    if (typeof step === 'number') value = isList(value) ? value[step] : undefined;
    else value = isRecord(value) ? own(value, step) : undefined;
  }
  return value;
}

export function textAt(root: unknown, ...path: Path): string | undefined {
  const value = at(root, ...path);
  return typeof value === 'string' ? value : undefined;
}

export function numberAt(root: unknown, ...path: Path): number | undefined {
  const value = at(root, ...path);
  return typeof value === 'number' ? value : undefined;
}

export function listAt(root: unknown, ...path: Path): unknown[] {
  const value = at(root, ...path);
  return isList(value) ? value : [];
}

/** Deep equality. Key order does not count. */
export function same(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object') return false;
  if (isList(a)) return isList(b) && a.length === b.length && a.every((item, index) => same(item, b[index]));
  if (!isRecord(a) || !isRecord(b)) return exactDigits(a) !== undefined && exactDigits(a) === exactDigits(b);
  const keys = Object.keys(a);
  return (
    keys.length === Object.keys(b).length &&
    keys.every((key) => Object.hasOwn(b, key) && same(a[key], b[key]))
  );
}

/** RFC 6901, for JSON Patch. */
export function pointer(path: Path): string {
  return path.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}

/** Extends a readable field name: `spec.ports[0].name`, `metadata.labels["a.io/b"]`. */
export function fieldStep(field: string, step: string | number): string {
  if (typeof step === 'number') return `${field}[${step}]`;
  if (!/^[\w$-]+$/.test(step)) return `${field}[${JSON.stringify(step)}]`;
  return field === '' ? step : `${field}.${step}`;
}

export function fieldName(path: Path): string {
  return path.reduce<string>(fieldStep, '');
}
