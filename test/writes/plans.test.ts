import { expect, test } from 'vitest';
import { runBulk } from '../../src/async/bulk.ts';
import { orderedFixes } from '../../src/model/fixes.ts';
import { kubectlText } from '../../src/text/write-text.ts';
import { describeCause } from '../../src/writes/cause.ts';

test('a bulk run is bounded, survives a failure, and on cancel finishes only what has begun', async () => {
  const abort = new AbortController();
  const running = new Map();
  const progress = [];
  const results = runBulk([0, 1, 2, 3, 4, 5, 6], {
    run: (item) => running.set(item, Promise.withResolvers()).get(item).promise,
    failed: (_item, error) => error.message,
    cancelled: () => 'cancelled',
    signal: abort.signal,
    progress: (done) => progress.push(done),
  });
  await expect.poll(() => running.size).toBe(4);
  running.get(1).reject(new Error('broke'));
  await expect.poll(() => running.size).toBe(5);
  abort.abort();
  for (const { resolve } of running.values()) resolve('done');
  expect(await results).toEqual(['done', 'broke', 'done', 'done', 'done', 'cancelled', 'cancelled']);
  expect(progress).toEqual([1, 2, 3, 4, 5]);
});

const cause = (message, more) => ({
  rule: 'rule',
  severity: 'cause',
  confidence: 'likely',
  evidence: [],
  message,
  ...more,
});
const force = { text: 'Remove it', write: { action: 'remove-finalizer', finalizer: 'a' } };
const findings = [
  cause('Held by a', {
    finalizer: 'a',
    fixes: [force, { text: 'Wait' }],
    causes: [
      cause('Scaled to 0', {
        object: { kind: 'Widget', namespace: 'shop', name: 'child', uid: 'child' },
        fixes: [{ ...force }, { text: 'Logs', logs: {} }, { text: 'Scale up', command: ['kubectl'] }],
      }),
    ],
  }),
  cause('Held by b', { finalizer: 'b' }),
];

test('the root cause’s fixes come first, forcing last, and each once', () => {
  expect(orderedFixes(findings).map(({ fix }) => fix.text)).toEqual([
    'Logs',
    'Scale up',
    'Wait',
    'Remove it',
  ]);
});

test('a confirmation names the root cause of its own finalizer', () => {
  const removing = (finalizer) => ({ action: 'remove-finalizer', object: { uid: 'stuck' }, finalizer });
  expect(describeCause(findings, removing('a'))).toEqual({
    message: 'Widget shop/child: Scaled to 0 (likely).',
    saferFix: 'Scale up.',
    saferCommand: ['kubectl'],
  });
  expect(describeCause(findings, removing('b'))).toEqual({ message: 'Held by b (likely).' });
  expect(describeCause(findings, removing('c'))).toBeUndefined();
});

test('standard input is piped in each shell’s way', () => {
  const command = { argv: ['kubectl', '-f', '-'], input: `{"a":"it's"}` };
  expect(kubectlText(command)).toBe(`printf '%s' '{"a":"it'\\''s"}' | kubectl -f -`);
  expect(kubectlText(command, 'powershell')).toBe(`'{"a":"it''s"}' | kubectl -f -`);
});
