import type { Finding } from './findings.ts';

/** Which findings in a cluster or a recording lead to Go source. */
export interface SourceLink {
  /** The rule of those findings. */
  rule: string;
  /** Only findings that have this. */
  needs?: 'finalizer' | 'path';
  /** Only findings of this severity. */
  severity?: Finding['severity'];
  /** The Go field at the finding's path, or the code that the lint rule reports. */
  opens: 'field' | 'code';
}

export function linkOf<Link extends SourceLink>(links: readonly Link[], finding: Finding): Link | undefined {
  return links.find(
    ({ rule, needs, severity = finding.severity }) =>
      rule === finding.rule && severity === finding.severity && (!needs || finding[needs] !== undefined),
  );
}
