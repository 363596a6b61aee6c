import type { Span } from '../finding.ts';
import { markersAbove } from './markers.ts';
import { child, children, declarations, spanOf, type GoNode } from './syntax.ts';

export interface NamedType {
  kind: 'named';
  qualifier?: string;
  name: string;
}

export type GoType =
  | NamedType
  | { kind: 'pointer' | 'slice' | 'array' | 'map'; of: GoType }
  | { kind: 'struct'; fields: GoField[] }
  | { kind: 'other' };

export interface GoField {
  name: string;
  /** The span of the field's name, or of its type for an embedded field. */
  span: Span;
  type: GoType;
  typeSpan: Span;
  /** Undefined where its fields are those of the enclosing struct. */
  json: string | undefined;
  /** `omitempty` and `omitzero` in the json tag; a span includes the comma before. */
  omits: (Span & { option: string })[];
  markers: string[];
}

export interface TypeDeclaration {
  name: string;
  /** The span of its name. */
  span: Span;
  type: GoType;
  markers: string[];
}

function readField(node: GoNode, text: string): GoField[] {
  const typeNode = child(node, 'type');
  if (!typeNode) return [];
  const tag = child(node, 'tag');
  const match = /(?<=^["`]|\s)(json:\\?")([^"\\]*)/.exec(tag?.text ?? '');
  const value = match?.[2] ?? '';
  if (value === '-') return [];
  const offset = (tag?.start ?? 0) + (match?.index ?? 0) + (match?.[1]?.length ?? 0);
  const omits = [...value.matchAll(/,(omitempty|omitzero)(?=,|$)/g)].map(({ index, 0: found }) => ({
    option: found.slice(1),
    start: offset + index,
    end: offset + index + found.length,
  }));
  const json = value.split(',', 1)[0] || undefined;
  const type = readType(typeNode, text);
  const shared = { typeSpan: spanOf(typeNode), omits, markers: markersAbove(text, node.start) };
  const names = children(node, 'name');
  if (names.length === 0) {
    const embedded: GoType = node.text.startsWith('*') ? { kind: 'pointer', of: type } : type;
    return [{ ...shared, name: typeNode.text, span: spanOf(typeNode), type: embedded, json }];
  }
  const inline = json === undefined && value.split(',').includes('inline');
  return names
    .filter((name) => /^\p{Lu}/u.test(name.text))
    .map((name) => ({
      ...shared,
      name: name.text,
      span: spanOf(name),
      type,
      json: inline ? undefined : (json ?? name.text),
    }));
}

export function readType(node: GoNode | undefined, text: string): GoType {
  switch (node?.type) {
    case 'type_identifier':
      return { kind: 'named', name: node.text };
    case 'qualified_type':
      return {
        kind: 'named',
        qualifier: child(node, 'package')?.text,
        name: child(node, 'name')?.text ?? '',
      };
    case 'generic_type':
    case 'parenthesized_type':
      return readType(node.children[0], text);
    case 'pointer_type':
      return { kind: 'pointer', of: readType(node.children[0], text) };
    case 'slice_type':
      return { kind: 'slice', of: readType(child(node, 'element'), text) };
    case 'array_type':
      return { kind: 'array', of: readType(child(node, 'element'), text) };
    case 'map_type':
      return { kind: 'map', of: readType(child(node, 'value'), text) };
    case 'struct_type':
      return {
        kind: 'struct',
        fields: (node.children[0]?.children ?? []).flatMap((field) => readField(field, text)),
      };
    default:
      return { kind: 'other' };
  }
}

export function typesOf(root: GoNode, text: string): TypeDeclaration[] {
  return declarations(root)
    .filter((node) => node.type === 'type_declaration')
    .flatMap((node) => {
      const grouped = /^type\s*\(/.test(node.text);
      return node.children.map((spec) => ({
        name: child(spec, 'name')?.text ?? '',
        span: spanOf(child(spec, 'name') ?? spec),
        type: readType(child(spec, 'type'), text),
        markers: markersAbove(text, grouped ? spec.start : node.start),
      }));
    });
}

/** Every field written inside a type, those of anonymous structs included. */
export function fieldsIn(type: GoType): GoField[] {
  if (type.kind === 'struct') return type.fields.flatMap((field) => [field, ...fieldsIn(field.type)]);
  return 'of' in type ? fieldsIn(type.of) : [];
}
