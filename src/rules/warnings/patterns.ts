// What the rules about repeated writes share.
import type { Finding } from '../../core/findings.ts';
import { refOf, type KubeObject } from '../../core/objects.ts';
import { count, duration } from '../../core/text.ts';
import type { RecentWrite } from './facts.ts';

export type FieldWrite = RecentWrite['fields'][number] & Pick<RecentWrite, 'time' | 'manager'>;

export function writesByField(writes: readonly RecentWrite[]): Map<string, FieldWrite[]> {
  const byField = new Map<string, FieldWrite[]>();
  for (const { time, manager, fields } of writes) {
    for (const change of fields) {
      const earlier = byField.get(change.field) ?? [];
      earlier.push({ ...change, time, manager });
      byField.set(change.field, earlier);
    }
  }
  return byField;
}

/** The values that a field held more than once. */
export function repeatedValues(writes: readonly FieldWrite[]): Set<string> {
  const seen = new Set([writes[0]?.from]);
  const repeated = new Set<string>();
  for (const { to } of writes) (seen.has(to) ? repeated : seen).add(to);
  return repeated;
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
