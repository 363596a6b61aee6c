import type { LintFinding, LintFix } from '../finding.ts';
import type { Site } from './effects.ts';

export interface GoFinding extends LintFinding {
  /** A fix with a `file` edits that file, and not the one of the finding. */
  fixes?: (LintFix & { file?: string })[];
  /** The name of the Go type of the object that it is about, if the source shows it. */
  kind?: string;
}

/** Types that hold an object of any kind. */
const ANY_KIND = /^(Object|Unstructured|PartialObjectMetadata|any|[A-Z])$/;

export function kindOf({ fn }: Site, object: string): string | undefined {
  const name = fn.variables.typeOf(object)?.name;
  return name === undefined || ANY_KIND.test(name) ? undefined : name;
}

/** An object's name as the source has it. */
export function nameOf(object: string): string {
  return object.replaceAll('.[', '[');
}
