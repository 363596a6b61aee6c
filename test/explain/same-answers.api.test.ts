// The CLI and the editor call the same code, so each scene here is put to both.
import { describe, expect, it, onTestFinished } from 'vitest';
import { Cluster } from '../../src/kube/cluster.ts';
import { refOf } from '../../src/model/objects.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { planWrite } from '../../src/writes/plan.ts';
import { linger } from '../lab/cli.ts';
import { useCluster } from '../lab/cluster.ts';
import { open } from './open-source.ts';
import { evidence, rules, stageOn } from './stage.ts';

const cluster = useCluster();
const { make, scene, webhook } = stageOn(cluster);
const run = (...args) => linger([...args, '--kubeconfig', cluster.kubeconfig]);
const watch = (namespace, settings) =>
  open({ kind: 'cluster', kubeconfig: cluster.kubeconfig, namespace }, settings);
/** Without what stays in the engine, such as the verdicts for the view. */
const asSent = (findings) => structuredClone(findings);
const withoutDocs = (findings) =>
  JSON.parse(JSON.stringify(findings, (key, value) => (key === 'doc' ? undefined : value)));

it('why gives the same findings, and each command names the kubeconfig', async () => {
  const { operator, stuck, group } = await scene('same');
  await operator({ replicas: 0 });
  const object = await stuck();
  const { engine, causes } = await watch('same');
  const { json } = await run('why', `widget.${group}/w`, '-n', 'same', '-o', 'json');
  const { findings } = await engine.why({ source: 's', object: refOf(object), probe: true });
  expect(asSent(findings)).toEqual(withoutDocs(json.findings));
  await expect.poll(() => causes.of(object.metadata.uid)?.findings).toEqual(findings);
  const commands = findings[0].fixes.flatMap(({ command }) => (command ? [command] : []));
  expect(commands.map(([program]) => program)).toEqual(expect.arrayContaining(['kubectl', 'linger']));
  for (const command of commands)
    expect(command.slice(-4)).toEqual(['--context', 'lab', '--kubeconfig', cluster.kubeconfig]);
});

it('why warns of a live object whose namespace was forced away', async () => {
  const { widget, namespace, group } = await scene('homeless');
  const object = await widget('w');
  await cluster.delete(namespace);
  await cluster.put({ ...namespace, spec: { finalizers: [] } }, { subresource: 'finalize' });
  const { json } = await run('why', `widget.${group}/w`, '-n', 'homeless', '-o', 'json');
  expect(rules(json)).toEqual(['namespace-missing']);
  const { engine, causes } = await watch('homeless');
  expect(rules(await engine.why({ source: 's', object: refOf(object), probe: true }))).toEqual(rules(json));
  await expect
    .poll(() => asSent(causes.of(object.metadata.uid)?.findings))
    .toEqual(withoutDocs(json.findings));
  await cluster.namespace('homeless');
  await expect.poll(() => causes.of(object.metadata.uid).findings).toEqual([]);
});

it('remove-finalizer shows the cause and the better fix before it asks', async () => {
  const { operator, stuck, group, finalizer } = await scene('better');
  await operator({ replicas: 0 });
  await stuck();
  const args = ['remove-finalizer', `widget.${group}/w`, finalizer, '-n', 'better'];
  const { code, stderr } = await run(...args);
  expect(code).toBe(2);
  expect(stderr).toContain('Why it is stuck: Deployment better-ops/zebra is scaled to 0');
  expect(stderr).toMatch(/Try this first: .*\n {2}kubectl scale deployment.apps\/zebra -n better-ops/);
  expect((await run(...args, '--dry-run', '-o', 'json')).json.cause.message).toContain('scaled to 0');
});

it('remove-finalizer takes its passed dry run as proof for that finalizer only', async () => {
  const { stuck, group, ops } = await scene('nested');
  const owner = await make('v1', 'ConfigMap', 'nested', 'owner');
  const { apiVersion, kind, name, uid } = refOf(owner);
  const ownerReferences = [{ apiVersion, kind, name, uid, blockOwnerDeletion: true }];
  const { metadata } = await stuck('w', { metadata: { ownerReferences } });
  await webhook(group, { service: { namespace: ops, name: 'checker' } });
  await cluster.delete(owner, { propagationPolicy: 'Foreground' });
  // Without a dry run, a webhook is suspected only once the deletion is overdue.
  const connection = await Cluster.open({ kubeconfig: cluster.kubeconfig });
  onTestFinished(() => connection.close());
  const { cause } = await planWrite(
    { cluster: connection, settings: { ...DEFAULT_SETTINGS, stuckAfterSeconds: 0 } },
    { action: 'remove-finalizer', object: refOf(owner), finalizer: 'foregroundDeletion' },
  );
  expect(cause.message).toContain(`Widget nested/${metadata.name}: `);
  expect(cause.message).toMatch(/webhook/i);
});

describe('a namespace that is held by an excluded kind', () => {
  const forces = ({ findings }) => JSON.stringify(findings).includes('finalize-namespace');

  it.each([
    ['has not reported yet', 'unreported', []],
    [
      'reports content',
      'reported',
      [{ type: 'NamespaceContentRemaining', status: 'True', message: 'widgets' }],
    ],
  ])(
    'is not called empty, and not offered for finalizing, when its controller %s',
    async (_name, id, conditions) => {
      const { stuck, namespace } = await scene(id);
      await stuck();
      await cluster.delete(namespace);
      const object = await cluster.patch(namespace, { status: { conditions } }, { subresource: 'status' });
      const scan = (...flags) => run('scan', '-n', id, '--stuck-after', '0', '-o', 'json', ...flags);
      expect(forces((await scan()).json)).toBe(true);

      const { engine } = await watch(id, { excludedKinds: ['widgets'], stuckAfterSeconds: 0 });
      for (const answer of [
        (await scan('--exclude', 'widgets')).json,
        await engine.why({ source: 's', object: refOf(object), probe: false }),
      ]) {
        expect(evidence(answer)).not.toContain('No content was found');
        expect(forces(answer)).toBe(false);
        expect(answer.skipped).toContainEqual({
          what: `widgets.${id}.test`,
          reason: expect.stringContaining('excluded'),
        });
      }
    },
  );
});

it('scan lists an excluded kind, and still exits 0', async () => {
  const { code, json } = await run('scan', '-n', 'default', '--exclude', 'cm,nodes', '-o', 'json');
  expect([code, json.skipped.map(({ what }) => what)]).toEqual([0, ['configmaps']]);
});
