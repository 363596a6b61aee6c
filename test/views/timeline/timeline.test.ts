import { describe, expect, test } from 'vitest';
import { categoryBit } from '../../../src/model/history.ts';
import { isStuck, refOf } from '../../../src/model/objects.ts';
import { History } from '../../../src/store/history.ts';
import { iso, stage, T0, widget } from './stage.ts';

const words = ({ items }) => items.map(({ phrases }) => phrases.join('; '));
const ready = (status, rest) => ({ status: { conditions: [{ type: 'Ready', status, ...rest }] } });
const drawn = ({ lanes }) =>
  Object.fromEntries(
    lanes.map(({ name, segments }) => [
      name,
      segments.map(({ value, inferred }) => (inferred ? `(${value})` : value)),
    ]),
  );
const a = widget('a');
const held = { finalizers: ['example.com/cleanup'] };

async function life() {
  const s = stage();
  const rows = [
    s.write(widget('a', { spec: { size: 1 } }), { event: 'added' }),
    s.write(widget('a', { spec: { size: 1 }, metadata: held })),
    s.write(widget('a', { spec: { size: 2 }, metadata: held })),
  ];
  s.note(a, 'Failed: no quota', { alarming: true });
  await s.open(a);
  return { ...s, rows };
}

function loop(s, writes) {
  s.write(widget('a', ready('False')), { event: 'added' });
  return Array.from({ length: writes }, (_, index) =>
    s.write(widget('a', ready(index % 2 ? 'False' : 'True'))),
  );
}

describe('the list', () => {
  test('filters and searches, but never hides a gap', async () => {
    const s = await life();
    s.gap('Widget.example.com', T0 + 25, T0 + 5025);
    s.gap('Pod', T0 + 11, T0 + 12);
    const gap = 'gap of 5 s: writes may be missing; the watch expired';
    expect(words(await s.list({ categories: categoryBit('finalizers') }))).toEqual([
      '+ finalizer example.com/cleanup',
      gap,
    ]);
    expect(words(await s.list({ search: 'SPEC.SIZE' }))).toEqual([gap, 'spec.size 1 → 2']);
    expect(await s.list({ flagged: true })).toMatchObject({
      matching: 1,
      rows: 4,
      items: [{ type: 'gap' }, { type: 'event' }],
    });
  });

  test('pushes a new row unasked, into a search too, and holds it back while paused', async () => {
    const s = await life();
    const { latest } = await s.list({ search: 'size', start: 'end' });
    s.write(widget('a', { spec: { size: 3 }, metadata: held }));
    await expect
      .poll(() => s.updates.flatMap(({ list }) => (list ? words(list) : [])))
      .toEqual(['spec.size 1 → 2', 'spec.size 2 → 3']);
    expect(await s.list({ until: latest })).toMatchObject({ total: 4, waiting: 1 });
  });

  test('puts a late Event where it happened, and keeps revisions in order when the clock goes back', async () => {
    const s = await life();
    await s.list();
    s.note(a, 'Scheduled', { time: T0 + 15 });
    s.write(widget('a', { spec: { size: 3 }, metadata: held }), { after: -60_000 });
    expect((await s.list()).items.map(({ type }) => type)).toEqual([
      'created',
      'event',
      'changed',
      'changed',
      'event',
      'changed',
    ]);
  });

  test('shows a finding and its fix under the row that did it, unless it is muted', async () => {
    const s = await life();
    s.flag(a, s.rows[1], {
      rule: 'default-overwrite',
      message: 'reset',
      fixes: [{ text: 'Use a pointer.' }],
    });
    expect(words(await s.list()).slice(1, 4)).toEqual([
      '+ finalizer example.com/cleanup',
      'reset',
      'Use a pointer.',
    ]);
    s.source.settings = { ...s.source.settings, mutedRules: ['default-overwrite'] };
    s.source.notify({ type: 'all' });
    expect(words(await s.list())).not.toContain('reset');
  });

  test('folds a loop into one row with its finding, and opens it to reveal a write', async () => {
    const s = stage();
    const rows = loop(s, 1000);
    s.flag(a, rows[19], { rule: 'condition-flapping', message: 'Ready flaps' });
    await s.open(a);
    expect((await s.list()).items).toMatchObject([
      { type: 'created' },
      { fold: { size: 1000, open: false } },
      { phrases: ['Ready flaps'] },
    ]);
    const page = await s.list({}, rows[700]);
    expect(page).toMatchObject({ total: 1003, revealed: { expanded: [`f${rows[0]}`] } });
    expect(page.items).toHaveLength(100);
    expect(page.items[page.revealed.index - page.start]).toMatchObject({
      key: String(rows[700]),
      parent: { key: `f${rows[0]}`, index: 1 },
    });
  });
});

describe('a journal entry', () => {
  const byLinger = { request: { verb: 'patch', writer: { manager: 'linger' } } };
  const entry = (s, text, outcome) => s.note(a, text, { kind: 'journal', detail: { outcome } });

  test.for(['before', 'after'])('follows its write, if it is stored %s that', async (when) => {
    const s = await life();
    const time = (s.source.clock += 10);
    const restored = () => s.note(a, 'Restored', { kind: 'journal', time, detail: { outcome: 'restored' } });
    if (when === 'before') restored();
    await s.list();
    s.write(widget('a', { spec: { size: 3 }, metadata: held }));
    s.write(widget('a', { spec: { size: 1 }, metadata: held }), byLinger);
    s.write(widget('a', { spec: { size: 2 }, metadata: held }));
    if (when === 'after') restored();
    const page = await s.list();
    expect(words(page).slice(4)).toEqual([
      'spec.size 2 → 3',
      'spec.size 3 → 1',
      'Restored',
      'spec.size 1 → 2',
    ]);
    expect(page.items[6].time).toBe(page.items[5].time);
  });

  test('follows its own removal, when two are sent before the first is seen', async () => {
    const s = stage();
    s.write(widget('a', { metadata: { finalizers: ['x', 'y'] } }), { event: 'added' });
    s.source.clock += 10;
    for (const name of ['x', 'y']) entry(s, `Removed ${name}`, 'removed');
    for (const finalizers of [['y'], []]) s.write(widget('a', { metadata: { finalizers } }));
    await s.open(a);
    expect(words(await s.list()).slice(1)).toEqual([
      '− finalizer x',
      'Removed x',
      '− finalizer y',
      'Removed y',
    ]);
  });

  test.for([
    ['its write failed', 'failed', 10],
    ['the next removal is much later', 'removed', 60_000],
  ] as const)('stays where it is if %s', async ([, outcome, after]) => {
    const s = await life();
    s.source.clock += 10;
    entry(s, 'entry', outcome);
    s.write(widget('a', { spec: { size: 2 } }), { after });
    expect(words(await s.list()).slice(-2)).toEqual(['entry', '− finalizer example.com/cleanup']);
  });
});

test('a second write within a second has its writer, though the creator still claims the map around it', async () => {
  const s = stage();
  const managedFields = [
    { manager: 'kubectl-create', time: iso(T0), fieldsV1: { 'f:spec': {} } },
    { manager: 'loop', time: iso(T0), fieldsV1: { 'f:spec': { 'f:turn': {} } } },
  ];
  for (const turn of [1, 2]) s.write(widget('a', { metadata: { managedFields }, spec: { turn } }));
  await s.open(a);
  expect((await s.list()).items.at(-1).writer.manager).toBe('loop');
});

describe('lanes', () => {
  test('stay bounded for a flapping condition, and come apart when zoomed', async () => {
    const s = stage();
    loop(s, 1000);
    await s.open(a);
    const { objects, activity } = await s.chart();
    const { segments } = objects[0].lanes[1];
    expect(segments.length).toBeLessThan(40);
    expect(segments.reduce((sum, { changes }) => sum + changes, 0)).toBe(1001);
    expect(activity.length).toBeLessThanOrEqual(161);
    const zoomed = await s.chart({ zoom: { from: T0 + 1005, to: T0 + 1025 } });
    expect(drawn(zoomed.objects[0])).toEqual({
      life: ['live'],
      'condition:Ready': ['True', 'False', 'True'],
    });
  });

  test('stay as they were at a pause, whatever is written, listed or missed after it', async () => {
    const s = await life();
    await s.api.timelineClose({ view: 'view' });
    await s.open('shop', 'namespace');
    const pause = { until: (await s.list()).latest, time: s.source.clock };
    const zoom = { from: T0 + 15, to: T0 + 25 };
    const before = [await s.chart(), await s.chart({ zoom })];
    s.write(widget('a', { metadata: { ...held, deletionTimestamp: iso(T0) }, ...ready('False') }));
    s.write(widget('b'), { event: 'listed' });
    s.gap('Widget.example.com', s.source.clock, s.source.clock + 5000);
    expect([await s.chart({ pause }), await s.chart({ pause, zoom })]).toEqual(before);
    expect(await s.list({ until: pause.until })).toMatchObject({ rows: 4, waiting: 3 });
    expect((await s.chart()).objects).toHaveLength(2);
  });

  test('show the wait after a loop that has stopped, though no change says so', async () => {
    const s = stage();
    loop(s, 20);
    await s.open(a);
    expect((await s.chart()).axis.spans.at(-1).idle).toBe(false);
    s.source.clock += 60_000;
    await expect
      .poll(() => s.updates.findLast(({ chart }) => chart)?.chart.axis.spans.at(-1), { timeout: 30_000 })
      .toMatchObject({ idle: true });
  });

  test('draw the past as inferred, and gain conditions when the full object is read', async () => {
    const s = stage();
    const metadata = { ...held, resourceVersion: '7', deletionTimestamp: iso(T0 + 5000) };
    s.write(widget('a', { metadata }), { event: 'listed', partial: true, after: 60_000 });
    expect((await s.open(a)).notes).toEqual([expect.stringContaining('metadata was read')]);
    s.write(widget('a', { metadata, ...ready('False', { lastTransitionTime: iso(T0 + 6000) }) }), {
      event: 'listed',
    });
    expect(drawn((await s.chart()).objects[0])).toEqual({
      life: ['(live)', '(terminating)', 'terminating'],
      'finalizer:example.com/cleanup': ['(held)', 'held'],
      'condition:Ready': ['(False)', 'False'],
    });
    expect(words(await s.list())).toEqual([
      'created',
      '+ finalizer example.com/cleanup',
      'deletion requested',
      'Ready became False',
      'first seen, already terminating',
    ]);
    await expect.poll(() => s.updates.find(({ head }) => head)?.head.notes).toEqual([]);
  });

  test('of a namespace are those of a few objects, terminating ones first', async () => {
    const s = stage();
    s.write(widget('stuck', { metadata: { ...held, deletionTimestamp: iso(T0) } }), { event: 'listed' });
    for (let index = 0; index < 30; index++) s.write(widget(`w${index}`), { event: 'added' });
    s.write(widget('other', { metadata: { namespace: 'ops' } }), { event: 'added' });
    await s.open('shop', 'namespace');
    const { objects, moreObjects } = await s.chart();
    expect([objects[0].object.name, objects.length, moreObjects]).toEqual(['stuck', 12, 19]);
  });
});

test('a family takes in an adopted object with its earlier rows', async () => {
  const s = stage();
  s.write(widget('child'), { event: 'added' });
  s.write(a, { event: 'added' });
  await s.open(a, 'family');
  expect((await s.list()).total).toBe(1);
  s.write(widget('child', { metadata: { ownerReferences: [refOf(a)] } }));
  expect((await s.list()).items.map(({ object, type }) => `${object.name} ${type}`)).toEqual([
    'child created',
    'a created',
    'child changed',
  ]);
});

test('the finding of a row offers its write only while the object exists', async () => {
  const { write, flag, open, detail } = stage();
  const object = widget('a');
  const row = write(object, { event: 'added' });
  const fixes = [{ text: 'Use a pointer' }, { text: 'Restore', write: { object: refOf(object) } }];
  flag(object, row, { rule: 'default-overwrite', message: 'Reset', fixes });
  await open(object);
  const offered = async () => (await detail(row)).findings[0].fixes;
  expect(await offered()).toEqual(fixes);
  write(object, { event: 'deleted' });
  expect(await offered()).toEqual([fixes[0]]);
});

test('a new object with the same name has its own timeline, with a link', async () => {
  const s = await life();
  s.write(a, { event: 'deleted' });
  s.write(widget('a', { metadata: { uid: 'again' } }), { event: 'added' });
  expect(await s.open(a)).toMatchObject({
    life: { gone: T0 + 40 },
    finalizers: [],
    sameName: [{ object: { uid: 'again' }, later: true }],
  });
  expect((await s.list()).items.at(-1).type).toBe('deleted');
});

describe('a row', () => {
  test('opens its field diff, and any two open as YAML, older first', async () => {
    const s = await life();
    const row = s.write(
      widget('a', {
        spec: { size: 2, tls: { on: 'no' } },
        metadata: { finalizers: [...held.finalizers, 'b'] },
      }),
    );
    expect((await s.detail(row)).changes).toEqual([
      {
        field: 'metadata.finalizers',
        blocks: [
          { type: 'same', text: 'example.com/cleanup' },
          { type: 'added', text: 'b' },
        ],
      },
      { field: 'spec.tls', absent: 'from', blocks: [{ type: 'added', text: '"on": "no"' }] },
    ]);
    const { left, right } = await s.compare(s.rows[0], row);
    expect([left.text, right.text]).toEqual([
      expect.stringContaining('size: 1'),
      expect.stringContaining('size: 2'),
    ]);
    await expect(s.detail(999)).rejects.toThrow('no longer in the history');
  });

  test.each([
    ['update', widget('a', { metadata: held, spec: {} }), ['metadata.finalizers', 'spec.preload']],
    ['patch', { metadata: held, spec: { gone: null } }, ['metadata.finalizers']],
    ['patch', [{ op: 'add', path: '/spec/x', value: 1 }], []],
  ])('from an audited %s says what was not stored as sent', async (verb, sent, fields) => {
    const s = await life();
    const row = s.write(widget('a', { spec: { preload: true } }), {
      request: { verb, sent, writer: { user: 'alice' } },
    });
    const { item, request } = await s.detail(row);
    expect(item.writer.user).toBe('alice');
    expect(request.differences.map(({ field }) => field)).toEqual(fields);
    expect(request.stored).toContain('preload: true');
  });

  const proxied = { apiVersion: 'example.com/v1', contentType: 'application/json', code: 200, warnings: [] };
  const stored = widget('b', { spec: { preload: true } });
  const secret = { ...widget('b'), apiVersion: 'v1', kind: 'Secret' };
  const sent = widget('b', { spec: {} });
  const protobuf = { ...proxied, contentType: 'application/vnd.kubernetes.protobuf' };

  test.for([
    ['an audit log', stored, { sent }, ['includes the defaults'], ['spec.preload']],
    ['the proxy', stored, { sent, proxied }, [], ['spec.preload']],
    [
      'another version',
      stored,
      { sent, proxied: { ...proxied, apiVersion: 'example.com/v2' } },
      ['not compared'],
    ],
    ['a Scale', stored, { sent: { kind: 'Scale', spec: { replicas: 1 } }, proxied }, []],
    [
      'protobuf',
      stored,
      { proxied: protobuf },
      ['as protobuf, which Linger does not decode, so it is shown by its stored result'],
    ],
    ['a Secret', secret, { proxied: protobuf }, ['only the metadata of a Secret']],
  ])('of an update says what its body can show: %s', async ([, object, fields, notes, differences]) => {
    const s = stage();
    const row = s.write(object, { request: { verb: 'update', writer: {}, ...fields } });
    await s.open(object);
    const detail = await s.detail(row);
    expect(detail.notes).toEqual(notes.map((note) => expect.stringContaining(note)));
    expect(detail.request.differences?.map(({ field }) => field)).toEqual(differences);
  });

  test('of a write that changed nothing compares its body with the revision before it', async () => {
    const s = stage();
    s.write(stored);
    const detail = { verb: 'update', writer: {}, sent, proxied, unchanged: true };
    s.note(stored, 'update changed nothing', { kind: 'request', detail });
    s.write(widget('b', { spec: { preload: false } }));
    await s.open(stored);
    const { key } = (await s.list()).items.find(({ type }) => type === 'request');
    expect((await s.detail(key)).request.differences).toMatchObject([
      { field: 'spec.preload', absent: 'from' },
    ]);
    expect((await s.compare(Number(key), 'sent')).right.text).toContain('preload: true');
  });
});

test('a view follows its subject until it is closed, and survives a replaced history', async () => {
  const s = await life();
  await s.list();
  s.source.history = new History('memory');
  s.source.notify({ type: 'history-reset' });
  await expect.poll(() => s.updates.slice(0, 3)).toContainEqual(expect.objectContaining({ reset: true }));
  expect((await s.list()).total).toBe(0);
  await s.api.timelineHide({ view: 'view' });
  await s.open(a);
  expect(s.source.followers).toBe(1);
  await s.api.timelineClose({ view: 'view' });
  expect(s.source.followers).toBe(0);
  await expect(s.list()).rejects.toThrow('no longer open');
});

test('a digest is plain lines with no secret in them', async () => {
  const s = stage();
  s.write(widget('a', { spec: { password: 'hunter1', apiKey: 111111 } }), { event: 'added' });
  const row = s.write(
    widget('a', {
      spec: { password: 'hunter2', apiKey: 222222, size: 3, pod: { env: [{ name: 'X', value: 'hunter3' }] } },
    }),
  );
  s.flag(a, row, { rule: 'field-fight', field: 'spec.password', message: 'hunter1 or hunter2' });
  s.note(a, 'Failed:\u001b[2J\rpostgres://me:hunter4@db');
  const lines = await s.api.historyDigest({ source: 'lab', object: refOf(a), limit: 3 });
  expect(lines.join('\n')).not.toMatch(/hunter|111111|222222/);
  expect(lines.join('')).not.toMatch(/\p{Cc}/u);
  expect(lines).toEqual([
    '(1 earlier line left out)',
    expect.stringMatching(/^2026-03-01T10:00:00.020Z writer unknown: spec.password.*spec.size set to 3/),
    '  finding: field-fight spec.password',
    expect.stringContaining('[event]'),
  ]);
});

test('a fault is the doing of Linger, and only a logged error is a problem', async () => {
  const s = stage();
  s.write(a, { event: 'added' });
  const detail = { fault: 'conflict', change: 'finalizer-removed' };
  s.note(a, 'injected fault: 409', { kind: 'fault', writer: { manager: 'main' }, detail });
  s.note(a, 'Reconciling', { kind: 'log' });
  for (const key of ['1', '2', '3']) s.note(a, 'quota exceeded', { kind: 'log', key, alarming: true });
  await s.open(a);
  const shown = async (query) => (await s.list(query)).items.map(({ phrases }) => phrases[0]);
  expect(await shown({ flagged: true })).toEqual(['quota exceeded']);
  expect(await shown({ categories: categoryBit('finalizers') })).toEqual(['injected fault: 409']);
  expect(await shown({ categories: categoryBit('events') })).toEqual(['Reconciling', 'quota exceeded']);
  expect(await shown({ search: 'reconcil' })).toEqual(['Reconciling']);
  const digest = await s.api.historyDigest({ source: 'lab', object: refOf(a) });
  expect(digest.slice(1).map((line) => line.replace(/^\S+ /, ''))).toEqual([
    '[fault] linger: injected fault: 409',
    '[log] Reconciling',
    '[error log] 3 lines like quota exceeded',
  ]);
});

test.for([
  ['waits for Kubernetes in envtest', true, 'kubernetes.io/pvc-protection', false],
  ['waits for the operator in envtest', true, 'example.com/cleanup', true],
  ['waits for Kubernetes in a cluster', false, 'kubernetes.io/pvc-protection', true],
] as const)('the header of an old deletion that %s', async ([, envtest, finalizer, stuck]) => {
  const s = stage();
  s.source.status.run = { command: 'go test', envtest };
  const metadata = { finalizers: [finalizer], deletionTimestamp: iso(T0) };
  const claim = { ...widget('a', { metadata }), apiVersion: 'v1', kind: 'PersistentVolumeClaim' };
  s.write(claim, { after: 3_600_000 });
  const head = await s.open(claim);
  expect(isStuck(head.life.deletion, head.now, head)).toBe(stuck);
});

test("a namespace's timeline lists a warning of a recreated name once", async () => {
  const s = stage();
  const lives = ['first', 'last'].map((uid) => widget('job', { metadata: { uid } }));
  for (const life of lives) for (const event of ['added', 'deleted']) s.write(life, { event });
  s.source.warnings = () =>
    lives.map((life) => ({ rule: 'field-pruned', severity: 'warning', field: 'a', object: refOf(life) }));
  expect((await s.open('shop', 'namespace')).warnings).toMatchObject([{ object: { uid: 'last' } }]);
});
