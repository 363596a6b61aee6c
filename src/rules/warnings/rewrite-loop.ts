import { isTimestamp } from '../../model/change.ts';
import type { Finding } from '../../model/findings.ts';
import type { KubeObject } from '../../model/objects.ts';
import { mayBeController } from '../../model/ownership.ts';
import { duration } from '../../text/format.ts';
import type { Rule } from '../rule.ts';
import {
  describeLoop,
  isInPodTemplate,
  isSpecField,
  LONG_BUSY_MS,
  longestLoop,
  writesThatCount,
} from '../shared/loops.ts';
import { byManager, rateOf, repeatFinding, timesIn, writesByField } from '../shared/repeated-writes.ts';
import type { RecentWrite, RepeatsInput, SlowRepeatsInput } from '../warning-inputs.ts';

const ID = 'rewrite-loop';
/** A new order or timestamp is no progress at any speed, so a few are enough. */
const MIN_SLOW_REWRITES = 5;
/** If that many new timestamps take longer than this, they may be planned restarts. */
const SCHEDULED_MS = 5 * 60_000;

export const rewriteLoop: Rule = {
  id: ID,
  group: 'writes',
  severity: 'warning',
  otherSeverities: ['hint'],
  lasts: 'while-repeating',
  summary: 'A spec is rewritten without end.',
  explanation: [
    'Within a minute, 20 writes in a row to the spec, or to the data of a ConfigMap, made no progress. They changed only a timestamp or the order of a list, or they only repeated earlier changes. Usually an operator builds a child from a Go map or from the current time.',
    `A list that is reordered ${MIN_SLOW_REWRITES} times, with pauses of up to 30 minutes, is reported too. That is a warning in a Pod template, where each new order replaces the Pods, and a hint elsewhere. The same holds for a timestamp in a Pod template, which is a hint if the changes take more than 5 minutes.`,
    'A field that gets a new value each time may be progress. It gets a hint when the object has been written 20 times a minute for 5 minutes.',
    'Linger does not report writes by people, by deploy tools or by Kubernetes itself, or writes by a Go test to an object that has no owner.',
  ],
  fix: 'Build the same object from the same input: sort what comes from a map, and leave out times and random values. Write only when the result differs.',
  warnings: { repeats: check, slowRepeats: checkSlowRewrites, onePerObject: true },
};

const SORT_FIX = { text: 'Sort the list before you write it. A Go map has another order each time.' };
const SAME_RESULT_FIX = {
  text: 'Build the same spec from the same input, with no times or random values, and write it only when it differs.',
};

function check(input: RepeatsInput, earlier: readonly Finding[]): Finding[] {
  const { object, threshold } = input;
  const writes = specWrites(object, input.writes);
  const loop = longestLoop(writes);
  const found = loop.length < threshold ? checkNewValues(input, writes) : [loopFinding(input, loop)];
  // A fight over the spec is the more exact finding.
  return earlier.some(({ field }) => field !== undefined && isSpecField(field)) ? [] : found;
}

function specWrites(object: KubeObject, writes: readonly RecentWrite[]): RecentWrite[] {
  // Under `go test`, the test edits the top object under the same name as the controller.
  const isTest = (manager: string): boolean => manager.endsWith('.test') && !object.metadata.ownerReferences;
  const ofSpec = writes
    .filter(({ manager = '' }) => mayBeController(manager) && !isTest(manager))
    .map((write) => ({ ...write, fields: write.fields.filter(({ field }) => isSpecField(field)) }));
  return writesThatCount(object, ofSpec);
}

function loopFinding({ object, threshold }: RepeatsInput, loop: RecentWrite[]): Finding {
  const { field, noise, text } = describeLoop(loop, threshold);
  const manager = loop.findLast((write) => write.manager !== undefined)?.manager;
  const { rate, evidence } = rateOf(loop);
  return repeatFinding(object, {
    rule: ID,
    message: `${text}, ${rate}${byManager(manager)}`,
    evidence: [{ text: evidence }, ...rolloutEvidence(field)],
    field,
    manager,
    fixes: [noise === 'order' ? SORT_FIX : SAME_RESULT_FIX],
  });
}

function checkNewValues({ object, threshold, busyMs }: RepeatsInput, writes: RecentWrite[]): Finding[] {
  if (busyMs < LONG_BUSY_MS) return [];
  const [field, changes] =
    [...writesByField(writes)].find(([name, all]) => name && all.length >= threshold) ?? [];
  if (!field || !changes) return [];
  const { manager } = changes.at(-1) ?? {};
  return [
    repeatFinding(object, {
      rule: ID,
      severity: 'hint',
      confidence: 'possible',
      message: `${field} keeps getting new values, ${rateOf(changes).rate}${byManager(manager)}`,
      evidence: [
        { text: `The object has been written ${threshold} times a minute or more for ${duration(busyMs)}.` },
        ...rolloutEvidence(field),
      ],
      field,
      manager,
      fixes: [SAME_RESULT_FIX],
    }),
  ];
}

/** A list that gets a new order, or a Pod template that gets a new timestamp, at any pace. */
function checkSlowRewrites({ change: { object, fields }, writesTo }: SlowRepeatsInput): Finding[] {
  // If the same write changed something else, the Pods had to be replaced anyway.
  const changed = fields.filter(({ field }) => isSpecField(field));
  if (!changed.every((each) => each.reordered ?? isTimestamp(each))) return [];
  return changed.flatMap(({ field, reordered }) => {
    const writes = writesTo(field).slice(-MIN_SLOW_REWRITES);
    const rewrites = specWrites(
      object,
      writes.map((write) => ({ ...write, fields: [write] })),
    );
    const expected = reordered ? 'order' : 'timestamp';
    if (rewrites.length < MIN_SLOW_REWRITES || writes.some(({ noise }) => noise !== expected)) return [];
    const { manager, time = 0 } = writes.at(-1) ?? {};
    const mayBeScheduled = !reordered && time - (writes[0]?.time ?? 0) > SCHEDULED_MS;
    return repeatFinding(object, {
      rule: ID,
      ...((mayBeScheduled || !isInPodTemplate(field)) && { severity: 'hint', confidence: 'possible' }),
      message: `only ${reordered ? 'the order in' : 'the timestamp'} ${field} changes, again and again${byManager(manager)}`,
      evidence: [{ text: `It changed ${timesIn(MIN_SLOW_REWRITES, writes)}.` }, ...rolloutEvidence(field)],
      field,
      manager,
      fixes: [reordered ? SORT_FIX : SAME_RESULT_FIX],
    });
  });
}

function rolloutEvidence(field: string): Finding['evidence'] {
  return isInPodTemplate(field) ? [{ text: 'Each change of the template can start a rollout.' }] : [];
}
