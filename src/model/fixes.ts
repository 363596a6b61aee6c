import type { Finding, Fix } from './findings.ts';

export interface OfferedFix {
  fix: Fix;
  finding: Finding;
}

/** Deepest causes first. */
function rootsFirst(findings: readonly Finding[]): Finding[] {
  return findings.flatMap((finding) => [...rootsFirst(finding.causes ?? []), finding]);
}

/** Whether a fix skips the cleanup rather than letting it happen. */
export function isForcing({ write, forces }: Fix): boolean {
  return write ? write.action !== 'delete' && write.action !== 'restore-value' : forces === true;
}

/** A warning outlives its object, but a write to that object can only fail. */
export function withoutWritesToDeleted(finding: Finding, isDeleted: (uid: string) => boolean): Finding {
  const fixes = finding.fixes?.filter(({ write }) => !write || !isDeleted(write.object.uid));
  return fixes?.length === finding.fixes?.length ? finding : { ...finding, fixes };
}

/** Each fix once: a root cause's own first, and those that force last. */
export function orderedFixes(findings: readonly Finding[]): OfferedFix[] {
  const offered = new Map<string, OfferedFix>();
  for (const finding of rootsFirst(findings)) {
    for (const fix of finding.fixes ?? []) {
      const key = JSON.stringify(fix.write ?? fix);
      if (!offered.has(key)) offered.set(key, { fix, finding });
    }
  }
  return [...offered.values()].sort((a, b) => Number(isForcing(a.fix)) - Number(isForcing(b.fix)));
}
