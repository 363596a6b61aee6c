import type { Finding } from '../../model/findings.ts';
import {
  isMirroring,
  patternFinding,
  rateOf,
  repeatedSteps,
  stepOf,
  writesByField,
} from '../shared/repeated-writes.ts';
import type { RecentWrite, RepeatsInput } from '../warning-inputs.ts';

/** Fields whose job is to tick. */
const HEARTBEAT = /heartbeat|renewTime|kubernetes\.io\/leader|cluster-autoscaler|last-?seen|last-?ping/i;

/** `explained` are fields for which a fight or a flap has been found, which says more than a loop would. */
export function statusHotLoop(
  { object, writes, threshold }: RepeatsInput,
  explained: readonly string[],
): Finding[] {
  if (object.kind === 'Lease') return [];
  const repeated = new Map(
    [...writesByField(writes)].map(([field, changes]) => [field, repeatedSteps(changes)]),
  );
  const goesNowhere = (change: RecentWrite['fields'][number]): boolean =>
    change.timestamp || repeated.get(change.field)?.has(stepOf(change)) === true;

  // The longest run that no real progress interrupts. Someone else's new label neither counts nor interrupts.
  let longest: RecentWrite[] = [];
  let run: RecentWrite[] = [];
  for (const write of writes) {
    const fields = write.fields.filter(({ field }) => !HEARTBEAT.test(field));
    if (fields.length === 0 || isMirroring(object, write.manager)) continue;
    if (fields.every(goesNowhere)) run.push({ ...write, fields });
    else if (!fields.every(({ field }) => field.startsWith('metadata.'))) run = [];
    if (run.length > longest.length) longest = run;
  }
  if (longest.length < threshold) return [];

  const fields = [...writesByField(longest)].sort(([, a], [, b]) => b.length - a.length);
  const circling = fields
    .filter(([, changes]) => !changes[0]?.timestamp && changes.length >= threshold / 2)
    .map(([field]) => field);
  if (circling.some((field) => explained.includes(field))) return [];
  const field = circling[0] ?? fields[0]?.[0] ?? '';
  const { manager } = longest.at(-1) ?? {};
  const { rate, evidence } = rateOf(longest);
  return [
    patternFinding(object, {
      rule: 'status-hot-loop',
      message: `${rate}${manager === undefined ? '' : ` by "${manager}"`} ${circling.length > 0 ? `take ${field} round in a circle` : `change nothing but the timestamp ${field}`}`,
      evidence: [{ text: evidence }, { text: 'Each write wakes the controller for the next.' }],
      field,
      manager,
      fixes: [
        {
          text: 'Write the status only when it differs, and move a timestamp only when what it dates has changed.',
        },
      ],
    }),
  ];
}
