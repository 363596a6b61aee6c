// What the rules about repeated writes share.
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

/** A field's steps from one value to another that it took more than once. Counting up and then down repeats none. */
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
 * Kubernetes' own controllers only mirror what other objects do: a quota's usage or a disruption budget swings with
 * every Pod of a rollout.
 */
export function isMirroring(object: KubeObject, manager: string | undefined): boolean {
  const own =
    manager === undefined ||
    /^(kube-(controller-manager|apiserver|scheduler)|kubelet|kubelite|k3s)$/.test(manager);
  return own && !isCustomGroup(groupOf(object.apiVersion));
}

/** `120 writes a minute`, and the count and span behind it. */
export function rateOf(writes: readonly { time: number }[]): { rate: string; evidence: string } {
  const span = (writes.at(-1)?.time ?? 0) - (writes[0]?.time ?? 0);
  const perMinute = Math.round((writes.length * 60_000) / Math.max(1000, span));
  return {
    rate: `${count(perMinute, 'write')} a minute`,
    evidence: `${count(writes.length, 'such write')} in ${duration(Math.max(1000, span))}.`,
  };
}

export function patternFinding(
  object: KubeObject,
  finding: Omit<Finding, 'severity' | 'confidence'>,
): Finding {
  return { severity: 'warning', confidence: 'confirmed', object: refOf(object), ...finding };
}
