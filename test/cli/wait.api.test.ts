import { readFileSync } from 'node:fs';
import { delimiter } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { shellCommand } from '../../src/text/escape.ts';
import { useFiles } from '../kube/configs.ts';
import { cliPath, linger, spawnLinger } from '../lab/cli.ts';
import { useCluster } from '../lab/cluster.ts';
import { startFaultProxy, type FaultProxyOptions } from '../lab/fault-proxy.ts';
import { run } from '../lab/processes.ts';
import { lingerOnPath, manualBlock } from '../lab/shell.ts';

const cluster = useCluster({ controllerManager: true, audit: false });
const { write } = useFiles();
const HOLD = 'example.com/hold';
const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
const RBAC = 'rbac.authorization.k8s.io';
let WIDGET;
beforeAll(async () => {
  WIDGET = await cluster.installCrd({ kind: 'Widget' });
});

const create = (name: string, metadata: object = {}, type = WIDGET) =>
  cluster.create({ ...type, metadata: { name, finalizers: [HOLD], ...metadata } });
const held = async (...args: Parameters<typeof create>) => cluster.delete(await create(...args));
const release = (object, finalizers: string[] = []) => cluster.patch(object, { metadata: { finalizers } });
const crdOf = (plural: string) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  name: `${plural}.example.com`,
});
const ask = (line: string, kubeconfig = cluster.kubeconfig) =>
  linger(['why', ...line.split(' ')], { kubeconfig });

function follow(line: string, kubeconfig = cluster.kubeconfig) {
  const running = spawnLinger(['why', '--wait=10m', ...line.split(' ')], { kubeconfig });
  onTestFinished(() => void running.child.kill('SIGKILL'));
  return running;
}

async function useProxy(options?: FaultProxyOptions) {
  const proxy = await startFaultProxy(cluster, options);
  onTestFinished(() => proxy.stop());
  return proxy;
}

/** Gives the user `limited` one rule, until the test ends. */
async function allow(rule: object): Promise<void> {
  const metadata = { generateName: 'wait-' };
  const role = await cluster.create({
    apiVersion: `${RBAC}/v1`,
    kind: 'ClusterRole',
    metadata,
    rules: [rule],
  });
  const binding = await cluster.create({
    apiVersion: `${RBAC}/v1`,
    kind: 'ClusterRoleBinding',
    metadata,
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role.metadata.name },
    subjects: [{ kind: 'User', name: 'limited' }],
  });
  onTestFinished(() => cluster.delete(binding));
}

const mayI = (line: string) =>
  expect
    .poll(async () => (await cluster.kubectl(['auth', 'can-i', '--as=limited', ...line.split(' ')])).stdout)
    .toBe('yes\n');

describe('what is left', () => {
  test('of one object, from before its deletion, by one watch', async () => {
    const proxy = await useProxy();
    const widget = await create('one', { finalizers: [HOLD, 'example.com/dns'] });
    const running = follow('widget one', proxy.kubeconfig);
    await running.waitForStderr('not deleted yet');
    await cluster.delete(widget);
    await running.waitForStderr(`${HOLD}, example.com/dns`);
    await release(widget, [HOLD]);
    await running.waitForStderr(/finalizers: example.com\/hold$/);
    await release(widget);
    expect(await running.exited).toMatchObject({ code: 0, stdout: 'Widget default/one is gone.\n' });
    expect(running.output.stderr).not.toMatch(/\p{Cc}(?<!\n)/u);
    const reads = proxy.requests.filter(({ path }) => path.startsWith('/apis/example.com/v1/'));
    expect(reads.map(({ kind, query }) => [kind, query.get('fieldSelector')])).toEqual([
      ['other', null],
      ['list', 'metadata.name=one'],
      ['watch', 'metadata.name=one'],
    ]);
  });

  test('of a Namespace, with a watch only on the kinds that it holds', async () => {
    const proxy = await useProxy();
    const namespace = await cluster.namespace('shop');
    const [a, b, c] = await Promise.all(
      [WIDGET, WIDGET, CONFIG_MAP].map((type, index) => create(`n${index}`, { namespace: 'shop' }, type)),
    );
    await cluster.delete(namespace);
    const running = follow('ns shop', proxy.kubeconfig);
    await running.waitForStderr(
      'Namespace shop: 3 objects left (2 widgets, 1 configmap); finalizers: kubernetes',
    );
    await Promise.all([release(a), release(c)]);
    await running.waitForStderr(': 1 object left (1 widget)');
    await release(b);
    expect(await running.exited).toMatchObject({ code: 0, stdout: 'Namespace shop is gone.\n' });
    // The namespace controller may or may not have deleted the default ServiceAccount by then.
    const watched = proxy.seen('watch').map(({ path }) => path.split('/').at(-1));
    expect(new Set(watched).add('serviceaccounts')).toEqual(
      new Set(['namespaces', 'widgets', 'configmaps', 'serviceaccounts']),
    );
    expect(proxy.seen('list', '/pods')).toHaveLength(1);
  });

  test('of a CRD, and of an instance whose kind goes with it', async () => {
    const type = await cluster.installCrd({ kind: 'Gadget' });
    const [a, b] = await Promise.all(['a', 'b'].map((name) => create(name, {}, type)));
    await cluster.delete(crdOf('gadgets'));
    const [ofCrd, ofInstance] = [follow('crd gadgets.example.com'), follow('gadget b')];
    await Promise.all([ofCrd.waitForStderr(': 2 objects left (2 gadgets)'), ofInstance.waitForStderr(HOLD)]);
    await release(a);
    await ofCrd.waitForStderr(': 1 object left');
    await release(b);
    expect([(await ofCrd.exited).code, (await ofInstance.exited).code]).toEqual([0, 0]);
  });

  test('of a foreground deletion: the dependents that block it', async () => {
    const owner = await create('owner', { finalizers: [] }, CONFIG_MAP);
    const [a, b] = await Promise.all(
      [true, true, false].map((blockOwnerDeletion, index) => {
        const ownerReferences = [
          { ...CONFIG_MAP, name: 'owner', uid: owner.metadata.uid, blockOwnerDeletion },
        ];
        return create(`child-${index}`, { ownerReferences }, CONFIG_MAP);
      }),
    );
    await cluster.delete(owner, { propagationPolicy: 'Foreground' });
    const running = follow('cm owner');
    await running.waitForStderr(': 2 dependents left (2 configmaps); finalizers: foregroundDeletion');
    await release(a);
    await running.waitForStderr(': 1 dependent left');
    await release(b);
    expect((await running.exited).code).toBe(0);
  });

  test('is one line on a terminal, erased before the answer', async () => {
    await held('terminal');
    const argv = [process.execPath, cliPath, 'why', 'widget/terminal', '--wait=3s'];
    const command =
      process.platform === 'linux' ? ['-c', shellCommand(argv), '/dev/null'] : ['/dev/null', ...argv];
    const env = { ...process.env, TERM: 'xterm', KUBECONFIG: cluster.kubeconfig };
    const { stdout } = await run('script', ['-q', ...command], { env });
    expect(stdout).toContain(`\r\x1b[KWidget default/terminal: finalizers: ${HOLD}\r\x1b[Klinger: `);
  });
});

describe('an object that is gone', () => {
  test('at the start exits 0, and says only that it is not there', async () => {
    expect(await ask('widget none --wait 5m')).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^There is no Widget default\/none .*Check the name/),
    });
    expect((await ask('widget none -n typo --wait 5m')).stdout).toMatch('There is no namespace "typo"');
  });

  test('has an answer in each format', async () => {
    const widget = await held('formats');
    const all = ['json', 'yaml', 'markdown'].map((format) => follow(`widget formats -o ${format}`));
    await Promise.all(all.map((running) => running.waitForStderr(HOLD)));
    await release(widget);
    const [json, yaml, markdown] = await Promise.all(all.map(({ exited }) => exited));
    expect(json.json).toMatchObject({
      context: 'lab',
      object: { uid: widget.metadata.uid },
      gone: true,
      findings: [],
    });
    expect(parse(yaml.stdout)).toStrictEqual(json.json);
    expect(markdown.stdout).toMatch(/^#+ Widget default\/formats is gone/);
    expect([json.code, yaml.code, markdown.code]).toEqual([0, 0, 0]);
    const { stdout } = await follow('widget misspelt -o markdown').exited;
    expect(stdout).toMatch(/^#+ Widget default\/misspelt was not found/);
  });

  test('is noticed after an outage in which a namesake took its place and the watch expired', async () => {
    const proxy = await useProxy();
    const old = await held('twice');
    const running = follow('widget twice -o json', proxy.kubeconfig);
    await expect.poll(() => proxy.seen('watch')).toHaveLength(1);
    proxy.down();
    await running.waitForStderr(/reconnecting|trying again/);
    await release(old);
    await held('twice');
    proxy.restore();
    proxy.fail(({ kind }) => kind === 'watch', { status: 410, asEvent: true });
    const { code, json } = await running.exited;
    expect([code, json.gone, json.object.uid]).toEqual([0, true, old.metadata.uid]);
  });

  test('is noticed when every watch fails', async () => {
    const proxy = await useProxy();
    proxy.fail(({ kind }) => kind === 'watch', { status: 502, times: Infinity });
    const widget = await held('no-watch');
    const running = follow('widget no-watch', proxy.kubeconfig);
    await running.waitForStderr(/reconnecting.*502/);
    await release(widget);
    expect((await running.exited).code).toBe(0);
  });

  test('with a CRD that was forced away may still be stored, and the answer says so', async () => {
    await create('kept', {}, await cluster.installCrd({ kind: 'Relic' }));
    await cluster.delete(crdOf('relics'));
    const running = follow('relic kept');
    await running.waitForStderr(HOLD);
    await release(crdOf('relics'));
    expect(await running.exited).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/so is its CRD.*still in etcd/),
    });
  });
});

describe('when the time is up', () => {
  test.each(['0', '1s'])(
    'after %s, it gives the causes and exits 1, though the deletion is not overdue',
    async (wait) => {
      await held(`slow-${wait}`);
      const line = `widget slow-${wait} --stuck-after 1h -o json`;
      expect((await ask(line)).code).toBe(0);
      const { code, json, stderr } = await ask(`${line} --wait ${wait}`);
      expect([code, json.gone, json.findings[0].finalizer]).toEqual([1, undefined, HOLD]);
      expect(stderr).toContain('is still there.');
    },
  );

  test('it says so if nothing deleted the object', async () => {
    await create('alive');
    const stderr = expect.stringContaining('nothing has deleted it');
    expect(await ask('widget alive --wait 1s')).toMatchObject({ code: 1, stderr });
  });
});

describe('it never says gone', () => {
  const failed = (message: RegExp) => ({ code: 2, stdout: '', stderr: expect.stringMatching(message) });

  test('for a misspelt type or version, or a read that is refused or fails', async () => {
    const proxy = await useProxy();
    proxy.fail('/widgets/', { status: 500 });
    expect(await ask('wigdet a --wait 5m')).toMatchObject(failed(/no resource type "wigdet"/));
    expect(await ask('widgets.v9.example.com a --wait 5m')).toMatchObject(failed(/Use example.com\/v1\./));
    expect(await ask('secret a --wait 5m', cluster.limitedKubeconfig)).toMatchObject(failed(/forbidden/));
    expect(await ask('widget a --wait 5m', proxy.kubeconfig)).toMatchObject(failed(/500/));
  });

  test('for an object that a stale list lacks', async () => {
    const proxy = await useProxy();
    const { metadata } = await held('fresh');
    proxy.fail(({ kind }) => kind === 'list', {
      status: 200,
      body: { kind: 'List', items: [], metadata: { resourceVersion: metadata.resourceVersion } },
    });
    expect((await ask('widget fresh --wait 2s', proxy.kubeconfig)).code).toBe(1);
  });

  test('when the server is away at the end', async () => {
    const proxy = await useProxy();
    await held('away');
    proxy.answer(
      ({ kind }) => kind === 'list',
      () => proxy.down(),
    );
    expect(await ask('widget away --wait 3s', proxy.kubeconfig)).toMatchObject(failed(/cannot tell whether/));
  });

  test('for a kind that is no longer served, while its CRD stays', async () => {
    await held('hidden', {}, await cluster.installCrd({ kind: 'Shade' }));
    const running = follow('shade hidden');
    await running.waitForStderr(HOLD);
    await cluster.patch(crdOf('shades'), [{ op: 'replace', path: '/spec/versions/0/served', value: false }]);
    await running.waitForStderr(/trying again.*404/);
    expect(await running.stop()).toMatchObject(failed(/Stopped waiting/));
  });

  test.each(['SIGINT', 'SIGTERM'] as const)('on %s', async (signal) => {
    await held(signal.toLowerCase());
    const running = follow(`widget ${signal.toLowerCase()}`);
    await running.waitForStderr(HOLD);
    expect(await running.stop(signal)).toMatchObject(
      failed(/\nlinger: Stopped waiting. Widget \S+ may still be there.\n$/),
    );
  });
});

describe('with few rights', () => {
  test('get alone is enough', async () => {
    await allow({ apiGroups: ['example.com'], resources: ['widgets'], verbs: ['get'] });
    await mayI('get widgets');
    const widget = await held('get-only');
    const running = follow('widget get-only', cluster.limitedKubeconfig);
    await running.waitForStderr('you may not watch it');
    await release(widget);
    expect((await running.exited).code).toBe(0);
  });

  test('a count says which part of a Namespace it covers', async () => {
    const verbs = ['get', 'list', 'watch'];
    await allow({ apiGroups: [''], resources: ['namespaces'], resourceNames: ['team'], verbs });
    await allow({ apiGroups: [''], resources: ['configmaps'], verbs });
    await Promise.all([mayI('watch configmaps'), mayI('watch namespaces/team')]);
    const namespace = await cluster.namespace('team');
    const objects = await Promise.all(
      [WIDGET, CONFIG_MAP].map((type) => create('a', { namespace: 'team' }, type)),
    );
    await cluster.delete(namespace);
    const running = follow('ns team', cluster.limitedKubeconfig);
    await running.waitForStderr(/team: at least 1 object left \(1 configmap\); \d+ kinds not counted/);
    await Promise.all(objects.map((object) => release(object)));
    expect((await running.exited).code).toBe(0);
    expect(running.output.stderr).not.toMatch(/no objects left|may not watch/);
  });
});

test("the manual's teardown step fails on a hang, and passes once the namespace goes", async () => {
  const recipe = manualBlock('As the teardown step in CI');
  const PATH = lingerOnPath(write) + delimiter + process.env.PATH;
  async function step(wait: string) {
    const summary = write('summary.md', '');
    const env = {
      ...process.env,
      PATH,
      KUBECONFIG: cluster.kubeconfig,
      KUBECACHEDIR: cluster.folder,
      GITHUB_STEP_SUMMARY: summary,
    };
    const { code } = await run('bash', ['-ec', recipe.replace('--wait 5m', `--wait ${wait}`)], { env });
    return { code, summary: readFileSync(summary, 'utf8') };
  }
  await cluster.namespace('e2e');
  const widget = await held('stuck', { namespace: 'e2e' });
  expect(await step('2s')).toEqual({
    code: 1,
    summary: expect.stringMatching(/Namespace e2e.*example.com\/hold/s),
  });

  await release(widget);
  // The namespace may go before Linger first reads it.
  const summary = expect.stringMatching(/^#+ Namespace e2e (is gone|was not found)/);
  expect(await step('5m')).toEqual({ code: 0, summary });
});
