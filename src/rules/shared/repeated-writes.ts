// Helpers for the rules about repeated writes.
import type { Finding } from '../../model/findings.ts';
import { groupOf, isCustomGroup, refOf, type KubeObject } from '../../model/objects.ts';
import { count, duration } from '../../text/format.ts';
import type { RecentWrite } from '../warning-inputs.ts';

export type FieldWrite = RecentWrite['fields'][number] & Pick<RecentWrite, 'time' | 'manager'>;

export function writesByField(writes: readonly RecentWrite[]): Map<string, FieldWrite[]> {
  const byField = new Map<string, FieldWrite[]>();
  for (const { time, manager, fields } of writes) {
    for (const { field, from, to, timestamp } of fields) {
      const earlier = byField.get(field) ?? [];
      earlier.push({ field, from, to, timestamp, time, manager });
      byField.set(field, earlier);
    }
  }
  return byField;
}

/** The changes from one value to another that a field made more than once. A counter that goes up and then down has none. */
export function repeatedSteps(writes: readonly FieldWrite[]): Set<string> {
  const seen = new Set<string>();
  const repeated = new Set<string>();
  for (const step of writes.map(stepOf)) (seen.has(step) ? repeated : seen).add(step);
  return repeated;
}

export function stepOf({ from, to }: RecentWrite['fields'][number]): string {
  return `${from} ${to}`;
}

/**
 * The controllers of Kubernetes itself only report what other objects do, so their repeated writes are normal.
 * For example, the usage of a quota changes with every Pod of a rollout.
 */
export function isBuiltInWriter(object: KubeObject, manager: string | undefined): boolean {
  const builtIn =
    manager === undefined ||
    /^(kube-(controller-manager|apiserver|scheduler)|kubelet|kubelite|k3s)$/.test(manager);
  return builtIn && !isCustomGroup(groupOf(object.apiVersion));
}

/** `120 writes a minute`, and as evidence the number of writes and the time that they took. */
export function rateOf(writes: readonly { time: number }[]): { rate: string; evidence: string } {
  const span = (writes.at(-1)?.time ?? 0) - (writes[0]?.time ?? 0);
  const perMinute = Math.round((writes.length * 60_000) / Math.max(1000, span));
  return {
    rate: `${count(perMinute, 'write')} a minute`,
    evidence: `${count(writes.length, 'such write')} in ${duration(Math.max(1000, span))}.`,
  };
}

export function repeatFinding(
  object: KubeObject,
  finding: Omit<Finding, 'severity' | 'confidence'>,
): Finding {
  return { severity: 'warning', confidence: 'confirmed', object: refOf(object), ...finding };
}
