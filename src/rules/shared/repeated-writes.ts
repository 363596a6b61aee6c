// Helpers for the rules about repeated writes.
import type { Finding } from '../../model/findings.ts';
import { groupOf, isCustomGroup, refOf, type KubeObject } from '../../model/objects.ts';
import { count, duration } from '../../text/format.ts';
import type { FieldWrite, RecentWrite } from '../warning-inputs.ts';

/** Several rules ask about the same writes. */
const grouped = new WeakMap<readonly RecentWrite[], ReadonlyMap<string, FieldWrite[]>>();

export function writesByField(writes: readonly RecentWrite[]): ReadonlyMap<string, FieldWrite[]> {
  const known = grouped.get(writes);
  if (known) return known;
  const byField = new Map<string, FieldWrite[]>();
  grouped.set(writes, byField);
  for (const { time, manager, fields } of writes) {
    for (const { field, from, to, noise } of fields) {
      const earlier = byField.get(field) ?? [];
      earlier.push({ field, from, to, noise, time, manager });
      byField.set(field, earlier);
    }
  }
  return byField;
}

/** The name under which the slow repeats of one finalizer are kept. */
export function finalizerField(finalizer: string): string {
  return `metadata.finalizers[${finalizer}]`;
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
