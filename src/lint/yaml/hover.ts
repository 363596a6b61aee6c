import { fieldName, type Path } from '../../model/json.ts';
import type { Schema } from '../../model/schema.ts';
import { escapeMarkdown } from '../../text/escape.ts';
import { shorten } from '../../text/format.ts';
import { hasDefault } from './admit.ts';
import { schemaAt } from './metadata.ts';
import { writeValue } from './scalars.ts';

export function typeLabel(schema: Schema): string {
  if (schema['x-kubernetes-int-or-string']) return 'integer or string';
  if (schema.items) return `list of ${typeLabel(schema.items)}`;
  if (typeof schema.additionalProperties === 'object')
    return `map of ${typeLabel(schema.additionalProperties)}`;
  return `${schema.type ?? 'any'}${schema.format ? ` (${schema.format})` : ''}`;
}

const show = (value: unknown): string => shorten(writeValue(value), 300);

function range(
  least: number | undefined,
  most: number | undefined,
  open: (boolean | undefined)[] = [],
): string {
  const from = least === undefined ? [] : `${open[0] ? 'more than' : 'at least'} ${least}`;
  return [from, most === undefined ? [] : `${open[1] ? 'less than' : 'at most'} ${most}`].flat().join(', ');
}

/** Markdown, in which the schema's own text stays text. `origin` says where the schema came from. */
export function describeField(root: Schema, path: Path, origin: string): string | undefined {
  const schema = schemaAt(root, path);
  if (!schema) return undefined;
  const required =
    schemaAt(root, path.slice(0, -1))?.required?.includes(String(path.at(-1))) && !hasDefault(schema);
  const traits = [typeLabel(schema), required && 'required', schema.nullable && 'nullable'].filter(Boolean);
  const inner = Object.entries(schema.properties ?? {}).filter(([, child]) => hasDefault(child));
  const facts = {
    Default: hasDefault(schema) ? show(schema.default) : '',
    Allowed: (schema.enum ?? schema.items?.enum ?? []).map(show).join(', '),
    Value: range(schema.minimum, schema.maximum, [schema.exclusiveMinimum, schema.exclusiveMaximum]),
    Length: range(schema.minLength ?? schema.minItems, schema.maxLength ?? schema.maxItems),
    Pattern: schema.pattern ?? '',
    'Defaults inside': inner.map(([name, child]) => `${name}: ${show(child.default)}`).join(', '),
    'Unknown fields': schema['x-kubernetes-preserve-unknown-fields'] ? 'kept' : '',
  };
  const description = (path.join() === 'kind' ? root.description : undefined) ?? schema.description ?? '';
  return [
    `**${escapeMarkdown(fieldName(path))}** · ${escapeMarkdown(traits.join(', '))}`,
    ...shorten(description, 4000)
      .split(/\n\s*\n|\n(?=\s*[-*] )/)
      .map((part) => escapeMarkdown(part.trim())),
    Object.entries(facts)
      .filter(([, text]) => text !== '')
      .map(([label, text]) => `**${label}:** ${escapeMarkdown(shorten(text, 1000))}`)
      .join('  \n'),
    `_Schema from ${escapeMarkdown(origin)}_`,
  ]
    .filter((part) => part !== '')
    .join('\n\n');
}
