import { expect, test } from 'vitest';
import { treeMethods } from '../../../src/engine/methods/tree.ts';
import { VERDICT } from '../../../src/model/findings.ts';
import { refOf } from '../../../src/model/objects.ts';
import { DEFAULT_SETTINGS } from '../../../src/model/settings.ts';
import { waitingOn } from '../../../src/rules/shared/finding-parts.ts';
import { History } from '../../../src/store/history.ts';
import { ObjectIndex } from '../../../src/watch/object-index.ts';

const NOW = Date.parse('2026-01-01T12:00:00Z');
const ago = (seconds) => new Date(NOW - seconds * 1000).toISOString();
const object = (name, metadata = {}, kind = 'Widget') => ({
  apiVersion: kind === 'Widget' ? 'example.com/v1' : 'v1',
  kind,
  metadata: {
    name,
    namespace: kind === 'Namespace' ? undefined : 'shop',
    uid: `uid-${name}`,
    resourceVersion: '1',
    ...metadata,
  },
});
const held = (name, seconds = 7200) =>
  object(name, { deletionTimestamp: ago(seconds), finalizers: ['example.com/cleanup'] });
const finding = (rule, message, more) => ({
  rule,
  message,
  severity: 'cause',
  confidence: 'confirmed',
  evidence: [],
  ...more,
});
const flatten = (rows) => rows.flatMap((row) => [row, ...flatten(row.children ?? [])]);
const labels = (row) => row.children.map(({ label }) => label);

function world(objects, { status, warnings = [], causes = () => undefined, inventory } = {}) {
  const source = {
    settings: DEFAULT_SETTINGS,
    status: {
      state: 'live',
      synced: true,
      namespace: '',
      readOnly: false,
      skipped: [],
      notices: [],
      ...status,
    },
    cluster: {},
    index: new ObjectIndex(),
    history: new History('memory'),
    time: NOW,
    now: () => source.time,
    warnings: () => warnings,
  };
  const of = (uid) => {
    const indexed = source.index.get(uid);
    const [findings, notReady] = [indexed && causes(indexed), indexed?.notReady];
    return findings && { findings, skipped: [], notReady: findings.length > 0 ? notReady : undefined };
  };
  const write = (event, item) => {
    if (event === 'deleted') source.index.delete(item.metadata.uid);
    else source.index.set(item);
    source.history.revisions.append({
      event,
      object: item,
      time: NOW - 5000,
      partial: false,
      inferred: false,
    });
  };
  for (const item of objects) write('added', item);
  const finalizers = { current: () => ({ inventory, askAgainIn: Infinity }) };
  const api = treeMethods({ get: () => ({ source, causes: { of, finalizers } }) });
  async function tree(open = [], pages = {}) {
    const expanded = Object.fromEntries(open.map((id) => [id, true]));
    const { rows, counts } = await api.tree({ source: 's', expanded, pages });
    const all = flatten(rows);
    return { counts, all, at: (id) => all.find((row) => row.id === id) };
  }
  return { source, api, tree, write };
}

test('an object becomes stuck at the very time that the tree announced', async () => {
  const { source, api, tree } = world([held('a', 59.5)]);
  const before = await api.treeCounts({ source: 's' });
  expect(before).toEqual({ stuck: 0, terminating: 1, notReady: 0, warnings: 0, changesIn: 500 });
  source.time += before.changesIn;
  expect(labels((await tree()).at('/stuck'))).toEqual(['a']);
});

test('an expanded row does not count seconds', async () => {
  const { tree } = world([held('a', 10)]);
  expect((await tree()).at('/terminating/uid-a').description).toBe(
    'Widget · shop · 10 s · example.com/cleanup',
  );
  const { at, counts } = await tree(['/terminating/uid-a']);
  expect([at('/terminating/uid-a').description, counts.changesIn]).toEqual([
    'Widget · shop · <1 min · example.com/cleanup',
    50_000,
  ]);
});

test('old ages ask for no refresh each second, and an empty tree for none', async () => {
  expect((await world([held('a', 7200 + 600)]).tree()).counts.changesIn).toBe(3000_000);
  expect((await world([object('a')]).tree()).counts.changesIn).toBeUndefined();
});

test('a Pod and a Namespace need no finalizers to be listed, and get their own actions', async () => {
  const pod = object('web', { deletionTimestamp: ago(-250), deletionGracePeriodSeconds: 300 }, 'Pod');
  const { at } = await world([pod, object('shop', { deletionTimestamp: ago(100) }, 'Namespace')]).tree();
  expect(at('/terminating/uid-web').description).toBe('Pod · shop · grace period ends in 4 min');
  expect(at('/terminating/uid-web').flags).toEqual(['object', 'logs', 'terminating', 'forceDeletePod']);
  expect(at('/stuck/uid-shop').flags).toEqual([
    'object',
    'namespace',
    'terminating',
    'removeFinalizer',
    'finalizeNamespace',
  ]);
});

test.each([
  [{}, 'Nothing is stuck'],
  [{ synced: false }, 'None found so far'],
  [{ staleSince: 1 }, 'None when last connected'],
  [{ state: 'reconnecting' }, 'None when last connected'],
  [{ skipped: [{ what: 'pods', reason: 'forbidden' }] }, 'None in the readable kinds'],
])('with the status %j an empty Stuck says "%s"', async (status, label) => {
  expect(labels((await world([], { status }).tree()).at('/stuck'))).toEqual([label]);
});

const SCALED = { words: 'scaled to 0', subject: 'shop/operator' };
const operator = refOf(object('operator', {}, 'Deployment'));
const down = (object) =>
  finding('controller-down', 'Deployment shop/operator is scaled to 0', {
    object,
    finalizer: 'example.com/cleanup',
    [VERDICT]: SCALED,
    evidence: [{ text: 'It wants 0 replicas', object: operator }, { text: `Only about ${object.name}` }],
    fixes: [
      { text: 'Scale it up', command: ['kubectl', 'scale'] },
      { text: 'Remove it', write: { action: 'remove-finalizer', object } },
    ],
  });

test('causes nest through the objects that are waited for, and a named object is what a click opens', async () => {
  const [shop, widget] = [object('shop', { deletionTimestamp: ago(100) }, 'Namespace'), held('a', 1)];
  const waiting = finding('namespace-content', 'Waiting on 1 object', {
    object: refOf(shop),
    causes: [down(refOf(widget))],
  });
  const { at } = await world([shop, widget], {
    causes: ({ kind }) => (kind === 'Namespace' ? [waiting] : undefined),
  }).tree();
  expect(flatten(at('/stuck').children).map(({ label, object }) => [label, object.name])).toEqual([
    ['shop', 'shop'],
    ['Waiting on 1 object', 'shop'],
    ['a', 'a'],
    ['Scaled to 0', 'operator'],
  ]);
});

test('a stuck object shows once, under what it holds up, and a cycle keeps a row', async () => {
  const [shop, a, b, c] = [
    object('shop', { deletionTimestamp: ago(100) }, 'Namespace'),
    ...[...'abc'].map((name) => held(name)),
  ];
  const waits = (one, other, last = down(refOf(other))) => [
    finding('blocking-dependent', 'Waiting', { object: refOf(one), causes: [last] }),
  ];
  const causes = { shop: waits(shop, a), a: [down(refOf(a))], b: waits(b, c), c: waits(c, b) };
  const { at, counts } = await world([shop, a, b, c], { causes: ({ name }) => causes[name] }).tree();
  expect([counts.stuck, at('/stuck').label, at('/stuck').description]).toEqual([4, 'Stuck (4)', '2 nested']);
  expect(labels(at('/stuck'))).toEqual(['b', 'shop']);
  const stuck = flatten(at('/stuck').children).filter(({ icon }) => icon === 'error');
  expect(stuck.map(({ object }) => object.name)).toEqual(['b', 'c', 'shop', 'a']);
  expect(stuck[3].description).toBe('Widget · shop · 2 h · example.com/cleanup');
});

test('many objects behind one cause are one row, paged, and all of them reach the bulk removal', async () => {
  const many = Array.from({ length: 120 }, (_, number) => held(`w${number}`));
  const { api, tree } = world([...many, held('other')], {
    causes: (object) => [
      object.name === 'other' ? finding('cleanup-failing', 'No bucket', { object }) : down(object),
    ],
  });
  const [other, shared] = (await tree()).at('/stuck').children;
  expect([other.label, shared.label, shared.description, shared.icon]).toEqual([
    'other',
    'Scaled to 0',
    '120 objects · shop/operator',
    'debug-disconnect',
  ]);
  expect(shared).toMatchObject({ finalizer: 'example.com/cleanup', object: operator, expanded: false });
  expect(shared.flags).toContain('removeFromMany');
  expect(shared.tooltip).not.toMatch(/Only about|Remove it/);
  const page = (await tree([shared.id])).at(shared.id).children;
  expect(page).toHaveLength(51);
  expect(page.at(-1)).toMatchObject({ label: 'Show more', description: '70 rows left' });
  expect((await tree([shared.id], { [shared.id]: 3 })).at(shared.id).children).toHaveLength(120);
  expect(await api.treeObjects({ source: 's', id: shared.id })).toHaveLength(120);
  await expect(api.treeObjects({ source: 's', id: other.id })).rejects.toThrow('no longer share');
});

test('a read-only source offers no write anywhere', async () => {
  const restore = { text: 'Restore', write: { action: 'restore-value' } };
  const objects = [...'abcd'].map((name) => held(name));
  const warnings = [
    finding('default-overwrite', 'reset', {
      severity: 'warning',
      object: refOf(objects[0]),
      fixes: [restore],
    }),
  ];
  const writes = async (readOnly) => {
    const { tree } = world(objects, { status: { readOnly }, warnings, causes: (object) => [down(object)] });
    const { all } = await tree((await tree()).all.map(({ id }) => id));
    return [...new Set(all.flatMap(({ flags }) => flags))].filter((flag) =>
      /^(remove|restore|force|final|delete)/.test(flag),
    );
  };
  expect((await writes(false)).sort()).toEqual(['removeFinalizer', 'removeFromMany', 'restoreValue']);
  expect(await writes(true)).toEqual([]);
});

test('warnings are grouped by kind and cause, with hints apart', async () => {
  const warn = (name, rule, field, severity = 'warning') =>
    finding(rule, 'm', { severity, field, object: refOf(object(name)) });
  const warnings = [
    warn('a', 'default-overwrite', 'spec.ports[0].on'),
    warn('b', 'default-overwrite', 'spec.ports[1].on'),
    warn('c', 'status-hot-loop', 'status.time'),
    warn('d', 'default-at-risk', 'spec.on', 'hint'),
  ];
  const { at, counts } = await world([], { warnings }).tree();
  expect(counts.warnings).toBe(3);
  expect(at('/warnings').children.map(({ label, description }) => [label, description])).toEqual([
    ['Reset to default', '2 objects · Widget spec.ports[].on'],
    ['Status loop', 'c · Widget · shop · m'],
    ['Hints (1)', undefined],
  ]);
});

test('a group of warnings is as sure as its least sure member, and its members start with their names', async () => {
  const warnings = ['confirmed', 'possible'].map((confidence, index) =>
    finding('status-erased', 'm', { severity: 'warning', confidence, object: refOf(object(`w${index}`)) }),
  );
  const { tree } = world([], { warnings });
  const [group] = (await tree()).at('/warnings').children;
  expect([group.label, ...labels((await tree([group.id])).at(group.id))]).toEqual([
    'Maybe: status erased',
    'w0',
    'w1',
  ]);
});

test('a name that is created again and again is one object, with one warning and one deletion', async () => {
  const lives = Array.from({ length: 51 }, (_, number) => object('job', { uid: `life-${number}` }));
  const warnings = [...lives, object('job', { namespace: 'other' })].map((life) =>
    finding('field-pruned', 'm', { severity: 'warning', field: 'spec.a', object: refOf(life) }),
  );
  const { tree, write } = world(lives, { warnings });
  for (const life of lives)
    write('deleted', { ...life, metadata: { ...life.metadata, resourceVersion: '2' } });
  const [group] = (await tree()).at('/warnings').children;
  const { at, counts } = await tree(['/deleted', group.id]);
  expect([counts.warnings, at('/warnings').label, group.description]).toEqual([
    2,
    'Warnings (2)',
    '2 objects · Widget spec.a',
  ]);
  expect(at(group.id).children.map(({ object }) => object.uid)).toEqual(['uid-job', 'life-50']);
  expect(at('/deleted').children).toMatchObject([
    { label: 'job', description: '51 times · Widget · shop · 5 s ago' },
  ]);
});

test.each([
  ['shop', ['Widget · 5 s ago']],
  ['empty', []],
])(
  'scoped to the namespace %s, only its deleted objects are listed and found',
  async (namespace, expected) => {
    const { source, api, tree, write } = world([object('a')], { status: { namespace } });
    source.scope = { namespace, clusterKinds: [] };
    write('deleted', object('a', { resourceVersion: '2' }));
    const rows = (await tree(['/deleted'])).at('/deleted').children;
    expect(rows.flatMap(({ description }) => description ?? [])).toEqual(expected);
    expect((await api.searchObjects({ source: 's', text: '' })).found).toHaveLength(expected.length);
  },
);

test('a namespace scope keeps its deleted Namespace, and the cluster-scoped kinds that it watches', async () => {
  const outside = (name, kind) => object(name, { namespace: undefined }, kind);
  const objects = [
    outside('shop', 'Namespace'),
    outside('other', 'Namespace'),
    outside('watched', 'Node'),
    outside('unwatched', 'PersistentVolume'),
  ];
  const { source, api, tree, write } = world(objects, { status: { namespace: 'shop' } });
  source.scope = { namespace: 'shop', clusterKinds: ['Node'] };
  for (const each of objects)
    write('deleted', { ...each, metadata: { ...each.metadata, resourceVersion: '2' } });
  expect(labels((await tree(['/deleted'])).at('/deleted')).sort()).toEqual(['shop', 'watched']);
  const { found } = await api.searchObjects({ source: 's', text: '' });
  expect(found.map(({ object }) => object.name).sort()).toEqual(['shop', 'watched']);
});

test('a wait lists the objects that it counts and does not explain', async () => {
  const shop = object('shop', { deletionTimestamp: ago(100) }, 'Namespace');
  const widgets = [...'abcdefghijkl'].map((name) => held(name, 1));
  const blockers = widgets.map(refOf);
  const waiting = finding('namespace-content', 'Waiting on 12 objects', {
    object: refOf(shop),
    causes: blockers.slice(0, 3).map(down),
    [VERDICT]: waitingOn(blockers),
  });
  const { tree } = world([shop, ...widgets], {
    causes: ({ name }) => (name === 'shop' ? [waiting] : undefined),
  });
  const [wait] = (await tree()).at('/stuck/uid-shop').children;
  expect([wait.label, ...labels(wait)]).toEqual(['Waiting on 12 objects', 'a', 'b', 'c', '9 more']);
  const { id } = wait.children.at(-1);
  expect(labels((await tree([id])).at(id))).toEqual([...'defghijkl']);
});

test.each([
  [
    ['vol-1', 'vol-2'],
    ['vol-1', 'vol-2'],
  ],
  [
    ['data-kafka-production-broker-0', 'logs'],
    ['data-kafka-production-broker-0', 'logs'],
  ],
  [
    ['data-kafka-production-broker-0', 'data-kafka-production-broker-10'],
    ['data-ka…broker-0', 'data-ka…broker-10'],
  ],
])('the claims %j read as %j, and their long kind does not hide the namespace', async (names, expected) => {
  const claims = names.map((name) => object(name, { deletionTimestamp: ago(7200) }, 'PersistentVolumeClaim'));
  const stuck = (await world(claims).tree()).at('/stuck');
  expect(labels(stuck)).toEqual(expected);
  expect(stuck.children[0].description).toBe('shop · PersistentVolumeClaim · 2 h');
});

test('Resources goes from kind to finalizers and conditions, with unique ids and the catalog on hover', async () => {
  const widget = {
    ...object('a', { finalizers: ['orphan', 'orphan'] }),
    status: {
      conditions: [{ type: 'Ready', status: 'False', reason: 'Waiting', lastTransitionTime: ago(120) }],
    },
  };
  const path = '/resources/Widget.example.com/uid-a';
  const { at, all } = await world([widget]).tree(['/resources', '/resources/Widget.example.com', path]);
  expect(labels(at(path))).toEqual(['orphan', 'orphan', 'Ready']);
  expect(at(path).children[0].tooltip).toContain('**Safer way:**');
  expect(at(path).children[2].description).toBe('False · Waiting · 2 min');
  expect(new Set(all.map(({ id }) => id)).size).toBe(all.length);
});

test('a page of a large kind holds its first objects by name', async () => {
  const names = Array.from({ length: 333 }, (_, number) => `w${(number * 101) % 333}`);
  const kind = '/resources/Widget.example.com';
  const { at } = await world(names.map((name) => object(name))).tree(['/resources', kind], { [kind]: 2 });
  expect(labels(at(kind))).toEqual([...names.sort().slice(0, 100), 'Show more']);
});

test('text from the cluster stays text', async () => {
  const text = '[x](command:linger.disconnect) $(bug) <b>\u202e';
  const widget = object('a', { deletionTimestamp: ago(999), finalizers: [text] });
  const causes = () => [finding('cleanup-failing', text, { evidence: [{ text }], fixes: [{ text }] })];
  const { all } = await world([widget], { causes, status: { skipped: [{ what: text, reason: text }] } }).tree(
    ['/skipped'],
  );
  const tooltips = all.flatMap(({ tooltip }) => (tooltip?.includes('disconnect') ? tooltip : []));
  expect(tooltips).toHaveLength(4);
  for (const tooltip of tooltips) expect(tooltip).not.toMatch(/\]\(|\$\(|<b>/);
  expect(all.map(({ label, description }) => label + description).join()).not.toContain('\u202e');
});

test('search puts stuck objects first and keeps room for deleted ones', async () => {
  const many = Array.from({ length: 150 }, (_, number) => object(`web-${number}`));
  const { api, tree, write } = world([...many, held('web-stuck'), object('web-gone')]);
  write('deleted', object('web-gone', { resourceVersion: '2' }));
  const search = (text, only) => api.searchObjects({ source: 's', text, only });
  const { found, more } = await search('WIDGET web');
  expect([found.length, more, found[0].state, found.at(-1).state]).toEqual([100, true, 'stuck', 'deleted']);
  expect((await search('web-1')).found[0].object.name).toBe('web-1');
  expect((await search('', { terminating: true })).found.map(({ object }) => object.name)).toEqual([
    'web-stuck',
  ]);
  expect((await tree(['/deleted'])).at('/deleted').children).toMatchObject([
    { label: 'web-gone', description: 'Widget · shop · 5 s ago' },
  ]);
});

test('search starts on the object of a timeline, unless it is ruled out or the user has typed', async () => {
  const many = Array.from({ length: 150 }, (_, number) => object(`web-${number}`));
  const [last, gone] = [object('zebra'), object('gone')];
  const shop = {
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: 'shop', uid: 'shop', resourceVersion: '1' },
  };
  const { api, write } = world([...many, held('stuck'), last, gone, shop]);
  write('deleted', object('gone', { resourceVersion: '2' }));
  const search = async (first, query = {}) =>
    (await api.searchObjects({ source: 's', text: '', first, ...query })).found;
  const start = async (...args) =>
    (await search(...args)).map(({ object, isFirst }) => [object.name, isFirst])[0];
  const of = (given) => ({ scope: 'object', object: refOf(given) });

  expect(await start(of(last))).toEqual(['zebra', true]);
  expect(await start(of(gone))).toEqual(['gone', true]);
  expect(await start({ scope: 'namespace', namespace: 'shop' })).toEqual(['shop', true]);
  expect(await start(of(last), { text: 'widget' })).toEqual(['stuck', undefined]);
  expect(await start(of(last), { only: { finalizers: true } })).toEqual(['stuck', undefined]);
  expect(await start(of(gone), { only: { kind: 'Namespace' } })).toEqual(['shop', undefined]);
  const deleted = async (query) => (await search(of(gone), query)).filter(({ state }) => state === 'deleted');
  expect([(await deleted()).length, (await deleted({ only: { existing: true } })).length]).toEqual([1, 0]);
});

const unready = (name, seconds = 3600) => ({
  ...object(name),
  status: { conditions: [{ type: 'Ready', status: 'False', lastTransitionTime: ago(seconds) }] },
});

test('objects that are not ready are grouped by their root cause, whatever their own status says', async () => {
  const down = (object) =>
    finding('controller-down', 'Deployment ops/zebra is scaled to 0', { object, [VERDICT]: SCALED });
  const causes = ({ name, ...rest }) => {
    const object = { name, ...rest };
    const own = finding('not-ready', `Its status is Ready=False (${name})`, { object });
    return [name === 'alone' ? own : { ...own, causes: [down(object)] }];
  };
  const objects = [unready('a', 7200), unready('b'), unready('alone'), unready('young', 59)];
  const { at, counts } = await world(objects, { causes }).tree();
  expect([at('/not-ready').label, counts.notReady]).toEqual(['Not ready (3)', 3]);
  expect(labels(at('/not-ready'))).toEqual(['Scaled to 0', 'alone']);
  expect(at('/not-ready/uid-alone').description).toBe('Widget · shop · Ready=False for 1 h');
  expect(labels(at('/not-ready/uid-alone'))).toEqual(['Its status is Ready=False (alone)']);
});

test('objects that are not explained yet are counted with their kind, unless that is muted', async () => {
  const causes = ({ name }) =>
    name === 'a' ? [finding('not-ready', 'Its status shows Ready=False')] : undefined;
  const objects = [unready('a'), unready('b'), unready('c')];
  expect(labels((await world(objects, { causes }).tree()).at('/not-ready'))).toEqual(['a', '2 more objects']);
  const { source, tree } = world(objects);
  expect((await tree()).counts.notReady).toBe(3);
  const [group] = (await tree()).at('/not-ready').children;
  expect((await tree([group.id])).at(group.id).children[0].flags).toEqual(['object', 'notReady']);
  source.settings = { ...DEFAULT_SETTINGS, mutedRules: ['not-ready:Widget.example.com'] };
  expect((await tree()).counts.notReady).toBe(0);
});

test('an object with no status counts only if that is a fault for its kind', async () => {
  const bare = (name) => ({ ...object(name, { creationTimestamp: ago(3600) }), spec: {} });
  const objects = [bare('a'), bare('b'), { ...object('ready'), status: { phase: 'Running' } }];
  const counted = async (findings) =>
    (await world(objects, { causes: ({ name }) => (name === 'a' ? findings : undefined) }).tree()).counts
      .notReady;
  expect([await counted([finding('never-reconciled', 'No status')]), await counted([])]).toEqual([2, 0]);
});

test.each([
  [{ state: 'loading' }, 'None found so far'],
  [{ skipped: [{ what: 'widgets.example.com', reason: 'Forbidden' }] }, 'None in what was read'],
  [{ notices: ['Past the budget, only metadata is read for Widget.example.com.'] }, 'None in what was read'],
])('with the status %j, an empty Not ready says "%s"', async (status, label) => {
  expect(labels((await world([], { status }).tree()).at('/not-ready'))).toEqual([label]);
});

const inUse = (state, confidence, severity?) => ({
  inventory: {
    finalizers: [
      {
        finalizer: 'example.com/cleanup',
        objects: 2,
        kinds: [{ kind: 'Widget.example.com', count: 2, namespaces: ['shop'] }],
        controller: { state, confidence, evidence: [] },
        abandoned: severity && finding('finalizer-abandoned', 'Nobody is left', { severity, confidence }),
      },
    ],
    skipped: [],
  },
});

test.each([
  ['missing', 'likely', 'warning', 'Abandoned (likely): examp', 'error', 1],
  ['missing', 'possible', 'warning', 'Not found: example.com/cl', 'warning', 1],
  ['missing', 'possible', 'hint', 'Not found: example.com/cl', 'warning', 0],
  ['down', 'confirmed', undefined, 'Down: example.com/cleanup', 'warning', 0],
  ['down', 'likely', undefined, 'Down (likely): example.co', 'warning', 0],
  ['down', 'possible', undefined, 'May be down: example.com/', 'warning', 0],
  ['unknown', 'possible', undefined, 'Unknown: example.com/clea', 'quiet', 0],
  ['running', 'possible', undefined, 'May be running: example.c', 'quiet', 0],
  ['running', 'likely', undefined, 'example.com/cleanup', 'good', 0],
])(
  'a finalizer whose controller is %s (%s, %s) says so in 25 characters',
  async (state, confidence, severity, start, tone, warnings) => {
    const { at } = await world([], inUse(state, confidence, severity)).tree(['/finalizers']);
    const [row] = at('/finalizers').children;
    expect([row.label.slice(0, 25), row.tone]).toEqual([start, tone]);
    expect(at('/warnings').label).toBe(`Warnings (${warnings})`);
    expect(labels(at('/warnings'))).toEqual([warnings ? row.label : 'No warnings']);
  },
);

test('the closed group Finalizers says that nothing was checked', async () => {
  const { at } = await world([], inUse('missing', 'likely', 'warning')).tree();
  expect([at('/finalizers').description, at('/warnings').label]).toEqual(['open to check', 'Warnings (0)']);
});

test.for([
  [true, { stuck: 1, terminating: 1 }],
  [false, { stuck: 2, terminating: 0 }],
] as const)('a deletion that waits for Kubernetes (envtest: %s)', async ([envtest, counts]) => {
  const namespace = object('tenant', { deletionTimestamp: ago(3600) }, 'Namespace');
  const { tree } = world([held('a'), namespace], { status: { run: { command: 'go test', envtest } } });
  expect((await tree()).counts).toMatchObject(counts);
});

test.for([
  ['likely', 'stuck'],
  ['possible', 'terminating'],
])('a new deletion whose cleanup cannot run twice (%s) is %s', async ([confidence, state]) => {
  const causes = (object) => [finding('cleanup-not-repeatable', 'Cannot run twice', { confidence, object })];
  const { api, tree } = world([held('a', 5)], { causes });
  expect(labels((await tree()).at(`/${state}`))).toEqual(['a']);
  const { found } = await api.searchObjects({ source: 's', text: 'shop/a' });
  expect(found).toMatchObject([{ state, description: expect.stringContaining(`${state} for 5 s`) }]);
});

test('the row of a shared cause does not name what holds for only some of its objects', async () => {
  const causes = (object) => [
    finding('node-draining', 'Waiting for its Node to be drained', {
      object,
      [VERDICT]: { words: 'waiting on a drain', subject: object.name === 'd' ? 'node-2' : 'node-1' },
    }),
  ];
  const machines = [...'abcd'].map((name) => held(name));
  const [shared] = (await world(machines, { causes }).tree()).at('/stuck').children;
  expect([shared.label, shared.description]).toEqual(['Waiting on a drain', '4 objects']);
});

test("a deleted object's rows are marked, and a warning's hover names its object", async () => {
  const [gone, kept] = [object('gone'), object('kept')];
  const warnings = [gone, kept].map((each) =>
    finding('field-pruned', 'm', { severity: 'warning', field: each.metadata.name, object: refOf(each) }),
  );
  const { tree, write } = world([gone, kept], { warnings });
  write('deleted', object('gone', { resourceVersion: '2' }));
  const { all, at } = await tree(['/deleted']);
  expect(
    all.flatMap(({ object, flags }) => (object ? [[object.name, flags.includes('deleted')]] : [])),
  ).toEqual([
    ['gone', true],
    ['kept', false],
    ['gone', true],
  ]);
  expect(at('/warnings').children[0].tooltip).toMatch(/^\*\*Widget shop\/gone\*\*/);
});
