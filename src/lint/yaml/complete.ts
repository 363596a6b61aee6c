import { same } from '../../model/json.ts';
import type { Schema } from '../../model/schema.ts';
import { showValue } from '../../text/format.ts';
import { hasDefault } from './admit.ts';
import type { Cursor } from './cursor.ts';
import { typeLabel } from './hover.ts';
import { schemaAt, SERVER_FIELDS } from './metadata.ts';
import { writeValue } from './scalars.ts';

export interface Suggestion {
  kind: 'key' | 'value';
  label: string;
  /** Plain text, with its own indentation. */
  insert: string;
  /** A line to put above the one that is being typed. */
  lineAbove?: string;
  detail: string;
  description?: string;
  /** A required key or a default value. */
  first: boolean;
  /** The value after this key can be completed too. */
  more: boolean;
}

export function suggest(cursor: Cursor, root: Schema): Suggestion[] {
  const schema = schemaAt(root, cursor.path);
  if (!schema) return [];
  if (cursor.expects === 'value') return values(schema);
  if (schema.items && !cursor.flow) {
    const item = [...keys({ ...cursor, column: cursor.column + 2 }, schema.items), ...values(schema.items)];
    return item.map((each) => ({ ...each, insert: `- ${each.insert}` }));
  }
  return [...keys(cursor, schema), ...(cursor.flow ? [] : values(schema))];
}

function values(schema: Schema): Suggestion[] {
  const known =
    schema.enum ?? (schema.type === 'boolean' ? [true, false] : hasDefault(schema) ? [schema.default] : []);
  if (schema.type === 'object' || schema.type === 'array') return [];
  return known.map((value) => {
    const first = same(value, schema.default);
    const text = writeValue(value);
    return { kind: 'value', label: text, insert: text, detail: first ? 'default' : '', first, more: false };
  });
}

function keys({ taken, column, flow, path }: Cursor, schema: Schema): Suggestion[] {
  const below = `:\n${' '.repeat(column + 2)}`;
  return Object.entries(schema.properties ?? {})
    .filter(
      ([name]) => !taken.has(name) && !(path.at(-1) === 'metadata' && Object.hasOwn(SERVER_FIELDS, name)),
    )
    .map(([name, child]) => {
      const first = schema.required?.includes(name) === true && !hasDefault(child);
      const after = flow
        ? ': '
        : child.type === 'object'
          ? below
          : child.type === 'array'
            ? `${below}- `
            : ': ';
      const note = first
        ? ', required'
        : hasDefault(child)
          ? `, default ${showValue(child.default, 30)}`
          : '';
      return {
        kind: 'key',
        label: name,
        insert: writeValue(name) + after,
        detail: typeLabel(child) + note,
        description: child.description,
        first,
        more: values(child).length > 0 || (!flow && (child.items ?? child).properties !== undefined),
      };
    });
}
