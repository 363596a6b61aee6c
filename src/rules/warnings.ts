// The rules about writes that return 200 and still do harm.
import type { Finding } from '../model/findings.ts';
import { kindKey } from '../model/objects.ts';
import type { Settings } from '../model/settings.ts';
import type { RequestInput } from './shared/audited-request.ts';
import type { ObjectInput, RepeatsInput, WriteInput } from './warning-inputs.ts';
import { auditedFinalizers } from './warnings/audited-finalizers.ts';
import { auditedOverwrite } from './warnings/audited-overwrite.ts';
import { conditionFlapping } from './warnings/condition-flapping.ts';
import { defaultAtRisk } from './warnings/default-at-risk.ts';
import { defaultOverwrite, defaultOverwriteAfterwards } from './warnings/default-overwrite.ts';
import { fieldFight } from './warnings/field-fight.ts';
import { fieldPruned } from './warnings/field-pruned.ts';
import { finalizerDuplicate } from './warnings/finalizer-duplicate.ts';
import { addSentToStatus, removalSentToStatus } from './warnings/finalizer-sent-to-status.ts';
import { finalizerWiped } from './warnings/finalizer-wiped.ts';
import { staleGeneration } from './warnings/stale-generation.ts';
import { statusHotLoop } from './warnings/status-hot-loop.ts';

const OBJECT_RULES = [
  addSentToStatus,
  finalizerDuplicate,
  defaultOverwriteAfterwards,
  defaultAtRisk,
  staleGeneration,
];
const WRITE_RULES = [defaultOverwrite, removalSentToStatus, finalizerWiped];
const REQUEST_RULES = [auditedFinalizers, fieldPruned, auditedOverwrite];

/** The warnings and hints that one revision shows by itself. */
export function objectWarnings(facts: ObjectInput): Finding[] {
  return OBJECT_RULES.flatMap((rule) => rule(facts));
}

/** The warnings that only the step from one revision to the next shows. */
export function writeWarnings(facts: WriteInput): Finding[] {
  return WRITE_RULES.flatMap((rule) => rule(facts));
}

/** The warnings that an audit log shows, by having what was sent beside what was stored. */
export function requestWarnings(facts: RequestInput): Finding[] {
  const { verb, sent } = facts.request;
  return sent === undefined || verb.startsWith('delete') ? [] : REQUEST_RULES.flatMap((rule) => rule(facts));
}

/** The warnings that a minute of writes shows. */
export function patternWarnings(facts: RepeatsInput): Finding[] {
  const found = [...fieldFight(facts), ...conditionFlapping(facts)];
  return [
    ...found,
    ...statusHotLoop(
      facts,
      found.flatMap(({ field }) => field ?? []),
    ),
  ];
}

export function isMuted(finding: Finding, { mutedRules }: Settings): boolean {
  return (
    mutedRules.includes(finding.rule) ||
    (finding.object !== undefined && mutedRules.includes(`${finding.rule}:${kindKey(finding.object)}`))
  );
}
