import { expect, test } from 'vitest';
import {
  groupByFindings,
  groupWarnings,
  mergeFinalizers,
  oncePerName,
  rootCauses,
} from '../../src/model/causes.ts';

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

test.each([
  ['the same error about another name', 'cannot delete bucket b: request 91ab denied', 1],
  ['another error', 'cannot delete bucket b: it is not empty', 2],
])('two objects whose controller reports %s', (_name, error, groups) => {
  const failing = (name, text) => [
    cause('Cleanup fails', { object: { name }, evidence: [{ text: `Ready=False: "${text}"` }] }),
  ];
  const objects = [failing('a', 'cannot delete bucket a: request 77f0 denied'), failing('b', error)];
  expect(groupByFindings(objects, (each) => each)).toHaveLength(groups);
});

test('a cause that holds several finalizers is shown once, with the fixes for each', () => {
  const holding = (finalizer, message = 'Scaled to 0') =>
    cause(message, { finalizer, fixes: [{ text: 'Scale it up' }, { text: `Remove ${finalizer}` }] });
  expect(
    mergeFinalizers([holding('a.io/x'), holding('a.io/y'), holding('b.io/z', 'Webhook is down')]),
  ).toMatchObject([
    {
      message: 'Scaled to 0',
      evidence: [{ text: 'This holds the finalizers a.io/x, a.io/y' }],
      fixes: [{ text: 'Scale it up' }, { text: 'Remove a.io/x' }, { text: 'Remove a.io/y' }],
    },
    { message: 'Webhook is down', finalizer: 'b.io/z' },
  ]);
});

test('warnings about one field of one kind are one group, whichever list item they name', () => {
  const warning = (kind, field) => ({ rule: 'r', object: { apiVersion: 'v1', kind }, field });
  const warnings = [warning('A', 'ports[0].on'), warning('A', 'ports[1].on'), warning('B', 'ports[0].on')];
  expect(groupWarnings(warnings).map(({ members }) => members.length)).toEqual([2, 1]);
});

const refused = (answer) => ({ message: `the update keeps being refused (${answer})` });
test.each([
  ['the same fault', {}, {}, 1],
  ['other values in one field', { field: 'a', message: 'x → y' }, { field: 'a', message: 'z → y' }, 1],
  ['other numbers', { message: 'it stays at 1' }, { message: 'it stays at 2' }, 1],
  ['another field', { field: 'a' }, { field: 'b' }, 2],
  ['another writer', { field: 'a', manager: 'helm' }, { field: 'a', manager: 'operator' }, 2],
  ['another refusal', refused('403 Forbidden'), refused('422 Invalid'), 2],
  ['only a hint', {}, { severity: 'hint' }, 2],
])('a name that is created again with %s', (_name, earlier, later, count) => {
  const object = (uid) => ({ apiVersion: 'v1', kind: 'Pod', namespace: 'shop', name: 'web', uid });
  const warning = (uid, more) => cause('it is wrong', { severity: 'warning', object: object(uid), ...more });
  const kept = oncePerName([warning('earlier', earlier), warning('later', later)]);
  expect(kept.map((each) => each.object.uid)).toEqual(['earlier', 'later'].slice(-count));
});
