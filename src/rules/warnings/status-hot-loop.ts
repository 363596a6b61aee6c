import type { Finding } from '../../model/findings.ts';
import type { Rule } from '../rule.ts';
import {
  isBuiltInWriter,
  rateOf,
  repeatedSteps,
  repeatFinding,
  stepOf,
  writesByField,
} from '../shared/repeated-writes.ts';
import type { RecentWrite, RepeatsInput } from '../warning-inputs.ts';

const ID = 'status-hot-loop';

export const statusHotLoop: Rule = {
  id: ID,
  group: 'writes',
  severity: 'warning',
  lasts: 'while-repeating',
  summary: 'A controller keeps writing an object and makes no progress.',
  explanation: [
    'Within a minute, 20 writes in a row changed only timestamps, or only repeated earlier changes. Each write triggers the next reconcile. The setting `linger.loopWritesPerMinute` and the flag `--loop-writes` change the number.',
    'These do not count: writes that make progress, Leases, fields that are named as heartbeats, and writes to built-in kinds by the controllers of Kubernetes itself.',
  ],
  fix: 'Write the status only when it has changed. Change `lastTransitionTime` only when the status of the condition changes.',
  warnings: { repeats: check, onePerObject: true },
};

/** Fields that are meant to change all the time. */
const HEARTBEAT = /heartbeat|renewTime|kubernetes\.io\/leader|cluster-autoscaler|last-?seen|last-?ping/i;

function check({ object, writes, threshold }: RepeatsInput, earlier: readonly Finding[]): Finding[] {
  if (object.kind === 'Lease') return [];
  const repeated = new Map(
    [...writesByField(writes)].map(([field, changes]) => [field, repeatedSteps(changes)]),
  );
  const makesNoProgress = (change: RecentWrite['fields'][number]): boolean =>
    change.timestamp || repeated.get(change.field)?.has(stepOf(change)) === true;

  // Finds the longest run of writes with no progress. A change of metadata alone neither counts nor ends a run.
  let longest: RecentWrite[] = [];
  let run: RecentWrite[] = [];
  for (const write of writes) {
    const fields = write.fields.filter(({ field }) => !HEARTBEAT.test(field));
    if (fields.length === 0 || isBuiltInWriter(object, write.manager)) continue;
    if (fields.every(makesNoProgress)) run.push({ ...write, fields });
    else if (!fields.every(({ field }) => field.startsWith('metadata.'))) run = [];
    if (run.length > longest.length) longest = run;
  }
  if (longest.length < threshold) return [];

  const fields = [...writesByField(longest)].sort(([, a], [, b]) => b.length - a.length);
  const repeating = fields
    .filter(([, changes]) => !changes[0]?.timestamp && changes.length >= threshold / 2)
    .map(([field]) => field);
  // A fight or a flapping condition on the same field is the more exact finding.
  if (earlier.some(({ field = '' }) => repeating.includes(field))) return [];
  const field = repeating[0] ?? fields[0]?.[0] ?? '';
  const { manager } = longest.at(-1) ?? {};
  const { rate, evidence } = rateOf(longest);
  return [
    repeatFinding(object, {
      rule: ID,
      message: `${repeating.length > 0 ? `${field} keeps returning to earlier values` : `only the timestamp ${field} changes`}, ${rate}${manager === undefined ? '' : ` by "${manager}"`}`,
      evidence: [{ text: evidence }, { text: 'Each write triggers another reconcile, which writes again.' }],
      field,
      manager,
      fixes: [
        {
          text: 'Write the status only when it has changed, and update a timestamp only when the value that it belongs to has changed.',
        },
      ],
    }),
  ];
}
