// Runs the warning rules, which find writes that do harm, or that keep failing.
import type { Finding } from '../model/findings.ts';
import { kindKey } from '../model/objects.ts';
import type { Settings } from '../model/settings.ts';
import { RULES } from './list.ts';
import type {
  ObjectInput,
  RecreationsInput,
  RefusalsInput,
  ReleaseInput,
  RepeatsInput,
  RequestInput,
  SlowRepeatsInput,
  WriteInput,
} from './warning-inputs.ts';

const CHECKS = RULES.flatMap(({ warnings }) => warnings ?? []);
/** These run on every object of a cluster. */
const OBJECT_CHECKS = CHECKS.flatMap(({ object }) => object ?? []);

/** The warnings and hints that one revision shows by itself. */
export function objectWarnings(input: ObjectInput): Finding[] {
  const found: Finding[] = [];
  for (const check of OBJECT_CHECKS) found.push(...check(input));
  return found;
}

/** The warnings that only the change from one revision to the next shows. */
export function writeWarnings(input: WriteInput): Finding[] {
  return CHECKS.flatMap(({ write }) => write?.(input) ?? []);
}

/** The warnings that only `linger run` or an audit log shows, because they need both what was sent and what was stored. */
export function requestWarnings(input: RequestInput): Finding[] {
  const { verb, sent } = input.request;
  if (sent === undefined || verb.startsWith('delete')) return [];
  return CHECKS.flatMap(({ request }) => request?.(input) ?? []);
}

/** The warnings that the last minute of writes shows. */
export function repeatWarnings(input: RepeatsInput): Finding[] {
  const found: Finding[] = [];
  for (const { repeats } of CHECKS) found.push(...(repeats?.(input, found) ?? []));
  return found;
}

export function slowRepeatWarnings(input: SlowRepeatsInput): Finding[] {
  return CHECKS.flatMap(({ slowRepeats }) => slowRepeats?.(input) ?? []);
}

export function refusalWarnings(input: RefusalsInput): Finding[] {
  return CHECKS.flatMap(({ refusals }) => refusals?.(input) ?? []);
}

export function recreationWarnings(input: RecreationsInput): Finding[] {
  return CHECKS.flatMap(({ recreations }) => recreations?.(input) ?? []);
}

export function releaseWarnings(input: ReleaseInput): Finding[] {
  return CHECKS.flatMap(({ release }) => release?.(input) ?? []);
}

export function isMuted(finding: Pick<Finding, 'rule' | 'object'>, { mutedRules }: Settings): boolean {
  return (
    mutedRules.includes(finding.rule) ||
    (finding.object !== undefined && mutedRules.includes(`${finding.rule}:${kindKey(finding.object)}`))
  );
}
