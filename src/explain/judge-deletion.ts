// The two cases in a run in which its age does not tell whether a deletion is stuck.
import type { Finding } from '../model/findings.ts';
import type { Deletion } from '../model/objects.ts';
import { neverEnds } from '../rules/causes/cleanup-not-repeatable.ts';

/** The deletion with its `verdict`, if it has one. */
export function judgeDeletion(deletion: Deletion, waitsInEnvtest = false, causes: Finding[] = []): Deletion {
  if (waitsInEnvtest) return { ...deletion, verdict: 'waits-in-envtest' };
  return causes.some(neverEnds) ? { ...deletion, verdict: 'never-ends' } : deletion;
}
