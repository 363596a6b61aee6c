import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { json as readJson } from 'node:stream/consumers';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { readJournal } from '../../src/store/journal.ts';
import { shellCommand } from '../../src/text/escape.ts';
import { RBAC } from '../explain/stage.ts';
import { cliPath, linger, spawnLinger } from '../lab/cli.ts';
import { useCluster } from '../lab/cluster.ts';
import { startFaultProxy } from '../lab/fault-proxy.ts';

const lab = useCluster({ audit: false });
const [CLEANUP, DRAIN, OTHER] = ['acme.io/cleanup', 'acme.io/drain', 'other.io/hold'];
const WIDGET = { apiVersion: 'example.com/v1', kind: 'Widget' };
const CLAIM = {
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
};

beforeAll(() => lab.installCrd({ kind: 'Widget' }));

async function scene(namespace) {
  await lab.namespace(namespace);
  const live = (name, finalizers = [CLEANUP], { metadata = {}, ...rest } = {}) =>
    lab.create({ ...WIDGET, ...rest, metadata: { name, namespace, finalizers, ...metadata } });
  const stuck = async (...args: Parameters<typeof live>) => lab.delete(await live(...args));
  const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => ({
    ownerReferences: [{ apiVersion, kind, name, uid }],
  });
  const words = (pattern, ...flags) => ['remove-finalizer', '--all', pattern, '-n', namespace, ...flags];
  const overdue = (pattern, ...flags) => words(pattern, '--stuck-after', '0', ...flags);
  return {
    live,
    stuck,
    ownedBy,
    words,
    overdue,
    many: (amount) => Promise.all(Array.from({ length: amount }, (_, at) => stuck(`w-${at + 10}`))),
    claimOf: (owner) => live(`data-${owner.metadata.name}`, [], { ...CLAIM, metadata: ownedBy(owner) }),
    run: (pattern, ...flags) => linger(overdue(pattern, ...flags), lab),
    left: async () => (await lab.list({ ...WIDGET, namespace })).map(({ metadata }) => metadata.name),
  };
}

const outcomes = ({ results }) => results.map(({ object, outcome }) => `${object.name} ${outcome}`).sort();
const reasons = ({ leftOut }) => leftOut.map(({ object, reason }) => `${object.name} ${reason}`).sort();

/** A webhook for the Widgets of a namespace. `decide` gets each AdmissionRequest, and says whether it is allowed. */
async function admit(namespace, decide) {
  let isActive = false;
  const tls = { cert: lab.ca, key: readFileSync(lab.caFile.replace(/crt$/, 'key')) };
  const server = createServer(tls, async (request, response) => {
    const { request: asked, ...review } = await readJson(request);
    isActive = true;
    const answer = { uid: asked.uid, allowed: await decide(asked) };
    response
      .setHeader('content-type', 'application/json')
      .end(JSON.stringify({ ...review, response: answer }));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const configuration = await lab.create({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name: namespace },
    webhooks: [
      {
        name: 'gate.example.com',
        clientConfig: { url: `https://127.0.0.1:${server.address().port}/`, caBundle: btoa(lab.ca) },
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
        rules: [
          { apiGroups: ['example.com'], apiVersions: ['*'], resources: ['widgets'], operations: ['*'] },
        ],
        sideEffects: 'None',
        timeoutSeconds: 30,
        admissionReviewVersions: ['v1'],
      },
    ],
  });
  onTestFinished(async () => {
    await lab.delete(configuration);
    server.close().closeAllConnections();
  });
  const probe = { ...WIDGET, metadata: { name: 'probe', namespace } };
  await expect.poll(() => lab.create(probe, { query: { dryRun: 'All' } }).then(() => isActive)).toBe(true);
}

/** Keeps each real write waiting in admission until `release`. */
async function holdWrites(namespace) {
  const { promise, resolve } = Promise.withResolvers();
  const held: string[] = [];
  await admit(namespace, ({ dryRun, name }) => dryRun || (held.push(name), promise));
  return { held, release: () => resolve(true) };
}

test('removes what matches from stuck objects only, each with a backup and a journal entry', async () => {
  const { live, stuck, run, left } = await scene('basic');
  const [a] = [
    await stuck('a'),
    await stuck('b', [DRAIN, OTHER]),
    await stuck('c', [OTHER]),
    await live('d'),
  ];
  const elsewhere = await (await scene('basic-too')).stuck('e');

  const dry = await run('acme.io/*', '--dry-run');
  expect(dry.code).toBe(0);
  expect(dry.stdout).toMatch(
    /acme.io\/cleanup +Widget +1 +gone +a\n.*drain +Widget +1 +still held by other.io\/hold +b/,
  );
  expect(dry.stdout).toMatch(/Why it is stuck[^]*cleanup is skipped[^]*passed for 2 objects/);
  expect(await run('acme.io/*')).toMatchObject({ code: 2, stderr: expect.stringContaining('Add --yes') });
  expect(await left()).toEqual(['a', 'b', 'c', 'd']);

  const { code, json } = await run('acme.io/*', '--yes', '-o', 'json');
  expect([code, outcomes(json)]).toEqual([0, ['a deleted', 'b held']]);
  expect(json).toMatchObject({ context: 'lab', leftOut: [], skipped: [] });
  expect(json.results[0]).toMatchObject({ finalizer: CLEANUP, object: { uid: a.metadata.uid } });
  expect(JSON.parse(readFileSync(json.results[0].backup, 'utf8')).items).toEqual([a]);
  const { metadata } = await lab.get({ apiVersion: 'v1', kind: 'Namespace', name: 'kube-system' });
  expect(readJournal(metadata.uid).map(({ backup }) => backup)).toEqual(
    expect.arrayContaining(json.results.map(({ backup }) => backup)),
  );
  expect(await left()).toEqual(['b', 'c', 'd']);
  expect(await lab.get(elsewhere)).toEqual(elsewhere);
});

test('neither the output nor the number of lists grows with the objects', async () => {
  const { many, overdue, left } = await scene('many');
  await many(60);
  const proxy = await startFaultProxy(lab);
  onTestFinished(() => proxy.stop());
  const { code, stdout, stderr } = await linger(overdue('*', '--yes'), { kubeconfig: proxy.kubeconfig });
  expect([code, await left()]).toEqual([0, []]);
  expect(stderr).toMatch(/Widget +60 +gone +w-10, w-11 and 58 more[^]*Removing: 60 of 60 objects/);
  expect(stdout).toMatch(/^Done for 60 of 60 objects.\n {2}Gone \(60\): .*\n60 backups in .*\n$/);
  expect(stderr.split('\n').filter((line) => !/^(Dry run|Removing):/.test(line)).length).toBeLessThan(24);
  expect(proxy.seen('list', '/persistentvolumeclaims').length).toBeLessThan(10);
});

test('leaves out what is not overdue, and a Pod in its grace period even when asked', async () => {
  const { stuck, words, run, left } = await scene('early');
  await stuck('fresh');
  const spec = {
    nodeName: 'n',
    terminationGracePeriodSeconds: 3600,
    containers: [{ name: 'c', image: 'i' }],
  };
  await stuck('pod', [CLEANUP], { apiVersion: 'v1', kind: 'Pod', spec });
  const early = await linger(words(CLEANUP, '--yes', '--stuck-after', '3600'), lab);
  expect(early.stdout).toMatch(/Left out: acme.io\/cleanup on Widget fresh.\n.*--stuck-after 0/);
  expect([early.code, await left()]).toEqual([0, ['fresh']]);
  const { json } = await run(CLEANUP, '--yes', '-o', 'json');
  expect([outcomes(json), reasons(json)]).toEqual([['fresh deleted'], ['pod grace-period']]);
});

test('two matching finalizers go in turn, and what goes with the last one is shown first', async () => {
  const { stuck, live, claimOf, ownedBy, run, left } = await scene('two');
  const [db, plain] = [await stuck('db', [CLEANUP, DRAIN]), await stuck('plain', [DRAIN, CLEANUP])];
  await claimOf(db);
  await live('child', [DRAIN], { metadata: ownedBy(plain) });
  const { stdout } = await run('acme.io/*', '--dry-run');
  expect(stdout).toMatch(/cleanup +Widget +1 +DATA AT RISK: gone, with PersistentVolumeClaim \(1\) +db/);
  expect(stdout).toContain('Data can be lost with: PersistentVolumeClaim data-db');
  expect(stdout).toContain('A matching finalizer may then hold Widget child');

  const safe = await run('acme.io/*', '--yes', '-o', 'json');
  expect(safe.json.results.map(({ outcome }) => outcome)).toEqual(['held', 'deleted']);
  expect([safe.code, reasons(safe.json)]).toEqual([2, ['db can-destroy-data', 'db can-destroy-data']]);
  expect(await lab.get(db)).toEqual(db);
  const all = await run('acme.io/*', '--yes', '--allow-data-loss', '-v');
  expect(all.stdout).toMatch(/\[held\].*\n +Backup: .*\n +\[deleted\].*\n +Backup: /);
  expect([all.code, await left()]).toEqual([0, ['child']]);
});

test('no * removes a finalizer of Kubernetes itself, but its name does', async () => {
  const { stuck, run, left } = await scene('own');
  await stuck('fore', ['foregroundDeletion', CLEANUP]);
  await stuck('orphaning', ['orphan']);
  await stuck('claim', [], CLAIM);
  await lab.delete(await lab.namespace('own'));
  const { json } = await run('*', '--yes', '--allow-data-loss', '-o', 'json');
  expect(outcomes(json)).toEqual(['fore held']);
  expect(reasons(json)).toEqual(['claim built-in', 'fore built-in', 'orphaning built-in']);
  expect((await run('kubernetes', '--yes')).stdout).toContain(
    'leaves the spec.finalizers of a Namespace alone',
  );
  expect((await run('foregroundDeletion', '--yes')).code).toBe(0);
  expect(reasons((await run('orphan', '--yes', '-o', 'json')).json)).toEqual(['orphaning can-destroy-data']);
  expect(await left()).toEqual(['orphaning']);
});

test('-l limits the removal, and dependents without the label still count', async () => {
  const { stuck, claimOf, run } = await scene('labels');
  await claimOf(await stuck('gold', [CLEANUP], { metadata: { labels: { tier: 'gold' } } }));
  await stuck('bare');
  const { json } = await run('*', '-l', 'tier in (gold, silver)', '--dry-run', '-o', 'json');
  expect(outcomes(json)).toEqual(['gold dry-run']);
  expect(json.dependents.deleted).toMatchObject([{ name: 'data-gold' }]);
  expect((await run('*', '-l', 'tier=none', '--yes')).stdout).toContain('Without -l, it matches on 2');
  expect(await run('*', '-l', 'tier in gold', '--yes')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"tier in gold" is not a label selector'),
  });
});

test('-A covers every namespace and cluster-scoped objects, and -n the Namespace itself', async () => {
  const finalizers = ['wide.io/hold'];
  const { stuck, run } = await scene('wide');
  await stuck('here', finalizers);
  await (await scene('wide-too')).stuck('there', finalizers);
  await lab.delete(await lab.patch(await lab.namespace('wide'), { metadata: { finalizers } }));
  await lab.delete(
    await lab.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'node', finalizers } }),
  );
  expect(outcomes((await run('wide.io/*', '-l', '!x', '--dry-run', '-o', 'json')).json)).toEqual([
    'here dry-run',
    'wide dry-run',
  ]);
  const everywhere = ['remove-finalizer', '--all', 'wide.io/*', '-A', '--stuck-after', '0'];
  const { stdout } = await linger([...everywhere, '--yes', '-o', 'yaml'], lab);
  expect(outcomes(parse(stdout))).toEqual(['here deleted', 'node deleted', 'there deleted', 'wide held']);
});

test('when nothing matches, it names the finalizers that are there', async () => {
  const { stuck, live, run, overdue } = await scene('none');
  await Promise.all([stuck('a'), stuck('b'), stuck('c', [OTHER]), live('d', [DRAIN])]);
  const { code, stdout } = await run(DRAIN, '--yes');
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /No terminating object in namespace none.*\n.*cleanup \(2\), other.io\/hold \(1\).*\n.*1 live/,
  );
  const expanded = await linger(overdue('README.md'), { ...lab, cwd: join(import.meta.dirname, '../..') });
  expect(expanded.stdout).toContain('If the shell expanded a *');
  expect(await run('*', '-n', 'nowhere')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no namespace'),
  });
});

test('a read-only context gets no dry run', async () => {
  const { stuck, overdue } = await scene('frozen');
  await stuck('a');
  expect(
    await linger(overdue('*', '--dry-run'), { ...lab, env: { LINGER_READ_ONLY_CONTEXTS: 'la*' } }),
  ).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('is read-only'),
  });
});

test('what a webhook refuses is reported once, and the rest is removed', async () => {
  const { stuck, run, left } = await scene('refused');
  await Promise.all(['keep-a', 'keep-b', 'free'].map((name) => stuck(name)));
  await admit('refused', ({ name }) => !name.startsWith('keep'));
  const { code, stdout, stderr } = await run('*', '--yes');
  expect(stderr).toMatch(/Did not pass the check \(2 objects\):\n.*gate.example.com.*And 1 more like it/);
  expect(stdout).toMatch(/Done for 1 of 3 objects[^]*\[failed\]/);
  expect([code, await left()]).toEqual([2, ['keep-a', 'keep-b']]);
});

test('a kind that cannot be listed is named, and is not taken for an empty one', async () => {
  const { stuck, overdue, left } = await scene('broken');
  await stuck('a');
  const proxy = await startFaultProxy(lab);
  onTestFinished(() => proxy.stop());
  proxy.fail('/configmaps', { status: 500, times: Infinity });
  const run = (...flags) => linger(overdue('*', '--yes', ...flags), { kubeconfig: proxy.kubeconfig });
  const { code, json, stderr } = await run('-o', 'json');
  expect([code, await left(), json.skipped]).toMatchObject([2, [], [{ what: 'configmaps', failed: true }]]);
  expect(stderr).toContain('More objects may be stuck: configmaps could not be read');
  expect(await run()).toMatchObject({
    code: 2,
    stdout: expect.stringMatching(
      /No terminating object that could be listed[^]*Not checked\n {2}configmaps/,
    ),
  });
});

test('for a user who may not list claims, every last finalizer can destroy data', async () => {
  const { stuck, overdue, left } = await scene('limited');
  await stuck('a');
  const metadata = { name: 'limited', namespace: 'limited' };
  const rules = [{ apiGroups: ['example.com'], resources: ['widgets'], verbs: ['*'] }];
  await lab.create({ apiVersion: `${RBAC}/v1`, kind: 'Role', metadata, rules });
  const roleRef = { apiGroup: RBAC, kind: 'Role', name: 'limited' };
  const subjects = [{ kind: 'User', name: 'limited' }];
  await lab.create({ apiVersion: `${RBAC}/v1`, kind: 'RoleBinding', metadata, roleRef, subjects });
  const run = (...flags) => linger(overdue('*', '--yes', ...flags), { kubeconfig: lab.limitedKubeconfig });
  await expect.poll(async () => (await run()).stderr).toContain('not even storage');
  expect(await left()).toEqual(['a']);
  expect([(await run('--allow-data-loss')).code, await left()]).toEqual([0, []]);
});

test.each(['SIGINT', 'SIGTERM'] as const)(
  '%s finishes the writes under way, and starts no other',
  async (signal) => {
    const namespace = signal.toLowerCase();
    const { many, overdue, left } = await scene(namespace);
    await many(10);
    const { held, release } = await holdWrites(namespace);
    const running = spawnLinger(overdue('*', '--yes', '-o', 'json'), lab);
    await expect.poll(() => held.length).toBe(4);
    running.child.kill(signal);
    await running.waitForStderr('Finishing the writes under way');
    release();
    const { code, json } = await running.exited;
    const named = (wanted) =>
      json.results.flatMap(({ object, outcome }) => (outcome === wanted ? object.name : []));
    expect([code, named('deleted'), named('cancelled')]).toEqual([2, held.sort(), await left()]);
    expect(await left()).toHaveLength(6);
  },
);

test('one object takes kubectl’s forms of its name, --dry-run and -o', async () => {
  const { stuck, left } = await scene('habits');
  await stuck('a');
  const run = async (...args) =>
    parse((await linger(['remove-finalizer', ...args, '-n', 'habits', '--yes', '-o', 'yaml'], lab)).stdout);
  expect(await run('--dry-run', 'widget', 'a', CLEANUP)).toMatchObject({
    outcome: 'dry-run',
    context: 'lab',
  });
  expect(await run('widget/a', '--dry-run=server', CLEANUP)).toMatchObject({
    outcome: 'dry-run',
    backup: null,
  });
  expect(await left()).toEqual(['a']);
  expect(await run('widget', 'a', CLEANUP, '--dry-run=none')).toMatchObject({ outcome: 'deleted' });
});

// util-linux's `script` supplies the terminal.
describe.runIf(process.platform === 'linux')('on a terminal', () => {
  /** Resolves once the question is on the screen. */
  async function asked(args) {
    const command = shellCommand([
      'exec',
      process.execPath,
      cliPath,
      ...args,
      `--kubeconfig=${lab.kubeconfig}`,
    ]);
    const child = spawn('script', ['-qec', command, '/dev/null'], { env: { ...process.env, TERM: 'xterm' } });
    onTestFinished(() => void child.kill());
    const closed = once(child, 'close');
    let shown = '';
    child.stdout.setEncoding('utf8').on('data', (text) => (shown += text));
    const shows = (pattern) => expect.poll(() => shown).toMatch(pattern);
    await shows(/\[y\/N\] |Type ".*: /);
    const type = (keys) => child.stdin.write(keys);
    const finish = async (keys) => (type(keys), { code: (await closed)[0], shown });
    return { shows, type, finish };
  }
  const answer = async (args, keys) => (await asked(args)).finish(keys);

  test('no, Ctrl-C and Ctrl-D at the prompt change nothing', async () => {
    const { many, overdue, left } = await scene('declined');
    await many(2);
    for (const keys of ['\n', '\x03', '\x04']) {
      expect(await answer(overdue('*'), keys)).toEqual({
        code: 2,
        shown: expect.stringContaining('Not confirmed'),
      });
    }
    expect(await left()).toHaveLength(2);
  });

  test('y covers only what cannot destroy data, and the typed name all', async () => {
    const { stuck, claimOf, overdue, left } = await scene('typed');
    await stuck('plain');
    await claimOf(await stuck('db'));
    const { shown } = await answer(overdue('*'), 'y\n');
    expect(shown).toContain('Type "typed" for 2 objects, or y for only the 1 object with no data at risk');
    expect(await left()).toEqual(['db']);
    expect([(await answer(overdue('*'), 'y\n')).code, await left()]).toEqual([2, ['db']]);
    expect([(await answer(overdue('*'), 'typed\n')).code, await left()]).toEqual([0, []]);
  });

  test('what goes, is replaced, gains a claim or gets stuck during the review is not written', async () => {
    const { stuck, claimOf, overdue, left } = await scene('raced');
    const [gone, replaced, grown] = await Promise.all(
      ['gone', 'replaced', 'grown', 'same'].map((name) => stuck(name)),
    );
    const terminal = await asked(overdue('*'));
    for (const object of [gone, replaced]) await lab.patch(object, { metadata: { finalizers: [] } });
    await Promise.all([stuck('replaced'), stuck('late'), claimOf(grown)]);
    const cached = () => lab.list({ ...CLAIM, namespace: 'raced' }, { resourceVersion: '0' });
    await expect.poll(cached).toHaveLength(1);
    const { code, shown } = await terminal.finish('y\n');
    expect([code, await left()]).toEqual([2, ['grown', 'late', 'replaced']]);
    expect(shown).toContain('Released by another client meanwhile (1): Widget gone');
    expect(shown).toMatch(/\[changed\].*raced\/grown.*can now destroy data/);
    expect(shown).toMatch(/\[changed\].*raced\/replaced.*a new object has its name/);
  });

  test('progress is one live line, and Ctrl-C stops after the writes under way', async () => {
    const { many, overdue, left } = await scene('stopped');
    await many(10);
    const { held, release } = await holdWrites('stopped');
    const terminal = await asked(overdue('*'));
    terminal.type('y\n');
    await expect.poll(() => held.length).toBe(4);
    terminal.type('\x03');
    await terminal.shows(/Finishing the writes under way/);
    release();
    const { code, shown } = await terminal.finish('');
    expect(shown).toContain('\r\x1b[KRemoving: 4 of 10 objects\r\x1b[KDone for 4 of 10 objects');
    expect(shown).toContain('Not attempted (6)');
    expect([code, (await left()).length]).toEqual([2, 6]);
  });
});
