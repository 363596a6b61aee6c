import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { QUIET_CONTROLLERS, RBAC, stageOn } from '../explain/stage.ts';
import { linger } from '../lab/cli.ts';
import { useCluster } from '../lab/cluster.ts';
import { run as runProgram } from '../lab/processes.ts';

const cluster = useCluster({ controllerManager: true, controllerManagerFlags: QUIET_CONTROLLERS });
const { scene, make } = stageOn(cluster);
const run = (args, options = {}) => linger(args, { kubeconfig: cluster.kubeconfig, ...options });
const helm = {
  annotations: { 'meta.helm.sh/release-name': 'shop', 'meta.helm.sh/release-namespace': 'shop-ops' },
};
const manifestOf = ({ apiVersion, kind, metadata: { name } }) =>
  stringify({ apiVersion, kind, metadata: { name } });

let shop, operator, manifest;
beforeAll(async () => {
  shop = await scene('shop', { metadata: helm });
  operator = await shop.operator({ metadata: helm }, 'shop-operator');
  const inside = (name) =>
    make(
      shop.apiVersion,
      shop.kind,
      shop.ops,
      name,
      { metadata: { finalizers: [shop.finalizer] } },
      { manager: 'manager' },
    );
  await Promise.all(Array.from({ length: 60 }, (_, at) => inside(`w${at}`)));
  await shop.widget('outside');
  manifest = `---\n# Source: shop/templates/crd.yaml\n${manifestOf(shop.definition)}---\n# Source: shop/templates/empty.yaml\n---\n${manifestOf(operator)}`;
});

describe('why --if-deleted', () => {
  test('fits on a screen, verdict first, and only reads', async () => {
    const before = readFileSync(cluster.auditLog, 'utf8').length;
    const { code, stdout } = await run(['why', 'ns/shop-ops', '--if-deleted']);
    expect(code).toBe(1);
    const lines = stdout.trimEnd().split('\n');
    expect(lines[0]).toMatch(/^Deleting Namespace shop-ops in context \S+ would hang\.$/);
    expect(lines.length).toBeLessThanOrEqual(24);
    expect(stdout).toContain(
      'The controller, Deployment shop-ops/shop-operator, would be deleted too (likely)',
    );
    expect(stdout).toMatch(
      /1\. Delete 60 Widgets.*\n +kubectl delete widgets\.shop\.test --all -n shop-ops --context \S+\n +2\. Delete Namespace shop-ops/,
    );
    expect(stdout).toMatch(
      /Nobody would be left to release shop\.test\/cleanup.*\n +Affects Widget shop\/outside/,
    );

    const requests = readFileSync(cluster.auditLog, 'utf8')
      .slice(before)
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
    const verbs = requests.filter(({ userAgent }) => /linger/i.test(userAgent)).map(({ verb }) => verb);
    expect(new Set(verbs)).toEqual(new Set(['get', 'list']));
  });

  test('says what it checked when nothing would hang', async () => {
    const { code, stdout } = await run(['why', 'widget/outside', '-n', 'shop', '--if-deleted']);
    expect(code).toBe(0);
    expect(stdout).toMatch(
      /^Deleting Widget shop\/outside in context \S+ should finish\. A cleanup can still fail\./,
    );
    expect(stdout).toMatch(/shop\.test\/cleanup +1 +Widget +Deployment shop-ops\/shop-operator +running/);
  });

  test('gives a report in Markdown', async () => {
    const { code, stdout } = await run(['why', 'ns/shop-ops', '--if-deleted', '-o', 'markdown']);
    expect(code).toBe(1);
    expect(stdout).toMatch(/^## Deleting Namespace shop-ops .* would hang\.\n/);
    expect(stdout).toMatch(/```sh\n +kubectl delete widgets/);
  });

  test('cannot tell for a user who may not read the roles', async () => {
    const rules = [{ apiGroups: [shop.group], resources: ['widgets'], verbs: ['get', 'list'] }];
    await make(`${RBAC}/v1`, 'Role', 'shop', 'reader', { rules });
    await make(`${RBAC}/v1`, 'RoleBinding', 'shop', 'reader', {
      roleRef: { apiGroup: RBAC, kind: 'Role', name: 'reader' },
      subjects: [{ kind: 'User', name: 'limited' }],
    });
    const { code, stdout, stderr } = await run(['why', 'widget/outside', '-n', 'shop', '--if-deleted'], {
      kubeconfig: cluster.limitedKubeconfig,
    });
    expect(code).toBe(2);
    expect(stdout).toMatch(/^Cannot tell whether deleting Widget shop\/outside/);
    expect(stderr).toContain('The answer is incomplete: the controller of shop.test/cleanup');
  });

  test('checks a Helm uninstall from standard input', async () => {
    const { code, json } = await run(['why', '--if-deleted', '-f', '-', '-n', 'shop-ops', '-o', 'json'], {
      input: manifest,
    });
    expect({ code, verdict: json.verdict }).toEqual({ code: 1, verdict: 'would-hang' });
    expect(json.dependents.deleted).toHaveLength(61);
    expect(json.order.at(-1).commands).toEqual([
      ['helm', 'uninstall', 'shop', '-n', 'shop-ops', '--kube-context', json.context],
    ]);
  });

  test('does not advise an uninstall for some objects of a release', async () => {
    const input = manifest.replace(/^#.*/gm, '');
    const { json } = await run(['why', '--if-deleted', '-f', '-', '-n', 'shop-ops', '-o', 'json'], { input });
    expect(json.order.at(-1)).toEqual({ text: 'Delete the rest, as you meant to', commands: [] });
  });

  test('does not call it well to delete an operator and leave its objects', async () => {
    const { code, stdout } = await run(['why', 'deploy/shop-operator', '-n', 'shop-ops', '--if-deleted']);
    expect(code).toBe(0);
    expect(stdout).toMatch(
      /^Deleting .* should finish, but would leave 61 Widgets with nobody to release their finalizers\.\n/,
    );
  });

  test('leaves out what Helm keeps', async () => {
    const policy = { 'helm.sh/resource-policy': 'keep' };
    const kept = await scene('kept', { metadata: helm });
    const workload = await kept.operator({ metadata: helm }, 'kept-operator');
    await kept.widget('w');
    const check = (annotations) => {
      const definition = { ...kept.definition, metadata: { ...kept.definition.metadata, annotations } };
      const input = `# Source: a\n${stringify(definition)}---\n${manifestOf(workload)}`;
      return run(['why', '--if-deleted', '-f', '-', '-n', 'kept-ops', '-o', 'json'], { input });
    };
    const { code, json } = await check(policy);
    expect({ code, objects: json.objects.map(({ kind }) => kind) }).toEqual({
      code: 0,
      objects: ['Deployment'],
    });
    expect(json.findings).toMatchObject([{ rule: 'finalizer-abandoned', object: { name: 'w' } }]);
    expect(json.notes[0]).toContain('Helm keeps CustomResourceDefinition widgets.kept.test');

    // An uninstall does not look at the live object.
    await cluster.patch(kept.definition, { metadata: { annotations: policy } });
    expect((await check({})).json.verdict).toBe('would-hang');
  });

  test('gives no last command that kubectl would refuse', async () => {
    const file = join(cluster.folder, 'mixed.yaml');
    const elsewhere = stringify({
      ...shop.definition,
      kind: shop.kind,
      apiVersion: shop.apiVersion,
      metadata: { namespace: 'shop', name: 'outside' },
    });
    writeFileSync(file, `${manifest.replace(/^#.*/gm, '')}---\n${elsewhere}`);
    expect((await cluster.kubectl(['delete', '-f', file, '-n', 'shop-ops', '--dry-run=server'])).code).toBe(
      1,
    );
    const { json } = await run(['why', '--if-deleted', '-f', file, '-n', 'shop-ops', '-o', 'json']);
    expect(json.order.at(-1).commands).toEqual([]);
  });

  test.for(['default', 'kube-system', 'kube-public'])(
    'knows that Namespace %s cannot be deleted',
    async (name) => {
      expect((await cluster.kubectl(['delete', 'ns', name, '--dry-run=server'])).stderr).toContain(
        'may not be deleted',
      );
      const refusal = `Kubernetes refuses to delete Namespace ${name}.`;
      expect(await run(['why', 'ns', name, '--if-deleted'])).toMatchObject({
        code: 2,
        stderr: expect.stringContaining(refusal),
      });
      const input = `${manifestOf(operator)}---\n${manifestOf({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })}`;
      const { json } = await run(['why', '--if-deleted', '-f', '-', '-n', 'shop-ops', '-o', 'json'], {
        input,
      });
      expect([json.objects.length, json.notes]).toEqual([1, [refusal]]);
    },
  );

  test('cannot tell for a user who may not list what a Namespace or a CRD holds', async () => {
    const allow = async (name, within, rules) => {
      await make(`${RBAC}/v1`, 'ClusterRole', undefined, name, { rules });
      await make(`${RBAC}/v1`, within ? 'RoleBinding' : 'ClusterRoleBinding', within, name, {
        roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name },
        subjects: [{ kind: 'User', name: 'tenant' }],
      });
    };
    await cluster.namespace('tenant');
    await allow('containers', undefined, [
      { apiGroups: ['*'], resources: ['namespaces', 'customresourcedefinitions'], verbs: ['get'] },
    ]);
    await allow('tenant', 'tenant', [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] }]);
    const check = (target) => run(['why', target, '--if-deleted', '--as', 'tenant']);
    for (const target of ['ns/shop-ops', 'crd/widgets.shop.test'])
      expect(await check(target)).toMatchObject({
        code: 2,
        stdout: expect.stringMatching(/^Cannot tell[^]*widgets\.shop\.test.* would be deleted too/),
      });
    expect(await check('ns/tenant')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('as far as Linger could check'),
    });
  });

  test.for([
    ['CRLF and a byte order mark', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
    ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
    [
      'an object that does not exist',
      (text) => `${text}---\napiVersion: gone.test/v1\nkind: Gone\nmetadata: {name: a}\n`,
    ],
  ])('reads a folder of manifests with %s', async ([name, save]) => {
    const folder = join(cluster.folder, name);
    mkdirSync(folder);
    writeFileSync(join(folder, 'all.yaml'), save(manifest));
    writeFileSync(join(folder, 'README.md'), 'apiVersion: [');
    const { json } = await run(['why', '--if-deleted', '-f', folder, '-n', 'shop-ops', '-o', 'json']);
    expect([json.verdict, json.objects.length]).toEqual(['would-hang', 2]);
  });

  test.for([
    ['the wrong namespace', () => manifest, /Namespace "default" has none of the objects.*with -n/],
    ['no input', () => '', /Standard input is empty/],
    ['an error message', () => 'Error: release: not found\n', /holds no Kubernetes objects/],
    ['broken YAML', () => `${manifest}---\napiVersion: v1\nkind: [\n`, /line \d+: .*Correct the YAML/],
    [
      'a template',
      () => 'apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n{{- if .Values.a }}\ndata: {}\n{{- end }}\n',
      /template/,
    ],
    [
      'a placeholder for a namespace',
      () => 'apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n  namespace: ${NS}\n',
      /namespace of the Secret is a placeholder/,
    ],
    ['no name', () => 'apiVersion: v1\nkind: Secret\n', /has no metadata\.name/],
    ['no kind', () => `${manifest}---\napiVersion: v1\nmetadata: {name: a}\n`, /has no kind/],
    [
      'nothing that exists',
      () => 'apiVersion: v1\nkind: Namespace\nmetadata: {name: nope}\n',
      /None of these objects exists: Namespace nope/,
    ],
  ])('refuses %s', async ([, input, message]) => {
    const { code, stdout, stderr } = await run(['why', '--if-deleted', '-f', '-'], { input: input() });
    expect({ code, stdout, stderr }).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
  });
});

test.for([
  [['-f', '-'], /--if-deleted -f FILE/],
  [['ns/shop', '--if-deleted', '-f', '-'], /in place of TYPE\/NAME/],
  [['ns/shop', '--if-deleted', '--wait', '5m'], /cannot be used with/],
  [['ns', 'nope', '--if-deleted'], /There is no Namespace nope/],
  [['--if-deleted', '-f', 'nope.yaml'], /Cannot read nope\.yaml\. There is no such file/],
])('why %j is refused', async ([args, message]) => {
  expect(await run(['why', ...args])).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
});

describe('--from', () => {
  async function shell(folder, command) {
    const env = {
      ...process.env,
      KUBECONFIG: cluster.kubeconfig,
      KUBECACHEDIR: join(cluster.folder, 'cache'),
    };
    const { code, stderr } = await runProgram('sh', ['-c', `cd "$0" && ${command}`, folder], { env });
    expect(code, stderr).toBe(0);
    return folder;
  }
  const dumpOf = (what) =>
    shell(mkdtempSync(join(cluster.folder, 'dump-')), `kubectl get ${what} -o yaml >first.yaml`);
  const offline = (folder, args, options = {}) => linger([...args, '--from', folder, '-o', 'json'], options);
  /** Runs the commands that the answer prints, until it asks for nothing more. */
  async function completed(folder, args) {
    const answer = await offline(folder, args);
    const commands = answer.json.skipped.flatMap(({ command }) => command ?? []);
    for (const command of commands) await shell(folder, command);
    return commands.length > 0 ? completed(folder, args) : answer;
  }

  test('--if-deleted cannot tell from a part, and gives the live answer once the rest is collected', async () => {
    const args = ['why', 'ns/shop-ops', '--if-deleted'];
    const folder = await dumpOf('ns shop-ops');
    const { code, stdout } = await linger([...args, '--from', folder]);
    expect({ code, stdout }).toEqual({ code: 2, stdout: expect.stringMatching(/^Cannot tell/) });
    expect(stdout).not.toContain('deletes no other object');
    const { command } = (await offline(folder, args)).json.skipped.find((each) => each.command);
    for (const text of [stdout, (await linger([...args, '--from', folder, '-o', 'markdown'])).stdout])
      expect(text.split('\n').map((line) => line.trim())).toContain(command);

    const { json } = await completed(folder, args);
    expect(json.verdict).toBe('would-hang');
    expect(json.order.flatMap(({ commands }) => commands.map((each) => each.join(' ')))).toEqual([
      'kubectl config current-context',
      'kubectl delete widgets.shop.test --all -n shop-ops',
      'kubectl delete namespace/shop-ops --ignore-not-found',
    ]);
  });

  test('-f cannot tell while an object of the manifests is not in the dump', async () => {
    await cluster.namespace('quiet');
    const settings = await make('v1', 'ConfigMap', 'quiet', 'settings');
    const folder = await dumpOf('configmaps -n quiet');
    const whole = await completed(folder, ['why', 'cm/settings', '-n', 'quiet', '--if-deleted']);
    expect([whole.code, whole.json.verdict]).toEqual([0, 'should-finish']);

    const input = [settings, { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop-ops' } }]
      .map(manifestOf)
      .join('---\n');
    const { code, json } = await offline(folder, ['why', '--if-deleted', '-f', '-', '-n', 'quiet'], {
      input,
    });
    expect([code, json.verdict, json.notes]).toEqual([2, 'cannot-tell', []]);
    expect(await offline(folder, ['why', '--if-deleted', '-f', '-'], { input })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('names no namespace. Give one with -n'),
    });
  });

  test('--finalizers calls nothing abandoned that the dump may lack', async () => {
    const folder = await dumpOf('widgets.shop.test -n shop');
    const args = ['scan', '--finalizers', '-n', 'shop'];
    const { code, json } = await offline(folder, args);
    expect([code, json.finalizers]).toMatchObject([
      0,
      [{ controller: { state: 'unknown' }, abandoned: false }],
    ]);
    expect((await completed(folder, args)).json.finalizers).toMatchObject([
      { controller: { state: 'running', workload: { name: 'shop-operator' } } },
    ]);
  });
});

describe('scan --finalizers', () => {
  test('lists each finalizer with its controller', async () => {
    const { code, stdout } = await run(['scan', '--finalizers', '-n', 'shop-ops']);
    expect(code).toBe(0);
    expect(stdout).toMatch(
      /^1 finalizer is in use in namespace shop-ops of context \S+, and none is abandoned\./,
    );
    expect(stdout).toMatch(/shop\.test\/cleanup +60 +Widget +Deployment shop-ops\/shop-operator +running/);
  });

  test('fails for one that an uninstall left behind, but not for a controller that is down', async () => {
    const left = await scene('left');
    const workload = await left.operator({ replicas: 0 }, 'left-operator');
    const widget = await left.widget('w');
    // A write a moment ago would be a sign of life.
    const scan = () => run(['scan', '--finalizers', '-n', 'left', '--stuck-after', '0', '-o', 'json']);
    const down = await scan();
    expect([down.code, down.json.findings]).toEqual([0, []]);
    expect(down.json.finalizers).toMatchObject([{ controller: { state: 'down' }, abandoned: false }]);

    await cluster.delete(workload);
    const { code, json } = await scan();
    expect(code).toBe(1);
    expect(json.finalizers).toMatchObject([{ finalizer: left.finalizer, objects: 1, abandoned: true }]);
    expect(json.findings).toMatchObject([
      { rule: 'finalizer-abandoned', confidence: 'likely', object: { uid: widget.metadata.uid } },
    ]);
    expect(
      (
        await run([
          'scan',
          '--finalizers',
          '-n',
          'left',
          '--stuck-after',
          '0',
          '--mute',
          'finalizer-abandoned',
        ])
      ).code,
    ).toBe(0);
  });
});
