import type { Path } from '../../model/json.ts';
import type { LintRuleId } from '../../rules/list.ts';
import { withoutSilenced, type LintFinding, type Span } from '../finding.ts';
import { fakeClientDeleting } from './fake-client-deleting.ts';
import { finalizerAddedLate } from './finalizer-added-late.ts';
import { finalizerNotSaved } from './finalizer-not-saved.ts';
import { finalizerStatusWrite } from './finalizer-status-write.ts';
import type { GoFinding } from './finding.ts';
import { omitemptyDefault } from './omitempty-default.ts';
import { dropsZero, findField, resolve } from './resolve.ts';
import { Source, Sources } from './sources.ts';
import { statusSentToObject } from './status-sent-to-object.ts';
import { statusSubresourceMissing } from './status-subresource-missing.ts';
import type { GoParser } from './syntax.ts';

export interface GoFieldLocation {
  file: string;
  span: Span;
  pointer: boolean;
  /** A zero value is dropped on write, whether or not Go declares a default. */
  hazard: boolean;
}

interface Check {
  run: (sources: Sources, source: Source) => GoFinding[];
  /** A file is parsed only if it matches all of these for some check. */
  concerns: RegExp[];
  /** Tests change objects that they never save, and use a fake client. */
  skipsTests?: boolean;
}

const FINALIZERS = /(Add|Remove|Set)Finalizer|\.Finalizers\b/;
const WRITE = /\.\s*(Update|Patch)\(/;

const CHECKS: Partial<Record<LintRuleId, Check>> = {
  'go-omitempty-default': { run: omitemptyDefault, concerns: [/\+(kubebuilder:)?default/] },
  'go-finalizer-status-write': { run: finalizerStatusWrite, concerns: [FINALIZERS] },
  'go-finalizer-not-saved': { run: finalizerNotSaved, concerns: [FINALIZERS], skipsTests: true },
  'go-finalizer-added-late': { run: finalizerAddedLate, concerns: [FINALIZERS], skipsTests: true },
  'go-status-sent-to-object': {
    run: statusSentToObject,
    concerns: [/\.Status\b(?!\()/, WRITE],
    skipsTests: true,
  },
  'go-status-subresource-missing': {
    run: statusSubresourceMissing,
    concerns: [/\.(Status|SubResource)\(/, WRITE],
    skipsTests: true,
  },
  'go-fake-client-deleting': {
    run: fakeClientDeleting,
    concerns: [/controller-runtime\/pkg\/client\/fake"/, /DeletionTimestamp|Finalizer/],
  },
};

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
  lint(file: string): GoFinding[] {
    const source = this.#sources.get(file);
    return source ? this.#run(source, Object.values(CHECKS)) : [];
  }

  /** What one rule reports in the workspace about a kind. If there is nothing, what it reports where the kind is unknown. */
  flagged(rule: string, kind: string): (GoFinding & { file: string })[] {
    const checks = Object.entries(CHECKS).flatMap(([id, check]) => (id === rule ? check : []));
    const findings = this.#sources
      .all()
      .filter((source) => !source.isTest)
      .flatMap((source) => this.#run(source, checks).map((finding) => ({ ...finding, file: source.file })))
      .filter((finding) => finding.rule === rule);
    const own = findings.filter((finding) => finding.kind === kind);
    return own.length > 0 ? own : findings.filter((finding) => finding.kind === undefined);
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

  #run(source: Source, checks: Check[]): GoFinding[] {
    const needed = checks.filter(
      ({ concerns, skipsTests }) =>
        !(skipsTests && source.isTest) && concerns.every((each) => each.test(source.text)),
    );
    if (needed.length === 0) return [];
    const { refusal } = source.facts;
    const findings = refusal
      ? [notChecked(refusal)]
      : needed.flatMap(({ run }) => run(this.#sources, source));
    return withoutSilenced(source.text, findings).sort((a, b) => a.span.start - b.span.start);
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
