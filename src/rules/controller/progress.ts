// Whether a controller has lately changed something that matters.
import { isTimestamp } from '../../model/change.ts';
import { diff, type FieldChange } from '../../model/diff.ts';
import type { Evidence } from '../../model/findings.ts';
import { isRecord } from '../../model/json.ts';
import { timeOf } from '../../model/objects.ts';
import { fieldOwners } from '../../model/ownership.ts';
import { showValue } from '../../text/format.ts';
import type { FinalizerContext } from '../cause-context.ts';
import { hasWaited } from '../shared/deadlines.ts';
import { timestamp } from '../shared/finding-parts.ts';
import { isControllersManager, isRecent, lastWriteToObject } from './activity.ts';
import { controllerOf } from './identify.ts';
import { isOwn, signalsOf, type Signal } from './signals.ts';
import { saysWait } from './wording.ts';

interface Step {
  time: number;
  evidence: Evidence;
}

/** These change with each attempt, whether or not it gets anywhere. */
const ATTEMPT_FIELD =
  /attempt|retr(y|ies)|reconcile(s|Count|ID)|failures|conflicts|heartbeat|observedGeneration/i;
/** With no workload to look at, only a newer step than this shows that the controller is still there. */
const UNSEEN_CONTROLLER_MS = 60_000;

/** The signals by which the controller says that its cleanup runs or waits. None if the controller is not there. */
export async function ongoingSignals(context: FinalizerContext): Promise<Signal[]> {
  const { state } = await controllerOf(context);
  if (state === 'down' || state === 'missing') return [];
  return (await signalsOf(context)).filter(
    (each) => isOwn(each) && each.current && each.meaning === 'ongoing',
  );
}

/** The latest step of a cleanup that the controller says is under way, if that step is recent. */
export async function recentStep(context: FinalizerContext): Promise<Evidence | undefined> {
  const { facts } = context;
  const ongoing = await ongoingSignals(context);
  if (ongoing.length === 0) return undefined;
  // An Event that is sent again is a retry.
  const events = ongoing.filter(({ source, count }) => source === 'event' && count === 1);
  const isFirst = (event: Signal): boolean => {
    const others = ongoing.filter((other) => other !== event && other.source === 'event');
    // The first report of a wait shows no step, but one that differs from an earlier one does.
    return others.length > 0
      ? others.every(({ message }) => message !== event.message)
      : !saysWait(`${event.reason}: ${event.message}`);
  };
  const [step] = [...events.filter(isFirst), ...statusSteps(context)]
    .map(({ time = 0, evidence }) => ({ time, evidence }))
    .sort((a, b) => b.time - a.time);
  if (!step || !isRecent(facts, step.time)) return undefined;
  const { workload, isCommand } = await controllerOf(context);
  if (workload ?? isCommand) return step.evidence;
  return hasWaited(facts, step.time, UNSEEN_CONTROLLER_MS) ? undefined : step.evidence;
}

function statusSteps(context: FinalizerContext): Step[] {
  const write = lastWriteToObject(context, 'status');
  if (!write || !isRecent(context.facts, write.time)) return [];
  const seen = seenSteps(context);
  if (seen) return seen;
  // With no history, a write is a step only if no timestamp or counter of attempts can explain it.
  if (mayOnlyTick(context.object.status, write.time)) return [];
  const text = `Field manager "${write.manager}" changed its status at ${timestamp(write.time)}`;
  return [{ time: write.time, evidence: { text } }];
}

/** Undefined if no change of the status was seen since the deletion. */
function seenSteps(context: FinalizerContext): Step[] | undefined {
  const revisions = context.facts.revisions(context.ref);
  const changes = revisions.flatMap(({ object, time }, position) => {
    const before = revisions[position - 1]?.object;
    if (!before?.metadata.deletionTimestamp) return [];
    return diff({ status: before.status ?? {} }, { status: object.status ?? {} })
      .filter(({ path }) =>
        fieldOwners(object, path).some(({ manager = '' }) => isControllersManager(context, manager)),
      )
      .map((change) => ({ ...change, time }));
  });
  if (changes.length === 0) return undefined;
  const wasBefore = ({ field, to }: FieldChange, position: number): boolean =>
    changes
      .slice(0, position)
      .some((earlier) => earlier.field === field && plain(earlier.from) === plain(to));
  return changes
    .filter((change, position) => plain(change.from) !== plain(change.to) && !wasBefore(change, position))
    .filter((change) => !isTimestamp(change) && !ATTEMPT_FIELD.test(change.field))
    .map(({ field, to, time }) => ({
      time,
      evidence: { text: `${field} changed to ${showValue(to)} at ${timestamp(time)}` },
    }));
}

/** A value without the times, durations and numbers of attempts in its text. */
function plain(value: unknown): string {
  return JSON.stringify(value ?? null).replace(
    /\d[\d-]*T?\d*:\d\d[\d:.Z+]*|\b(\d[\d.]*[hms])+\b|(attempt|retry) #?\d+/gi,
    '',
  );
}

function mayOnlyTick(value: unknown, time: number, field = ''): boolean {
  if (Array.isArray(value)) return value.some((item) => mayOnlyTick(item, time, field));
  if (isRecord(value)) return Object.entries(value).some(([key, item]) => mayOnlyTick(item, time, key));
  if (ATTEMPT_FIELD.test(field)) return field !== 'observedGeneration';
  const isNear = (stamp: number | undefined): boolean => Math.abs((stamp ?? 0) - time) < 60_000;
  if (typeof value === 'number') return isNear(value) || isNear(value * 1000);
  if (typeof value !== 'string') return false;
  return /^\d{4}-\d\d-\d\dT\S+$/.test(value) ? isNear(timeOf(value)) : plain(value) !== JSON.stringify(value);
}
