import { expect, test } from 'vitest';
import { JsonDocuments } from '../../../src/store/json-records.ts';
import { event, open, openFile, story, widget } from './log.ts';
import { cliCell, queryResults, SHAPES, tableRow } from './shapes.ts';

const linesOf = (length: number): string[] =>
  Array.from({ length }, (_, index) => JSON.stringify(event(index ? 'patch' : 'create', widget(index + 1))));
const LINES = linesOf(7);
const STORY = ['uid-a: created', ...[1, 2, 3, 4, 5, 6].map((n) => `uid-a: spec.size ${n} → ${n + 1}`)];
const reasonsOf = ({ badLines }) => badLines.first.map(({ reason }) => reason);

test.each(Object.keys(SHAPES))('%s, cut short, has a bad line and what came before', async (shape) => {
  const whole = Buffer.from(SHAPES[shape](linesOf(30)));
  const source = await openFile(whole.subarray(0, 2 * Math.floor(whole.length * 0.44)));
  expect(source.badLines.count).toBe(1);
  expect(story(source).length).toBeGreaterThan(10);
  expect(story(source).length).toBeLessThan(30);
});

test.each(['', 'kube-apiserver-au', 'kube-apiserver-audit-1 '])(
  'an export that is cut after a timestamp and "%s" is cut short',
  async (rest) => {
    const source = await openFile(
      [...LINES, rest].map((line) => `2026-01-01T00:00:00.000Z ${line}`).join('\n'),
    );
    expect([story(source), reasonsOf(source)]).toEqual([STORY, ['the file is cut short']]);
  },
);

test('an array that lacks only its last bracket is cut short', async () => {
  const source = await openFile(`[\n${LINES.join(',\n')}`);
  expect(story(source)).toEqual(STORY);
  expect(source.badLines.first).toEqual([{ line: 8, reason: 'the file is cut short' }]);
});

test('damage in an array is named by its line, and never quoted', async () => {
  const source = await openFile(`[\n${LINES.with(2, '{"password": hunter2}').join(',\n')}\n]`);
  expect(story(source)).toEqual(STORY.slice(0, 2));
  expect(source.status.notices).toEqual([
    '1 line could not be read: line 4 (not JSON; the rest of the file was not read).',
  ]);
});

test('a log whose first line is damaged loses only that line', async () => {
  const source = await open([LINES[0].slice(0, 150), ...LINES]);
  expect([story(source), reasonsOf(source)]).toEqual([STORY, ['not JSON']]);
});

test.each(['lines, newest first', 'aws logs get-query-results'])(
  '%s is sorted beyond the reach of the reorder window',
  async (shape) => {
    const source = await openFile(SHAPES[shape](linesOf(2100)));
    const versions = [...source.history.allRows(undefined)].map((row) => Number(row.resourceVersion));
    expect(versions).toEqual(Array.from({ length: 2100 }, (_, index) => index + 1));
  },
);

test('events of one instant keep their order, whichever way the export runs', async () => {
  const [first, ...rest] = ['create', 'update', 'patch', 'delete'].map((verb) => event(verb));
  const events = [first, ...rest.map((each) => ({ ...each, stageTimestamp: rest[0].stageTimestamp }))];
  const expected = story(await open(events));
  expect(story(await open([events]))).toEqual(expected);
  expect(story(await open([events.toReversed()]))).toEqual(expected);
});

test('a document hands over each item as it ends, and keeps none', () => {
  const documents = new JsonDocuments(['events']);
  const push = (text: string) => documents.push(Buffer.from(text)).map(({ value }) => value);
  expect(push('{"events": [{"a": [1]}, {"b"')).toEqual([{ a: [1] }]);
  expect(push(': 2}], "other": [3]}')).toEqual([{ b: 2 }, { events: [], other: [3] }]);
});

test.each([
  ['nested too deeply', '['.repeat(2000)],
  ['longer than 32 MB', `["${'x'.repeat(33 * 2 ** 20)}`],
])('a document stops at an item that is %s', (fault, text) => {
  expect(new JsonDocuments([]).push(Buffer.from(text))).toMatchObject([
    { fault: expect.stringContaining(fault) },
  ]);
});

const page = (more = {}) => ({ events: LINES.map((message) => ({ message })), ...more });

test.each([
  ['a limit', queryResults(LINES, { statistics: { recordsMatched: 900 } }), 'returned 7 of 900 events'],
  ['a running query', queryResults(LINES, { status: 'Running' }), 'had not completed'],
  ['--max-items', JSON.stringify(page({ NextToken: 'eyJ' })), 'has more pages'],
  ['a truncated message', JSON.stringify([...LINES, LINES[0].slice(0, 99)]), 'message is cut short'],
])('an export that is incomplete because of %s says so', async (_name, text, reason) => {
  const source = await openFile(text);
  expect([story(source), reasonsOf(source)]).toEqual([STORY, [expect.stringContaining(reason)]]);
});

test('a page is complete once the next follows it', async () => {
  const source = await open([page({ nextToken: 'Bxk' }), { events: [] }]);
  expect([story(source), source.status.notices]).toEqual([STORY, []]);
});

test('the other logs of the control plane are left out, and are not bad lines', async () => {
  const others = Array(150).fill(
    '2026-01-01T00:00:00.000Z I0101 00:00:00.000000 11 controller.go:615] quota',
  );
  const source = await open([...others, ...LINES.map((line) => `2026-01-01T00:00:00.000Z ${line}`)]);
  expect([story(source), source.status.notices]).toEqual([
    STORY,
    ['Left out 150 messages from logs other than the audit log.'],
  ]);
});

test('says what AKS left out, and does not advise a policy that cannot be changed', async () => {
  const body = 'skipped-too-big-size-object';
  const skipped = event('patch', widget(2), { requestObject: body, responseObject: body });
  const source = await open([[event('create', widget(1)), skipped].map((each) => tableRow(each, cliCell))]);
  expect(source.history.detail(2)).not.toHaveProperty('sent');
  expect(source.status.notices).toEqual([
    expect.stringMatching(/result of 1 write is not in the log.*run "linger record"/),
    'AKS left a body out of 1 event, because it was too large.',
    expect.stringContaining('whom a user impersonated'),
  ]);
});

const GKE = {
  protoPayload: { serviceName: 'k8s.io', methodName: 'io.k8s.core.v1.pods.delete' },
  resource: { type: 'k8s_cluster' },
};

test.each([
  [
    'gcloud logging read',
    JSON.stringify([GKE], null, 2),
    /Cloud Logging.*request URL.*custom resources.*linger record/,
  ],
  ['a Cloud Logging sink', `${JSON.stringify(GKE)}\n`.repeat(200), /Cloud Logging/],
  ['a CSV export', 'TimeGenerated [UTC],AuditId,Stage\r\n1,2,3\r\n', /CSV export.*as JSON/],
  ['an empty export', '{\n  "events": []\n}', /list of events is empty/],
  [
    'another log',
    JSON.stringify({ events: [{ message: 'I0101 x' }] }),
    /1 log message.*kube-apiserver-audit/,
  ],
  ['a query for other fields', '{"results": [[{"field": "verb", "value": "get"}]]}', /left out @message/],
  ['a projection', '[{"AuditId": "1", "Verb": "delete"}]', /left out RequestUri/],
  ['the start of an export', '{\n  "events": [\n    {"mess', /cut short before its first entry/],
  ['damage before the first event', '[\n{"size": NaN}]', /line 2: not JSON/],
  ['other JSON', '{\n  "name": "linger"\n}', /neither a Linger recording nor/],
])('%s is refused with its cause', async (_name, text, message) => {
  await expect(openFile(text)).rejects.toThrow(message);
});
