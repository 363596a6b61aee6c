import type { Finding } from '../core/findings.ts';
import { kindKey, type KubeObject } from '../core/objects.ts';
import type { KindSchema } from '../core/schema.ts';
import type { Settings } from '../core/settings.ts';

export interface ObjectFacts {
  object: KubeObject;
  /** Only its metadata is known. */
  partial: boolean;
  /** For a custom resource, where it could be read. */
  schema: KindSchema | undefined;
  now: number;
  settings: Settings;
}

const OBJECT_RULES: ((facts: ObjectFacts) => Finding[])[] = [];

/** The warnings and hints that one revision shows by itself. */
export function objectWarnings(facts: ObjectFacts): Finding[] {
  return OBJECT_RULES.flatMap((rule) => rule(facts));
}

export function isMuted(finding: Finding, { mutedRules }: Settings): boolean {
  return (
    mutedRules.includes(finding.rule) ||
    (finding.object !== undefined && mutedRules.includes(`${finding.rule}:${kindKey(finding.object)}`))
  );
}
