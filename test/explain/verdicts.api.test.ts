// What each front end concludes when it could not see everything, or when what it sees misleads.
// There is no controller manager here, so nothing but the tests changes the cluster.
import { join } from 'node:path';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { messageFor, statusBarText, viewState } from '../../src/editor/tree/wording.ts';
import { everyFinding } from '../../src/model/causes.ts';
import { refOf } from '../../src/model/objects.ts';
import { RecordingWriter } from '../../src/store/recording.ts';
import { TreeSnapshot } from '../../src/views/tree/snapshot.ts';
import { treeRows } from '../../src/views/tree/tree.ts';
import { linger, spawnLinger } from '../lab/cli.ts';
import { useCluster } from '../lab/cluster.ts';
import { startFaultProxy } from '../lab/fault-proxy.ts';
import { startMirrorFront } from '../lab/mirror-front.ts';
import { shiftDate } from '../lab/shifted-date.js';
import { open } from './open-source.ts';
import { POD_SPEC, RBAC, roots, stageOn } from './stage.ts';

const cluster = useCluster();
const { make, scene, setStatus, warn } = stageOn(cluster);
const NOW = ['--stuck-after', '0'];

async function proxied(options?) {
  const proxy = await startFaultProxy(cluster, options);
  onTestFinished(() => proxy.stop());
  return Object.assign(proxy, { run: (...args) => linger(args, { kubeconfig: proxy.kubeconfig }) });
}

/** What the sidebar, the status bar and the assistant's tools show. */
async function editorOn({ kubeconfig }, namespace, settings?) {
  const opened = await open({ kind: 'cluster', kubeconfig, namespace }, settings);
  const view = () => {
    const { rows, counts } = treeRows(new TreeSnapshot(opened), { expanded: {}, pages: {} });
    const { status } = opened.source;
    return {
      // The notice that history is kept in memory only would always bring up the tree.
      state: viewState({ ...status, notices: status.notices.slice(1) }, counts, false),
      message: messageFor(status, false),
      statusBar: statusBarText(status, counts),
      stuck: rows[0].children,
      terminating: rows[1].children,
    };
  };
  return { ...opened, view, summary: () => opened.engine.scanSummary({ source: 's' }) };
}

const firstLine = ({ stdout }) => stdout.split('\n')[0];

describe('a read that fails', () => {
  const WIDGETS = '/apis/blind.test/v1/namespaces/blind/widgets';
  let widget;
  beforeAll(async () => {
    const blind = await scene('blind');
    await blind.stuck();
    widget = await blind.widget('live');
  });

  it.each([
    ['answers 500', (proxy) => proxy.fail(WIDGETS, { status: 500, times: Infinity })],
    ['answers 429', (proxy) => proxy.fail(WIDGETS, { status: 429, times: Infinity })],
    ['answers 404', (proxy) => proxy.fail(WIDGETS, { status: 404, times: Infinity })],
    ['hangs', (proxy) => proxy.hang(WIDGETS)],
  ])('is no all-clear when the list of a stuck kind %s', async (_name, breakIt) => {
    const proxy = await proxied();
    breakIt(proxy);
    const [text, deep, editor] = await Promise.all([
      proxy.run('scan', '-n', 'blind', ...NOW),
      proxy.run('scan', '-n', 'blind', '--deep', '-o', 'json', ...NOW),
      editorOn(proxy, 'blind'),
    ]);
    const verdict =
      'Cannot tell whether anything is stuck in namespace blind of context lab: widgets.blind.test could not be read.';
    expect([text.code, firstLine(text)]).toEqual([2, verdict]);
    expect([deep.code, deep.json.skipped]).toMatchObject([2, [{ what: 'widgets.blind.test', failed: true }]]);
    expect(deep.stderr).toContain('incomplete: widgets.blind.test could not be read');

    expect(editor.view()).toMatchObject({
      state: 'tree',
      message: expect.stringContaining('widgets.blind.test could not be read'),
      statusBar: '$(warning) Linger: 1 read failed · lab · blind',
      stuck: [{ label: 'Cannot tell', tone: 'warning' }],
      terminating: [{ label: 'None in what was read' }],
    });
    expect(await editor.summary()).toMatchObject({ verdict, complete: false });
    await expect(
      Promise.resolve().then(() =>
        editor.engine.find({ source: 's', type: 'widget.blind.test', namespace: 'blind', name: 'w' }),
      ),
    ).rejects.toThrow('cannot tell whether');
  });

  it('is no all-clear when a kind was listed, but its watch gets only 429', async () => {
    const proxy = await proxied();
    const lift = proxy.fail(({ kind, path }) => kind === 'watch' && path.endsWith('/configmaps'), {
      status: 429,
      times: Infinity,
    });
    const editor = await editorOn(proxy, 'default');
    expect(editor.view().stuck).toMatchObject([{ label: 'Cannot tell' }]);
    lift();
    await expect.poll(() => editor.view().stuck).toMatchObject([{ label: 'Nothing is stuck' }]);
  });

  it('leaves exit code 1 to a finding, and 0 to RBAC and --exclude', async () => {
    const proxy = await proxied();
    proxy.fail('/blind/secrets', { status: 500 });
    const found = await proxy.run('scan', '-n', 'blind', ...NOW);
    expect([found.code, firstLine(found)]).toEqual([
      1,
      '1 stuck in namespace blind of context lab. There may be more: secrets could not be read.',
    ]);
    const excluded = await proxy.run('scan', '-n', 'blind', '--exclude', 'widgets', ...NOW);
    proxy.fail(WIDGETS, { status: 403 });
    for (const result of [excluded, await proxy.run('scan', '-n', 'blind', ...NOW)]) {
      expect(result).toMatchObject({
        code: 0,
        stderr: '',
        stdout: expect.stringContaining('Not checked: widgets.blind.test'),
      });
      expect(firstLine(result)).toBe(
        'Nothing is stuck in what could be read of namespace blind of context lab.',
      );
    }
  });

  it('is not hidden by a refusal of the same kind in all namespaces', async () => {
    const proxy = await proxied();
    proxy.fail('/api/v1/configmaps', { status: 403 });
    proxy.fail('/default/configmaps', { status: 500 });
    const { code, json } = await proxy.run('scan', '-A', '--exclude', 'widgets', '-o', 'json');
    expect([code, json.skipped[0]]).toMatchObject([2, { what: 'configmaps', failed: true }]);
  });

  it('keeps why from saying that an object has no warnings', async () => {
    const proxy = await proxied();
    const why = () => proxy.run('why', `widget.blind.test/${widget.metadata.name}`, '-n', 'blind');
    expect(await why()).toMatchObject({
      code: 0,
      stdout: 'Widget blind/live is not terminating, and has no warnings (context lab).\n',
    });
    proxy.fail('/customresourcedefinitions/', { status: 500, times: Infinity });
    const { code, stdout } = await why();
    expect(code).toBe(2);
    expect(stdout).toMatch(
      /^Widget blind\/live is not terminating, but .* could not be read, so it may have warnings/,
    );
  });

  it.each([
    ['metrics.k8s.io', 0, undefined],
    ['store.example.com', 2, true],
  ])('counts a dead %s only if it may store objects', async (group, code, failed) => {
    const service = await make('apiregistration.k8s.io/v1', 'APIService', undefined, `v1beta1.${group}`, {
      spec: {
        group,
        version: 'v1beta1',
        groupPriorityMinimum: 100,
        versionPriority: 100,
        insecureSkipTLSVerify: true,
        service: { namespace: 'default', name: 'absent' },
      },
    });
    const proxy = await proxied();
    const scan = () => proxy.run('scan', '-o', 'json');
    onTestFinished(async () => {
      await cluster.delete(service);
      await expect
        .poll(async () => JSON.stringify((await cluster.request('GET', '/apis')).body))
        .not.toContain(group);
    });
    await expect
      .poll(async () => (await scan()).json.skipped)
      .toEqual([{ what: `${group}/v1beta1`, reason: expect.any(String), failed }]);
    expect((await scan()).code).toBe(code);
    expect((await proxy.run('why', 'thing/a')).stderr).toContain(
      failed ? `${group}/v1beta1 could not be read` : 'no resource type',
    );
  });
});

it('the view counts the objects that a namespace waits for and that it does not list', async () => {
  const { stuck } = await scene('dozen');
  await Promise.all([...'abcdefghijkl'].map((name) => stuck(name)));
  await cluster.delete({ apiVersion: 'v1', kind: 'Namespace', name: 'dozen' });
  const editor = await editorOn(cluster, 'dozen', { stuckAfterSeconds: 0 });
  const wait = () => editor.view().stuck.find(({ label }) => label === 'dozen')?.children[0];
  await expect.poll(() => wait()?.label).toBe('Waiting on 12 objects');
  expect(
    wait()
      .children.map(({ label }) => label)
      .slice(3),
  ).toEqual(['9 more']);
});

describe('the scope', () => {
  it('is named in an all-clear', async () => {
    const proxy = await proxied();
    const verdict = 'Nothing is stuck in namespace default of context lab.';
    expect(await proxy.run('scan', '-n', 'default')).toMatchObject({ code: 0, stdout: `${verdict}\n` });
    const editor = await editorOn(proxy, 'default');
    expect(editor.view().stuck).toMatchObject([
      { label: 'Nothing is stuck', description: 'lab · default', tone: 'good' },
    ]);
    expect(editor.view().statusBar).toBe('$(pass) 0 stuck · lab · default');
    expect(await editor.summary()).toMatchObject({ verdict, complete: true });
  });

  it('has no all-clear while objects are terminating', async () => {
    const { stuck } = await scene('young');
    await Promise.all([stuck('a'), stuck('b')]);
    const proxy = await proxied();
    const verdict = '2 objects are terminating in namespace young of context lab, but not overdue yet.';
    const result = await proxy.run('scan', '-n', 'young', '--stuck-after', '3600');
    expect([result.code, result.stdout]).toEqual([0, expect.stringContaining(verdict)]);
    const editor = await editorOn(proxy, 'young', { stuckAfterSeconds: 3600 });
    expect(editor.view()).toMatchObject({
      statusBar: '$(watch) 0 stuck, 2 terminating · lab · young',
      stuck: [{ label: 'None overdue yet', tone: 'quiet' }],
    });
    expect(await editor.summary()).toMatchObject({ verdict });
  });

  it('may be a namespace that does not exist, or not yet', async () => {
    const proxy = await proxied();
    for (const args of [['scan'], ['why', 'cm/a'], ['remove-finalizer', 'cm/a', 'a.test/x', '--yes']])
      expect(await proxy.run(...args, '-n', 'shpo')).toMatchObject({
        code: 2,
        stdout: '',
        stderr: expect.stringContaining('There is no namespace "shpo" in context "lab"'),
      });
    const recorder = spawnLinger(['record', join(cluster.folder, 'shpo.linger'), '-n', 'shpo'], proxy);
    await recorder.waitForStderr(/^Recording/);
    expect((await recorder.stop()).stderr).toContain('Namespace shpo: It does not exist');

    const editor = await editorOn(proxy, 'shpo');
    expect(editor.view()).toMatchObject({
      state: 'tree',
      message: expect.stringContaining('There is no namespace "shpo" in lab'),
      statusBar: '$(warning) Linger: no such namespace · lab · shpo',
      stuck: [{ label: 'No such namespace', tone: 'warning' }],
    });
    expect(await editor.summary()).toMatchObject({
      verdict: 'There is no namespace shpo of context lab. Check the name.',
      complete: false,
    });
    await cluster.namespace('shpo');
    await expect.poll(() => editor.view().state).toBe('clear');
  });

  it('may be a namespace that was forced away, with objects or only Events left in it', async () => {
    const namespace = await cluster.namespace('forced');
    const left = await make('v1', 'ConfigMap', 'forced', 'left');
    await warn(left, 'Old', 'an old Event');
    await cluster.put(
      { ...(await cluster.delete(namespace)), spec: { finalizers: [] } },
      { subresource: 'finalize' },
    );
    const proxy = await proxied();
    expect(await proxy.run('scan', '-n', 'forced')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('namespace-missing'),
    });
    expect((await editorOn(proxy, 'forced')).view()).toMatchObject({
      state: 'tree',
      message: expect.stringContaining('The namespace forced does not exist, but objects are left in it.'),
    });
    await cluster.delete(left);
    expect(await proxy.run('scan', '-n', 'forced')).toMatchObject({ code: 2, stdout: '' });
  });

  it('is in doubt for a user who sees nothing in it, and may not read Namespaces', async () => {
    await make(`${RBAC}/v1`, 'ClusterRole', undefined, 'pods', {
      rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['list'] }],
    });
    await make(`${RBAC}/v1`, 'ClusterRoleBinding', undefined, 'pods', {
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'pods' },
      subjects: [{ kind: 'User', name: 'limited' }],
    });
    await expect
      .poll(() => linger(['scan', '-n', 'typo'], { kubeconfig: cluster.limitedKubeconfig }))
      .toMatchObject({
        code: 0,
        stdout: expect.stringMatching(
          /^Nothing is stuck in what could be read.*\nNot checked: Whether namespace typo exists; /,
        ),
      });
  });
});

describe.each([
  ['ahead', 600_000],
  ['behind', -600_000],
])('a clock that is 10 minutes %s', (id, shift) => {
  const preload = new URL('../lab/shifted-date.js', import.meta.url).href;
  const env = { NODE_OPTIONS: `--import ${preload}`, SHIFT_DATE_MS: String(shift) };
  let stage, object, pod;
  beforeAll(async () => {
    stage = await scene(id);
    await stage.operator();
    await cluster.patch(await stage.lease('zebra-5d8f7c6b9-x2x4z_1', 0), {
      spec: { leaseDurationSeconds: 300 },
    });
    object = await stage.stuck();
    const node = await make('v1', 'Node', undefined, id);
    await setStatus(node, { conditions: [{ type: 'Ready', status: 'True' }] });
    pod = await make('v1', 'Pod', id, 'web', { spec: { ...POD_SPEC, nodeName: id } });
    await cluster.delete(pod, { gracePeriodSeconds: 300 });
  });
  const healthy = [expect.stringMatching(/^controller-silent: Deployment .* is running/)];
  const inGrace = ['grace-period: Its grace period has not ended'];

  it('changes no answer of the CLI', async () => {
    const { kubeconfig } = await proxied();
    const run = (...args) => linger([...args, '-n', id, ...NOW], { kubeconfig, env });
    const { code, json } = await run('scan', '-o', 'json');
    expect(code).toBe(1);
    expect(Object.fromEntries(json.terminating.map(({ name, stuck }) => [name, stuck]))).toEqual({
      w: true,
      web: false,
    });
    expect(roots(json).sort()).toEqual([...healthy, ...inGrace]);
    const { stdout } = await run('why', 'pod/web');
    expect(stdout).toMatch(/^Pod \S+ has been terminating for \d+ s, grace period ends in [45] min/);
    expect(stdout).not.toContain('--force');
  });

  it('changes no answer of the editor, and no time in the history', async () => {
    const proxy = await proxied();
    onTestFinished(shiftDate(shift));
    const expectNow = (time) => expect(Math.abs(time - (Date.now() - shift))).toBeLessThan(120_000);
    const { source, rootsOf, view } = await editorOn(proxy, id, { stuckAfterSeconds: 0 });
    expect(Math.abs(source.status.serverAheadMs + shift)).toBeLessThanOrEqual(1000);
    await expect.poll(() => [rootsOf(object), rootsOf(pod)]).toEqual([healthy, inGrace]);
    expect(view()).toMatchObject({
      stuck: [{ label: 'w', description: expect.stringMatching(/^Widget · (<1|1) min/) }],
      terminating: [{ description: expect.stringMatching(/^Pod · grace period ends in [345] min/) }],
    });

    const brief = await make('v1', 'Pod', id, 'brief', { spec: { ...POD_SPEC, nodeName: 'gone' } });
    // The first explanation comes after 3 s, and must be seen before the grace period ends.
    await cluster.delete(brief, { gracePeriodSeconds: 15 });
    await expect.poll(() => rootsOf(brief)).toEqual(inGrace);
    await expect.poll(() => rootsOf(brief)).toEqual(['node-unreachable: Node gone no longer exists']);
    const rowsOf = (each) => [...source.history.allRows({ scope: 'object', object: refOf(each) })];
    const rows = rowsOf(brief);
    expect(rows).toHaveLength(2);
    for (const { time } of rows) expectNow(time);

    const args = [
      'remove-finalizer',
      `widget.${id}.test/w`,
      object.metadata.finalizers[0],
      '-n',
      id,
      '--yes',
    ];
    expect((await linger(args, { kubeconfig: proxy.kubeconfig, env })).code).toBe(0);
    const written = () => rowsOf(object).find(({ type }) => type === 'journal');
    await expect.poll(written).toBeDefined();
    expectNow(written().time);

    proxy.down();
    await expect.poll(() => source.status.staleSince).toBeDefined();
    expectNow(source.status.staleSince);
    const [gap] = source.openGaps();
    [gap.from, gap.to].forEach(expectNow);
  });
});

describe('a kind that mirrors Namespaces', () => {
  let namespace;
  beforeAll(async () => {
    await (await scene('mirrored')).stuck();
    const labelled = await cluster.patch(await cluster.namespace('mirrored'), {
      metadata: { labels: { a: 'b' } },
    });
    namespace = await cluster.delete(labelled);
  });
  const ofNamespace = (refs) =>
    refs.filter(({ uid }) => uid === namespace.metadata.uid).map(({ kind }) => kind);

  async function front(options) {
    const started = await startMirrorFront(cluster, options);
    onTestFinished(() => started.stop());
    return started;
  }

  it.each([
    { first: 'spaces' },
    { first: 'namespaces' },
    { first: 'spaces', bare: true },
    { first: 'namespaces', bare: true },
  ])('never takes over a UID, with %j', async (options) => {
    const scanned = await front(options);
    const { json } = await linger(['scan', '-A', '-o', 'json'], scanned);
    expect(scanned.paths).toContain('/apis/tenancy.example.com/v1/spaces');
    expect(ofNamespace(json.terminating)).toEqual(['Namespace']);
    expect(json.findings).toContainEqual(
      expect.objectContaining({ rule: 'namespace-content', object: refOf(namespace) }),
    );

    const mirrors = await front(options);
    const { source } = await editorOn(mirrors, '');
    const { metadata } = await cluster.patch(namespace, {
      metadata: { labels: { turn: `${options.first}${options.bare}` } },
    });
    await expect.poll(() => source.index.get(metadata.uid)?.resourceVersion).toBe(metadata.resourceVersion);
    expect(ofNamespace([...source.index.all()])).toEqual(['Namespace']);
    expect(source.index.kinds().map(([kind]) => kind)).not.toContain('Space.tenancy.example.com');
    expect(ofNamespace(source.history.objects({ name: 'mirrored' }))).toEqual(['Namespace']);
    expect(source.history.latest(metadata.uid).object.kind).toBe('Namespace');
    expect(mirrors.paths.filter((path) => path.includes('projects'))).toEqual([]);
  });

  it.each([
    ['project', false],
    ['space', false],
    ['space', true],
  ])('gives the answer of the Namespace to why %s/NAME (bare: %s)', async (type, bare) => {
    const { json } = await linger(
      ['why', `${type}/mirrored`, '-o', 'json'],
      await front({ first: 'namespaces', bare }),
    );
    expect(json).toMatchObject({ object: refOf(namespace), findings: [{ rule: 'namespace-content' }] });
  });

  it('shows as the Namespace in a recording that holds Projects', async () => {
    const project = { ...namespace, apiVersion: 'project.openshift.io/v1', kind: 'Project' };
    const path = join(cluster.folder, 'projects.linger');
    const writer = new RecordingWriter(path, (error) => expect.unreachable(String(error)));
    writer.start({ context: 'lab', namespace: '', masked: false });
    for (const object of [project, namespace])
      writer.write({
        type: 'revision',
        event: 'listed',
        time: Date.now(),
        object,
        partial: false,
        inferred: false,
      });
    writer.close(Date.now(), []);
    const { source } = await open({ kind: 'file', path });
    expect(ofNamespace([...source.index.all(), ...source.history.objects({ name: 'mirrored' })])).toEqual([
      'Namespace',
      'Namespace',
    ]);
  });

  it('is not confused with an object that was given the managedFields of another', async () => {
    const { widget } = await scene('copied');
    const { managedFields } = namespace.metadata;
    const created = await widget('created', { metadata: { managedFields } });
    const patched = await cluster.patch(await widget('patched'), { metadata: { managedFields } });
    for (const object of [created, patched]) await cluster.delete(object);
    const { json } = await linger(['scan', '-n', 'copied', '-o', 'json'], cluster);
    expect(json.terminating.map(({ name }) => name).sort()).toEqual(['created', 'patched']);
  });
});

it('a chain of 200 owners gives a short answer with its root cause', async () => {
  const { widget, operator } = await scene('chain');
  await operator({ replicas: 0 });
  const chain = [];
  for (let n = 0; n < 200; n++) {
    const ownerReferences = chain
      .slice(-1)
      .map((owner) => ({ ...refOf(owner), namespace: undefined, blockOwnerDeletion: true }));
    chain.push(await widget(`w${n}`, { metadata: { ownerReferences, ...(n < 199 && { finalizers: [] }) } }));
  }
  for (const object of chain)
    await cluster.delete(object, { propagationPolicy: object === chain[199] ? 'Background' : 'Foreground' });
  const root = 'controller-down: Deployment chain-ops/zebra is scaled to 0';
  const proxy = await proxied();

  const short = await proxy.run('why', 'widget.chain.test/w0', '-n', 'chain', ...NOW);
  expect(firstLine(short)).toContain(
    'waiting for Widget chain/w199: Deployment chain-ops/zebra is scaled to 0',
  );
  expect(short.stdout).toContain('linger remove-finalizer widget.chain.test/w199');
  expect(short.stdout).not.toContain('sample');
  const text = await proxy.run('scan', '-n', 'chain', '-v', ...NOW);
  expect(text.stdout.length).toBeLessThan(60_000);
  expect(text.stdout).toContain(
    '197 more objects in the chain, left out, between Widget chain/w1 and this one',
  );
  const scan = await proxy.run('scan', '-n', 'chain', '-o', 'json', ...NOW);
  expect(scan.stdout.length).toBeLessThan(200 * 10_000);
  expect(scan.json.findings.map((finding) => roots({ findings: [finding] }))).toEqual(
    Array(200).fill([root]),
  );
  const { json } = await proxy.run('why', 'widget.chain.test/w0', '-n', 'chain', '-o', 'json');
  expect(everyFinding(json.findings).map(({ object, leftOut }) => [object.name, leftOut])).toEqual([
    ['w0', undefined],
    ['w1', undefined],
    ['w199', 197],
  ]);

  const editor = await editorOn(proxy, 'chain', { stuckAfterSeconds: 0 });
  await expect.poll(() => chain.map(editor.rootsOf)).toEqual(Array(200).fill([root]));
  const { stuck } = editor.view();
  expect(stuck.map(({ label }) => label)).toEqual(['Scaled to 0', 'w190']);
  expect(stuck[0].description).toBe('190 objects · at the end of a chain');
  expect(stuck[0].flags).not.toContain('removeFromMany');
  const report = await editor.engine.report({ source: 's', object: refOf(chain[0]) });
  expect(report.length).toBeLessThan(5000);
  expect(report).toMatch(/scaled to 0[^]*197 more objects in the chain/);
});
