// Each scene is explained live, and from what the real kubectl saves of it.
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { everyFinding } from '../../src/model/causes.ts';
import { parseLabelSelector } from '../../src/model/label-selector.ts';
import { privateFolder } from '../../src/store/home.ts';
import { pastSecondOf, QUIET_CONTROLLERS, rules, stageOn } from '../explain/stage.ts';
import { linger } from '../lab/cli.ts';
import { useCluster, type Cluster } from '../lab/cluster.ts';
import { CAST, openStage, playAllScenes } from '../lab/operator/scenes.ts';
import { run } from '../lab/processes.ts';

const ARGS = ['--stuck-after', '0', '-o', 'json'];
const newFolder = () => mkdtempSync(join(privateFolder(), 'dump-'));
const offline = (folder, ...args) => linger([...args, ...ARGS, '--from', folder]);
const commandsOf = ({ skipped }) => skipped.flatMap(({ command }) => command ?? []);
/** Without the fixes, whose commands need a cluster, and without ages. */
const verdicts = ({ findings }) =>
  everyFinding(findings)
    .map(({ rule, severity, confidence, message, object, evidence }) =>
      [object?.name, rule, severity, confidence, message, ...evidence.map(({ text }) => text)]
        .join(' | ')
        .replace(/\b\d+ (s|min)\b/g, 'AGE'),
    )
    .sort();

function toolsFor(cluster: Cluster) {
  const shell = async (folder, command) => {
    const env = {
      ...process.env,
      KUBECONFIG: cluster.kubeconfig,
      KUBECACHEDIR: join(cluster.folder, 'cache'),
    };
    const result = await run('sh', ['-c', `cd "$0" && ${command}`, folder], { env });
    expect(result.code, result.stderr).toBe(0);
    return folder;
  };
  const live = (...args) => linger([...args, ...ARGS], { kubeconfig: cluster.kubeconfig });
  return {
    shell,
    live,
    /** Starts from a dump of the object alone, and runs the commands that the answer gives, once. */
    async collectAndCompare(typeName, namespace) {
      const args = ['why', typeName, '-n', namespace, '--no-probe'];
      const folder = await shell(newFolder(), `kubectl get ${typeName} -n ${namespace} -o yaml >first.yaml`);
      const first = (await offline(folder, ...args)).json;
      for (const command of commandsOf(first)) await shell(folder, command);
      const [second, expected] = await Promise.all([offline(folder, ...args), live(...args)]);
      expect(verdicts(second.json)).toEqual(verdicts(expected.json));
      expect([second.code, commandsOf(second.json)]).toEqual([expected.code, []]);
      return { first, second: second.json };
    },
  };
}

describe('the demo', () => {
  const cluster = useCluster({ controllerManager: true, audit: false });
  const { shell, live, collectAndCompare } = toolsFor(cluster);
  let stage;
  beforeAll(async () => {
    await playAllScenes((stage = openStage(cluster, { pace: 0.1, repeat: false })));
    // Otherwise the Lease of the stopped operator expires between two files of some dump, which then cannot use it.
    const lease = {
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      namespace: 'ops',
      name: 'widget-operator.example.com',
    };
    const renewTime = new Date(Date.now() - 3_600_000).toISOString().replace('Z', '000Z');
    await cluster.patch(lease, { spec: { renewTime } }, { manager: 'manager' });
  });
  afterAll(() => stage?.close());

  test.each([
    ['shop', 'controller-down'],
    ['bucket', 'admission-blocks'],
    ['cronTab', 'controller-silent'],
    ['mesh', 'not-ready'],
    ['database', 'finalizer-sent-to-status'],
  ])('%s: the printed commands collect what gives the live answer', async (scene, rule) => {
    const { kind, metadata } = CAST[scene];
    const { second } = await collectAndCompare(`${kind}/${metadata.name}`, 'default');
    expect(rules(second)).toContain(rule);
  });

  test('scan finds the same in a tarball of YAML, which proves no absence', async () => {
    const kinds = '$(kubectl api-resources --verbs=list -o name | paste -sd, -)';
    const folder = await shell(
      newFolder(),
      `kubectl get ${kinds} -A -o yaml --show-managed-fields >all.yaml && tar czf all.tgz all.yaml`,
    );
    const [{ json, code }, expected] = await Promise.all([
      offline(join(folder, 'all.tgz'), 'scan'),
      live('scan', '-A', '--deep'),
    ]);
    expect([code, json.terminating]).toEqual([1, expected.json.terminating]);
    const provable = (answer) => verdicts(answer).filter((line) => !/^(invoices|nightly-report) /.test(line));
    expect(provable(json)).toEqual(provable(expected.json));
    expect(verdicts(json).filter((line) => line.includes('Cannot tell why'))).toHaveLength(2);
    // That the webhook's Service has no endpoint is an absence.
    expect(rules(expected.json)).toContain('admission-blocks');
    expect(rules(json)).not.toContain('admission-blocks');
    expect(commandsOf(json).join()).toContain(' endpointslices ');
  });

  test.each([
    ['JSON on stdout', '>dump.txt'],
    ['YAML on stdout', '-o yaml >dump.txt'],
    ['a folder', '--output-directory=.'],
  ])('kubectl cluster-info dump is read as %s', async (_name, flags) => {
    const folder = await shell(newFolder(), `kubectl cluster-info dump -A ${flags}`);
    const { json } = await offline(folder, 'scan');
    expect(json.terminating.map(({ kind, name }) => `${kind} ${name}`)).toEqual(['Pod web-0']);
    expect(json.skipped.filter(({ what }) => what === 'Part of the dump')).toEqual([]);
  });
});

describe('what is missing', () => {
  const cluster = useCluster({
    controllerManager: true,
    controllerManagerFlags: QUIET_CONTROLLERS,
  });
  const { shell, live, collectAndCompare } = toolsFor(cluster);
  const { make, scene, webhook } = stageOn(cluster);

  test.each([
    ['controller', 'controller-missing', ({ grant }) => grant('zebra')],
    [
      'webhook',
      'admission-blocks',
      ({ group, ops }) => webhook(group, { service: { namespace: ops, name: 'none' } }),
    ],
    [
      'account',
      'controller-forbidden',
      async ({ operator, ops }) => {
        await operator();
        await cluster.delete({
          apiVersion: 'v1',
          kind: 'ServiceAccount',
          namespace: ops,
          name: 'zebra-account',
        });
      },
    ],
    [
      'namespace',
      'namespace-missing',
      async ({ namespace }) => {
        await cluster.delete(namespace);
        const finalize = { ...namespace, spec: { finalizers: [] } };
        await cluster.put(finalize, { subresource: 'finalize' });
        await cluster.delete(namespace).catch((error) => expect(error.status).toBe(404));
      },
    ],
  ])('the %s is called missing only once a complete list shows it', async (id, rule, breakIt) => {
    const made = await scene(id);
    await made.stuck();
    await breakIt(made);
    const { first, second } = await collectAndCompare(`widget.${made.group}/w`, id);
    expect(first.findings.map(({ rule, confidence }) => [rule, confidence])).toEqual([
      ['controller-silent', 'possible'],
    ]);
    expect(JSON.stringify(first.skipped)).toContain('--show-managed-fields');
    expect(rules(second)).toContain(rule);
  });

  test('a list that kubectl was refused is not taken for an empty one', async () => {
    const { stuck, grant, group } = await scene('refused');
    await Promise.all([stuck(), grant('zebra')]);
    const folder = await shell(newFolder(), `kubectl get widgets.${group} -A -o json >first.json`);
    const [command] = commandsOf((await offline(folder, 'scan')).json).filter((each) =>
      each.includes('>kinds'),
    );
    await shell(folder, command.replace('kubectl get', 'kubectl get $([ $k = deploy ] && echo --as=nobody)'));
    const { json } = await offline(folder, 'scan', '-n', 'refused');
    expect(rules(json)).toEqual(['controller-silent']);
    expect(json.skipped).toContainEqual({
      what: 'Deployment',
      reason: expect.stringContaining('failed to list'),
    });
  });

  test('the commands save no Secret, and show a deletion that has finished since', async () => {
    const { stuck, group } = await scene('finished');
    const object = await stuck();
    await make('v1', 'Secret', 'finished', 'key', { stringData: { password: 'hunter2hunter2' } });
    const folder = await shell(newFolder(), `kubectl get widgets.${group} -A -o json >first.json`);
    const commands = commandsOf((await offline(folder, 'scan')).json);
    await cluster.patch(object, { metadata: { finalizers: null } });
    await pastSecondOf(object.metadata.creationTimestamp);
    await make('v1', 'ConfigMap', 'finished', 'later');
    for (const command of commands) await shell(folder, command);
    await shell(folder, `! grep -r ${btoa('hunter2hunter2')} .`);
    const { json, code } = await offline(folder, 'scan', '-n', 'finished');
    expect([code, json.terminating]).toEqual([0, []]);
  });

  test('an audit log is read too', async () => {
    const { operator, stuck, group } = await scene('audited');
    await operator({ replicas: 0 });
    await stuck();
    const ask = async () =>
      (await offline(cluster.auditLog, 'why', `widgets.${group}/w`, '-n', 'audited')).stdout;
    await expect.poll(ask).toContain('Deployment audited-ops/zebra is scaled to 0');
  });

  test('-l limits what is reported as the API server would, and not what the rules read', async () => {
    const { stuck, operator, group, apiVersion, kind } = await scene('labels');
    await operator({ replicas: 0 });
    const labels = [{ app: 'web', n: '3' }, { app: 'db', 'a.io/tier': '' }, undefined];
    await Promise.all(labels.map((each, n) => stuck(`w${n}`, { metadata: { labels: each } })));
    const kinds = `widgets.${group},deploy,clusterroles,clusterrolebindings`;
    const folder = await shell(
      newFolder(),
      `kubectl get ${kinds} -A -o json --show-managed-fields >all.json`,
    );
    for (const { json } of await Promise.all([
      offline(folder, 'scan', '-l', 'app=web'),
      live('scan', '-n', 'labels', '-l', 'app=web'),
    ]))
      expect([json.terminating.map(({ name }) => name), rules(json)]).toEqual([['w0'], ['controller-down']]);

    const path = await cluster.pathOf({ apiVersion, kind, namespace: 'labels' });
    const selectors = `app|!app|! app|app==db|app!=db|app = web , n|app in (web, db)|app notin (web)|app in(db),!n|a.io/tier=
      |a.io/tier!=|a.io/tier in ()|a.io/tier in (x,)|n>2|n<3|constructor|app=web,|,|=web|app=a b|app in web|app in (a|app=(a)|n>x
      |A.io/b|a/b/c|app=-a|!app=web|app=web=db|app=a,b|${'a'.repeat(64)}`;
    for (const selector of selectors.split('|').map((each) => each.trim())) {
      const { status, body } = await cluster.request(
        'GET',
        `${path}?labelSelector=${encodeURIComponent(selector)}`,
      );
      const ours = () => labels.flatMap((each, n) => (parseLabelSelector(selector)(each) ? `w${n}` : []));
      if (status === 400) expect(ours, selector).toThrow('is not a label selector');
      else expect(ours(), selector).toEqual(body.items.map(({ metadata }) => metadata.name));
    }
  });
});
