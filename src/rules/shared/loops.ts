// Finds the writes that make no progress, for the rules about loops.
import type { KubeObject } from '../../model/objects.ts';
import type { FieldStep, FieldWrite, RecentWrite } from '../warning-inputs.ts';
import { isBuiltInWriter, writesByField } from './repeated-writes.ts';

/** Changes that may be progress get a hint once they have gone on for this long. */
export const LONG_BUSY_MS = 5 * 60_000;

/** Fields that are meant to change all the time. */
const HEARTBEAT = /heartbeat|renewTime|kubernetes\.io\/leader|cluster-autoscaler|last-?seen|last-?ping/i;

/** The changes from one value to another that a field made more than once. A counter that goes up and then down has none. */
function repeatedSteps(writes: readonly FieldWrite[]): Set<string> {
  const seen = new Set<string>();
  const repeated = new Set<string>();
  for (const step of writes.map(stepOf)) (seen.has(step) ? repeated : seen).add(step);
  return repeated;
}

function stepOf({ from, to }: FieldStep): string {
  return `${from} ${to}`;
}

/** Whether a field is in the spec, or in what a kind has in place of one, such as the data of a ConfigMap. */
export function isSpecField(field: string): boolean {
  return !/^(status|metadata)([.[]|$)/.test(field);
}

export function isInPodTemplate(field: string): boolean {
  return /^spec\.template\.(spec|metadata)\./.test(field);
}

/** The writes without their heartbeats, and without those that Kubernetes itself makes. */
export function writesThatCount(object: KubeObject, writes: readonly RecentWrite[]): RecentWrite[] {
  if (object.kind === 'Lease') return [];
  return writes.flatMap((write) => {
    const fields = write.fields.filter(({ field }) => !HEARTBEAT.test(field));
    // Nothing records who reordered a list, and the controllers of Kubernetes do that only to endpoints.
    const isReorder =
      write.manager === undefined &&
      !object.kind.startsWith('Endpoint') &&
      fields.every(({ noise, field }) => noise === 'order' && isSpecField(field));
    return fields.length > 0 && (isReorder || !isBuiltInWriter(object, write.manager))
      ? { ...write, fields }
      : [];
  });
}

/** The longest run of writes with no progress. A change of metadata alone does not end a run. */
export function longestLoop(writes: readonly RecentWrite[]): RecentWrite[] {
  const repeated = new Map(
    [...writesByField(writes)].map(([field, changes]) => [field, repeatedSteps(changes)]),
  );
  const makesNoProgress = (step: FieldStep): boolean =>
    step.noise !== undefined || repeated.get(step.field)?.has(stepOf(step)) === true;
  let longest: RecentWrite[] = [];
  let run: RecentWrite[] = [];
  for (const write of writes) {
    if (write.fields.every(makesNoProgress)) run.push(write);
    else if (!write.fields.every(({ field }) => field.startsWith('metadata.'))) run = [];
    if (run.length > longest.length) longest = run;
  }
  return longest;
}

export interface LoopSubject {
  /** The field that best shows the loop. */
  field: string;
  noise: FieldStep['noise'];
  /** The fields that keep returning to earlier values. */
  repeating: string[];
  text: string;
}

export function describeLoop(loop: readonly RecentWrite[], threshold: number): LoopSubject {
  const fields = [...writesByField(loop).values()].sort((a, b) => b.length - a.length);
  const frequent = fields.flatMap((writes) => (writes.length >= threshold / 2 ? (writes.at(-1) ?? []) : []));
  const repeating = frequent.filter(({ noise }) => !noise);
  // A timestamp often changes only because something else did.
  const { field = '', noise } =
    repeating[0] ?? frequent.find((write) => write.noise !== 'timestamp') ?? fields[0]?.[0] ?? {};
  const texts = {
    timestamp: `only the timestamp ${field} changes`,
    order: `only the order in ${field} changes`,
    id: `only an id or a time in ${field} changes`,
  };
  const text = noise ? texts[noise] : `${field} keeps returning to earlier values`;
  return { field, noise, repeating: repeating.map((write) => write.field), text };
}
