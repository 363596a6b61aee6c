import { expect, test, vi } from 'vitest';
import { iso, stage, T0, widget } from './stage.ts';

const a = widget('a');
const long = (ending) => `${'very '.repeat(30)}${ending}`;
const script = (line) => ['unchanged top', line, 'unchanged end'].join('\n');
const request = (writer, rest) => ({ request: { verb: 'update', writer, ...rest } });

/** One row of each kind, by name. */
async function rows(scope = 'object') {
  const s = stage();
  let object = widget('a', { spec: { image: 'shop:first', motto: long('old'), script: script('before') } });
  const change = (spec, options) =>
    s.write((object = { ...object, spec: { ...object.spec, ...spec } }), options);
  const ids = {
    created: s.write(object, { event: 'added', ...request({ manager: 'kubectl' }) }),
    status: change({ size: 1 }, request({ manager: 'tuner', subresource: 'status' })),
    unknown: change({ size: 2 }),
    motto: change({ motto: long('Ünïcode') }, request({ manager: 'poet', deduced: true })),
    script: change({ script: script('after') }, request({ user: 'alice', manager: 'vim' })),
    wide: change(
      { b: 1, c: 2, d: 3, e: 4, tls: { issuer: 'acme' } },
      { ...request({ manager: 'm' }), inferred: true },
    ),
    pruned: change(
      { size: 3 },
      request({ manager: 'm' }, { sent: { ...object, spec: { ...object.spec, size: 3, colour: 'mauve' } } }),
    ),
  };
  s.note(a, 'Failed: no quota', { writer: { manager: 'kubelet' }, detail: { message: 'in zone c' } });
  s.note(a, 'it broke', { kind: 'log', alarming: true });
  Object.assign(ids, { event: ids.pruned + 1, log: ids.pruned + 2 });
  s.flag(a, ids.status, {
    rule: 'default-overwrite',
    message: 'was reset',
    fixes: [{ text: 'Use a pointer.' }],
  });
  await s.open(scope === 'object' ? a : 'shop', scope);
  const found = async (search, query) => {
    const { items } = await s.list({ search, timeZone: 'UTC', ...query });
    return Object.keys(ids).filter((name) => items.some(({ key }) => key === String(ids[name])));
  };
  return { ...s, found };
}

test.for([
  ['writer unknown', ['unknown']],
  ['tuner · status', ['status']],
  ['tuner status', ['status']],
  ['poet (inferred)', ['motto']],
  ['inferred', ['motto', 'wide']],
  ['alice', ['script']],
  ['vim', ['script']],
  ['error log', ['log']],
  ['10:00:00.020', ['status']],
  ['Mar 1 10:00:00.03', ['unknown']],
  ['≤ 10:00', ['wide']],
  ['size 1 → 2', ['unknown']],
  ['size 1 -> 2', ['unknown']],
  ['was reset', ['status']],
  ['use a pointer', ['status']],
  // In the details only.
  ['very üNÏcode', ['motto']],
  ['very old', ['created', 'motto']],
  ['issuer: acme', ['wide']],
  ['mauve', ['pruned']],
  ['zone c', ['event']],
  // What a write left as it was does not find it, and neither does the name of a field of the whole object.
  ['shop:first', ['created']],
  ['unchanged end', ['created', 'script']],
  ['image', []],
  ["%' or _", []],
] as const)('%s is found in %j', async ([search, expected]) => {
  expect(await (await rows()).found(search)).toEqual(expected);
});

test('a time is looked for in the time zone of the page, if the engine knows it', async () => {
  expect(await (await rows()).found('15:30:00.020', { timeZone: 'Asia/Kolkata' })).toEqual(['status']);
  expect(await (await rows()).found('10:00:00.020', { timeZone: 'Asia/Kolkata' })).toEqual([]);
  expect(await (await rows()).found('tuner', { timeZone: 'Etc/Unknown' })).toEqual(['status']);
});

test('the object is found where the list has a column for it', async () => {
  expect(await (await rows('namespace')).found('Widget a tuner')).toEqual(['status']);
  expect(await (await rows()).found('Widget a')).toEqual([]);
});

test('nothing matches beside a gap, unless the gap itself does', async () => {
  const s = await rows();
  s.gap('Widget.example.com', T0 + 25, T0 + 5025);
  expect(await s.list({ search: 'nowhere' })).toMatchObject({ noMatch: true, items: [{ type: 'gap' }] });
  expect(await s.list({ search: 'watch expired' })).toMatchObject({ noMatch: false, matching: 0 });
  expect(await s.list({ search: 'tuner' })).toMatchObject({ noMatch: false, matching: 1 });
});

test('an inferred row is found, and a first row again once its full object is read', async () => {
  const s = stage();
  const metadata = { resourceVersion: '7', deletionTimestamp: iso(T0 + 5000) };
  s.write(widget('a', { metadata }), { event: 'listed', partial: true, after: 60_000 });
  await s.open(a);
  const types = async (search) => (await s.list({ search, timeZone: 'UTC' })).items.map(({ type }) => type);
  expect(await types('10:00:05 writer unknown deletion')).toEqual(['past']);
  expect(await types('mauve')).toEqual([]);
  s.write(widget('a', { metadata, spec: { colour: 'mauve' } }), { event: 'listed' });
  expect(await types('mauve')).toEqual(['listed']);
});

test('a long history is searched in steps, and says that nothing matches only at the end', async () => {
  const s = stage();
  const objects = ['a', 'b'].map((name) => widget(name));
  for (let turn = 0; turn < 1000; turn++)
    s.write(
      { ...objects[turn % 2], spec: { motto: long(`turn ${turn}.`) } },
      { event: turn < 2 ? 'added' : 'modified' },
    );
  await s.open('shop', 'namespace');
  let now = performance.now();
  const slow = vi.spyOn(performance, 'now').mockImplementation(() => (now += 30));
  const early = await s.list({ search: 'created' });
  const first = await s.list({ search: 'turn 500.' });
  slow.mockRestore();
  expect(early).toMatchObject({ searching: true, matching: 2 });
  expect(first).toMatchObject({ searching: true, noMatch: false });
  // The write that set the value, and the one that replaced it.
  await expect
    .poll(() => s.updates.findLast(({ list }) => list)?.list, { timeout: 50_000 })
    .toMatchObject({ searching: false, items: [{ key: '501' }, { key: '503' }] });
  expect(await s.list({ search: 'nowhere' })).toMatchObject({ searching: false, noMatch: true });
  expect(await s.list({ search: '499 x in 9 s' })).toMatchObject({ matching: 998, total: 2 });
});
