// Keys by which the page, the extension host and the engine name the same thing.
import type { Finding, Fix } from './findings.ts';

/** Stays the same while ages and counts in the wording move on. */
export function findingKey({ rule, object, finalizer, field }: Finding): string {
  return JSON.stringify([rule, object?.uid, finalizer, field]);
}

export function fixKey({ write, command, logs }: Fix): string {
  return JSON.stringify([write, command, logs]);
}

/** The key of the row or fold that a line belongs to. */
export function ownerKey(key: string): string {
  return key.replace(/\/.*/, '');
}
