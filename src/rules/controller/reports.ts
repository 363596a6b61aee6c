// Reads what the status and the Events of an object report, whoever wrote them.
import { conditionsOf, isErrorWhenTrue, type Condition } from '../../model/conditions.ts';
import type { Evidence } from '../../model/findings.ts';
import { at, isRecord, listAt, textAt, type Path } from '../../model/json.ts';
import { timeOf, type KubeObject } from '../../model/objects.ts';
import { fieldOwners } from '../../model/ownership.ts';
import type { ObjectContext } from '../cause-context.ts';
import { eventsOf, type ObjectEvent } from '../shared/events.ts';
import { quote, quoteCondition } from '../shared/finding-parts.ts';
import { isInjected } from '../shared/injected.ts';
import type { Reporter } from './reporters.ts';
import { saysConflict, saysDeletion, saysError, saysFailure, saysOngoing, saysWait } from './wording.ts';

export interface Report {
  source: 'status' | 'event' | 'log';
  /** `ongoing` says that the cleanup runs, or waits for something. */
  meaning: 'failure' | 'conflict' | 'ongoing' | 'other';
  reason: string;
  message: string;
  /** When it was last sent, or when the condition changed. Undefined for a field of the status. */
  time: number | undefined;
  /** How often it was sent. */
  count: number;
  evidence: Evidence;
  reporter: Reporter;
}

const ERROR_FIELDS = ['detachError', 'deletionError', 'error', 'lastError', 'errorMessage', 'failureMessage'];
/** Kyverno, Gatekeeper and other scanners judge the object's content. That says nothing about its controller. */
const POLICY =
  /^(Policy(Violation|Error|Applied|Skipped|Complian\w+)|\w*(Audit|Dryrun)Violation|(Failed|Warning)Admission)$/;

/** Events since the deletion come first, the latest first. */
export async function reportsOf(context: ObjectContext): Promise<Report[]> {
  const { object, ref } = context;
  const events = (await eventsOf(context)).map(eventReport);
  // The control plane writes the status of these kinds, and other rules read it.
  const hasOwnRules = /^(Pod|Node|Namespace|CustomResourceDefinition)$/.test(ref.kind);
  const status = hasOwnRules ? [] : [...conditionReports(object), ...fieldReports(object)];
  const run = await context.facts.run(ref);
  return [...events, ...status.filter(({ message }) => !isInjected(run, message))].filter(
    ({ reason }) => !isPolicyReport(reason),
  );
}

export function isPolicyReport(reason: string): boolean {
  return POLICY.test(reason);
}

/** `isAlarm` is set for a Warning or a bad condition. Only those can be failures. */
function meaningOf(reason: string, message: string, isAlarm: boolean): Report['meaning'] {
  const text = `${reason}: ${message}`;
  if (isAlarm && saysConflict(message)) return 'conflict';
  // Under a reason such as `Terminating`, "cannot take new work" is no failure, and "cannot delete" is one.
  const isState = saysOngoing(reason) && !saysFailure(reason);
  const fails = isState
    ? saysError(message) || (saysFailure(message) && saysDeletion(message))
    : saysFailure(text);
  if (isAlarm && fails) return 'failure';
  return saysWait(text) || saysOngoing(text) ? 'ongoing' : 'other';
}

function eventReport({ warning, reason, message, time, count, text, component }: ObjectEvent): Report {
  const meaning = meaningOf(reason, message, warning);
  return {
    source: 'event',
    meaning,
    reason,
    message,
    time,
    count,
    evidence: { text },
    reporter: { managers: [], component },
  };
}

function conditionReports(object: KubeObject): Report[] {
  const types = listAt(object, 'status', 'conditions').map((each) => textAt(each, 'type'));
  return conditionsOf(object).map((condition) => ({
    ...statusReport(object, ['conditions', types.indexOf(condition.type)]),
    meaning: meaningOfCondition(condition),
    reason: condition.reason || condition.type,
    message: condition.message ?? '',
    time: timeOf(condition.lastTransitionTime),
    evidence: quoteCondition(condition),
  }));
}

function meaningOfCondition({ type, status, reason = '', message = '' }: Condition): Report['meaning'] {
  const [isTrue, isFalse] = [/^true$/i.test(status), /^false$/i.test(status)];
  if (isErrorWhenTrue(type)) {
    // The conditions of Argo CD have no status: one that is listed is true.
    if (isFalse || !(isTrue || saysFailure(message) || saysDeletion(type))) return 'other';
    const meaning = meaningOf(reason, message, true);
    const isExcused = saysWait(`${reason}: ${message}`) || (saysOngoing(reason) && meaning === 'ongoing');
    return isExcused || meaning === 'conflict' ? meaning : 'failure';
  }
  if (
    saysOngoing(type) &&
    isFalse &&
    !saysFailure(`${reason}: ${message}`) &&
    !saysOngoing(reason.replace(/^Not.*/, ''))
  )
    return 'other';
  const meaning = meaningOf(reason, message, !isTrue || saysDeletion(type));
  return meaning === 'other' && isTrue && saysOngoing(type) ? 'ongoing' : meaning;
}

function fieldReports(object: KubeObject): Report[] {
  const errors = ERROR_FIELDS.flatMap((field): Report[] => {
    const message = textAt(object, 'status', field) ?? textAt(object, 'status', field, 'message');
    if (!message) return [];
    const meaning = saysConflict(message) ? 'conflict' : saysWait(message) ? 'ongoing' : 'failure';
    const evidence = { text: `status.${field}: ${quote(message)}` };
    return [{ ...statusReport(object, [field]), meaning, reason: field, message, evidence }];
  });
  const phases = [['phase'], ['state'], ['lastOperation', 'state']].flatMap((path): Report[] => {
    const parent = at(object, 'status', ...path.slice(0, -1));
    const phase = textAt(object, 'status', ...path);
    if (!phase) return [];
    const reason = [textAt(parent, 'type'), phase].filter(Boolean).join(' ');
    const message =
      ['message', 'description', 'reason'].map((key) => textAt(parent, key)).find(Boolean) ?? '';
    const meaning = meaningOf(reason, message, saysFailure(reason) || saysDeletion(reason));
    const evidence = { text: `Its status is ${reason}${message && `: ${quote(message)}`}` };
    return [{ ...statusReport(object, path), meaning, reason, message, evidence }];
  });
  const counters = Object.entries(isRecord(object.status) ? object.status : {}).flatMap(
    ([field, value]): Report[] => {
      if (typeof value !== 'number' || value === 0 || !/remaining|(^l|L)eft$|toDelete/i.test(field))
        return [];
      const evidence = { text: `status.${field} is ${value}` };
      return [{ ...statusReport(object, [field]), meaning: 'ongoing', reason: field, message: '', evidence }];
    },
  );
  return [...errors, ...phases, ...counters];
}

function statusReport(
  object: KubeObject,
  path: Path,
): Pick<Report, 'source' | 'time' | 'count' | 'reporter'> {
  const managers = fieldOwners(object, ['status', ...path]).flatMap(({ manager }) => manager || []);
  return { source: 'status', time: undefined, count: 1, reporter: { managers } };
}
