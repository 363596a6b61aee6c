import type { Rule } from '../rule.ts';

/** The check is in lint/go/workspace.ts. */
export const goNotChecked = {
  id: 'go-not-checked',
  group: 'files',
  severity: 'warning',
  lasts: 'while-true',
  summary: 'A Go file is too large or too complex to check.',
  explanation: [
    'A Go file that mentions a default, a finalizer or a status write is over a limit: 1 MB, 500 levels of nesting, 5 s of parsing, or 100 finalizer changes in one function. In SARIF, a Go file that cannot be read is also a result of this rule.',
  ],
  fix: 'Split the file, or put `// linger:ignore` on its first line.',
} as const satisfies Rule;
