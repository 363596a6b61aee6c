import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { privateFolder } from '../../src/store/home.ts';
import { toYaml } from '../../src/text/yaml.ts';
import { open } from '../explain/open-source.ts';
import { rules } from '../explain/stage.ts';
import { crd } from '../lab/api.ts';
import { linger } from '../lab/cli.ts';

const SAMPLE = join(import.meta.dirname, '../../media/sample.linger');
const START = Date.UTC(2024, 0, 1);
const minute = (n) => new Date(START + n * 60_000).toISOString().replace('.000', '');

const object = (apiVersion, kind, name, metadata = {}, rest = {}) => ({
  apiVersion,
  kind,
  ...rest,
  metadata: { name, uid: `${kind}-${name}`, resourceVersion: '5', creationTimestamp: minute(0), ...metadata },
});
const widget = (name, metadata = {}) =>
  object('example.com/v1', 'Widget', name, {
    namespace: 'shop',
    finalizers: ['example.com/cleanup'],
    deletionTimestamp: minute(1),
    ...metadata,
  });
/** Shows that the dump was made at this minute or later. */
const clock = (n) =>
  object('v1', 'ConfigMap', `at-${n}`, { namespace: 'shop', creationTimestamp: minute(n) });
const lease = (namespace, name, n) =>
  object(
    'coordination.k8s.io/v1',
    'Lease',
    name,
    { namespace },
    { spec: { holderIdentity: 'host_1', renewTime: minute(n) } },
  );
const list = (...items) => ({ apiVersion: 'v1', items, kind: 'List', metadata: { resourceVersion: '' } });
const json = (value) => `${JSON.stringify(value, null, 4)}\n`;
const STUCK = [widget('a'), widget('b'), clock(60)];

/** A file's content may come with the minute at which it was written. */
function folderOf(files) {
  const folder = mkdtempSync(join(privateFolder(), 'dump-'));
  for (const [name, entry] of Object.entries(files)) {
    const [content, written] = Array.isArray(entry) ? entry : [entry];
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    if (written !== undefined) utimesSync(path, new Date(minute(written)), new Date(minute(written)));
  }
  return folder;
}
const fileOf = (content, name = 'dump') => join(folderOf({ [name]: content }), name);
const tarOf = (files, flags = '-cz') =>
  execFileSync('tar', [flags, '-f-', '-C', folderOf(files), ...Object.keys(files)]);
const from = (path, ...args) =>
  linger([...(args[0] === 'why' ? [] : ['scan']), ...args, '-o', 'json', '--from', path], {
    kubeconfig: '/no/such/kubeconfig',
  });
const stuckIn = ({ json }) => json.terminating.filter(({ stuck }) => stuck).map(({ name }) => name);
const failures = ({ json }) => json.skipped.filter(({ failed }) => failed).map(({ reason }) => reason);

describe('formats', () => {
  const untyped = STUCK.slice(0, 2).map(({ metadata }) => ({ metadata }));
  const typed = { apiVersion: 'example.com/v1', items: untyped, kind: 'WidgetList', metadata: {} };
  const log = `==== START logs for container c of pod shop/p ====\n{"a": [\nitems:\nno newline==== END logs for container c of pod shop/p ====\n`;
  const withLogs = (print, between) => STUCK.map((each) => print(list(each))).join(log + between);
  const mustGather = {
    timestamp: '2024-01-01 01:00:00 +0000 UTC',
    'image/event-filter.html': '<html></html>',
    'image/etcd_info/members.json': '{"members": []}',
    'image/audit_logs/audit.log.gz': gzipSync('{"auditID":"1","apiVersion":"audit.k8s.io/v1"}'),
    'image/namespaces/shop/core/configmaps.yaml': `---\n${toYaml(list(clock(60)))}`,
    'image/namespaces/shop/core/pods.yaml': '---\napiVersion: v1\nitems: null\nkind: PodList\n',
    'image/namespaces/shop/example.com/widgets.yaml': `---\n${toYaml(typed)}`,
    'image/namespaces/shop/example.com/widgets/a.yaml': `---\n${toYaml(widget('a'))}`,
    'image/namespaces/shop/pods/p/c/c/logs/current.log': toYaml(widget('quoted')),
    'image/core.bin': Buffer.alloc(200_000),
  };

  test.each([
    ['a List in YAML', toYaml(list(...STUCK))],
    ['a List as kubectl indents it', toYaml(list(...STUCK)).replace(/^ {2}(?!resourceV)/gm, '')],
    ['a List in JSON', json(list(...STUCK))],
    ['a List on one line', JSON.stringify(list(...STUCK))],
    ['an array from jq', json(STUCK)],
    ['YAML documents', STUCK.map(toYaml).join('---\n')],
    ['YAML that was appended with no separator', STUCK.map((each) => toYaml(list(each))).join('')],
    ['JSON documents', STUCK.map(json).join('')],
    ['a typed list in JSON', json(typed) + json(clock(60))],
    ['JSON from a ticket', `\`\`\`json\n// From prod\n${json(list(...STUCK))}\`\`\`\n`],
    [
      'a long line that looks like comments',
      JSON.stringify(list(...STUCK, { ...clock(2), data: { a: '#'.repeat(300_000) } })),
    ],
    ['JSON among logs', withLogs(json, '')],
    ['YAML among logs', withLogs(toYaml, '---\n')],
    ['JSON after a warning', `Warning: v1 Endpoints is deprecated\n${json(list(...STUCK))}`],
    [
      'what PowerShell saves',
      Buffer.from(`\ufeff${toYaml(list(...STUCK))}`.replaceAll('\n', '\r\n'), 'utf16le'),
    ],
    ['a must-gather as .tar', tarOf(mustGather, '-c')],
    ['a must-gather as .tar.gz', tarOf(mustGather)],
  ])('%s', async (_name, content) => {
    const answer = await from(fileOf(content));
    expect([answer.code, stuckIn(answer), failures(answer), answer.stderr]).toEqual([1, ['a', 'b'], [], '']);
  });

  test.each([
    ['a folder', mustGather],
    ['a tarball in a folder', { 'must-gather.tgz': tarOf(mustGather) }],
  ])('%s', async (_name, files) => {
    const answer = await from(folderOf(files));
    expect([stuckIn(answer), failures(answer)]).toEqual([['a', 'b'], []]);
  });

  test.each([
    ['YAML', toYaml(list(...STUCK)), 'a'],
    ['gzip', gzipSync(json(list(...STUCK))), 'a'],
    ['a tarball', tarOf(mustGather), 'a'],
    ['a recording', readFileSync(SAMPLE), 'checkout'],
  ])('stdin takes %s', async (_name, input, name) => {
    expect(
      stuckIn(await linger(['scan', '--from', '-', '--stuck-after', '0', '-o', 'json'], { input })),
    ).toContain(name);
  });
});

describe('bad input', () => {
  const healthy = list(...Array.from({ length: 400 }, (_, n) => clock(n)));
  const cut = (content) => content.slice(0, Math.floor(content.length * 0.6));

  test.each([
    ['YAML that is cut short', cut(toYaml(healthy)), /cut short/],
    ['one YAML object that is cut short', toYaml(clock(1)).slice(0, -3), /cut short/],
    ['JSON that is cut short', cut(json(healthy)), /cut short/],
    ['gzip that is cut short', cut(gzipSync(json(healthy))), /damaged/],
    [
      'a tarball that is cut short',
      cut(tarOf({ 'a.json': json(clock(1)), 'b.json': json(healthy) }, '-c')),
      /cut short/,
    ],
    [
      'a .tgz that is cut short',
      cut(tarOf({ 'a.json': json(healthy), 'b.json': json(healthy) })),
      /cut short/,
    ],
    ['an item that is not YAML', toYaml(healthy).replace('name: at-7\n', 'name: [\n'), /line \d+ \(not YAML/],
    ['an object that lost its UID', toYaml(healthy).replace('uid: ConfigMap-at-7\n', '\n'), /uid is missing/],
    ['YAML aliases', `${toYaml(clock(1))}---\na: &a [1]\nb: *a\n`, /aliases/],
  ])('%s is no all-clear', async (_name, content, reason) => {
    const answer = await from(fileOf(content));
    expect([answer.code, failures(answer)]).toEqual([2, [expect.stringMatching(reason)]]);
  });

  test('the last object of a YAML list that is cut short is not trusted', async () => {
    const text = toYaml(list(clock(60), widget('a'), widget('b')));
    const answer = await from(fileOf(text.slice(0, text.indexOf('kind: List'))));
    expect([answer.code, stuckIn(answer), failures(answer).length]).toEqual([1, ['a'], 1]);
  });

  test.each([
    ['an empty file', () => fileOf(''), /empty/],
    ['an empty folder', () => folderOf({}), /no Kubernetes objects/],
    ['an empty List', () => fileOf(toYaml(list())), /no Kubernetes objects/],
    ['a manifest', () => fileOf(toYaml(crd({ kind: 'Widget' }))), /never were in a cluster/],
    ['the table of kubectl get', () => fileOf('NAME  AGE\na     1d\n'), /kubectl get -o yaml/],
    [
      'UTF-16 with no mark',
      () => folderOf({ 'a.yaml': Buffer.from(toYaml(clock(1)), 'utf16le') }),
      /a\.yaml.*NUL/,
    ],
    ['a missing path', () => join(folderOf({}), 'none'), /Cannot read .*none/],
    [
      'two clusters',
      () => fileOf(['a', 'b'].map((uid) => json(object('v1', 'Namespace', 'kube-system', { uid }))).join('')),
      /two clusters/,
    ],
    [
      'over 1 GB',
      () => {
        const path = fileOf(json(healthy), 'all.json');
        truncateSync(path, 2 ** 30 + 1);
        return dirname(path);
      },
      /more than 1 GB/,
    ],
  ])('%s is refused', async (_name, path, message) => {
    expect(await from(path())).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
  });

  test.each([
    [['-n', 'shpo'], /nothing in the namespace shpo/],
    [['-l', 'app in web'], /not a label selector/],
    [['--context', 'prod'], /--from reads no cluster/],
    [['why', 'widget/c'], /has no widget\/c.*may still exist/],
  ])('%j is refused', async (args, message) => {
    const answer = await from(fileOf(json(list(...STUCK))), ...args);
    expect(answer).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
  });

  test('history says which command reads a dump', async () => {
    const answer = await linger(['history', fileOf(json(list(...STUCK)))]);
    expect(answer).toMatchObject({ code: 2, stderr: expect.stringContaining('linger scan --from') });
  });

  test('a name from the dump never reaches a command', async () => {
    const metadata = { namespace: '$(reboot)', deletionTimestamp: minute(1), finalizers: ['a.io/b'] };
    const answer = await from(
      fileOf(json(list(object('a.io;reboot/v1', 'Thing', 'a', metadata), clock(60)))),
    );
    const commands = answer.json.skipped.flatMap(({ command }) => command ?? []);
    expect(commands.join()).toContain('kubectl get');
    expect(commands.join()).not.toContain('reboot');
  });
});

test('of two copies the later revision counts, and of two namesakes the later object', async () => {
  const old = list(widget('a', { resourceVersion: '9' }), widget('b'), clock(60));
  const fresh = list(
    widget('a', { resourceVersion: '10', finalizers: ['example.com/last'] }),
    widget('b', { uid: 'again', creationTimestamp: minute(5), deletionTimestamp: undefined }),
  );
  for (const [first, second] of [
    [old, fresh],
    [fresh, old],
  ]) {
    const answer = await from(folderOf({ '1.json': json(first), '2.json': json(second) }));
    expect(answer.json.terminating).toMatchObject([{ name: 'a', finalizers: ['example.com/last'] }]);
  }
});

test('TYPE is resolved as by kubectl, and a name in two namespaces needs -n', async () => {
  const definition = crd({
    kind: 'Widget',
    plural: 'widgetry',
    shortNames: ['wg'],
    metadata: { uid: 'crd', resourceVersion: '1' },
  });
  const budget = object('policy/v1', 'PodDisruptionBudget', 'a', { namespace: 'shop' });
  const path = fileOf(
    json(list(...STUCK, definition, budget, widget('b', { namespace: 'other', uid: 'b2' }))),
  );
  const names = ['wg', 'widgetry.example.com', 'Widget', 'pdb'];
  const answers = await Promise.all(names.map((type) => from(path, 'why', `${type}/a`)));
  expect(answers.map(({ json }) => json.object.uid)).toEqual([
    'Widget-a',
    'Widget-a',
    'Widget-a',
    budget.metadata.uid,
  ]);
  expect((await from(path, 'why', 'wg/b')).stderr).toContain('more than one namespace: other, shop');
  expect((await from(path, 'why', 'wg/b', '-n', 'other')).json.object.uid).toBe('b2');
  expect(stuckIn(await from(path, '-n', 'other'))).toEqual(['b']);
  expect(stuckIn(await from(path, '--exclude', 'wg'))).toEqual([]);
});

describe('the time of a dump', () => {
  const justDeleted = json(list(widget('a')));

  test.each([
    ['its date', [justDeleted, 1.5]],
    ['the Lease of an API server', json(list(widget('a'), lease('kube-system', 'apiserver-x', 1.5)))],
    [
      'its date, whatever a wrong clock wrote',
      [json(list(widget('a'), lease('kube-node-lease', 'n', 300))), 1.5],
    ],
  ])('an old dump shows by %s that a deletion was not overdue', async (_name, content) => {
    const answer = await from(fileOf(content));
    expect([answer.code, answer.json.terminating[0].stuck]).toEqual([0, false]);
  });

  test.each([[[]], [['why', 'widget/a']]])('with no later time, %j cannot tell', async (args) => {
    const answer = await from(fileOf([justDeleted, 600]), ...args);
    expect([answer.code, failures(answer)]).toEqual([
      2,
      [expect.stringMatching(/cannot tell.*Widget shop\/a.*9 h later/)],
    ]);
    expect(answer.json.skipped.map(({ what }) => what)).toContain(`Anything after ${minute(1)}`);
  });

  test.each([
    ['were written ten minutes later', 1.2, 11, [], 0],
    ['were written with it', 11, 11, ['a'], 1],
    ['are ten minutes later, and all were copied', undefined, 11, [], 2],
    ['are hours later, and all were copied', undefined, 300, ['a'], 1],
  ])('when other files %s', async (_name, written, later, stuck, code) => {
    const answer = await from(
      folderOf({ 'a.json': [justDeleted, written], 'b.json': [json(clock(later)), written && later] }),
    );
    expect([stuckIn(answer), answer.code]).toEqual([stuck, code]);
  });

  test.each([
    ['had expired when it was saved', 50, 60, 'controller-down', 'likely'],
    ['was current at the end', 60, 60, 'controller-silent', 'likely'],
    ['was current, ten minutes before the end', 50, 50, 'controller-silent', 'possible'],
    ['has the latest time of a file that is much newer', 60, 600, 'controller-silent', 'possible'],
  ])('a Lease that %s', async (_name, renewed, written, rule, confidence) => {
    const noWebhooks = ['validating', 'mutating'].map((type) =>
      json({ listed: `${type}webhookconfigurations`, exit: 0 }),
    );
    const files = {
      'a.json': [[json(list(widget('a'), clock(60))), ...noWebhooks].join('\n'), 60],
      'leases.json': [json(lease('ops', '1a2b3c4d.example.com', renewed)), written],
    };
    expect((await from(folderOf(files))).json.findings).toMatchObject([{ rule, confidence }]);
  });

  test('with no managedFields, a status that is behind is not called stale', async () => {
    const behind = (managedFields) =>
      object(
        'apps/v1',
        'Deployment',
        'd',
        { namespace: 'shop', generation: 2, managedFields },
        { status: { observedGeneration: 1 } },
      );
    const written = [{ manager: 'helm', time: minute(1), fieldsV1: { 'f:spec': {} } }];
    const found = async (each) => rules((await from(fileOf([json(list(each, clock(60))), 60]))).json);
    expect([await found(behind(written)), await found(behind(undefined))]).toEqual([
      ['stale-generation'],
      [],
    ]);
  });
});

test('the data of a Secret is not stored, nor quoted in an error', async () => {
  const value = 'aHVudGVyMmh1bnRlcjI=';
  const annotations = {
    'kubectl.kubernetes.io/last-applied-configuration': `{"data":{"password":"${value}"}}`,
  };
  const items = [{ metadata: { ...widget('key').metadata, annotations }, data: { password: value } }];
  const secrets = toYaml({ apiVersion: 'v1', items, kind: 'SecretList' });
  const path = folderOf({
    'a.yaml': secrets,
    'b.yaml': secrets.replace(`password: ${value}`, `password: "${value}`),
  });
  const { source } = await open({ kind: 'file', path });
  expect(source.history.latest('Widget-key').object.kind).toBe('Secret');
  expect(source.status.skipped[0].reason).toContain('not YAML');
  expect(JSON.stringify([source.history.latest('Widget-key'), source.status])).not.toContain(value);
});

test('a recording gives the causes that history gives', async () => {
  const [scan, history, why] = await Promise.all([
    from(SAMPLE, '--stuck-after', '0'),
    linger(['history', SAMPLE, '--stuck-after', '0', '-o', 'json']),
    from(SAMPLE, 'why', 'ns/shop'),
  ]);
  // Only scan explains an object that is not ready.
  const ofDeletionsAndWrites = rules(scan.json).filter((rule) => rule !== 'not-ready');
  expect([scan.json.terminating, ofDeletionsAndWrites]).toEqual([
    history.json.terminating,
    rules(history.json),
  ]);
  expect(rules(why.json)).toEqual(['namespace-content', 'controller-down']);
});

test('a deletion that may have finished in a gap of a recording is not called stuck', async () => {
  const end = START + 3_600_000;
  const lines = [
    { format: 'linger-recording', version: 1, context: 'lab', namespace: '' },
    { type: 'revision', event: 'listed', time: START + 60_000, object: widget('a') },
    { type: 'gap', kind: 'Widget.example.com', namespace: '', from: START + 61_000, to: end, reason: 'down' },
    { type: 'end', time: end, skipped: [] },
  ];
  const path = fileOf(lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  for (const answer of await Promise.all([from(path), from(path, 'why', 'widget/a')]))
    expect(answer).toMatchObject({ code: 2, stderr: expect.stringContaining('may have finished') });
});

test.each([[[]], [['-v']], [['-o', 'markdown']]])(
  'with %j, the commands that collect more are printed whole, and apart from the words',
  async (flags) => {
    const path = fileOf(json(list(...STUCK)));
    for (const args of [['scan'], ['why', 'widget/a']]) {
      const [data, { stdout }] = await Promise.all([
        from(path, ...(args[0] === 'why' ? args : [])),
        linger([...args, ...flags, '--from', path]),
      ]);
      const commands = data.json.skipped.flatMap(({ command }) => command ?? []);
      const pasteable = flags.includes('markdown')
        ? stdout.split('`')
        : stdout.split('\n').map((line) => line.trim());
      expect(commands).toHaveLength(2);
      expect(pasteable).toEqual(expect.arrayContaining(commands));
    }
  },
);

test('an object of which a dump shows no warning is not said to have none', async () => {
  const { stdout } = await linger(['why', 'cm/at-60', '--from', fileOf(json(clock(60)))]);
  expect(stdout).toMatch(
    /^ConfigMap shop\/at-60 is not terminating, and has no warnings in what could be read \(from dump\)/,
  );
  expect(stdout).toContain('Who wrote what');
});

test('a dump with a part of what a deletion waits for does not count it as all', async () => {
  const message =
    'Some resources are remaining: widgets.example.com has 2 resource instances, pods. has 1 resource instances';
  const status = { conditions: [{ type: 'NamespaceContentRemaining', status: 'True', message }] };
  const deletionTimestamp = minute(1);
  const { apiVersion, kind, metadata, spec } = crd({ kind: 'Widget', group: 'example.com' });
  const finalizers = ['customresourcecleanup.apiextensions.k8s.io'];
  const owners = [
    object('v1', 'Namespace', 'shop', { deletionTimestamp }, { status }),
    object(apiVersion, kind, metadata.name, { deletionTimestamp, finalizers }, { spec }),
  ];
  const later = object('v1', 'Namespace', 'later', { creationTimestamp: minute(60) });
  const { json: answer } = await from(fileOf(json(list(...owners, widget('a'), later))));
  expect(answer.findings.map(({ message }) => message)).toEqual(
    expect.arrayContaining(['Waiting on at least 1 object', 'Waiting on at least 1 Widget object']),
  );
});
