import {
  CodeActionKind,
  DiagnosticSeverity,
  type CodeAction,
  type Diagnostic,
  type Range,
  type WorkspaceEdit,
} from 'vscode-languageserver';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import type { LintFinding, LintFix } from '../lint/finding.ts';
import { printable } from '../text/escape.ts';
import { rangeOf, type Analysis } from './analysis.ts';

/** More than this only slows the editor. */
const MAX_DIAGNOSTICS = 1000;
const SEVERITIES = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
  hint: DiagnosticSeverity.Hint,
};

function diagnosticOf(analysis: Analysis, document: TextDocument, finding: LintFinding): Diagnostic {
  const { rule, severity, message, span, related } = finding;
  return {
    source: 'Linger',
    code: rule,
    severity: SEVERITIES[severity],
    message: printable(message),
    range: rangeOf(document, span),
    relatedInformation: related && [{ location: analysis.goLocation(related), message: related.message }],
  };
}

export async function diagnostics(analysis: Analysis, document: TextDocument): Promise<Diagnostic[]> {
  const findings = await analysis.findings(document);
  return findings
    .toSorted((a, b) => SEVERITIES[a.severity] - SEVERITIES[b.severity])
    .slice(0, MAX_DIAGNOSTICS)
    .map((finding) => diagnosticOf(analysis, document, finding));
}

function editOf(document: TextDocument, edits: LintFix['edits']): WorkspaceEdit {
  return {
    changes: {
      [document.uri]: edits.map((edit) => ({ range: rangeOf(document, edit), newText: edit.text })),
    },
  };
}

/** The findings are computed again, so that an edit never uses the offsets of an older text. */
export async function quickFixes(
  analysis: Analysis,
  document: TextDocument,
  range: Range,
): Promise<CodeAction[]> {
  const findings = await analysis.findings(document);
  return findings.flatMap((finding) => {
    const { start, end } = rangeOf(document, finding.span);
    if (end.line < range.start.line || start.line > range.end.line) return [];
    return (finding.fixes ?? []).map(({ title, edits, file }, index) => ({
      title: printable(title),
      kind: CodeActionKind.QuickFix,
      isPreferred: index === 0,
      diagnostics: [diagnosticOf(analysis, document, finding)],
      edit: editOf(file === undefined ? document : analysis.goDocument(file), edits),
    }));
  });
}
