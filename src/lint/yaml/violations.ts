import { at, fieldName } from '../../model/json.ts';
import type { Schema } from '../../model/schema.ts';
import { shorten } from '../../text/format.ts';
import { nearestName } from '../../text/nearest-name.ts';
import type { LintFinding, LintFix, Span } from '../finding.ts';
import type { Admitted } from './admit.ts';
import type { KnownSchema, Unserved } from './crds.ts';
import type { Manifest } from './documents.ts';
import { asResource, badNames, stepInto } from './metadata.ts';
import { readScalar, writeValue } from './scalars.ts';
import { nearest, nodeAt, type Place, type YamlNode } from './tree.ts';
import { hasType, validate, type Violation } from './validate.ts';

/** What else is known about a manifest. */
interface Circumstances {
  /** A test compares live objects with it. It is never sent. */
  asserted: boolean;
  /** A mutating webhook sees it before it is validated. */
  mutated: boolean;
  otherCopies: KnownSchema[];
}

/** What the server would prune or refuse. `text` is the whole file. */
export function schemaFindings(
  text: string,
  manifest: Manifest,
  known: KnownSchema,
  admitted: Admitted,
  { asserted, mutated, otherCopies }: Circumstances,
): LintFinding[] {
  const outcome = asserted
    ? 'no object can match this'
    : 'it will be pruned, or refused under strict validation';
  const unknown = admitted.pruned.map(({ key, path, parent, schema }): LintFinding => {
    const unused = Object.keys(schema.properties ?? {}).filter((name) => !parent.entries?.has(name));
    const meant = nearestName(String(path.at(-1)), unused);
    const field = fieldName(path);
    const finding: LintFinding = {
      rule: 'yaml-unknown-field',
      severity: 'warning',
      message: `${manifest.kind} has no field ${shorten(field, 200)}: ${outcome}.${meant ? ` Did you mean ${meant}?` : ''}`,
      confidence: 'confirmed',
      evidence: [],
      field,
      span: key.span,
      fixes: meant ? [replace(`Change to ${meant}`, key.span, writeValue(meant))] : undefined,
    };
    return otherCopies.some((copy) =>
      path.reduce<Schema | undefined>((parent, step) => parent && stepInto(parent, step), copy.schema),
    )
      ? asHint(
          finding,
          `${manifest.kind} has no field ${shorten(field, 200)} in the nearest copy of its CRD, but has it in another. One copy is out of date.`,
        )
      : finding;
  });
  const refused = violationsOf(manifest, known, admitted.value).map((violation): LintFinding => {
    const finding = findingOf(text, manifest.root, violation);
    if (!mutated || !violation.missing || violation.path[0] === 'metadata') return finding;
    return asHint(finding, `${finding.message} The mutating webhook of ${manifest.kind} may fill it in.`);
  });
  return [...unknown, ...refused];
}

function asHint(finding: LintFinding, message: string): LintFinding {
  return { ...finding, severity: 'hint', confidence: 'possible', message };
}

function violationsOf(
  { apiVersion, kind, partial }: Manifest,
  known: KnownSchema,
  fields: unknown,
): Violation[] {
  // An item of a typed list has its type from the list.
  const value = { apiVersion, kind, ...(fields as object) };
  const found = validate(value, asResource(known.schema), partial).filter(
    // The server drops such a status before it looks at it.
    ({ path }) => !(known.statusSubresource && path[0] === 'status'),
  );
  for (const [path, text] of badNames(value, false)) found.push({ path, text });
  const named = at(value, 'metadata', 'name') || at(value, 'metadata', 'generateName');
  if (!named && !partial && !found.some(({ path }) => ['metadata', 'metadata.name'].includes(path.join('.'))))
    found.push({ path: ['metadata', 'name'], text: 'is required', missing: true });
  const replicas = known.replicasPath && at(value, ...known.replicasPath);
  if (known.replicasPath && typeof replicas === 'number' && (replicas < 0 || replicas >= 2 ** 31))
    found.push({ path: known.replicasPath, text: 'must be from 0 to 2147483647, as a count of replicas' });
  return [...new Map(found.toReversed().map((each) => [fieldName(each.path), each])).values()].reverse();
}

function findingOf(
  file: string,
  root: YamlNode,
  { path, text, missing, tolerated, expected }: Violation,
): LintFinding {
  const place = nearest(root, path);
  const written = place.path.length === path.length && !missing;
  const { span, value } = place.node;
  const onValue = written && value !== undefined && span.end > span.start && !text.startsWith('has a key');
  const source = file.slice(span.start, span.end);
  const advice = onValue && expected ? adviceOn(source, place.node, expected) : undefined;
  const note = tolerated
    ? ' The server may accept it, but a Go client cannot read it.'
    : (advice?.note ?? '');
  return {
    rule: missing ? 'yaml-missing-field' : 'yaml-invalid-value',
    severity: tolerated ? 'hint' : 'error',
    message: `${shorten(fieldName(path), 200) || 'The object'} ${text}.${note}`,
    confidence: 'confirmed',
    evidence: [],
    field: fieldName(path),
    span: onValue ? span : headOf(place),
    fixes: advice && [advice.fix],
  };
}

/** A short span to underline in place of an entire mapping or list. */
function headOf({ key, node, path }: Place): Span {
  const first = path.length === 0 ? node.entries?.get('kind') : node.entries?.values().next().value;
  const head = (key ?? first?.key ?? node).span;
  return key || (head.start >= node.span.start && head.end <= node.span.end) ? head : node.span;
}

function adviceOn(
  source: string,
  { value, span }: YamlNode,
  schema: Schema,
): { note: string; fix: LintFix } | undefined {
  const allowed = (each: unknown): boolean => hasType(each, schema) && (schema.enum?.includes(each) ?? true);
  if (typeof value !== 'string') {
    if (value === null || !/^[\w.+-]+$/.test(source) || !allowed(source)) return undefined;
    const note =
      source === JSON.stringify(value)
        ? ' Quote it.'
        : ` kubectl reads ${source} that way unless it is quoted.`;
    return { note, fix: replace('Quote the value', span, `"${source}"`) };
  }
  const bare = readScalar(value);
  if (bare !== value && bare !== null && allowed(bare))
    return { note: ' Remove the quotes.', fix: replace('Remove the quotes', span, value) };
  const meant = nearestName(value, schema.enum?.filter((each) => typeof each === 'string') ?? []);
  if (!meant) return undefined;
  return { note: ` Did you mean ${meant}?`, fix: replace(`Change to ${meant}`, span, writeValue(meant)) };
}

function replace(title: string, span: Span, text: string): LintFix {
  return { title, edits: [{ ...span, text }] };
}

export function unservedFinding({ root, apiVersion, kind }: Manifest, crd: Unserved): LintFinding {
  const [field, right] = kind === crd.kind ? ['apiVersion', crd.served] : ['kind', [crd.kind]];
  const node = nodeAt(root, field);
  return {
    rule: 'yaml-invalid-value',
    severity: 'error',
    message:
      kind === crd.kind
        ? `The CRD of ${kind} does not serve ${apiVersion}. It serves ${right.join(', ') || 'no version'}.`
        : `The CRD spells this kind ${crd.kind}.`,
    confidence: 'confirmed',
    evidence: [],
    field,
    span: node?.span ?? headOf({ node: root, path: [field] }),
    fixes: node && right.map((each) => replace(`Change to ${each}`, node.span, each)),
  };
}
