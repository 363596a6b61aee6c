import type { Confidence } from './findings.ts';

const SUREST_FIRST: Confidence[] = ['confirmed', 'likely', 'possible'];

/** Sorts the surest first. */
export function compareConfidence(a: Confidence, b: Confidence): number {
  return SUREST_FIRST.indexOf(a) - SUREST_FIRST.indexOf(b);
}

/** A conclusion is only as sure as its weakest step. */
export function lessSureOf(a: Confidence, b: Confidence): Confidence {
  return compareConfidence(a, b) > 0 ? a : b;
}

/** Starts the message of a finding that is no lead, since what would show the cause could not be read. */
export const CANNOT_TELL = 'Cannot tell why';
