import { join } from 'node:path';
import { expect, test } from 'vitest';
import { privateFolder } from '../../src/store/home.ts';
import { overview } from '../../src/views/file-overview.ts';
import { TreeSnapshot } from '../../src/views/tree/snapshot.ts';
import { writeRecording } from '../capture/recordings.ts';
import { open } from '../explain/open-source.ts';
import { revision, widget } from '../model/objects.ts';

const named = (name, metadata = {}, rest = {}) =>
  widget(1, { metadata: { name, uid: name, ...metadata }, ...rest });
const stuck = (name) => named(name, { finalizers: ['a.io/x'], deletionTimestamp: new Date(0).toISOString() });
const warned = (name, uid = name) => named(name, { uid, finalizers: ['a.io/x', 'a.io/x'] });
const role = (name) => named(name, {}, { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role' });
const many = (length, make) => Array.from({ length }, (_, n) => make(`${make.name}-${n}`));
const names = ({ rows, more }) => [rows.map(({ object }) => object.name), more];

async function overviewOf(path) {
  return overview(new TreeSnapshot(await open({ kind: 'file', path })));
}

function overviewWith(objects) {
  const path = join(privateFolder('files'), `${crypto.randomUUID()}.linger`);
  writeRecording(
    path,
    objects.map((object) => revision(object, { event: 'listed' })),
  );
  return overviewOf(path);
}

test('the sample lists each scene before any other object, and no role or CRD', async () => {
  const { notable, others } = await overviewOf(join(import.meta.dirname, '../../media/sample.linger'));
  const rows = notable.rows.map(({ object, state }) => `${state} ${object.name}`);
  expect([rows.slice(0, 4).sort(), rows[4], rows.slice(5, 8).sort(), rows.slice(8), notable.more]).toEqual([
    ['stuck checkout', 'stuck invoices', 'stuck nightly-report', 'stuck shop'],
    'warning edge',
    ['warning menu', 'warning orders', 'warning prices'],
    ['plain web-0'],
    0,
  ]);
  expect(others.rows[0]).toMatchObject({
    object: { name: 'preview' },
    description: expect.stringMatching(/^deleted/),
  });
  expect(others.rows.map(({ object }) => object.kind).join()).not.toMatch(/Role|CustomResourceDefinition/);
});

test('many stuck objects leave room for one with a warning, and the rest is counted', async () => {
  const { notable, others } = await overviewWith([...many(30, role), ...many(25, stuck), warned('late')]);
  expect([notable.rows.length, notable.rows.at(-1).object.name, notable.more]).toEqual([11, 'late', 15]);
  expect(names(others)).toEqual([[], 30]);
});

test('a name that was used again is listed once, as its newest object', async () => {
  const { notable, others } = await overviewWith([warned('a', 'first'), warned('a', 'second')]);
  expect([notable.rows.map(({ object }) => object.uid), names(others)]).toEqual([['second'], [[], 0]]);
});

test('a file that has only roles lists them', async () => {
  expect(names((await overviewWith([role('reader')])).others)).toEqual([['reader'], 0]);
});
