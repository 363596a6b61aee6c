import { fieldName, type Path } from '../../model/json.ts';
import type { TypeName } from '../../model/objects.ts';
import { showValue } from '../../text/format.ts';
import type { LintFinding } from '../finding.ts';
import type { GoFieldLocation } from '../go/workspace.ts';
import type { Admitted } from './admit.ts';
import type { Manifest } from './documents.ts';
import { nodeAt, stringAt, type YamlNode } from './tree.ts';

export interface RiskFacts {
  goField(type: TypeName, path: Path): GoFieldLocation | undefined;
  /** Whether a write was seen to reset this field on any object of the kind. */
  overwritten(type: TypeName, path: Path): boolean;
}

const isZero = (value: unknown): boolean => value === false || value === 0 || value === '';

function related(go: GoFieldLocation | undefined): LintFinding['related'] {
  const message = go?.hazard ? 'Make this Go field a pointer.' : 'The Go field.';
  return go && { file: go.file, span: go.span, message };
}

/** Finds explicit zero values that a Go client with `omitempty` would drop, so that the default comes back. */
export function zerosAtRisk(manifest: Manifest, { explicit }: Admitted, facts: RiskFacts): LintFinding[] {
  return explicit.flatMap(({ node, path, fallback }): LintFinding | [] => {
    if (!isZero(node.value) || isZero(fallback) || path[0] === 'status' || typeof path.at(-1) === 'number')
      return [];
    const go = facts.goField(manifest, path);
    const seen = facts.overwritten(manifest, path);
    if (go?.pointer) return [];
    const proven = seen || go?.hazard === true;
    // An empty string is usually a value that the type's author expected.
    if (!proven && (go || node.value === '')) return [];
    const [field, zero, back] = [fieldName(path), showValue(node.value), showValue(fallback)];
    const why = seen
      ? `A write was seen to reset it in the cluster.`
      : `Its Go field has omitempty and is not a pointer, so a controller's Update drops ${zero}.`;
    return {
      rule: 'default-at-risk',
      severity: proven ? 'warning' : 'hint',
      message: proven
        ? `${field}: ${zero} will go back to its default, ${back}. ${why}`
        : `${field}: ${zero} goes back to its default, ${back}, if a Go client with omitempty on this field updates the object.`,
      confidence: seen ? 'confirmed' : proven ? 'likely' : 'possible',
      evidence: proven ? [{ text: why }] : [],
      field,
      span: node.span,
      related: related(go),
    };
  });
}

/** In a CRD: the defaults that would replace an explicit `false` or `0`. */
export function riskyDefaults({ root }: Manifest, facts: RiskFacts): LintFinding[] {
  const findings: LintFinding[] = [];
  const visit = (schema: YamlNode | undefined, type: TypeName, path: Path): void => {
    if (!schema) return;
    const fallback = nodeAt(schema, 'default');
    const zero = fallback?.value === true ? false : 0;
    const risky =
      zero === false || (typeof fallback?.value === 'number' && fallback.value !== 0 && allowsZero(schema));
    const go = risky ? facts.goField(type, path) : undefined;
    if (fallback && risky && typeof path.at(-1) === 'string' && (!go || go.hazard))
      findings.push({
        rule: 'default-at-risk',
        severity: 'hint',
        message: `This default replaces an explicit ${fieldName(path)}: ${zero} whenever a Go client drops it through omitempty. A pointer field keeps it.`,
        confidence: go ? 'likely' : 'possible',
        evidence: [],
        field: fieldName(path),
        span: fallback.span,
        related: related(go),
      });
    for (const [name, { node }] of nodeAt(schema, 'properties')?.entries ?? [])
      visit(node, type, [...path, name]);
    visit(nodeAt(schema, 'items'), type, [...path, 0]);
    const values = nodeAt(schema, 'additionalProperties');
    if (values && !nodeAt(values, 'default')) visit(values, type, [...path, '*']);
  };
  const [group = '', kind = ''] = [stringAt(root, 'spec', 'group'), stringAt(root, 'spec', 'names', 'kind')];
  for (const version of nodeAt(root, 'spec', 'versions')?.items ?? []) {
    const apiVersion = `${group}/${stringAt(version, 'name') ?? ''}`;
    visit(nodeAt(version, 'schema', 'openAPIV3Schema'), { apiVersion, kind }, []);
  }
  return findings;
}

function allowsZero(schema: YamlNode): boolean {
  const minimum = nodeAt(schema, 'minimum')?.value;
  const choices = nodeAt(schema, 'enum')?.items;
  return !(typeof minimum === 'number' && minimum > 0) && (choices?.some(({ value }) => value === 0) ?? true);
}
