import * as v from 'valibot';
import { at, isRecord, textAt } from '../../model/json.ts';
import type { TypeName } from '../../model/objects.ts';
import { groupOf, kindKey } from '../../model/objects.ts';
import { versionsOfCrd, type KindSchema, type Schema } from '../../model/schema.ts';
import type { Span } from '../finding.ts';
import { isCrd, readDocument, splitDocuments, type Manifest } from './documents.ts';
import { toJson, type YamlError } from './tree.ts';

export interface KnownSchema extends KindSchema {
  origin: { file: string } | { cluster: string };
  /** The field behind the scale subresource. */
  replicasPath?: string[];
  plural?: string;
}

/** A kind whose CRD is known, but does not serve that version or spells the kind in another case. */
export interface Unserved {
  kind: string;
  served: string[];
}

export type SchemaLookup = (type: TypeName) => KnownSchema | Unserved | undefined;

interface Crd {
  key: string;
  kind: string;
  versions: KnownSchema[];
}

/** A keyword of the wrong type, as in a CRD that is being typed, counts as absent. */
const loose = <T>(type: v.GenericSchema<unknown, T>): v.GenericSchema<unknown, T | undefined> =>
  v.fallback(v.optional(type), undefined);
const [text, flag, amount] = [loose(v.string()), loose(v.boolean()), loose(v.number())];
const names = loose(v.array(v.string()));
const nested: v.GenericSchema<unknown, Schema> = v.lazy(() => SCHEMA);
const SCHEMA: v.GenericSchema<unknown, Schema> = v.object({
  type: text,
  description: text,
  format: text,
  pattern: text,
  default: v.optional(v.unknown()),
  enum: loose(v.array(v.unknown())),
  nullable: flag,
  // `v.record` would drop a property called `constructor`.
  properties: loose(
    v.pipe(
      v.custom<object>(isRecord),
      v.transform((record) =>
        Object.fromEntries(Object.entries(record).map(([name, each]) => [name, readSchema(each)])),
      ),
    ),
  ),
  additionalProperties: loose(v.union([v.boolean(), nested])),
  items: loose(nested),
  required: names,
  minimum: amount,
  maximum: amount,
  exclusiveMinimum: flag,
  exclusiveMaximum: flag,
  multipleOf: amount,
  minLength: amount,
  maxLength: amount,
  minItems: amount,
  maxItems: amount,
  minProperties: amount,
  maxProperties: amount,
  allOf: loose(v.array(nested)),
  anyOf: loose(v.array(nested)),
  oneOf: loose(v.array(nested)),
  not: loose(nested),
  'x-kubernetes-int-or-string': flag,
  'x-kubernetes-preserve-unknown-fields': flag,
  'x-kubernetes-embedded-resource': flag,
  'x-kubernetes-list-type': text,
  'x-kubernetes-list-map-keys': names,
});

function readSchema(value: unknown): Schema {
  return isRecord(value) ? v.parse(SCHEMA, value) : { 'x-kubernetes-preserve-unknown-fields': true };
}

function readCrd({ root }: Manifest, file: string): Crd[] {
  const crd = toJson(root);
  const versions = versionsOfCrd(crd).filter(({ entry }) => isRecord(at(entry, 'schema', 'openAPIV3Schema')));
  const [first] = versions;
  if (!first) return [];
  const served = versions
    .filter(({ entry }) => at(entry, 'served') !== false)
    .map(({ entry, kindSchema }) => ({
      ...kindSchema,
      schema: readSchema(kindSchema.schema),
      replicasPath: textAt(entry, 'subresources', 'scale', 'specReplicasPath')?.split('.').slice(1),
      plural: textAt(crd, 'spec', 'names', 'plural'),
      origin: { file },
    }));
  return [{ key: kindKey(first.kindSchema).toLowerCase(), kind: first.kindSchema.kind, versions: served }];
}

/** Leaves out the schemas, which are nearly all of the text, so that a thousand CRDs are read quickly. */
function servedTypes(text: string): TypeName[] {
  const outline = text.replace(
    /^( +)openAPIV3Schema:.*(?:\r?\n(?:\1 .*|[ \t]*(?:#.*)?$))*/gm,
    '$1openAPIV3Schema: {}',
  );
  return readDocument(outline, { start: 0, end: outline.length })
    .manifests.filter(isCrd)
    .flatMap(({ root }) => versionsOfCrd(toJson(root)))
    .filter(({ entry }) => at(entry, 'served') !== false)
    .sort((a, b) => Number(at(b.entry, 'storage') === true) - Number(at(a.entry, 'storage') === true))
    .map(({ kindSchema: { apiVersion, kind } }) => ({ apiVersion, kind }))
    .filter(({ apiVersion, kind }) => /^[\w.-]+\/\w+$/.test(apiVersion) && /^[\w-]+$/.test(kind));
}

export function holdsCrd(text: string): boolean {
  return text.includes('CustomResourceDefinition') && text.includes('openAPIV3Schema');
}

interface CrdFile {
  text: string;
  preferred: boolean;
  documents: { span: Span; crds?: Crd[]; error?: YamlError; types?: TypeName[] }[];
}

/** The CRDs among a set of files. A document is parsed only once a kind that it mentions is asked for. */
export class CrdIndex {
  private readonly files = new Map<string, CrdFile>();
  private readonly ignored = new Set<string>();
  private readonly byKind = new Map<string, { file: string; preferred: boolean; crd: Crd }[]>();

  /** Undefined text removes the file. Returns whether any schema may have changed. */
  set(file: string, text: string | undefined, preferred = false): boolean {
    if (this.files.get(file)?.text === text) return false;
    const had = this.files.delete(file);
    if (text !== undefined && holdsCrd(text)) {
      const spans = splitDocuments(text).filter(({ start, end }) => holdsCrd(text.slice(start, end)));
      this.files.set(file, { text, preferred, documents: spans.map((span) => ({ span })) });
    } else if (!had) return false;
    this.byKind.clear();
    return true;
  }

  /** Says whether git ignores a file. Returns whether any schema may have changed. */
  setIgnored(file: string, isIgnored: boolean): boolean {
    const was = this.ignored.delete(file);
    if (isIgnored) this.ignored.add(file);
    return was !== isIgnored && this.files.has(file);
  }

  /** Of several copies of a CRD, a preferred one wins, then one that git does not ignore, then the one nearest to the file `from`. */
  find(type: TypeName, from: string): KnownSchema | Unserved | undefined {
    const copies = this.copies(type).toSorted(
      (a, b) =>
        Number(b.preferred) - Number(a.preferred) ||
        Number(this.ignored.has(a.file)) - Number(this.ignored.has(b.file)) ||
        sharedSteps(b.file, from) - sharedSteps(a.file, from) ||
        a.file.localeCompare(b.file, 'en'),
    );
    const schema = copies
      .flatMap(({ crd }) => crd.versions)
      .find((each) => each.apiVersion === type.apiVersion && each.kind === type.kind);
    if (schema || !copies[0]) return schema;
    return { kind: copies[0].crd.kind, served: copies[0].crd.versions.map((each) => each.apiVersion) };
  }

  /** Every served version of every kind, with the storage version first. */
  types(): TypeName[] {
    return [...this.files.values()].flatMap(({ text, documents }) =>
      documents.flatMap((each) => (each.types ??= servedTypes(text.slice(each.span.start, each.span.end)))),
    );
  }

  /** The other copies of a schema, any of which may be the one that is installed. A preferred copy has none. */
  otherCopies(known: KnownSchema): KnownSchema[] {
    const copies = this.copies(known);
    if (copies.some(({ preferred }) => preferred) || !('file' in known.origin)) return [];
    const isFallback = this.ignored.has(known.origin.file);
    return copies
      .filter(({ file }) => isFallback || !this.ignored.has(file))
      .flatMap(({ crd }) => crd.versions)
      .filter((each) => each !== known && each.apiVersion === known.apiVersion);
  }

  /** Why a CRD that was asked for could not be read from this file. */
  errorIn(file: string): YamlError | undefined {
    return this.files.get(file)?.documents.find(({ error }) => error)?.error;
  }

  private copies(type: TypeName): { file: string; preferred: boolean; crd: Crd }[] {
    const key = kindKey(type).toLowerCase();
    let found = this.byKind.get(key);
    if (found) return found;
    this.byKind.set(key, (found = []));
    const declaresKind = new RegExp(`kind["']?\\s*:\\s*["']?${type.kind.replace(/\W/g, '.')}\\b`, 'i');
    for (const [file, { text, preferred, documents }] of this.files) {
      for (const document of documents) {
        const part = text.slice(document.span.start, document.span.end);
        if (!part.includes(groupOf(type.apiVersion)) || !declaresKind.test(part)) continue;
        if (!document.crds) {
          const { manifests, error } = readDocument(text, document.span);
          document.error = error;
          document.crds = error ? [] : manifests.filter(isCrd).flatMap((each) => readCrd(each, file));
        }
        for (const crd of document.crds) if (crd.key === key) found.push({ file, preferred, crd });
      }
    }
    return found;
  }
}

function sharedSteps(a: string, b: string): number {
  const [left, right] = [a.split(/[\\/]/), b.split(/[\\/]/)];
  const differs = left.findIndex((step, index) => step !== right[index]);
  return differs < 0 ? left.length : differs;
}
