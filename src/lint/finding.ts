import type { Confidence, Evidence } from '../model/findings.ts';
import type { LintRuleId } from '../rules/list.ts';

/** Offsets into the file's text as a JavaScript string. */
export interface Span {
  start: number;
  end: number;
}

export interface LintFix {
  title: string;
  edits: (Span & { text: string })[];
}

export interface LintFinding {
  rule: LintRuleId;
  severity: 'error' | 'warning' | 'hint';
  message: string;
  confidence: Confidence;
  evidence: Evidence[];
  field?: string;
  span: Span;
  /** The best fix comes first. */
  fixes?: LintFix[];
  related?: { file: string; span: Span; message: string };
}

// Written as a marker, `// +linger:ignore`, it stays out of the description that controller-gen generates.
const DIRECTIVE = /(?:\/\/|(?<!\S)#)\s*\+?linger:ignore(?:\s+(\w[\w-]*(?:\s*,\s*[\w-]+)*))?(?:\s|$)/;

function silences(line: string, rule: string): boolean {
  const match = DIRECTIVE.exec(line);
  return match !== null && (match[1]?.split(',').some((id) => id.trim() === rule) ?? true);
}

function isSilenced(text: string, { rule, span }: LintFinding): boolean {
  const startOf = (offset: number): number => (offset > 0 ? text.lastIndexOf('\n', offset - 1) + 1 : 0);
  let start = startOf(span.start);
  const end = text.indexOf('\n', span.start);
  if (silences(text.slice(start, end < 0 ? undefined : end), rule)) return true;
  while (start > 0) {
    const above = startOf(start - 1);
    const line = text.slice(above, start).trim();
    if (line.startsWith('#')) return silences(line, rule);
    if (!line.startsWith('//')) return false;
    if (silences(line, rule)) return true;
    start = above;
  }
  return false;
}

/**
 * Drops what a comment `linger:ignore [rule-id[,rule-id]]` silences: one at the end of the finding's line,
 * alone on the line above, or anywhere in the block of `//` comments above.
 */
export function withoutSilenced<T extends LintFinding>(text: string, findings: readonly T[]): T[] {
  return text.includes('linger:ignore') ? findings.filter((each) => !isSilenced(text, each)) : [...findings];
}
