import type { Finding, Fix } from './findings.ts';
import { labelOf } from './objects.ts';
import type { WritePlan, WriteRequest } from './writes.ts';

export interface WayOut {
  fix: Fix;
  finding: Finding;
}

/** Deepest causes first. */
function rootsFirst(findings: readonly Finding[]): Finding[] {
  return findings.flatMap((finding) => [...rootsFirst(finding.causes ?? []), finding]);
}

/** Whether a fix skips the cleanup rather than letting it happen. */
export function isForcing({ write }: Fix): boolean {
  return write !== undefined && write.action !== 'delete' && write.action !== 'restore-value';
}

/** Each fix once: a root cause's own first, and those that force last. */
export function waysOut(findings: readonly Finding[]): WayOut[] {
  const ways = new Map<string, WayOut>();
  for (const finding of rootsFirst(findings)) {
    for (const fix of finding.fixes ?? []) {
      const key = JSON.stringify(fix.write ?? fix);
      if (!ways.has(key)) ways.set(key, { fix, finding });
    }
  }
  return [...ways.values()].sort((a, b) => Number(isForcing(a.fix)) - Number(isForcing(b.fix)));
}

/** The root of what holds the request's finalizer (or, with none, its object), and that root's first gentle fix. */
export function knownCause(findings: readonly Finding[], request: WriteRequest): WritePlan['cause'] {
  const finalizer = 'finalizer' in request ? request.finalizer : undefined;
  const applies = (finding: Finding): boolean =>
    finding.severity === 'cause' &&
    (finalizer === undefined || (finding.finalizer ?? finalizer) === finalizer);
  const [root] = rootsFirst(findings.filter(applies));
  if (!root) return undefined;
  const unstopped = (text: string): string => text.replace(/\.$/, '');
  const other = root.object && root.object.uid !== request.object.uid ? labelOf(root.object) : '';
  const about = root.message.includes(other) ? '' : `${other}: `;
  const fix = root.fixes?.find((candidate) => !isForcing(candidate) && !candidate.logs);
  return {
    message: `${about}${unstopped(root.message)} (${root.confidence}).`,
    saferFix: fix && `${unstopped(fix.text)}.`,
  };
}
