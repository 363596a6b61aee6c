// The parts from which rules build their findings.
import type { Condition } from '../../model/conditions.ts';
import { VERDICT, type Evidence, type Finding, type Verdict } from '../../model/findings.ts';
import { kindKey, type ObjectRef } from '../../model/objects.ts';
import { count, listNames, shorten } from '../../text/format.ts';
import type { FinalizerContext, ObjectContext } from '../cause-context.ts';

/**
 * A cause for the object in `context`. Objects with the same fault must get the same `message`, so that they
 * can be shown as one group. What differs between them belongs in the evidence.
 */
export function cause(
  context: Pick<ObjectContext, 'ref'> & Partial<Pick<FinalizerContext, 'finalizer'>>,
  finding: Omit<Finding, 'severity' | 'object'> & { verdict: Verdict },
): Finding {
  const { rule, message, confidence, verdict, ...rest } = finding;
  const { ref: object, finalizer } = context;
  return {
    rule,
    severity: 'cause',
    message,
    confidence,
    object,
    ...(finalizer && { finalizer }),
    ...rest,
    [VERDICT]: verdict,
  };
}

/** The verdict of a cause that waits until `blockers` are gone. With `atLeast`, there are more that could not be read. */
export function waitingOn(
  blockers: readonly ObjectRef[],
  { noun = 'object', atLeast = false } = {},
): Verdict {
  const { length } = blockers;
  const counted = atLeast ? `${length.toLocaleString('en-US')}+ ${noun}s` : count(length, noun);
  const words = `waiting on ${length > 0 ? counted : `${noun}s`}`;
  const kinds = listNames([...new Set(blockers.map(({ kind }) => kind))]);
  return { words, subject: kinds || 'they could not be read', blockers };
}

/** Evidence gives times, not ages, so that it does not change while the cluster does not. */
export function timestamp(time: number): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');
}

export function quote(text: string): string {
  return `"${shorten(text.trim(), 600)}"`;
}

export function quoteCondition({ type, status, reason, message }: Condition, object?: ObjectRef): Evidence {
  const text = `Condition ${type}=${status}${reason ? ` (${reason})` : ''}${message ? `: ${quote(message)}` : ''}`;
  return { text, ...(object && { object }) };
}

/** The arguments that name an object to kubectl and to linger. */
export function target(ref: Omit<ObjectRef, 'uid'>): string[] {
  return [`${kindKey(ref).toLowerCase()}/${ref.name}`, ...(ref.namespace ? ['-n', ref.namespace] : [])];
}

/** The flags that select the cluster are added later, when the explanation is complete. */
export function kubectl(verb: string, ref: Omit<ObjectRef, 'uid'>, ...flags: string[]): string[] {
  return ['kubectl', verb, ...target(ref), ...flags];
}
