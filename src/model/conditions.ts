import { isRecord, listAt, textAt } from './json.ts';

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
}

export function conditionsOf(object: unknown): Condition[] {
  return listAt(object, 'status', 'conditions').flatMap((entry) => {
    const type = textAt(entry, 'type');
    if (type === undefined || !isRecord(entry)) return [];
    return {
      type,
      status:
        typeof entry.status === 'boolean' ? String(entry.status) : (textAt(entry, 'status') ?? 'Unknown'),
      reason: textAt(entry, 'reason'),
      message: textAt(entry, 'message'),
      lastTransitionTime: textAt(entry, 'lastTransitionTime'),
    };
  });
}

/** A word counts only where it ends, so `Failover` is no failure. `NoErrors` is good when true. */
const FAILURE_TYPE =
  /^(?!Not?[A-Z]).*(Errors?|Errored|Fail(ed|ure|ing)|Stalled|Degraded|Blocked|Terminal|Recoverable)(?![a-z])/;
/** These report a state that is bad for the object, but is no error of its controller. */
const BAD_STATE_TYPE = /^(?!Not?[A-Z]).*(Pressure|Unavailable|Remaining|Disruption(?!Allowed))(?![a-z])/;

/** Whether a condition of this type reports an error when it is True, as `Stalled` and `Degraded` do. */
export function isErrorWhenTrue(type: string): boolean {
  return FAILURE_TYPE.test(type);
}

/** Whether True is the bad value of this condition type. For most types, such as `Ready`, it is the good one. */
export function isBadWhenTrue(type: string): boolean {
  return isErrorWhenTrue(type) || BAD_STATE_TYPE.test(type);
}
