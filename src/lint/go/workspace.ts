import type { Path } from '../../model/json.ts';
import { withoutSilenced, type LintFinding, type Span } from '../finding.ts';
import { finalizerStatusWrite } from './finalizer-status-write.ts';
import { omitemptyDefault } from './omitempty-default.ts';
import { dropsZero, findField, resolve } from './resolve.ts';
import { Source, Sources } from './sources.ts';
import type { GoParser } from './syntax.ts';

export interface GoFieldLocation {
  file: string;
  span: Span;
  pointer: boolean;
  /** A zero value is dropped on write, whether or not Go declares a default. */
  hazard: boolean;
}

/** A file that no rule `concerns` is not parsed. */
const RULES = [
  { check: omitemptyDefault, concerns: /\+(kubebuilder:)?default/ },
  { check: finalizerStatusWrite, concerns: /(Add|Remove|Set)Finalizer|\.Finalizers\b/ },
];

/** The Go files of a workspace. A `file` is any path or URI with `/` between its folders. */
export class GoWorkspace {
  readonly #parser: GoParser;
  readonly #sources = new Sources();

  constructor(parser: GoParser) {
    this.#parser = parser;
  }

  set(file: string, text: string): void {
    if (this.#sources.get(file)?.text !== text) this.#sources.add(new Source(this.#parser, file, text));
  }

  delete(file: string): void {
    this.#sources.delete(file);
  }

  /** The findings in order of position, without those that a comment silences. */
  lint(file: string): LintFinding[] {
    const source = this.#sources.get(file);
    const rules = source ? RULES.filter(({ concerns }) => concerns.test(source.text)) : [];
    if (!source || rules.length === 0) return [];
    const { refusal } = source.facts;
    const findings = refusal
      ? [notChecked(refusal)]
      : rules.flatMap(({ check }) => check(this.#sources, source));
    return withoutSilenced(source.text, findings).sort((a, b) => a.span.start - b.span.start);
  }

  /** The Go field behind a JSON path of a kind. */
  field(of: { apiVersion?: string; kind: string }, path: Path): GoFieldLocation | undefined {
    const found = findField(this.#sources, of, path);
    if (!found) return undefined;
    const { field, source, element } = found;
    const { type } = element ?? resolve(this.#sources, source, field.type);
    const hazard = !element && dropsZero(field, type);
    return { file: source.file, span: field.span, pointer: type.kind === 'pointer', hazard };
  }
}

function notChecked(reason: string): LintFinding {
  return {
    rule: 'go-not-checked',
    severity: 'warning',
    message: `This file was not checked: ${reason}. Split it, or put "// linger:ignore" on its first line.`,
    confidence: 'confirmed',
    evidence: [],
    span: { start: 0, end: 0 },
  };
}
