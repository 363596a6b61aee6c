import type { Rule } from '../rule.ts';

/** The check is in lint/go/finalizer-not-saved.ts. */
export const goFinalizerNotSaved = {
  id: 'go-finalizer-not-saved',
  group: 'files',
  severity: 'warning',
  lasts: 'while-true',
  summary: 'Go code changes finalizers, and never sends the change.',
  explanation: [
    'The code changes the finalizers of an object in memory, and the change never reaches the API server. If it adds a finalizer, the cleanup is skipped. If it removes one, the object stays terminating.',
    'Linger reports two mistakes. In the first, the object comes from a `Get`, and neither the function nor its callers write it, return it or pass it on. In the second, the only write is a patch whose base, as in `client.MergeFrom(base)`, is the object itself or a copy from after the change. Such a patch is empty.',
    'A helper whose source Linger cannot read counts as a write. So does a later use of the result of such a call, if it was given the object, as in `defer scope.Close()`. Test files are not checked.',
  ],
  fix: '`Update` or `Patch` the object after the change. For a patch, take the copy before the change.',
} as const satisfies Rule;
