import { at, isRecord, listAt, textAt } from './json.ts';

/** The structural OpenAPI v3 schema of one version of a custom resource. */
export interface Schema {
  type?: string;
  description?: string;
  format?: string;
  default?: unknown;
  enum?: unknown[];
  nullable?: boolean;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  required?: string[];
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: boolean;
  exclusiveMaximum?: boolean;
  multipleOf?: number;
  minLength?: number;
  maxLength?: number;
  pattern?: string;
  minItems?: number;
  maxItems?: number;
  minProperties?: number;
  maxProperties?: number;
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  not?: Schema;
  'x-kubernetes-int-or-string'?: boolean;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
  'x-kubernetes-embedded-resource'?: boolean;
  'x-kubernetes-list-type'?: string;
  'x-kubernetes-list-map-keys'?: string[];
}

export interface KindSchema {
  apiVersion: string;
  kind: string;
  /** Whether `/status` is a subresource, and so ignores metadata. */
  statusSubresource: boolean;
  schema: Schema;
}

/** The schema of a key or list position under `parent`, if it declares one. */
export function childSchema(parent: Schema, step: string | number): Schema | undefined {
  if (typeof step === 'number') return parent.items;
  if (parent.properties && Object.hasOwn(parent.properties, step)) return parent.properties[step];
  return typeof parent.additionalProperties === 'object' ? parent.additionalProperties : undefined;
}

/** Each version of a CRD, with its entry in `spec.versions`. The schema is as written: it has not been validated. */
export function versionsOfCrd(crd: unknown): { entry: unknown; kindSchema: KindSchema }[] {
  const [group, kind] = [textAt(crd, 'spec', 'group'), textAt(crd, 'spec', 'names', 'kind')];
  if (group === undefined || kind === undefined) return [];
  return listAt(crd, 'spec', 'versions').map((entry) => ({
    entry,
    kindSchema: {
      apiVersion: `${group}/${textAt(entry, 'name') ?? ''}`,
      kind,
      statusSubresource: isRecord(at(entry, 'subresources', 'status')),
      schema: at(entry, 'schema', 'openAPIV3Schema') ?? {},
    },
  }));
}

export function schemasOfCrd(crd: unknown): KindSchema[] {
  return versionsOfCrd(crd).map(({ kindSchema }) => kindSchema);
}
