import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer, request as httpsRequest } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { createEngine } from '../../src/engine/engine.ts';
import { explainFailedWrites } from '../../src/explain/failed-writes.ts';
import { scopeOfCluster } from '../../src/explain/scope.ts';
import { ApiError } from '../../src/kube/api.ts';
import { Cluster } from '../../src/kube/cluster.ts';
import { LingerError } from '../../src/model/errors.ts';
import { parseJson } from '../../src/model/json.ts';
import { refOf } from '../../src/model/objects.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { OUTCOMES } from '../../src/model/writes.ts';
import { confirmationOf } from '../../src/rules/confirmation.ts';
import { journalPath, readJournal } from '../../src/store/journal.ts';
import { kubectlText } from '../../src/text/write-text.ts';
import { dryRunRemoval } from '../../src/writes/dry-run-removal.ts';
import { performWrite } from '../../src/writes/perform.ts';
import { planKubectl, planWrite } from '../../src/writes/plan.ts';
import { breakConversion } from '../explain/stage.ts';
import { cliPath, linger, spawnLinger } from '../lab/cli.ts';
import { crd, useCluster } from '../lab/cluster.ts';
import { run } from '../lab/processes.ts';

// With no controller manager, every object stays exactly as a test leaves it.
const lab = useCluster();
const [A, B, C] = ['example.com/a', 'example.com/b', 'example.com/c'];
const WIDGET = { apiVersion: 'example.com/v1', kind: 'Widget' };
const POD = { apiVersion: 'v1', kind: 'Pod' };
const RBAC = 'rbac.authorization.k8s.io/v1';
let cluster;
let writing;
let serial = 0;

beforeAll(async () => {
  await lab.installCrd({ kind: 'Widget' });
  cluster = await Cluster.open({ kubeconfig: lab.kubeconfig });
  writing = { cluster, settings: DEFAULT_SETTINGS };
});
afterAll(() => cluster.close());
afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

const live = (finalizers, more = {}) =>
  lab.create({ ...WIDGET, ...more, metadata: { name: `object-${++serial}`, finalizers, ...more.metadata } });
async function stuck(finalizers, more = {}) {
  const object = await live(finalizers, more);
  await lab.delete(object);
  return lab.get(object);
}
const podSpec = (more) => ({ ...POD, spec: { containers: [{ name: 'app', image: 'app' }], ...more } });
const stuckNamespace = async (fill = async () => {}) => {
  const namespace = await lab.namespace(`space-${++serial}`);
  await fill(namespace.metadata.name);
  await lab.delete(namespace);
  return lab.get(namespace);
};
const removal = (object, finalizer = A, more = {}) => ({
  action: 'remove-finalizer',
  object: refOf(object),
  finalizer,
  ...more,
});
const plan = (request) => planWrite(writing, request);
const carryOut = async (request) => performWrite(writing, await plan(request));
const finalizersOf = async (object) => (await lab.get(object)).metadata.finalizers;
const setFinalizers = (object, finalizers) => lab.patch(object, { metadata: { finalizers } });
const journalOf = ({ metadata }) =>
  readJournal(cluster.id).filter(({ object }) => object.uid === metadata.uid);
const shown = (planned) => confirmationOf(planned).flat().join('\n');
const pasted = async (command) =>
  promisify(execFile)('sh', ['-c', kubectlText(command)], { env: { ...process.env, HOME: lab.folder } });

/** Lets a test act around Linger's next requests of one sort, which still go to the real server. */
function around(sort, step, times = 1) {
  const request = cluster.client.request.bind(cluster.client);
  const sent = [];
  vi.spyOn(cluster.client, 'request').mockImplementation((asked) => {
    const changes = asked.method !== undefined && !['GET', 'POST'].includes(asked.method);
    if (!changes || (sort === 'dry run') !== Boolean(asked.query?.dryRun)) return request(asked);
    return sent.push(asked) > times ? request(asked) : step(() => request(asked));
  });
  return sent;
}
const justBefore = (sort, edit, times) => around(sort, async (send) => (await edit(), send()), times);

/** Linger's writes and dry runs of an object, once the audit log has caught up. */
async function auditedWrites(object) {
  const marker = (await live([])).metadata.name;
  await expect.poll(() => readFileSync(lab.auditLog, 'utf8').includes(`"${marker}"`)).toBe(true);
  const events = readFileSync(lab.auditLog, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  return events.filter(
    ({ userAgent, verb, objectRef }) =>
      userAgent?.startsWith('linger/') && verb !== 'get' && objectRef?.name === object.metadata.name,
  );
}

async function webhook(kind, label, clientConfig) {
  const configuration = await lab.create({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: `${kind}WebhookConfiguration`,
    metadata: { name: label },
    webhooks: [
      {
        name: `${label}.example.com`,
        clientConfig,
        objectSelector: { matchLabels: { [label]: 'yes' } },
        rules: [
          { apiGroups: ['example.com'], apiVersions: ['*'], resources: ['widgets'], operations: ['UPDATE'] },
        ],
        sideEffects: 'None',
        admissionReviewVersions: ['v1'],
      },
    ],
  });
  onTestFinished(() => lab.delete(configuration));
}

/** Returns the `clientConfig` of a server that gives every review this answer. */
async function webhookServer(given) {
  const tls = { cert: lab.ca, key: readFileSync(lab.caFile.replace(/crt$/, 'key')) };
  const server = createServer(tls, async (request, response) => {
    const review = await json(request);
    const answer = { uid: review.request.uid, ...given };
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ apiVersion: review.apiVersion, kind: review.kind, response: answer }));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `https://127.0.0.1:${server.address().port}/`, caBundle: btoa(lab.ca) };
}

async function mutatingWebhook(label, patch, warnings) {
  const answer = { allowed: true, patchType: 'JSONPatch', patch: btoa(JSON.stringify(patch)), warnings };
  await webhook('Mutating', label, await webhookServer(answer));
}

const refusalOf = (request) =>
  plan(request).then(
    () => 'accepted',
    (error) => error.message,
  );
const causesOfRefusal = async (request) =>
  explainFailedWrites(scopeOfCluster(cluster, DEFAULT_SETTINGS), [
    { object: request.object, reason: await refusalOf(request) },
  ]);

describe('removing a finalizer', () => {
  test('takes one, says what is left, and then says that the object is gone', async () => {
    const object = await stuck([A, B]);
    const first = await plan(removal(object));
    expect(first).toMatchObject({
      context: 'lab',
      server: lab.server,
      vanishes: false,
      typeName: false,
      warnings: [],
    });
    expect(first.effect).toContain(`still held by ${B}`);
    expect(await lab.get(object)).toEqual(object);
    expect(await performWrite(writing, first)).toMatchObject({
      outcome: 'held',
      text: expect.stringContaining(B),
    });
    expect(await finalizersOf(object)).toEqual([B]);

    const second = await plan(removal(object, B));
    expect(second).toMatchObject({ vanishes: true, warnings: [] });
    const result = await performWrite(writing, second);
    expect(result.outcome).toBe('deleted');
    expect(await lab.find(object)).toBeUndefined();
    expect(readJournal(cluster.id).at(-1)).toMatchObject({
      ...result,
      object: refOf(object),
      context: 'lab',
    });
    const writes = await auditedWrites(object);
    expect(writes.map(({ requestURI }) => requestURI.split('?')[1])).toEqual(
      Array(2).fill(['dryRun=All&fieldManager=linger', 'fieldManager=linger']).flat(),
    );
  });

  test('saves an exact, private backup first, from which kubectl creates the object again', async () => {
    const object = await stuck([A], { spec: parseJson('{"big":9007199254740993,"no":"no"}') });
    const { backup } = await carryOut(removal(object));
    const text = readFileSync(backup, 'utf8');
    expect(JSON.parse(text)).toMatchObject({ linger: { format: 1, context: 'lab' }, items: [object] });
    expect(statSync(backup).mode & 0o777).toBe(0o600);
    expect(await lab.kubectl(['create', '-f', backup])).toMatchObject({ code: 0 });
    const { stdout } = await lab.kubectl(['get', 'widget', object.metadata.name, '-o', 'json']);
    expect(stdout).toContain('9007199254740993');
    expect(stdout).not.toContain('"deletionTimestamp"');
  });

  test('does not write when the backup cannot be saved', async () => {
    const object = await stuck([A]);
    const planned = await plan(removal(object));
    writeFileSync(join(lab.folder, 'a-file'), '');
    vi.stubEnv('LINGER_HOME', join(lab.folder, 'a-file'));
    const result = await performWrite(writing, planned);
    expect(result).toMatchObject({ outcome: 'failed', backup: undefined });
    expect(result.text).toMatch(/backup could not be saved.*Could not write to the journal/);
    expect(await lab.get(object)).toEqual(object);
  });

  test('sends nothing when its intent cannot be journalled', async () => {
    const object = await stuck([A]);
    const planned = await plan(removal(object));
    vi.stubEnv('LINGER_HOME', join(lab.folder, 'no-journal'));
    mkdirSync(journalPath(cluster.id));
    const sent = around('write', (send) => send());
    const { outcome, text } = await performWrite(writing, planned);
    expect([outcome, sent, await lab.get(object)]).toEqual(['failed', [], object]);
    expect(text.match(/Could not write to the journal/g)).toHaveLength(1);
  });

  test('retries when another client shifts the list, and backs up what it then changes', async () => {
    const object = await stuck([B, A, C]);
    const planned = await plan(removal(object));
    const sent = justBefore('write', () => setFinalizers(object, [A, C]));
    const { outcome, backup } = await performWrite(writing, planned);
    expect([outcome, sent.length, await finalizersOf(object)]).toEqual(['held', 2, [C]]);
    expect(JSON.parse(readFileSync(backup, 'utf8')).items[0].metadata.finalizers).toEqual([A, C]);
    expect(journalOf(object)).toMatchObject([{ outcome, backup }]);
  });

  test('loses no entry when many clients remove at once', async () => {
    const names = Array.from({ length: 6 }, (_, index) => `example.com/f${index}`);
    const object = await stuck([...names, C]);
    const results = await Promise.all(names.map((name) => carryOut(removal(object, name))));
    expect(results.map(({ outcome }) => outcome)).toEqual(names.map(() => 'held'));
    expect(await finalizersOf(object)).toEqual([C]);
  });

  test('gives up on a list that never holds still', async () => {
    const object = await stuck([A, B]);
    const planned = await plan(removal(object));
    const sent = justBefore(
      'write',
      async () => setFinalizers(object, (await finalizersOf(object)).reverse()),
      Infinity,
    );
    expect(await performWrite(writing, planned)).toMatchObject({
      outcome: 'failed',
      text: expect.stringContaining('10 attempts'),
    });
    expect([sent.length, await finalizersOf(object)]).toEqual([10, [A, B]]);
  });

  test('says so when the object vanishes though the confirmation said that it would stay', async () => {
    const object = await stuck([A, B]);
    const planned = await plan(removal(object));
    await setFinalizers(object, [A]);
    expect(await performWrite(writing, planned)).toMatchObject({
      outcome: 'deleted',
      text: expect.stringContaining('expected to stay'),
    });
  });

  test('writes nothing when its controller got there first', async () => {
    const object = await stuck([A, B]);
    const planned = await plan(removal(object));
    justBefore('write', () => setFinalizers(object, [B]));
    expect((await performWrite(writing, planned)).outcome).toBe('not-needed');
    expect(await finalizersOf(object)).toEqual([B]);
  });

  test('leaves a namesake alone, even one made between the read and the patch', async () => {
    const object = await stuck([A]);
    const planned = await plan(removal(object));
    justBefore('write', async () => {
      await setFinalizers(object, []);
      await stuck([A], { metadata: { name: object.metadata.name } });
    });
    expect(await performWrite(writing, planned)).toMatchObject({
      outcome: 'changed',
      text: expect.stringContaining('left alone'),
    });
    await expect(pasted(planned.kubectl)).rejects.toThrow();
    await expect(plan(removal(object))).rejects.toThrow('a new object has its name');
    expect(await finalizersOf(object)).toEqual([A]);
    expect(readJournal(cluster.id).at(-1).outcome).toBe('changed');
  });

  test('tells a replacement from the object that it removed', async () => {
    const object = await stuck([A]);
    const planned = await plan(removal(object));
    around('write', (send) => send().finally(() => live([A], { metadata: { name: object.metadata.name } })));
    expect((await performWrite(writing, planned)).outcome).toBe('replaced');
  });

  test('removes one copy of a duplicate, and the same patch cannot take the other', async () => {
    const object = await stuck([A, A, B]);
    const planned = await plan(removal(object));
    expect(planned.warnings).toEqual(['The finalizer is listed 2 times. One copy is removed.']);
    expect((await performWrite(writing, planned)).outcome).toBe('held');
    await expect(pasted(planned.kubectl)).rejects.toThrow();
    expect((await performWrite(writing, planned)).outcome).toBe('changed');
    expect(await finalizersOf(object)).toEqual([A, B]);
  });

  test.each([
    ['a cut connection', new LingerError('unreachable', 'The connection was cut.')],
    ['a gateway timeout', new ApiError(504, 'The server answered 504.')],
  ])('after %s, reports what a new read shows and never sends twice', async (_name, error) => {
    const object = await stuck([A, A]);
    const planned = await plan(removal(object));
    const sent = around('write', (send) => send().then(() => Promise.reject(error)));
    expect(await performWrite(writing, planned)).toMatchObject({
      outcome: 'held',
      text: expect.stringContaining('answer was lost'),
    });
    expect([sent.length, await finalizersOf(object)]).toEqual([1, [A]]);
  });

  test('claims nothing for a request that may not have arrived, or that it cannot check', async () => {
    const object = await stuck([A, B]);
    const planned = await plan(removal(object));
    const cut = new LingerError('unreachable', 'The connection was cut.');
    around('write', () => Promise.reject(cut));
    expect((await performWrite(writing, planned)).outcome).toBe('unknown');
    vi.restoreAllMocks();
    around('write', (send) => send().finally(() => vi.spyOn(cluster.client, 'get').mockRejectedValue(cut)));
    expect((await performWrite(writing, planned)).outcome).toBe('unverified');
  });

  test('refuses a live object unless overridden, and stops if its deletion begins meanwhile', async () => {
    const object = await live([A, B]);
    await expect(plan(removal(object))).rejects.toThrow('is not terminating');
    expect((await carryOut(removal(object, A, { allowLive: true }))).outcome).toBe('removed');
    const planned = await plan(removal(object, B, { allowLive: true }));
    justBefore('write', () => lab.delete(object));
    expect(await performWrite(writing, planned)).toMatchObject({
      outcome: 'changed',
      text: expect.stringContaining('deletion has begun'),
    });
    expect(await finalizersOf(object)).toEqual([B]);
  });

  test('reports a finalizer that its controller puts back', async () => {
    const object = await live([A]);
    const planned = await plan(removal(object, A, { allowLive: true }));
    around('write', (send) => send().finally(() => setFinalizers(object, [A])));
    expect((await performWrite(writing, planned)).outcome).toBe('put-back');
  });

  test('does not say that a Pod in its grace period will vanish', async () => {
    const pod = await stuck([A], podSpec({ nodeName: 'lost', terminationGracePeriodSeconds: 3600 }));
    const planned = await plan(removal(pod));
    expect(planned).toMatchObject({ vanishes: false, warnings: [] });
    expect((await performWrite(writing, planned)).outcome).toBe('grace-period');
  });

  test('knows that the last object of a terminating CRD is gone, though its kind goes too', async () => {
    const type = await lab.installCrd({ kind: 'Relic' });
    const object = await stuck([A], type);
    await lab.delete(crd({ kind: 'Relic' }));
    const planned = await plan(removal(object));
    const served = async () => (await lab.request('GET', '/apis/example.com/v1/relics')).status;
    around('write', (send) => send().finally(() => expect.poll(served).toBe(404)));
    expect((await performWrite(writing, planned)).outcome).toBe('deleted');
  });

  test('keeps a Secret’s data out of the plan, the result, the backup and the journal', async () => {
    const secret = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'key', finalizers: [A] },
      data: { key: btoa('hunter2!') },
    };
    await lab.kubectl(['apply', '-f', '-'], { input: JSON.stringify(secret) });
    const object = await lab.delete(secret);
    expect(JSON.stringify(object.metadata)).toContain(secret.data.key);
    const planned = await plan(removal(object));
    const result = await performWrite(writing, planned);
    const backup = readFileSync(result.backup, 'utf8');
    expect(planned.warnings).toEqual(['The backup of a Secret holds its metadata, not its data.']);
    expect(result.outcome).toBe('deleted');
    expect(JSON.parse(backup)).toMatchObject({
      items: [],
      linger: {
        note: expect.stringContaining('Metadata only'),
        secret: { metadata: { uid: object.metadata.uid } },
      },
    });
    expect(JSON.stringify([planned, result, backup, readJournal(cluster.id)])).not.toContain(secret.data.key);
  });

  test('has the name typed for orphan, and for a claim only once a Pod uses it', async () => {
    const owner = await live([]);
    await lab.delete(owner, { propagationPolicy: 'Orphan' });
    expect((await plan(removal(owner, 'orphan'))).typeName).toBe(true);

    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    const claim = await stuck([], { apiVersion: 'v1', kind: 'PersistentVolumeClaim', spec });
    const request = removal(claim, 'kubernetes.io/pvc-protection');
    const unused = await plan(request);
    expect(unused.typeName).toBe(false);
    const blind = vi.spyOn(cluster.client, 'list').mockImplementation(() => {
      throw new ApiError(403, 'Forbidden.');
    });
    expect(await plan(request)).toMatchObject({
      typeName: true,
      warnings: [expect.stringContaining('Could not check')],
    });
    blind.mockRestore();

    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: claim.metadata.name } }];
    const pod = await live([], podSpec({ nodeName: 'lost', volumes }));
    expect(await plan(request)).toMatchObject({
      typeName: true,
      warnings: [`The claim is in use by Pod ${pod.metadata.name}.`],
    });
    expect((await performWrite(writing, unused)).outcome).toBe('changed');
    expect(await lab.get(claim)).toEqual(claim);
  });
});

describe('the dry run', () => {
  test('shows what a mutating webhook changes and says, also when the object would vanish', async () => {
    const object = await stuck([A], { metadata: { labels: { tuned: 'yes' } }, spec: { size: 1 } });
    await mutatingWebhook('tuned', [{ op: 'replace', path: '/spec/size', value: 2 }], ['size is managed']);
    await expect
      .poll(async () => (await plan(removal(object))).warnings)
      .toEqual(['This write also changes spec.size: 1 → 2.', 'The server says: size is managed']);
  });

  test('shows that a webhook would put the finalizer back', async () => {
    const object = await stuck([A], { metadata: { labels: { sticky: 'yes' } } });
    await mutatingWebhook('sticky', [{ op: 'add', path: '/metadata/finalizers', value: [A] }]);
    await expect
      .poll(async () => (await plan(removal(object))).warnings)
      .toEqual([expect.stringContaining('undid the change')]);
    expect((await carryOut(removal(object))).outcome).toBe('put-back');
  });

  test('does not take another client’s write for a side effect', async () => {
    const object = await stuck([A], { spec: { size: 1 } });
    justBefore('dry run', () => lab.patch(object, { spec: { size: 2 } }));
    expect((await plan(removal(object))).warnings).toEqual([]);
  });

  test('names a dead webhook, and one that dies after the confirmation is a plain failure', async () => {
    const object = await stuck([A], { metadata: { labels: { dead: 'yes' } } });
    const planned = await plan(removal(object));
    await webhook('Validating', 'dead', { service: { namespace: 'default', name: 'nobody' } });
    await expect.poll(() => refusalOf(removal(object))).toMatch(/dry run failed.*dead\.example\.com/);
    await expect(dryRunRemoval(cluster, object, A)).rejects.toMatchObject({ status: 500 });
    expect(await performWrite(writing, planned)).toMatchObject({
      outcome: 'failed',
      text: expect.stringContaining('dead.example.com'),
    });
    expect(readJournal(cluster.id).at(-1).outcome).toBe('failed');
  });

  test('tells a schema’s 422 from a lost race', async () => {
    const spec = (rules) => ({
      type: 'object',
      properties: { size: { type: 'integer' } },
      'x-kubernetes-validations': rules,
    });
    const type = await lab.installCrd({
      kind: 'Gadget',
      spec: spec([{ rule: 'self.size > oldSelf.size', message: 'must grow' }]),
    });
    const object = await stuck([A], { ...type, spec: { size: 1 } });
    const sent = around('dry run', (send) => send());
    await expect(plan(removal(object))).rejects.toThrow('must grow');
    expect(sent).toHaveLength(1);
  });

  test('names an admission policy, even while others write', async ({ skip }) => {
    const apiVersion = 'admissionregistration.k8s.io/v1';
    skip(
      !cluster.types.some(({ kind }) => kind === 'ValidatingAdmissionPolicy'),
      'Policies need Kubernetes 1.30.',
    );
    const object = await stuck([A], { metadata: { labels: { frozen: 'yes' } } });
    const metadata = { name: 'keep-finalizers' };
    const matchConstraints = {
      objectSelector: { matchLabels: { frozen: 'yes' } },
      resourceRules: [
        { apiGroups: ['example.com'], apiVersions: ['*'], resources: ['widgets'], operations: ['UPDATE'] },
      ],
    };
    await lab.create({
      apiVersion,
      kind: 'ValidatingAdmissionPolicy',
      metadata,
      spec: { matchConstraints, validations: [{ expression: 'false' }] },
    });
    await lab.create({
      apiVersion,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata,
      spec: { policyName: metadata.name, validationActions: ['Deny'] },
    });
    await expect.poll(() => refusalOf(removal(object))).toMatch(/keep-finalizers.*denied/);
    expect(await causesOfRefusal(removal(object))).toMatchObject([
      {
        message: 'Admission policy keep-finalizers denies the change',
        fixes: [
          {
            command: expect.arrayContaining([
              'edit',
              'validatingadmissionpolicy.admissionregistration.k8s.io/keep-finalizers',
            ]),
          },
        ],
      },
    ]);
    const sent = justBefore(
      'dry run',
      () => lab.patch(object, { status: { beat: ++serial } }, { subresource: 'status' }),
      Infinity,
    );
    await expect(dryRunRemoval(cluster, object, A)).rejects.toMatchObject({
      status: 422,
      message: expect.stringContaining('keep-finalizers'),
    });
    expect(sent).toHaveLength(1);
  });

  test('names a conversion webhook that fails', async () => {
    const type = await lab.installCrd({ kind: 'Gizmo' });
    const object = { ...(await stuck([A], type)), apiVersion: 'example.com/v2' };
    const name = 'gizmos.example.com';
    const definition = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', name };
    await breakConversion(lab, definition);
    onTestFinished(() =>
      lab.patch(definition, { spec: { conversion: { strategy: 'None', webhook: null } } }),
    );
    await expect.poll(() => refusalOf(removal(object))).toContain('conversion webhook');
    expect(await causesOfRefusal(removal(object))).toMatchObject([
      { message: `The conversion webhook of ${name} fails`, confidence: 'confirmed' },
    ]);
  });

  test('as a probe, changes nothing and passes over a stale or vanished object', async () => {
    const object = await stuck([B, A]);
    const newer = await setFinalizers(object, [A]);
    await dryRunRemoval(cluster, object, A);
    expect(await lab.get(object)).toEqual(newer);
    await setFinalizers(object, []);
    await dryRunRemoval(cluster, object, A);
  });
});

describe('the other ways out', () => {
  test('finalizing a Namespace shows what is stranded, which then is not taken for gone', async () => {
    let widget;
    const namespace = await stuckNamespace(
      async (name) => (widget = await stuck([A], { metadata: { namespace: name } })),
    );
    const planned = await plan(removal(namespace, 'kubernetes'));
    expect(planned).toMatchObject({
      request: { action: 'finalize-namespace' },
      vanishes: true,
      warnings: [],
      stranded: { objects: [refOf(widget)], kinds: [['Widget', 1]], skipped: [] },
    });
    expect(shown(planned)).toContain(
      `1 object would stay in etcd with no namespace: Widget ${widget.metadata.name}.`,
    );
    expect(await lab.get(namespace)).toEqual(namespace);
    justBefore('write', () => lab.patch(namespace, { metadata: { labels: { late: 'yes' } } }));
    expect((await performWrite(writing, planned)).outcome).toBe('deleted');

    await expect.poll(() => refusalOf(removal(widget))).toMatch(/still stored, but its namespace .* is gone/);
    await expect(dryRunRemoval(cluster, widget, A)).rejects.toMatchObject({ status: 404 });
    await lab.namespace(namespace.metadata.name);
    expect((await carryOut(removal(widget))).outcome).toBe('deleted');
  });

  test('finalizing keeps a Namespace’s metadata, and never touches a live one', async () => {
    const metadata = { finalizers: [A], labels: { team: 'shop' }, annotations: { note: 'kept' } };
    const namespace = await live([], { apiVersion: 'v1', kind: 'Namespace', metadata });
    await expect(plan(removal(namespace, 'kubernetes', { allowLive: true }))).rejects.toThrow(
      'is not terminating',
    );
    await lab.delete(namespace);
    expect((await carryOut({ action: 'finalize-namespace', object: refOf(namespace) })).outcome).toBe('held');
    expect(await lab.get(namespace)).toMatchObject({ metadata, status: { phase: 'Terminating' } });
    expect((await carryOut(removal(namespace))).outcome).toBe('deleted');
  });

  test('force-deleting a Pod warns of two writers, and spares its replacement', async () => {
    const status = { conditions: [{ type: 'Ready', status: 'Unknown' }] };
    await lab.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'silent' }, status });
    const spec = podSpec({ nodeName: 'silent', terminationGracePeriodSeconds: 3600 });
    const pod = await stuck([], spec);
    const planned = await plan({ action: 'force-delete-pod', object: refOf(pod) });
    expect(planned).toMatchObject({
      vanishes: true,
      warnings: [expect.stringMatching(/silent is not Ready.*two writers/)],
    });
    expect(await lab.get(pod)).toEqual(pod);
    expect((await performWrite(writing, planned)).outcome).toBe('deleted');

    const second = await stuck([], { ...spec, metadata: { name: pod.metadata.name } });
    const again = await plan({ action: 'force-delete-pod', object: refOf(second) });
    justBefore('write', async () => {
      await lab.delete(second, { gracePeriodSeconds: 0 });
      await live([], { ...spec, metadata: { name: pod.metadata.name } });
    });
    expect((await performWrite(writing, again)).outcome).toBe('changed');
    await expect(pasted(again.kubectl)).rejects.toThrow(/UID/);
    expect((await lab.get(pod)).metadata.deletionTimestamp).toBeUndefined();
  });

  test.each([
    ['a plain object', [], {}, true, 'deleted'],
    ['one with a finalizer', [A], {}, false, 'held'],
    ['one that asks to orphan', ['orphan'], {}, false, 'held'],
    ['a running Pod', [], podSpec({ nodeName: 'lost' }), false, 'grace-period'],
    ['a Secret', [], { apiVersion: 'v1', kind: 'Secret' }, true, 'deleted'],
    ['a Namespace', [], { apiVersion: 'v1', kind: 'Namespace' }, false, 'held'],
  ])('deleting %s goes as its dry run said', async (_name, finalizers, more, vanishes, outcome) => {
    const object = await live(finalizers, more);
    const planned = await plan({ action: 'delete', object: refOf(object) });
    expect(planned).toMatchObject({ vanishes, typeName: ['Secret', 'Namespace'].includes(object.kind) });
    expect(await lab.get(object)).toEqual(object);
    expect((await performWrite(writing, planned)).outcome).toBe(outcome);
    expect((await lab.find(object))?.metadata.finalizers ?? []).toEqual(finalizers);
  });

  test('deleting again is refused while something holds the object', async () => {
    const owner = await stuck(['orphan']);
    await expect(plan({ action: 'delete', object: refOf(owner) })).rejects.toThrow('already being deleted');
  });

  test('deleting a finished Pod removes it at once', async () => {
    const pod = await live([], podSpec({ nodeName: 'lost' }));
    await lab.patch(pod, { status: { phase: 'Succeeded' } }, { subresource: 'status' });
    const planned = await plan({ action: 'delete', object: refOf(pod) });
    expect([planned.vanishes, (await performWrite(writing, planned)).outcome]).toEqual([true, 'deleted']);
  });

  test('restoring a value changes that field alone, as linger, and only while it is as expected', async () => {
    const items = [
      { name: 'a', 'on/off': true },
      { name: 'b', 'on/off': true },
    ];
    const object = await live([], { spec: { items } });
    const request = {
      action: 'restore-value',
      object: refOf(object),
      path: ['spec', 'items', 1, 'on/off'],
      expected: true,
      value: false,
    };
    const planned = await plan(request);
    expect(planned.warnings).toEqual([expect.stringContaining('until its type uses a pointer')]);
    justBefore('write', () => lab.patch(object, { spec: { items: items.toReversed() } }));
    expect((await performWrite(writing, planned)).outcome).toBe('changed');

    await lab.patch(object, { spec: { items } });
    expect((await performWrite(writing, planned)).outcome).toBe('restored');
    const restored = await lab.get(object);
    expect(restored.spec.items).toEqual([items[0], { name: 'b', 'on/off': false }]);
    expect(restored.metadata.managedFields.map(({ manager }) => manager)).toContain('linger');
    await expect(plan({ ...request, value: 0 })).rejects.toThrow('is now false, not true');
  });

  test('a value in the status is restored through /status', async () => {
    const object = await lab.patch(await live([]), { status: { count: 1 } }, { subresource: 'status' });
    const request = {
      action: 'restore-value',
      object: refOf(object),
      path: ['status', 'count'],
      expected: 1,
      value: 0,
    };
    expect((await carryOut(request)).outcome).toBe('restored');
  });
});

describe('the journal', () => {
  const ROLE = { apiVersion: RBAC, kind: 'Role' };
  test.each([
    ['remove-finalizer', () => stuck([A]), { finalizer: A }],
    ['finalize-namespace', () => stuckNamespace(), {}],
    ['force-delete-pod', () => stuck([], podSpec({ nodeName: 'lost' })), {}],
    ['delete', () => live([], ROLE), {}],
    [
      'restore-value',
      () => live([], { spec: { size: 2 } }),
      { path: ['spec', 'size'], expected: 2, value: 1 },
    ],
  ])('has %s before it is sent, and once when it is done', async (action, make, more) => {
    const object = await make();
    const planned = await plan({ action, object: refOf(object), ...more });
    let before;
    justBefore('write', () => (before = journalOf(object)));
    const result = await performWrite(writing, planned);
    expect(before).toMatchObject([{ action, outcome: 'unknown', backup: result.backup }]);
    expect(OUTCOMES[result.outcome]).toBe(true);
    expect(journalOf(object)).toMatchObject([result]);

    // The first release shows every line of format 1 as it is, and its timeline keeps the first of each id.
    const lines = readFileSync(journalPath(cluster.id), 'utf8').trim().split(/\n+/).slice(-2);
    const [intent, outcome] = lines.map((line) => JSON.parse(line));
    expect(intent).toMatchObject({ format: 1, text: expect.stringMatching(/^Started to (?!.*unknown)/) });
    expect(outcome).toMatchObject({ format: 1, ...result });
    expect(outcome.id).not.toBe(intent.id);
  });

  /** A front that passes a write on, and never answers it. */
  async function withholdingFront() {
    const tls = { cert: lab.ca, key: readFileSync(lab.caFile.replace(/crt$/, 'key')) };
    const front = createServer(tls, (request, response) => {
      const { method, url, headers } = request;
      const isWrite = method === 'PATCH' && !url.includes('dryRun');
      const upstream = httpsRequest(lab.server + url, { method, headers, ca: lab.ca }, (answer) =>
        isWrite ? answer.resume() : answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      );
      request.pipe(upstream.on('error', () => response.destroy()));
    }).listen(0, '127.0.0.1');
    await once(front, 'listening');
    onTestFinished(() => void front.close().closeAllConnections());
    const kubeconfig = join(lab.folder, `front-${++serial}.kubeconfig`);
    const server = `https://127.0.0.1:${front.address().port}`;
    writeFileSync(kubeconfig, readFileSync(lab.kubeconfig, 'utf8').replace(lab.server, server));
    return kubeconfig;
  }

  test.each(['SIGTERM', 'SIGHUP', 'SIGKILL'])('has a write that %s cut off', async (signal) => {
    const object = await stuck([A]);
    const { name } = object.metadata;
    const cli = spawnLinger(['remove-finalizer', `widget/${name}`, A, '--yes'], {
      kubeconfig: await withholdingFront(),
    });
    await expect.poll(() => lab.find(object)).toBeUndefined();
    expect(await cli.stop(signal)).toMatchObject({ signal });
    const entries = journalOf(object);
    expect(entries).toMatchObject([{ outcome: 'unknown', action: 'remove-finalizer' }]);
    expect(entries[0].text).toContain(
      `Outcome unknown. Started to remove finalizer ${A} from Widget default/${name}.`,
    );
    expect(JSON.parse(readFileSync(entries[0].backup, 'utf8')).items).toEqual([object]);
  });
});

describe('limits on who may write', () => {
  test('a read-only context gets no write and no dry run, but still the kubectl command', async () => {
    const object = await stuck([A]);
    const readOnly = { ...writing, settings: { ...DEFAULT_SETTINGS, readOnlyContexts: ['l*'] } };
    await expect(planWrite(readOnly, removal(object))).rejects.toThrow('is read-only');
    expect((await planKubectl(readOnly, removal(object))).argv).toContain('--context=lab');
    const env = { LINGER_READ_ONLY_CONTEXTS: 'lab' };
    const refused = await linger(['remove-finalizer', `widget/${object.metadata.name}`, A, '--dry-run'], {
      kubeconfig: lab.kubeconfig,
      env,
    });
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('read-only') });
    expect(await auditedWrites(object)).toEqual([]);

    expect((await performWrite(readOnly, await plan(removal(object)))).outcome).toBe('failed');
    expect((await auditedWrites(object)).map(({ requestURI }) => requestURI)).toEqual([
      expect.stringContaining('dryRun=All'),
    ]);
  });

  test('a user hears of a missing right before any dry run, and of kinds that could not be listed', async () => {
    const grant = (rules) =>
      lab.apply({ apiVersion: RBAC, kind: 'ClusterRole', metadata: { name: 'few' }, rules });
    const reading = { apiGroups: ['', 'example.com'], resources: ['widgets', 'namespaces'], verbs: ['get'] };
    await grant([reading, { apiGroups: [''], resources: ['namespaces/finalize'], verbs: ['update'] }]);
    await lab.kubectl(['create', 'clusterrolebinding', 'few', '--clusterrole=few', '--user=limited']);
    const limited = {
      cluster: await Cluster.open({ kubeconfig: lab.limitedKubeconfig }),
      settings: DEFAULT_SETTINGS,
    };
    onTestFinished(() => limited.cluster.close());
    const object = await stuck([A]);
    await expect(planWrite(limited, removal(object))).rejects.toThrow(
      /You may not patch Widget .* widgets\.example\.com/,
    );
    expect(await auditedWrites(object)).toEqual([]);

    const planned = await planWrite(limited, {
      action: 'finalize-namespace',
      object: refOf(await stuckNamespace()),
    });
    expect(planned.stranded.skipped.map(({ what }) => what)).toContain('Widget.example.com');
    expect(shown(planned)).toMatch(
      /No object that could be listed is left in the namespace.\nThese kinds could not be listed/,
    );

    await grant([{ ...reading, verbs: ['get', 'patch'] }]);
    await expect.poll(() => planWrite(limited, removal(object)).then(Boolean, () => false)).toBe(true);
    expect((await performWrite(limited, await planWrite(limited, removal(object)))).outcome).toBe('deleted');
  });
});

describe('through the engine', () => {
  async function opened(spec) {
    let status;
    const engine = createEngine((name, event) => name === 'status' && (status = event.status));
    await engine.open({ source: 's', spec, settings: { ...DEFAULT_SETTINGS, stuckAfterSeconds: 0 } });
    onTestFinished(() => engine.close({ source: 's' }));
    await expect.poll(() => status?.synced).toBe(true);
    return engine;
  }

  test('names the webhook that refuses a write, once, with a fix that suits the object', async () => {
    const [held, alive] = [
      await stuck([A], { metadata: { labels: { vetoed: 'yes' } } }),
      await live([A], { metadata: { labels: { vetoed: 'yes' } } }),
    ];
    await webhook(
      'Validating',
      'vetoed',
      await webhookServer({ allowed: false, status: { code: 403, message: 'No.' } }),
    );
    await expect.poll(() => refusalOf(removal(held))).toContain('denied the request: No.');
    const engine = await opened({ kind: 'cluster', kubeconfig: lab.kubeconfig });
    const explain = async (...requests) => {
      const failed = await Promise.all(
        requests.map(async (request) => ({ object: request.object, reason: await refusalOf(request) })),
      );
      expect(failed[0].reason).not.toContain('Ask for that right');
      return engine.explainFailedWrites({ source: 's', failed });
    };

    const [finding, ...others] = await explain(removal(held), removal(held));
    expect([finding.message, others]).toEqual(['Webhook vetoed.example.com denies the change', []]);
    expect(finding.fixes[1]).toMatchObject({
      text: 'Make the webhook skip objects that are being deleted',
      command: expect.arrayContaining(['edit', '--context', 'lab']),
    });
    const [onLive] = await explain(removal(alive, A, { allowLive: true }));
    expect(onLive.fixes[1].text).toBe('Make the webhook skip this change');
    expect(await explain(removal(held, B))).toEqual([]);
  });

  test('lists what is pending, names the known cause, and journals', async () => {
    const namespace = (await lab.namespace('engine')).metadata.name;
    const [first, second] = [
      await stuck([A, A, B], { metadata: { namespace } }),
      await stuck([A], { metadata: { namespace } }),
    ];
    await live([A], { metadata: { namespace } });
    const engine = await opened({ kind: 'cluster', kubeconfig: lab.kubeconfig, namespace });
    const source = 's';
    const pending = await engine.pendingFinalizers({ source });
    expect(pending.map(({ finalizer, held }) => [finalizer, held.length])).toEqual([
      [A, 2],
      [B, 1],
    ]);
    expect(await engine.pendingFinalizers({ source, uids: [second.metadata.uid] })).toMatchObject([
      { finalizer: A, held: [{ object: refOf(second) }] },
    ]);

    const planned = () => engine.planWrite({ source, request: removal(first, B) });
    await expect
      .poll(async () => (await planned()).cause?.message)
      .toMatch(/\((confirmed|likely|possible)\)\.$/);
    const result = await engine.performWrite({ source, plan: JSON.parse(JSON.stringify(await planned())) });
    expect(await engine.currentFinalizers({ source, object: refOf(first) })).toEqual({
      terminating: true,
      finalizers: [A, A],
    });
    expect((await engine.journal({ source })).entries.at(-1)).toMatchObject(result);
  });

  test('a file refuses every write', async () => {
    const request = removal(await stuck([A]));
    const path = join(lab.folder, 'copy.log');
    copyFileSync(lab.auditLog, path);
    const engine = await opened({ kind: 'file', path });
    await expect(engine.planWrite({ source: 's', request })).rejects.toThrow('cannot be changed');
    await expect(engine.performWrite({ source: 's', plan: await plan(request) })).rejects.toThrow(
      'cannot be changed',
    );
  });
});

describe('the copied command, pasted into a shell', () => {
  test.each([
    ['a removal', async () => removal(await stuck([A]))],
    [
      'a name with shell syntax',
      async () =>
        removal(
          await stuck([A], {
            apiVersion: RBAC,
            kind: 'ClusterRole',
            metadata: { name: `-a b';$(exit 1),"x"` },
          }),
        ),
    ],
    ['a Namespace', async () => ({ action: 'finalize-namespace', object: refOf(await stuckNamespace()) })],
    [
      'a forced Pod',
      async () => ({
        action: 'force-delete-pod',
        object: refOf(await stuck([], podSpec({ nodeName: 'lost' }))),
      }),
    ],
    ['a deletion', async () => ({ action: 'delete', object: refOf(await live([])) })],
  ])('does the same write for %s', async (_name, arrange) => {
    const request = await arrange();
    await pasted(await planKubectl(writing, request));
    expect(await lab.find(request.object)).toBeUndefined();
  });
});

describe('linger remove-finalizer', () => {
  const words = (object, finalizer = A) => [
    'remove-finalizer',
    `${object.kind}/${object.metadata.name}`,
    finalizer,
  ];
  const cli = (args) => linger(args, { kubeconfig: lab.kubeconfig });

  test('changes nothing in a dry run or with nobody to ask, and removes with --yes', async () => {
    const object = await stuck([A]);
    const dry = await cli([...words(object), '--dry-run', '-o', 'json']);
    expect([dry.code, dry.json]).toMatchObject([0, { outcome: 'dry-run', backup: null }]);
    expect((await cli([...words(object), '--dry-run'])).stdout).toMatch(
      /will then vanish[^]*kubectl --context=lab patch/,
    );
    expect(await cli(words(object))).toMatchObject({ code: 2, stderr: expect.stringContaining('Add --yes') });
    expect(await lab.get(object)).toEqual(object);
    const done = await cli([...words(object), '--yes', '-o', 'json']);
    expect([done.code, done.json.outcome]).toEqual([0, 'deleted']);
    expect(JSON.parse(readFileSync(done.json.backup, 'utf8')).items).toEqual([object]);
    expect(await cli([...words(object), '--yes'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('There is no Widget'),
    });
  });

  test('refuses a wrong finalizer, and a live object without --allow-live', async () => {
    const object = await live([A]);
    expect(await cli([...words(object, B), '--yes'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`It has ${A}`),
    });
    expect(await cli([...words(object), '--yes'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--allow-live'),
    });
    expect(await cli([...words(object), '--yes', '--allow-live'])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Backup: '),
    });
    expect(await finalizersOf(object)).toBeUndefined();
  });

  // util-linux's `script` supplies the terminal.
  test.runIf(process.platform === 'linux')(
    'asks on a terminal, and for the name where data is at stake',
    async () => {
      const answer = async (args, input) => {
        const command = kubectlText({
          argv: [process.execPath, cliPath, ...args, `--kubeconfig=${lab.kubeconfig}`],
        });
        return (await run('script', ['-qec', command, '/dev/null'], { input })).code;
      };
      const object = await stuck([A, 'orphan']);
      expect(await answer(words(object), 'n\n')).toBe(2);
      expect(await answer(words(object, 'orphan'), 'y\n')).toBe(2);
      expect(await lab.get(object)).toEqual(object);
      expect(await answer(words(object), 'y\n')).toBe(0);
      expect(await answer(words(object, 'orphan'), `${object.metadata.name}\n`)).toBe(0);
      expect(await lab.find(object)).toBeUndefined();
    },
  );
});
