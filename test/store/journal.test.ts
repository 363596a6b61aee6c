import { appendFileSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { appendJournal, journalPath, JournalReader, readJournal } from '../../src/store/journal.ts';

const object = { apiVersion: 'v1', kind: 'Pod', namespace: 'shop', name: 'web', uid: 'u' };
const entry = (id) => ({
  id,
  time: 1,
  context: 'lab',
  object,
  action: 'delete',
  outcome: 'deleted',
  text: 'Two\nlines é',
});

test('keeps entries in order, for each cluster, in a private file', () => {
  appendJournal('one', entry('a'));
  appendJournal('one', { ...entry('b'), backup: '/b.json' });
  expect(readJournal('one')).toEqual([entry('a'), { ...entry('b'), backup: '/b.json' }]);
  expect(readJournal('other')).toEqual([]);
  if (process.platform !== 'win32') expect(statSync(journalPath('one')).mode & 0o777).toBe(0o600);
});

test.each([
  ['a torn line', '{"format":1,"id":"to'],
  ['zeroed blocks', '\0\0\0'],
  ['a newer format', JSON.stringify({ ...entry('new'), format: 2 })],
  ['a line of another shape', '{"format":1,"id":7}'],
])('%s loses no other entry', (name, damage) => {
  appendJournal(name, entry('a'));
  appendFileSync(journalPath(name), damage);
  appendJournal(name, entry('b'));
  expect(readJournal(name).map(({ id }) => id)).toEqual(['a', 'b']);
});

test('reads a file that an editor saved with a byte order mark and CRLF', () => {
  appendJournal('edited', entry('a'));
  writeFileSync(journalPath('edited'), `\ufeff${readFileSync(journalPath('edited'), 'utf8').trim()}\r\n`);
  expect(readJournal('edited')).toEqual([entry('a')]);
});

test('a journal that cannot be read is an error, not an empty one', () => {
  mkdirSync(journalPath('folder'));
  expect(() => readJournal('folder')).toThrow('Could not read the journal');
});

test('a reader returns only new entries, waits for a half-written one, and starts again if the file is cut', () => {
  const reader = new JournalReader('growing');
  const ids = () => reader.readNew().map(({ id }) => id);
  const line = Buffer.from(`${JSON.stringify({ format: 1, ...entry('b') })}\n`);
  expect(ids()).toEqual([]);
  appendJournal('growing', entry('a'));
  appendFileSync(journalPath('growing'), line.subarray(0, -4));
  expect([ids(), ids()]).toEqual([['a'], []]);
  appendFileSync(journalPath('growing'), line.subarray(-4));
  expect([reader.readNew(), ids()]).toEqual([[entry('b')], []]);
  writeFileSync(journalPath('growing'), line);
  expect(ids()).toEqual(['b']);
});

test('an intent is one entry with its outcome, and has an unknown outcome without one', () => {
  const intent = (id, backup) => ({ ...entry(id), outcome: 'started', text: `Started ${id}.`, backup });
  for (const line of [intent('a'), intent('b', '/1'), intent('b', '/2'), { ...entry('c'), intent: 'a' }])
    appendJournal('intents', line);
  expect(readJournal('intents')).toMatchObject([
    entry('c'),
    { outcome: 'unknown', text: expect.stringMatching(/^Outcome unknown\. Started b\./), backup: '/2' },
  ]);
});
