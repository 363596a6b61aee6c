// What the API server demands of every object, which a CRD's schema leaves out.
import { at, isRecord, listAt, textAt, type Path } from '../../model/json.ts';
import { childSchema, type Schema } from '../../model/schema.ts';

const text = (description?: string): Schema => ({ type: 'string', description });
const texts = (description: string): Schema => ({
  type: 'object',
  additionalProperties: text(),
  description,
});
const time: Schema = { type: 'string', format: 'date-time' };

/** The server accepts these fields, but sets them itself. */
export const SERVER_FIELDS: Record<string, Schema> = {
  uid: text(),
  resourceVersion: text(),
  selfLink: text(),
  generation: { type: 'integer' },
  creationTimestamp: time,
  deletionTimestamp: time,
  deletionGracePeriodSeconds: { type: 'integer' },
  managedFields: { type: 'array', items: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
};

const METADATA: Schema = {
  type: 'object',
  description: "The object's name, labels and other standard metadata.",
  properties: {
    name: text('Unique among the objects of this kind in the namespace.'),
    generateName: text('A prefix from which the server makes a name, when none is given.'),
    namespace: text('The namespace that holds the object.'),
    labels: texts('Keys and values that selectors match.'),
    annotations: texts('Free-form keys and values for tools.'),
    finalizers: {
      type: 'array',
      items: text(),
      description: 'A deleted object stays until each of these has been removed by its controller.',
    },
    ownerReferences: {
      type: 'array',
      description: 'The object is garbage collected once all of these are gone.',
      items: {
        type: 'object',
        required: ['apiVersion', 'kind', 'name', 'uid'],
        properties: {
          ...Object.fromEntries(
            ['apiVersion', 'kind', 'name', 'uid'].map((name) => [name, { type: 'string', minLength: 1 }]),
          ),
          controller: { type: 'boolean', description: 'This owner manages the object.' },
          blockOwnerDeletion: {
            type: 'boolean',
            description: 'A foreground deletion of the owner waits for this object.',
          },
        },
      },
    },
    ...SERVER_FIELDS,
  },
};

const resources = new WeakMap<Schema, Schema>();

/** The schema of a complete object, at the root or embedded, with `apiVersion`, `kind` and `metadata` spelled out. */
export function asResource(schema: Schema): Schema {
  let complete = resources.get(schema);
  if (complete) return complete;
  const { apiVersion, kind, metadata } = schema.properties ?? {};
  const properties = {
    ...schema.properties,
    apiVersion: { ...text("The object's API group and version."), ...apiVersion, minLength: 1 },
    kind: { ...text("The object's type."), ...kind, minLength: 1 },
    metadata: { ...METADATA, allOf: metadata && [metadata] },
  };
  const required = [...new Set(['apiVersion', 'kind', ...(schema.required ?? [])])];
  complete = { ...schema, properties, required };
  resources.set(schema, complete).set(complete, complete);
  return complete;
}

/** `childSchema`, with an embedded resource spelled out. */
export function stepInto(parent: Schema, step: string | number): Schema | undefined {
  const child = childSchema(parent, step);
  return child?.['x-kubernetes-embedded-resource'] ? asResource(child) : child;
}

export function schemaAt(root: Schema, path: Path): Schema | undefined {
  return path.reduce<Schema | undefined>(
    (schema, step) => schema && stepInto(schema, step),
    asResource(root),
  );
}

const isLabel = (name: string): boolean => /^[a-z\d]([-a-z\d]*[a-z\d])?$/.test(name);
const isShortName = (name: string): boolean => name.length <= 63 && isLabel(name);
const isLongName = (name: string): boolean => name.length <= 253 && name.split('.').every(isLabel);
const isWord = (word: string): boolean => word.length <= 63 && /^[a-z\d]([-\w.]*[a-z\d])?$/i.test(word);

function isQualified(name: string): boolean {
  const slash = name.indexOf('/');
  return isWord(name.slice(slash + 1)) && (slash < 0 || isLongName(name.slice(0, slash)));
}

const WORD = 'up to 63 letters, digits, "-", "_" or ".", with a letter or digit at each end';
const QUALIFIED = `must be ${WORD}, after an optional lower-case prefix such as example.com/`;
const DNS = 'with a letter or digit at each end';

/** What is wrong with the names in an object, beyond their types. */
export function* badNames(object: unknown, embedded: boolean): Generator<[Path, string]> {
  const metadata = at(object, 'metadata');
  for (const field of ['name', 'generateName']) {
    const name = textAt(metadata, field);
    if (!name) continue;
    if (embedded) {
      if (/[/%]/.test(name) || (field === 'name' && /^\.\.?$/.test(name)))
        yield [['metadata', field], 'must not contain "/" or "%", nor be "." or ".."'];
    } else if (!isLongName(field === 'name' ? name : name.replace(/.-$/, 'a')))
      yield [['metadata', field], `must be up to 253 lower-case letters, digits, "-" or ".", ${DNS}`];
  }
  const namespace = textAt(metadata, 'namespace');
  if (namespace && !isShortName(namespace))
    yield [['metadata', 'namespace'], `must be up to 63 lower-case letters, digits or "-", ${DNS}`];
  for (const field of ['labels', 'annotations']) {
    const map = at(metadata, field);
    for (const [key, value] of Object.entries(isRecord(map) ? map : {})) {
      if (!isQualified(field === 'labels' ? key : key.toLowerCase()))
        yield [['metadata', field, key], `has a key that ${QUALIFIED}`];
      else if (field === 'labels' && typeof value === 'string' && value !== '' && !isWord(value))
        yield [['metadata', field, key], `must be ${WORD}`];
    }
  }
  const finalizers = listAt(metadata, 'finalizers');
  for (const [index, name] of finalizers.entries())
    if (typeof name === 'string' && !isQualified(name)) yield [['metadata', 'finalizers', index], QUALIFIED];
  if (finalizers.includes('orphan') && finalizers.includes('foregroundDeletion'))
    yield [['metadata', 'finalizers'], 'cannot hold both orphan and foregroundDeletion'];
  if (listAt(metadata, 'ownerReferences').filter((owner) => at(owner, 'controller') === true).length > 1)
    yield [['metadata', 'ownerReferences'], 'can have only one controller'];
  if ((textAt(object, 'apiVersion') ?? '').split('/').length > 2)
    yield [['apiVersion'], 'must be VERSION or GROUP/VERSION'];
  const kind = textAt(object, 'kind');
  if (kind && !(/^[a-z]/i.test(kind) && isShortName(kind.toLowerCase())))
    yield [['kind'], 'must be up to 63 letters, digits or "-", starting with a letter'];
}
