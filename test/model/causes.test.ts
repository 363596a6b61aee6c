import { expect, test } from 'vitest';
import { groupByFindings, groupWarnings, rootCauses } from '../../src/model/causes.ts';

const cause = (message, more) => ({
  rule: 'r',
  severity: 'cause',
  confidence: 'likely',
  message,
  evidence: [],
  ...more,
});
const down = cause('Scaled to 0');

test('root causes are the ends of the chains, each once, and never a warning', () => {
  const other = cause('Webhook is down');
  const findings = [
    cause('Waiting', { causes: [down, { ...down }] }),
    cause('x', { severity: 'warning' }),
    other,
  ];
  expect(rootCauses(findings)).toEqual([down, other]);
});

test.each([
  ['other evidence', [{ ...down, evidence: [{ text: 'other' }], object: { uid: 'b' } }], 1],
  ['another confidence', [{ ...down, confidence: 'possible' }], 2],
  ['another finalizer', [{ ...down, finalizer: 'b' }], 2],
  ['a second cause', [down, cause('Webhook is down')], 2],
  ['a deeper cause', [{ ...down, causes: [cause('Evicted')] }], 2],
])('an object with %s', (_name, findings, groups) => {
  expect(groupByFindings([[down], findings], (each) => each)).toHaveLength(groups);
});

test('warnings about one field of one kind are one group, whichever list item they name', () => {
  const warning = (kind, field) => ({ rule: 'r', object: { apiVersion: 'v1', kind }, field });
  const warnings = [warning('A', 'ports[0].on'), warning('A', 'ports[1].on'), warning('B', 'ports[0].on')];
  expect(groupWarnings(warnings).map(({ members }) => members.length)).toEqual([2, 1]);
});
