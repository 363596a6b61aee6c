// Validates a pruned and defaulted value as the API server does, except for CEL rules.
import { at, exactDigits, isList, isRecord, same, type JsonRecord, type Path } from '../../model/json.ts';
import type { Schema } from '../../model/schema.ts';
import { count, shorten, showValue } from '../../text/format.ts';
import { UNKNOWN } from './admit.ts';
import { formatTest, matches } from './formats.ts';
import { badNames, stepInto } from './metadata.ts';

export interface Violation {
  path: Path;
  /** The text that follows the field's name: `must be at least 1`. */
  text: string;
  missing?: boolean;
  /** The server accepts the value, but no typed client can read it back. */
  tolerated?: boolean;
  /** The schema, where the value has the wrong type or is not among those allowed. */
  expected?: Schema;
}

/** In a `partial` object, an error that more fields or items could fix is not reported. */
export function validate(value: unknown, schema: Schema, partial: boolean, path: Path = []): Violation[] {
  const found: Violation[] = [];
  collect(value, schema, path, { found, partial });
  return found;
}

interface Run {
  found: Violation[];
  partial: boolean;
}

function collect(value: unknown, schema: Schema, path: Path, run: Run): void {
  if (value === UNKNOWN) return;
  const { found, partial } = run;
  if (!hasType(value, schema)) {
    const tolerated = isList(value) && schema.type === 'string' && formatTest(schema.format) !== undefined;
    found.push({
      path,
      text: `must be ${typeName(schema)}, not ${describe(value)}`,
      expected: schema,
      tolerated,
    });
    return;
  }
  if (
    schema.enum?.length &&
    !holdsUnknown(value) &&
    !(value !== null && schema.enum.some((each) => same(each, value)))
  ) {
    const allowed = shorten(schema.enum.map((each) => showValue(each)).join(', '), 300);
    found.push({ path, text: `must be one of ${allowed}, not ${describe(value)}`, expected: schema });
    return;
  }
  if (value === null) return;
  const before = found.length;
  const text = complaint(value, schema, partial);
  if (text) found.push({ path, text });
  if (isList(value)) collectItems(value, schema, path, run);
  else if (isRecord(value)) collectFields(value, schema, path, run);
  for (const part of schema.allOf ?? []) if (found.length === before) collect(value, part, path, run);
  if (found.length === before && (schema.anyOf ?? schema.oneOf ?? schema.not))
    collectChoices(value, schema, path, run);
  const number = schema.format === 'int32' ? numberOf(value) : undefined;
  if (found.length === before && number !== undefined && (number | 0) !== number)
    found.push({ path, text: 'must fit in 32 bits', tolerated: true });
}

function collectFields(record: JsonRecord, schema: Schema, path: Path, run: Run): void {
  for (const name of run.partial ? [] : (schema.required ?? []))
    if (!Object.hasOwn(record, name))
      run.found.push({ path: [...path, name], text: 'is required', missing: true });
  for (const [name, value] of Object.entries(record)) {
    const child = stepInto(schema, name);
    if (child) collect(value, child, [...path, name], run);
  }
  if (schema['x-kubernetes-embedded-resource'] && path.length > 0)
    for (const [inner, text] of badNames(record, true)) run.found.push({ path: [...path, ...inner], text });
}

function collectItems(list: unknown[], schema: Schema, path: Path, run: Run): void {
  const items = stepInto(schema, 0);
  const kind = schema['x-kubernetes-list-type'];
  const keys = schema['x-kubernetes-list-map-keys'] ?? [];
  const seen = new Map<string, number>();
  list.forEach((item, index) => {
    if (items) collect(item, items, [...path, index], run);
    // Both branches of a template's `if` are in the text.
    if (run.partial || !(kind === 'set' || (kind === 'map' && isRecord(item)))) return;
    const identity = kind === 'set' ? item : keys.map((key) => at(item, key));
    if (holdsUnknown(identity)) return;
    const id = JSON.stringify(identity, (_key, each: unknown) =>
      isRecord(each) ? Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1)) : each,
    );
    const first = seen.get(id);
    if (first === undefined) seen.set(id, index);
    else {
      const text =
        kind === 'set' ? `repeats item ${first}` : `has the same ${keys.join(' and ')} as item ${first}`;
      run.found.push({ path: [...path, index], text });
    }
  });
}

function collectChoices(value: unknown, schema: Schema, path: Path, { found, partial }: Run): void {
  const certain = !holdsUnknown(value) && !(partial && (isRecord(value) || isList(value)));
  if (!certain) return;
  const attempt = (choice: Schema): Violation[] =>
    validate(value, choice, false, path).filter(({ tolerated }) => !tolerated);
  for (const choices of [schema.anyOf, schema.oneOf]) {
    if (!choices?.length) continue;
    const results = choices.map(attempt);
    const passed = results.filter((each) => each.length === 0).length;
    if (passed === 0) {
      const reasons = results.map(([first]) =>
        [first?.path.slice(path.length).join('.') || 'it', first?.text].join(' '),
      );
      const missing = results.every((each) => each.every((violation) => violation.missing));
      const text = `fits none of its allowed forms: ${shorten([...new Set(reasons)].join(', or '), 300)}`;
      found.push({ path, text, missing });
    } else if (passed > 1 && choices === schema.oneOf) {
      const names = choices.flatMap((choice, index) =>
        results[index]?.length ? [] : (choice.required ?? []),
      );
      const text =
        names.length > 1
          ? `may have only one of ${names.join(', ')}`
          : 'must fit exactly one of its allowed forms';
      found.push({ path, text });
    }
  }
  if (schema.not && attempt(schema.not).length === 0)
    found.push({ path, text: `has a form that the schema rules out: ${showValue(schema.not, 200)}` });
}

function holdsUnknown(value: unknown): boolean {
  return value === UNKNOWN || ((isList(value) || isRecord(value)) && Object.values(value).some(holdsUnknown));
}

function numberOf(value: unknown): number | undefined {
  const digits = exactDigits(value);
  return digits === undefined ? (typeof value === 'number' ? value : undefined) : Number(digits);
}

function isInteger(value: unknown): boolean {
  return exactDigits(value) !== undefined || (Number.isInteger(value) && Math.abs(Number(value)) < 2 ** 63);
}

export function hasType(value: unknown, schema: Schema): boolean {
  const either = schema['x-kubernetes-int-or-string'];
  if (value === null) return schema.nullable === true || (!schema.type && !either);
  if (either) return typeof value === 'string' || isInteger(value);
  switch (schema.type) {
    case 'object':
      return isRecord(value);
    case 'array':
      return isList(value);
    case 'integer':
      return isInteger(value);
    case 'number':
      return numberOf(value) !== undefined;
    case 'string':
    case 'boolean':
      return typeof value === schema.type;
    default:
      return true;
  }
}

function typeName(schema: Schema): string {
  if (schema['x-kubernetes-int-or-string']) return 'an integer or a string';
  return (
    { object: 'a mapping', array: 'a list', integer: 'an integer' }[schema.type ?? ''] ??
    `a ${schema.type ?? ''}`
  );
}

function describe(value: unknown): string {
  if (isList(value)) return 'a list';
  return isRecord(value) ? 'a mapping' : shorten(JSON.stringify(value), 60);
}

/** The first limit that the value itself breaks. */
function complaint(value: unknown, schema: Schema, partial: boolean): string | undefined {
  const sized = (size: number, unit: string, least = 0, most = Infinity): string | undefined => {
    if (size < least) return `must have at least ${count(least, unit)}`;
    return size > most ? `must have at most ${count(most, unit)}, not ${size}` : undefined;
  };
  if (typeof value === 'string') {
    if (schema.pattern && !matches(schema.pattern, value))
      return `must match ${shorten(schema.pattern, 200)}`;
    if (formatTest(schema.format)?.(value) === false) return `must have the format ${schema.format ?? ''}`;
    return sized(Array.from(value).length, 'character', schema.minLength, schema.maxLength);
  }
  const number = numberOf(value);
  if (number !== undefined) return rangeComplaint(number, schema) ?? multipleComplaint(value, schema);
  if (partial) return undefined;
  if (isList(value)) return sized(value.length, 'item', schema.minItems, schema.maxItems);
  return isRecord(value)
    ? sized(Object.keys(value).length, 'field', schema.minProperties, schema.maxProperties)
    : undefined;
}

function rangeComplaint(value: number, schema: Schema): string | undefined {
  const { minimum = -Infinity, maximum = Infinity, exclusiveMinimum, exclusiveMaximum } = schema;
  if (exclusiveMinimum ? value <= minimum : value < minimum)
    return `must be ${exclusiveMinimum ? 'more than' : 'at least'} ${minimum}`;
  if (exclusiveMaximum ? value >= maximum : value > maximum)
    return `must be ${exclusiveMaximum ? 'less than' : 'at most'} ${maximum}`;
  return undefined;
}

function multipleComplaint(value: unknown, { multipleOf }: Schema): string | undefined {
  if (!multipleOf) return undefined;
  const wrong = `must be a multiple of ${multipleOf}`;
  if (!isInteger(value)) {
    const times = Number(value) / multipleOf;
    return Number.isSafeInteger(Math.round(times)) && Math.abs(times - Math.round(times)) < 1e-9
      ? undefined
      : wrong;
  }
  // For an integer value, the server truncates `multipleOf` to an integer too.
  const factor = BigInt(Math.trunc(multipleOf));
  if (factor <= 0n) return `cannot be a whole number, since the server mishandles multipleOf: ${multipleOf}`;
  return BigInt(exactDigits(value) ?? Number(value)) % factor === 0n ? undefined : wrong;
}
