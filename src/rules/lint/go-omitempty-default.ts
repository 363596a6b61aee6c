import type { Rule } from '../rule.ts';
import { defaultOverwrite } from '../warnings/default-overwrite.ts';

/** The check is in lint/go/omitempty-default.ts. */
export const goOmitemptyDefault = {
  id: 'go-omitempty-default',
  group: 'files',
  severity: 'warning',
  otherSeverities: ['hint'],
  lasts: 'while-true',
  summary: 'A Go field drops false or 0, and its default replaces the value.',
  explanation: [
    'A field that is not a pointer has `omitempty` or `omitzero`, and a default that is not its zero value. When Go code writes the object, an explicit `false` or `0` is left out, and the API server fills in the default.',
    'The finding is a warning for a bool or a number, and a hint for a string, slice or map. It is also a hint for a number where 0 is hardly meant: a port, or a timeout, interval or period that has no `Minimum=0`. Linger resolves named types across the workspace.',
    'Linger does not report a pointer, a struct, or a type that is declared outside the workspace. It also does not report a field whose zero value is invalid because of `Minimum`, `Maximum`, `MinLength`, `MinItems`, `MinProperties`, `Pattern` or `Enum`, on the field or on its type.',
  ],
  fix: 'Make the field a pointer, and update the code that reads it. You can also remove `omitempty`. Then Go code that does not set the field sends the zero value, and controller-gen makes the field required unless it is marked `+optional`.',
  linkedFrom: { rule: defaultOverwrite.id, needs: 'path', opens: 'field' },
} as const satisfies Rule;
