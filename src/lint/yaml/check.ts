import { withoutSilenced, type LintFinding, type Span } from '../finding.ts';
import { admit } from './admit.ts';
import type { SchemaLookup } from './crds.ts';
import { riskyDefaults, zerosAtRisk, type RiskFacts } from './default-at-risk.ts';
import { isCrd, isCustomResource, type Manifest, type YamlDocument } from './documents.ts';
import { schemaFindings, unservedFinding } from './violations.ts';

export interface YamlFacts extends RiskFacts {
  schema: SchemaLookup;
  /** The file is a Kustomize patch. */
  patch: boolean;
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
  for (const { error, template, manifests } of documents) {
    if (!error) {
      for (const each of manifests)
        findings.push(checkManifest(text, { ...each, partial: each.partial || facts.patch }, facts, report));
    } else if (error.refused) report.refused.push({ span: error.span, message: error.message });
    else if (template) report.unrendered++;
    else {
      const message = `This document is not valid YAML, so it was not checked. ${error.message}.`;
      findings.push([
        {
          rule: 'yaml-syntax',
          severity: 'error',
          message,
          confidence: 'confirmed',
          evidence: [],
          span: error.span,
        },
      ]);
    }
  }
  report.findings = withoutSilenced(text, findings.flat()).sort((a, b) => a.span.start - b.span.start);
  return report;
}

function checkManifest(
  text: string,
  manifest: Manifest,
  facts: YamlFacts,
  report: YamlReport,
): LintFinding[] {
  if (isCrd(manifest)) return riskyDefaults(manifest, facts);
  if (!isCustomResource(manifest)) return [];
  const known = facts.schema(manifest);
  if (!known) {
    report.noSchema.push(manifest);
    return [];
  }
  report.checked++;
  if ('served' in known) return [unservedFinding(manifest, known)];
  const admitted = admit(manifest.root, known.schema, manifest.partial);
  return [...schemaFindings(text, manifest, known, admitted), ...zerosAtRisk(manifest, admitted, facts)];
}
