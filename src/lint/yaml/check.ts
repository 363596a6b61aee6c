import { withoutSilenced, type LintFinding, type Span } from '../finding.ts';
import { admit } from './admit.ts';
import type { KnownSchema, SchemaLookup } from './crds.ts';
import { riskyDefaults, zerosAtRisk, type RiskFacts } from './default-at-risk.ts';
import { isCrd, isCustomResource, type Manifest, type YamlDocument } from './documents.ts';
import type { TestRole } from './test-files.ts';
import { schemaFindings, unservedFinding } from './violations.ts';

export interface YamlFacts extends RiskFacts {
  schema: SchemaLookup;
  otherCopies(known: KnownSchema): KnownSchema[];
  /** The file is a Kustomize patch. */
  patch: boolean;
  /** The file shows part of an object in docs. */
  snippet: boolean;
  /** What a kuttl or Chainsaw test does with the file. */
  test?: TestRole;
  /** A mutating webhook may fill in fields before the API server validates the object. */
  hasMutatingWebhook(kind: KnownSchema): boolean;
}

export interface YamlReport {
  findings: LintFinding[];
  /** How many custom resources were compared with a schema. */
  checked: number;
  /** The custom resources for which no schema was found. */
  noSchema: Manifest[];
  /** Templates that cannot be read until they are rendered. */
  unrendered: number;
  /** Documents that exceed a size limit, and were not checked. */
  refused: { span: Span; message: string }[];
}

export function checkYaml(text: string, documents: YamlDocument[], facts: YamlFacts): YamlReport {
  const report: YamlReport = { findings: [], checked: 0, noSchema: [], unrendered: 0, refused: [] };
  const findings: LintFinding[][] = [];
  const partial = facts.patch || facts.snippet || facts.test !== undefined;
  for (const { error, template, manifests, missingKind } of documents) {
    if (!error) {
      if (missingKind && !partial)
        findings.push([errorAt(missingKind, 'yaml-missing-field', 'kind is required.')]);
      for (const each of manifests)
        findings.push(checkManifest(text, { ...each, partial: each.partial || partial }, facts, report));
    } else if (error.refused) report.refused.push({ span: error.span, message: error.message });
    else if (template) report.unrendered++;
    else {
      const message = `This document is not valid YAML, so it was not checked. ${error.message}.`;
      findings.push([errorAt(error.span, 'yaml-syntax', message)]);
    }
  }
  report.findings = withoutSilenced(text, findings.flat()).sort((a, b) => a.span.start - b.span.start);
  return report;
}

function errorAt(span: Span, rule: LintFinding['rule'], message: string): LintFinding {
  return { rule, severity: 'error', message, confidence: 'confirmed', evidence: [], span };
}

function checkManifest(
  text: string,
  manifest: Manifest,
  facts: YamlFacts,
  report: YamlReport,
): LintFinding[] {
  if (isCrd(manifest)) return riskyDefaults(manifest, facts);
  if (!isCustomResource(manifest) || facts.test === 'refused') return [];
  const known = facts.schema(manifest);
  if (!known) {
    report.noSchema.push(manifest);
    return [];
  }
  report.checked++;
  if ('served' in known) return [unservedFinding(manifest, known)];
  const admitted = admit(manifest.root, known.schema, manifest.partial);
  const asserted = facts.test === 'assert';
  const findings = schemaFindings(text, manifest, known, admitted, {
    asserted,
    mutated: facts.hasMutatingWebhook(known),
    otherCopies: facts.otherCopies(known),
  });
  return asserted ? findings : [...findings, ...zerosAtRisk(manifest, admitted, facts)];
}
