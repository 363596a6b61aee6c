// Helpers for the rules about repeated writes.
import type { Finding } from '../../model/findings.ts';
import { groupOf, isCustomGroup, refOf, type KubeObject } from '../../model/objects.ts';
import { count, duration } from '../../text/format.ts';
import type { FieldStep, FieldWrite, RecentWrite } from '../warning-inputs.ts';

/** Changes that may be progress get a hint once they have gone on for this long. */
export const LONG_BUSY_MS = 5 * 60_000;

/** Fields that are meant to change all the time. */
const HEARTBEAT = /heartbeat|renewTime|kubernetes\.io\/leader|cluster-autoscaler|last-?seen|last-?ping/i;

export function writesByField(writes: readonly RecentWrite[]): Map<string, FieldWrite[]> {
  const byField = new Map<string, FieldWrite[]>();
  for (const { time, manager, fields } of writes) {
    for (const { field, from, to, noise } of fields) {
      const earlier = byField.get(field) ?? [];
      earlier.push({ field, from, to, noise, time, manager });
      byField.set(field, earlier);
    }
  }
  return byField;
}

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

/** The name under which the slow repeats of one finalizer are kept. */
export function finalizerField(finalizer: string): string {
  return `metadata.finalizers[${finalizer}]`;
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

export function byManager(manager: string | undefined): string {
  return manager === undefined ? '' : ` by "${manager}"`;
}

/** `3 times in 10 min` */
export function timesIn(times: number, writes: readonly { time: number }[]): string {
  return `${count(times, 'time')} in ${duration(spanOf(writes))}`;
}

/** At least a second. */
function spanOf(writes: readonly { time: number }[]): number {
  return Math.max(1000, (writes.at(-1)?.time ?? 0) - (writes[0]?.time ?? 0));
}

export function isControlPlane(manager: string): boolean {
  return /^(kube-(controller-manager|apiserver|scheduler)|kubelet|kubelite|k3s)$/.test(manager);
}

/**
 * The controllers of Kubernetes itself only report what other objects do, so their repeated writes are normal.
 * For example, the usage of a quota changes with every Pod of a rollout.
 */
export function isBuiltInWriter(object: KubeObject, manager: string | undefined): boolean {
  return (manager === undefined || isControlPlane(manager)) && !isCustomGroup(groupOf(object.apiVersion));
}

/** `120 writes a minute`, and as evidence the number of writes and the time that they took. */
export function rateOf(writes: readonly { time: number }[]): { rate: string; evidence: string } {
  const span = spanOf(writes);
  const perMinute = Math.round((writes.length * 60_000) / span);
  return {
    rate: `${count(perMinute, 'write')} a minute`,
    evidence: `${count(writes.length, 'such write')} in ${duration(span)}.`,
  };
}

export function repeatFinding(
  object: KubeObject,
  finding: Omit<Finding, 'severity' | 'confidence'> & Partial<Finding>,
): Finding {
  return { severity: 'warning', confidence: 'confirmed', object: refOf(object), ...finding };
}
