import type { Finding } from '../../model/findings.ts';
import { duration } from '../../text/format.ts';
import type { Rule } from '../rule.ts';
import { describeLoop, isSpecField, LONG_BUSY_MS, longestLoop, writesThatCount } from '../shared/loops.ts';
import { byManager, rateOf, repeatFinding } from '../shared/repeated-writes.ts';
import type { FieldStep, RecentWrite, RepeatsInput } from '../warning-inputs.ts';
import { rewriteLoop } from './rewrite-loop.ts';

const ID = 'status-hot-loop';

export const statusHotLoop: Rule = {
  id: ID,
  group: 'writes',
  severity: 'warning',
  otherSeverities: ['hint'],
  lasts: 'while-repeating',
  summary: 'A controller keeps writing an object and makes no progress.',
  explanation: [
    'Within a minute, 20 writes in a row to the status or the metadata made no progress. They changed only timestamps, the request id in a message or the order of a list, or they only repeated earlier changes. Each write triggers the next reconcile. The setting `linger.loopWritesPerMinute` and the flag `--loop-writes` change the number.',
    'A counter that only climbs may be progress. It gets a hint when the object has been written that often for 5 minutes.',
    'These do not count: writes that make progress, Leases, fields that are named as heartbeats, and writes to built-in kinds by the controllers of Kubernetes itself.',
  ],
  fix: 'Write the status only when it has changed. Change `lastTransitionTime` only when the status of the condition changes. Keep request ids out of messages, and sort what comes from a Go map.',
  warnings: { repeats: check, onePerObject: true },
};

const FIXES = {
  timestamp:
    'Write the status only when it has changed, and update a timestamp only when the value that it belongs to has changed.',
  order: 'Sort the items before you write them. A Go map has another order each time.',
  id: 'Keep request ids and times out of the message. Log them instead.',
};

function check(input: RepeatsInput, earlier: readonly Finding[]): Finding[] {
  const { object, threshold } = input;
  // A controller that rewrites a spec changes the status and the metadata along with it.
  if (earlier.some(({ rule }) => rule === rewriteLoop.id)) return [];
  const writes = writesThatCount(object, input.writes);
  const loop = longestLoop(writes).filter(({ fields }) => fields.some(({ field }) => !isSpecField(field)));
  if (loop.length < threshold) return checkCounter(input, writes);

  const { field, noise, repeating, text } = describeLoop(loop, threshold);
  // A fight or a flapping condition on the same field is the more exact finding.
  if (earlier.some((finding) => repeating.includes(finding.field ?? ''))) return [];
  const { manager } = loop.at(-1) ?? {};
  const { rate, evidence } = rateOf(loop);
  return [
    repeatFinding(object, {
      rule: ID,
      message: `${text}, ${rate}${byManager(manager)}`,
      evidence: [{ text: evidence }, { text: 'Each write triggers another reconcile, which writes again.' }],
      field,
      manager,
      fixes: [{ text: FIXES[noise ?? 'timestamp'] }],
    }),
  ];
}

function checkCounter({ object, threshold, busyMs }: RepeatsInput, writes: RecentWrite[]): Finding[] {
  if (busyMs < LONG_BUSY_MS || writes.length < threshold) return [];
  const steps = writes.flatMap(({ fields }) => fields).filter(({ noise }) => !noise);
  const [first] = steps;
  if (!first || !steps.every((step) => !isSpecField(step.field) && climbs(step))) return [];
  const { manager } = writes.at(-1) ?? {};
  return [
    repeatFinding(object, {
      rule: ID,
      severity: 'hint',
      confidence: 'possible',
      message: `only a counter in ${first.field} climbs, ${rateOf(writes).rate}${byManager(manager)}`,
      evidence: [
        { text: `The object has been written ${threshold} times a minute or more for ${duration(busyMs)}.` },
        {
          text: 'That is progress if it counts work that is done, and a loop if it counts reconciles or retries.',
        },
      ],
      field: first.field,
      manager,
      fixes: [
        {
          text: 'If it counts reconciles or retries, make it a metric: each write triggers the next reconcile.',
        },
      ],
    }),
  ];
}

/** Whether a number rose, by itself or inside a text that is otherwise the same. */
function climbs({ from, to }: FieldStep): boolean {
  const [was = [], is = []] = [from, to].map((text) => text.split(/(\d+)/));
  return (
    was.length === is.length &&
    is.every((part, index) => part === was[index] || Number(part) > Number(was[index]))
  );
}
