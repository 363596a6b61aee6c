import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { AnswerLog } from '../../src/capture/answer-log.ts';
import { rootCauses } from '../../src/model/causes.ts';
import { privateFolder } from '../../src/store/home.ts';
import { MAX_ANSWER_BYTES, SavedAnswers } from '../../src/store/saved-answers.ts';
import { linger } from '../lab/cli.ts';
import { widget } from '../model/objects.ts';

const SAMPLE = join(import.meta.dirname, '../../media/sample.linger');
const sampleText = gunzipSync(readFileSync(SAMPLE)).toString();
const scan = async (file) => (await linger(['scan', '--from', file, '-o', 'json'])).json;
const causes = ({ findings }) =>
  rootCauses(findings.filter(({ severity }) => severity === 'cause')).map(
    ({ object, message, confidence }) => `${object.name}: ${message} (${confidence})`,
  );

/** The sample, with each answer about webhooks changed. */
function sampleWith(change) {
  const file = join(privateFolder('files'), `${crypto.randomUUID()}.linger`);
  const lines = sampleText
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  const changed = lines.map((line) =>
    line.about?.[0].startsWith('ValidatingWebhook') ? change(line) : line,
  );
  writeFileSync(file, changed.map((line) => `${JSON.stringify(line)}\n`).join(''));
  return file;
}

test('the sample gives the cause of each scene of the demo', async () => {
  const answer = await scan(SAMPLE);
  expect([...new Set(causes(answer))].sort()).toEqual([
    'checkout: Deployment ops/widget-operator is scaled to 0 (likely)',
    'invoices: Webhook buckets.policy.example.com cannot be reached (likely)',
    'nightly-report: Deployment ops/sample-operator is running, but has not removed stable.example.com/archive-logs (likely)',
    'web-0: Its grace period has not ended (confirmed)',
  ]);
  const others = answer.findings.filter(({ severity }) => severity !== 'cause');
  expect(others.map(({ rule, object }) => `${rule} ${object.name}`).sort()).toEqual([
    'default-overwrite menu',
    'finalizer-sent-to-status orders',
    'not-ready edge',
    'status-hot-loop prices',
  ]);
});

test('the sample has a healthy life, and no Lease that names the machine that made it', async () => {
  const { json } = await linger(['history', SAMPLE, 'environment/preview', '-o', 'json']);
  expect([json.changes.findLast(({ resourceVersion }) => resourceVersion).type, json.findings]).toEqual([
    'deleted',
    [],
  ]);
  for (const [, holder] of sampleText.matchAll(/"holderIdentity":"([^"]*)"/g))
    expect(holder).toMatch(/^(sample-operator|widget-operator|worker-1|$)/);
});

test('a recording of format 1 cannot tell what its dead webhook would show', async () => {
  const file = join(import.meta.dirname, '../store/fixtures/format-1.linger');
  const { stdout } = await linger(['scan', '--from', file]);
  expect(stdout).toMatch(
    /invoices \(.*\): cannot tell why .* stays.*\n +The admission webhooks could not be checked/,
  );
  expect(stdout).toContain('Deployment ops/widget-operator is scaled to 0 (likely)');
  expect(stdout).not.toContain('has not removed');
});

test.each([
  ['is damaged', (line) => ({ ...line, value: { ...line.value, items: [{ kind: 7 }] } }), true],
  ['has no value', (line) => ({ ...line, value: undefined }), true],
  ['is to a question of a later Linger', (line) => ({ ...line, question: 'constructor' }), false],
])('an answer that %s is not taken for an empty list', async (_name, change, isBadLine) => {
  const answer = await scan(sampleWith(change));
  expect(causes(answer)).toContainEqual(expect.stringMatching(/^nightly-report: Cannot tell why/));
  expect(answer.skipped.some(({ what }) => what === 'Part of the file')).toBe(isBadLine);
});

test('a reader holds only so many answers', () => {
  const answers = new SavedAnswers();
  const line = { type: 'answer', question: 'hasNamespace', value: true, skipped: [] };
  answers.add({ ...line, about: ['a'] }, MAX_ANSWER_BYTES);
  expect(() => answers.add({ ...line, about: ['b'] }, 1)).toThrow('larger than 128 MB');
});

test('equal answers share a line, and one that a reader would refuse is left out', () => {
  const log = new AnswerLog();
  const list = (...items) => ({ value: { items, complete: true, failed: [] }, skipped: [] });
  log.add('list', 'Widget a', list());
  log.add('list', 'Widget b', list());
  log.add('list', 'Widget c', list(widget(1, { spec: 'x'.repeat(33 * 2 ** 20) })));
  log.add('list', 'Widget d', list({ kind: 'Widget' }));
  expect(log.lines().map(({ about }) => about)).toEqual([['Widget a', 'Widget b']]);
});
