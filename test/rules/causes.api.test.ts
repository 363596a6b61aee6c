import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import {
  evidence,
  pastSecondOf,
  POD_SPEC,
  QUIET_CONTROLLERS,
  roots,
  rules,
  stageOn,
} from '../explain/stage.ts';
import { crd, useCluster } from '../lab/cluster.ts';

const cluster = useCluster({
  controllerManager: true,
  controllerManagerFlags: QUIET_CONTROLLERS,
  audit: false,
});
const { make, setStatus, explain, scene, warn, webhook } = stageOn(cluster);
const rootsOf = async (object, options?) => roots(await explain(object, options));
const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => ({
  ownerReferences: [{ apiVersion, kind, name, uid, blockOwnerDeletion: true }],
});

/** An object of another product's kind, which takes any fields. */
async function custom(kind, group, name, fields = {}, scope = 'Namespaced') {
  const annotations = { 'api-approved.kubernetes.io': 'unapproved, a test' };
  const plural = `${kind.toLowerCase()}${kind.endsWith('s') ? 'es' : 's'}`;
  const definition = crd({ kind, group, plural, scope, statusSubresource: false, metadata: { annotations } });
  definition.spec.versions[0].schema.openAPIV3Schema['x-kubernetes-preserve-unknown-fields'] = true;
  const { apiVersion } = await cluster.installCrd(definition);
  return make(apiVersion, kind, scope === 'Cluster' ? undefined : 'default', name, fields);
}

/** An admission webhook on loopback, with the API server's own certificate. */
async function serveWebhook(answer) {
  const identity = { cert: cluster.ca, key: readFileSync(cluster.caFile.replace(/crt$/, 'key')) };
  const server = createServer(identity, async (request, response) => {
    const { apiVersion, kind, request: asked } = await json(request);
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ apiVersion, kind, response: { uid: asked.uid, ...answer } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `https://127.0.0.1:${server.address().port}`, caBundle: btoa(cluster.ca) };
}

describe('the controller', () => {
  it('is found by RBAC when it writes as manager and has an unrelated name', async () => {
    const { operator, deployment, grant, stuck, finalizer } = await scene('scaled');
    await operator({ replicas: 0 });
    await deployment('admin');
    await grant('admin', { rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }] });
    await deployment('viewer');
    await grant('viewer', {
      rules: [{ apiGroups: ['scaled.test'], resources: ['*'], verbs: ['list', 'watch'] }],
    });
    const { findings } = await explain(await stuck());

    expect(findings).toMatchObject([
      {
        rule: 'controller-down',
        message: 'Deployment scaled-ops/zebra is scaled to 0',
        confidence: 'confirmed',
        finalizer,
      },
    ]);
    const { fixes } = findings[0];
    expect(fixes.at(-1).write).toMatchObject({ action: 'remove-finalizer', finalizer });
    expect((await cluster.kubectl(fixes[0].command.slice(1))).stdout).toContain('zebra scaled');
  });

  it('crashes, and its log is offered', async () => {
    const { operator, stuck, ops } = await scene('crash');
    await operator({ ready: 0 });
    const pod = await make('v1', 'Pod', ops, 'zebra-5d9c7b-x2x4z', {
      metadata: { labels: { app: 'zebra' } },
      spec: POD_SPEC,
    });
    const state = { waiting: { reason: 'CrashLoopBackOff' } };
    await setStatus(pod, {
      containerStatuses: [{ name: 'main', image: 'x', imageID: '', ready: false, restartCount: 7, state }],
    });
    const found = await explain(await stuck());
    expect(roots(found)).toEqual([
      'controller-down: Deployment crash-ops/zebra has no ready Pod (CrashLoopBackOff)',
    ]);
    expect(found.findings[0].fixes[0].logs).toMatchObject({ uid: pod.metadata.uid });
  });

  it('has a Pod that never started, whose log is not the first place to look', async () => {
    const { operator, stuck, ops } = await scene('pending');
    await operator({ ready: 0 });
    await make('v1', 'Pod', ops, 'zebra-1', { metadata: { labels: { app: 'zebra' } }, spec: POD_SPEC });
    const [{ fixes }] = (await explain(await stuck())).findings;
    expect(fixes.map(({ command }) => command[1])).toEqual(['describe', 'logs', 'remove-finalizer']);
  });

  it('may have lost its binding, where a role that nothing binds is the only sign', async () => {
    const { operator, stuck, group } = await scene('unbound');
    const api = 'rbac.authorization.k8s.io/v1';
    await operator();
    await cluster.delete({ apiVersion: api, kind: 'ClusterRoleBinding', name: 'unbound-zebra-all' });
    const rule = { apiGroups: [group], resources: ['widgets'], verbs: ['*'] };
    await make(api, 'ClusterRole', undefined, 'widget-editor-role', { rules: [rule] });
    const said = evidence(await explain(await stuck()));
    expect(said).toContain('ClusterRole unbound-zebra-all allows it, but has no binding');
    expect(said).not.toContain('editor');
  });

  it('is healthy, and is not called down for a retired twin or a Lease that an old Pod left', async () => {
    const { operator, stuck, lease, ops } = await scene('healthy');
    await operator();
    await make('v1', 'Pod', ops, 'zebra-77777b-nnnnn', {
      metadata: { labels: { app: 'zebra' } },
      spec: POD_SPEC,
    });
    await lease('zebra-5d9c7b-x2x4z_1', 3600);
    await operator({ replicas: 0 }, 'widget-operator-old');
    expect(await rootsOf(await stuck())).toEqual([
      'controller-silent: Deployment healthy-ops/zebra is running, but has not removed healthy.test/cleanup',
    ]);
  });

  it('is told from a second controller of the same kind', async () => {
    const { operator, stuck, finalizer, group } = await scene('pair');
    await operator();
    const rules = [
      { apiGroups: [group], resources: ['widgets'], verbs: ['watch', 'patch'] },
      { apiGroups: ['vault.invalid'], resources: ['*'], verbs: ['*'] },
    ];
    await operator({ rules, replicas: 0 }, 'okapi');
    const object = await stuck('w', { metadata: { finalizers: [finalizer, 'vault.invalid/keep'] } });

    expect(await rootsOf(object)).toEqual([
      'controller-silent: Deployment pair-ops/zebra is running, but has not removed pair.test/cleanup',
      'controller-down: Deployment pair-ops/okapi is scaled to 0',
    ]);
  });

  it('of another product is gone, though the operator of the kind runs', async () => {
    const { operator, widget } = await scene('guest');
    await operator();
    const object = await widget('w', { metadata: { finalizers: ['archive.invalid/keep'] } }, 'archiver');
    await setStatus(object, { size: 1 }, 'manager');
    expect(rules(await explain(await cluster.delete(object)))).toEqual(['controller-missing']);
  });

  it('was uninstalled, and may yet run outside the cluster', async () => {
    const { stuck, grant } = await scene('gone');
    const object = await stuck();
    expect((await explain(object)).findings).toMatchObject([
      {
        rule: 'controller-missing',
        confidence: 'possible',
        message: expect.stringContaining('outside the cluster'),
      },
    ]);
    await grant('zebra');
    const found = await explain(object);
    expect(found.findings).toMatchObject([{ rule: 'controller-missing', confidence: 'likely' }]);
    expect(evidence(found)).toContain('no workload runs as it');
  });

  it('is found by its Helm release alone', async () => {
    const metadata = {
      annotations: { 'meta.helm.sh/release-name': 'acme', 'meta.helm.sh/release-namespace': 'helm-ops' },
    };
    const { deployment, stuck } = await scene('helm', { metadata });
    await deployment('zebra', { replicas: 0, metadata });
    expect(await rootsOf(await stuck())).toEqual([
      'controller-down: Deployment helm-ops/zebra is scaled to 0',
    ]);
  });

  it('is found by its OLM label alone', async () => {
    const metadata = { labels: { 'operators.coreos.com/acme.olm-ops': '' } };
    const { deployment, stuck } = await scene('olm', { metadata });
    await deployment('zebra', { replicas: 0, metadata });
    await deployment('okapi', { metadata: { labels: { 'operators.coreos.com/other.olm-ops': '' } } });
    expect(await rootsOf(await stuck())).toEqual([
      'controller-down: Deployment olm-ops/zebra is scaled to 0',
    ]);
  });

  it('is found by the name that the catalog gives it', async () => {
    const { deployment, stuck } = await scene('known');
    await deployment('keda-operator', { replicas: 0 });
    const found = await explain(await stuck('w', { metadata: { finalizers: ['finalizer.keda.sh'] } }));
    expect(roots(found)).toEqual(['controller-down: Deployment known-ops/keda-operator is scaled to 0']);
    expect(evidence(found)).toContain('has the usual name of its controller');
  });

  it('is not taken to run because another operator of its vendor does', async () => {
    const { stuck, ops } = await scene('vendor', { group: 'db.vendor.test' });
    const object = await stuck('w', { metadata: { finalizers: ['vendor.test/cleanup'] } });
    const renewTime = new Date().toISOString().replace('Z', '000Z');
    const spec = { holderIdentity: 'laptop_6f1c', leaseDurationSeconds: 600, renewTime };
    await make('coordination.k8s.io/v1', 'Lease', ops, '1a2b.queue.vendor.test', { spec });
    expect(rules(await explain(object))).toEqual(['controller-missing']);
    await make('coordination.k8s.io/v1', 'Lease', ops, '1a2b.vendor.test', { spec });
    expect(rules(await explain(object))).toEqual(['controller-silent']);
  });

  it('is paused with the Cluster API cluster that the object belongs to', async () => {
    const owner = await custom('Cluster', 'cluster.x-k8s.io', 'prod', { spec: { paused: true } });
    const metadata = {
      finalizers: ['machine.cluster.x-k8s.io'],
      labels: { 'cluster.x-k8s.io/cluster-name': 'prod' },
    };
    const machine = await cluster.delete(await custom('Machine', 'cluster.x-k8s.io', 'm', { metadata }));
    const found = await explain(machine);
    expect(roots(found)).toContain('controller-paused: Cluster default/prod is paused');
    await cluster.kubectl(found.findings[0].fixes[0].command.slice(1));
    expect((await cluster.get(owner)).spec.paused).toBe(false);
    expect(rules(await explain(machine))).not.toContain('controller-paused');
  });

  it('runs as a bare Pod', async () => {
    const { grant, stuck, ops } = await scene('bare');
    await grant('zebra');
    await make('v1', 'ServiceAccount', ops, 'zebra-account');
    const pod = await make('v1', 'Pod', ops, 'zebra', {
      spec: { ...POD_SPEC, serviceAccountName: 'zebra-account' },
    });
    await setStatus(pod, { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] });
    expect(rules(await explain(await stuck()))).toEqual(['controller-silent']);
  });

  it('runs on a laptop, and then is stopped', async () => {
    const { lease, stuck, operator } = await scene('laptop');
    const held = await lease('laptop_6f1c', 0);
    const object = await stuck();
    expect(rules(await explain(object))).toEqual(['controller-silent']);
    await cluster.patch(held, { spec: { renewTime: '2020-01-01T00:00:00.000000Z' } });
    expect(await rootsOf(object)).toEqual([
      'controller-down: Its controller no longer renews Lease laptop-ops/1a2b3c4d.laptop.test',
    ]);
    await cluster.delete(held);
    await lease('laptop_6f1c', 0);
    await operator({ replicas: 0 });
    expect(rules(await explain(object))).toEqual(['controller-silent']);
  });

  it('shows by a write to another object that it runs', async () => {
    const { stuck, widget } = await scene('writes');
    const object = await stuck();
    await pastSecondOf(object.metadata.deletionTimestamp);
    await widget('other');
    expect(rules(await explain(object))).toEqual(['controller-silent']);
  });

  it('no longer sees a Pod whose label was removed', async () => {
    const { operator, finalizer } = await scene('label');
    await operator({ rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['watch', 'update'] }] });
    const pod = await make(
      'v1',
      'Pod',
      'label',
      'p',
      { metadata: { finalizers: [finalizer] }, spec: POD_SPEC },
      { manager: 'manager' },
    );
    const found = await explain(await cluster.delete(pod));
    expect(rules(found)).toEqual(['controller-silent']);
    expect(evidence(found)).toContain('label-ops/zebra');
  });

  it('renamed its finalizer in an upgrade', async () => {
    const { operator, stuck, widget } = await scene('renamed');
    await operator();
    const object = await stuck();
    await widget('newer', { metadata: { finalizers: ['renamed.test/v2'] } });
    expect(evidence(await explain(object))).toContain('has renamed.test/v2: an upgrade may have renamed it');
  });

  it('cannot remove a finalizer that is listed twice, or by server-side apply', async () => {
    const { operator, stuck, widget, finalizer, apiVersion, kind } = await scene('twice');
    await operator();
    const twice = await explain(await stuck('a', { metadata: { finalizers: [finalizer, finalizer] } }));
    expect(rules(twice)).toEqual(['controller-silent', 'finalizer-duplicate']);

    const object = await widget('b');
    await cluster.apply(
      { apiVersion, kind, metadata: { name: 'b', namespace: 'twice', labels: { a: 'b' } } },
      { manager: 'manager' },
    );
    expect(evidence(await explain(await cluster.delete(object)))).toContain(
      'cannot remove a finalizer that an Update added',
    );
  });

  it.each([
    ['crossplane', { metadata: { annotations: { 'crossplane.io/paused': 'true' } } }, 'crossplane.io/paused'],
    ['capi', { metadata: { annotations: { 'cluster.x-k8s.io/paused': '' } } }, 'cluster.x-k8s.io/paused'],
    ['field', { spec: { paused: true } }, 'spec.paused'],
  ])('is paused: %s', async (id, fields, by) => {
    const { operator, stuck } = await scene(id);
    await operator();
    const object = await stuck('w', fields);
    const found = await explain(object);
    expect(roots(found)).toEqual([`controller-paused: Paused by ${by}`]);
    await cluster.kubectl(found.findings[0].fixes[0].command.slice(1));
    expect(rules(await explain(object))).toEqual(['controller-silent']);
  });

  it('lost the RoleBinding that it works through', async () => {
    const { operator, grant, stuck, lease } = await scene('tenant');
    await operator({
      rules: [{ apiGroups: ['tenant.test'], resources: ['widgets'], verbs: ['list', 'watch'] }],
    });
    await lease('zebra-5d9c7b-x2x4z_1', 0);
    const binding = await grant('zebra', { within: 'tenant' });
    const object = await stuck();
    expect(rules(await explain(object))).toEqual(['controller-silent']);
    await cluster.delete(binding);
    await expect
      .poll(async () => (await explain(object)).findings)
      .toMatchObject([
        {
          rule: 'controller-forbidden',
          confidence: 'confirmed',
          message: 'ServiceAccount tenant-ops/zebra-account is not allowed to update widgets.tenant.test',
        },
      ]);
  });

  it('lost its only binding, and is known by its role or by its Lease', async () => {
    const byRole = await scene('role');
    await byRole.deployment('heron');
    const rule = { apiGroups: [byRole.group], resources: ['widgets'], verbs: ['*'] };
    await make('rbac.authorization.k8s.io/v1', 'ClusterRole', undefined, 'heron-role', { rules: [rule] });
    const object = await byRole.stuck();
    const found = await explain(object);
    expect(rules(found)).toEqual(['controller-forbidden']);
    await cluster.kubectl(found.findings[0].fixes[0].command.slice(1));
    expect(rules(await explain(object))).toEqual(['controller-silent']);

    const byLease = await scene('leader');
    await byLease.deployment('zebra');
    await byLease.lease('zebra-5d9c7b-x2x4z_1', 0);
    expect(rules(await explain(await byLease.stuck()))).toEqual(['controller-forbidden']);
  });

  it('lost the ServiceAccount that the object tells it to act as', async () => {
    const { operator, stuck } = await scene('borrow');
    await operator();
    expect(await rootsOf(await stuck('w', { spec: { serviceAccountName: 'deployer' } }))).toEqual([
      'controller-forbidden: ServiceAccount borrow/deployer is gone',
    ]);
  });

  it('fails to clean up, and the condition is quoted', async () => {
    const { operator, stuck } = await scene('failing');
    await operator();
    const object = await stuck();
    const message = 'cannot get credentials: Secret "creds" not found';
    await setStatus(
      object,
      {
        conditions: [
          {
            type: 'Synced',
            status: 'False',
            reason: 'ReconcileError',
            message,
            lastTransitionTime: new Date().toISOString(),
          },
        ],
      },
      'manager',
    );
    const found = await explain(object);
    expect(found.findings).toMatchObject([{ rule: 'cleanup-failing', confidence: 'confirmed' }]);
    expect(evidence(found)).toContain(message);
    expect(found.findings[0].fixes[0].text).toContain('Restore Secret failing/creds');
  });

  it('cannot delete a load balancer, and the Event is quoted', async () => {
    const metadata = { finalizers: ['service.kubernetes.io/load-balancer-cleanup'] };
    const service = await make('v1', 'Service', 'default', 'lb', {
      metadata,
      spec: { type: 'LoadBalancer', ports: [{ port: 80 }] },
    });
    await cluster.delete(service);
    expect(rules(await explain(service))).toEqual(['controller-silent']);
    await warn(service, 'SyncLoadBalancerFailed', 'DependencyViolation: sg-1 has a dependent object');
    const found = await explain(service);
    expect(rules(found)).toEqual(['cleanup-failing']);
    expect(evidence(found)).toContain('sg-1 has a dependent object');
  });

  it('is slow but making progress, so removal is not offered', async () => {
    const { stuck } = await scene('slow');
    const object = await stuck();
    await pastSecondOf(object.metadata.deletionTimestamp);
    await setStatus(
      object,
      {
        left: 3,
        conditions: [
          { type: 'Ready', status: 'False', reason: 'Deleting' },
          { type: 'Installed', status: 'True' },
          { type: 'FailoverReady', status: 'True' },
          { type: 'Degraded', status: 'False', reason: 'NoErrors' },
        ],
      },
      'manager',
    );
    const { findings } = await explain(object);
    expect(findings).toMatchObject([
      { rule: 'cleanup-in-progress', fixes: [{ text: expect.stringMatching(/^Wait/) }] },
    ]);
  });

  it('sent the removal to /status', async () => {
    const { operator, stuck } = await scene('status');
    await operator();
    const object = await stuck();
    const sent = { ...object, metadata: { ...object.metadata, finalizers: [] }, status: { done: true } };
    await cluster.put(sent, { subresource: 'status', manager: 'manager' });
    expect((await explain(object)).findings).toMatchObject([
      { rule: 'finalizer-sent-to-status', confidence: 'likely' },
    ]);
  });

  it('is not blamed for a finalizer that a webhook added, which has no owner either', async () => {
    const { operator, widget, group, finalizer } = await scene('inject');
    await operator();
    const patch = btoa(JSON.stringify([{ op: 'add', path: '/metadata/finalizers', value: [finalizer] }]));
    await webhook(
      group,
      await serveWebhook({ allowed: true, patchType: 'JSONPatch', patch }),
      'MutatingWebhookConfiguration',
      ['CREATE'],
    );
    let object;
    let attempt = 0;
    await expect
      .poll(
        async () =>
          (object = await widget(`w${attempt++}`, { metadata: { finalizers: undefined }, spec: { a: 1 } }))
            .metadata.finalizers,
      )
      .toEqual([finalizer]);
    expect(rules(await explain(await cluster.delete(object)))).toEqual(['controller-silent']);
  });
});

describe('waiting on something', () => {
  it('a namespace waits for its content, down to the operator', async () => {
    const { operator, widget, namespace } = await scene('shop');
    await operator({ replicas: 0 });
    for (let n = 0; n < 8; n++) await widget(`w${n}`);
    await cluster.delete(namespace);
    await expect
      .poll(async () => evidence(await explain(namespace)), { interval: 1000 })
      .toContain('NamespaceFinalizersRemaining');
    const found = await explain(namespace, { settings: { stuckAfterSeconds: 0 } });
    expect(found.findings).toMatchObject([{ rule: 'namespace-content', message: 'Waiting on 8 objects' }]);
    expect(found.findings[0].causes.map(({ object }) => object.kind)).toEqual(['Widget', 'Widget', 'Widget']);
    expect(evidence(found)).toContain('5 more Widget objects');
    expect(roots(found)).toEqual(['controller-down: Deployment shop-ops/zebra is scaled to 0']);
    expect(found.findings[0].fixes.at(-1).write.action).toBe('finalize-namespace');
  });

  it('cleanup needs a Job in a namespace that is terminating', async () => {
    const { operator, stuck, namespace } = await scene('job');
    await operator();
    const object = await stuck();
    await cluster.delete(namespace);
    expect(evidence(await explain(object))).toContain('refuses new objects');
  });

  it('a CRD waits for its instances', async () => {
    const { widget, definition } = await scene('crd');
    await widget('w');
    await cluster.delete(definition);
    await expect
      .poll(async () => rules(await explain(definition)))
      .toEqual(['crd-instances', 'controller-missing']);
  });

  it('a claim waits for a finished Pod, and its volume for the claim', async () => {
    const size = { accessModes: ['ReadWriteOnce'], storageClassName: '' };
    const volume = await make('v1', 'PersistentVolume', undefined, 'disk', {
      spec: { ...size, capacity: { storage: '1Gi' }, hostPath: { path: '/data' } },
    });
    const claim = await make('v1', 'PersistentVolumeClaim', 'default', 'data', {
      spec: { ...size, volumeName: 'disk', resources: { requests: { storage: '1Gi' } } },
    });
    const spec = { ...POD_SPEC, volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] };
    const pod = await make('v1', 'Pod', 'default', 'backup', { spec: { ...spec, nodeName: 'n' } });
    await make('v1', 'Pod', 'default', 'unscheduled', { spec });
    await setStatus(pod, { phase: 'Succeeded' });
    await expect.poll(async () => (await cluster.get(volume)).status.phase).toBe('Bound');
    await cluster.delete(claim);
    await cluster.delete(volume);
    const found = await explain(volume);
    expect(rules(found)).toEqual(['volume-in-use', 'volume-in-use']);
    expect(roots(found)).toEqual(['volume-in-use: In use by Pod default/backup']);
    expect(found.findings[0].causes[0].fixes[0].write).toMatchObject({
      action: 'delete',
      object: { uid: pod.metadata.uid },
    });
  });

  it('a volume waits for an attachment that cannot detach', async () => {
    const metadata = { finalizers: ['external-attacher/disk-csi-test'] };
    const attach = async (name, message) => {
      const spec = { attacher: 'disk.csi.test', nodeName: 'n', source: { persistentVolumeName: name } };
      const attachment = await make('storage.k8s.io/v1', 'VolumeAttachment', undefined, name, {
        metadata,
        spec,
      });
      await setStatus(attachment, { attached: true, detachError: { message } });
      return cluster.delete(attachment);
    };
    const spec = {
      accessModes: ['ReadWriteOnce'],
      capacity: { storage: '1Gi' },
      csi: { driver: 'disk.csi.test', volumeHandle: 'v' },
    };
    const volume = await make('v1', 'PersistentVolume', undefined, 'attached', { metadata, spec });
    await attach('attached', 'rpc error: volume not found');
    await cluster.delete(volume);
    await expect.poll(async () => rules(await explain(volume))).toEqual(['volume-in-use', 'cleanup-failing']);
    expect(evidence(await explain(await attach('lost', 'persistentvolume "lost" not found')))).toContain(
      'PersistentVolume lost does not exist',
    );
  });

  it('an owner waits for a dependent, and a controller makes new ones', async () => {
    const { widget } = await scene('owner');
    const owner = await widget('owner', { metadata: { finalizers: [] } });
    await widget('child', { metadata: ownedBy(owner) });
    const deleted = await cluster.delete(owner, { propagationPolicy: 'Foreground' });
    // The collector learns of a new kind within half a minute.
    await expect
      .poll(async () => rules(await explain(owner)), { interval: 1000 })
      .toEqual(['blocking-dependent', 'controller-missing']);
    await pastSecondOf(deleted.metadata.deletionTimestamp);
    await widget('again', { metadata: ownedBy(owner) });
    expect(rules(await explain(owner))[0]).toBe('dependents-recreated');
  });

  it('two objects own each other', async () => {
    const metadata = { finalizers: ['foregroundDeletion', 'cycle.test/hold'] };
    const [a, b, pin] = await Promise.all(
      ['a', 'b', 'pin'].map((name) => make('v1', 'ConfigMap', 'default', name, { metadata })),
    );
    // The collector breaks a cycle that it walks into, so this one is closed after both are waiting.
    await cluster.patch(pin, {
      metadata: { ownerReferences: [a, b].flatMap((owner) => ownedBy(owner).ownerReferences) },
    });
    await cluster.delete(pin, { propagationPolicy: 'Background' });
    for (const each of [a, b]) await cluster.delete(each);
    await cluster.patch(a, { metadata: ownedBy(b) });
    await cluster.patch(b, { metadata: ownedBy(a) });
    await cluster.patch(pin, { metadata: { finalizers: null } });
    for (const each of [a, b])
      expect(await rootsOf(each)).toContain(
        'ownership-cycle: ConfigMap default/a, ConfigMap default/b wait for each other',
      );
  });

  it('a Pod waits out its grace period, and then its Node is lost', async () => {
    const node = await make('v1', 'Node', undefined, 'worker');
    await setStatus(node, { conditions: [{ type: 'Ready', status: 'True' }] });
    const containers = [
      { ...POD_SPEC.containers[0], lifecycle: { preStop: { exec: { command: ['sleep', '1d'] } } } },
    ];
    const pod = await make('v1', 'Pod', 'default', 'web-0', {
      spec: { containers, nodeName: 'worker', terminationGracePeriodSeconds: 3600 },
    });
    await cluster.delete(pod);
    const waiting = await explain(pod);
    expect(roots(waiting)).toEqual(['grace-period: Its grace period has not ended']);
    expect(evidence(waiting)).toContain('preStop');

    await setStatus(node, {
      conditions: [{ type: 'Ready', status: 'Unknown', reason: 'NodeStatusUnknown' }],
    });
    const lost = await explain(pod);
    expect(roots(lost)).toEqual(['node-unreachable: Node worker is unreachable']);
    expect(lost.findings[0].fixes.at(-1).write.action).toBe('force-delete-pod');
  });
});

describe('in use', () => {
  const SNAPSHOTS = 'snapshot.storage.k8s.io';
  const held = (finalizer) => ({ metadata: { finalizers: [finalizer] } });
  const claim = (name, spec = {}, fields = {}) =>
    make('v1', 'PersistentVolumeClaim', 'default', name, {
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...spec },
      ...fields,
    });
  const usersOf = async (object, rule) =>
    (await explain(await cluster.delete(object))).findings
      .filter((finding) => finding.rule === rule)
      .map(({ message }) => message);

  it.each([
    [
      'GatewayClass.gateway.networking.k8s.io',
      'gateway-exists-finalizer.gateway.networking.k8s.io',
      'Gateway.gateway.networking.k8s.io',
      (name) => ({ spec: { gatewayClassName: name } }),
    ],
    [
      'ProviderConfig.aws.upbound.io',
      'in-use.crossplane.io',
      'ProviderConfigUsage.aws.upbound.io',
      (name) => ({ providerConfigRef: { name } }),
    ],
    [
      'EC2NodeClass.karpenter.k8s.aws',
      'karpenter.k8s.aws/termination',
      'NodeClaim.karpenter.sh',
      (name) => ({ spec: { nodeClassRef: { name } } }),
    ],
    [
      'AppProject.argoproj.io',
      'resources-finalizer.argocd.argoproj.io',
      'Application.argoproj.io',
      (name) => ({ spec: { project: name } }),
    ],
  ])('a %s waits for what names it', async (on, finalizer, by, naming) => {
    const [[kind, group], [userKind, userGroup]] = [on, by].map((key) => key.split(/\.(.*)/));
    const scope = kind === 'AppProject' ? 'Namespaced' : 'Cluster';
    const object = await custom(kind, group, 'main', held(finalizer), scope);
    await custom(userKind, userGroup, 'bystander', naming('other'));
    expect(await usersOf(object, 'still-in-use')).toEqual([]);
    await custom(userKind, userGroup, 'user', naming('main'));
    expect(await usersOf(object, 'still-in-use')).toEqual([`In use by ${userKind} default/user`]);
  });

  it('a ResourceClaim waits for the Pod that it is reserved for', async ({ skip }) => {
    const api = 'resource.k8s.io/v1';
    skip((await cluster.request('GET', `/apis/${api}`)).status === 404, 'It needs Kubernetes 1.34.');
    const pod = await make('v1', 'Pod', 'default', 'trainer', { spec: POD_SPEC });
    const object = await make(api, 'ResourceClaim', 'default', 'gpu', {
      ...held('resource.kubernetes.io/delete-protection'),
      spec: {},
    });
    const reservedFor = [{ resource: 'pods', name: 'trainer', uid: pod.metadata.uid }];
    await setStatus(object, { allocation: {}, reservedFor });
    expect(await usersOf(object, 'still-in-use')).toEqual(['In use by Pod default/trainer']);
  });

  it('a claim waits for its clone, and for a snapshot until that is ready', async () => {
    const finalizers = [
      'provisioner.storage.kubernetes.io/cloning-protection',
      'snapshot.storage.kubernetes.io/pvc-as-source-protection',
    ];
    const source = await claim('source', {}, { metadata: { finalizers } });
    await claim('clone', { dataSource: { kind: 'PersistentVolumeClaim', name: 'source' } });
    const snapshot = await custom('VolumeSnapshot', SNAPSHOTS, 'nightly', {
      spec: { source: { persistentVolumeClaimName: 'source' } },
    });
    const clone = 'In use by PersistentVolumeClaim default/clone';
    expect(await usersOf(source, 'volume-in-use')).toEqual([
      clone,
      'In use by VolumeSnapshot default/nightly',
    ]);
    await cluster.patch(snapshot, { status: { readyToUse: true } });
    expect(await usersOf(source, 'volume-in-use')).toEqual([clone]);
  });

  it('a snapshot waits for a restore, and for its content to go', async () => {
    const finalizers = ['as-source', 'bound'].map(
      (name) => `snapshot.storage.kubernetes.io/volumesnapshot-${name}-protection`,
    );
    const snapshot = await custom('VolumeSnapshot', SNAPSHOTS, 'weekly', { metadata: { finalizers } });
    await claim('restored', { dataSource: { apiGroup: SNAPSHOTS, kind: 'VolumeSnapshot', name: 'weekly' } });
    const fields = { ...held('disk.test/keep'), spec: { volumeSnapshotRef: { uid: snapshot.metadata.uid } } };
    const content = await custom('VolumeSnapshotContent', SNAPSHOTS, 'content', fields, 'Cluster');
    const restore = 'In use by PersistentVolumeClaim default/restored';
    expect(await usersOf(snapshot, 'volume-in-use')).toEqual([restore]);
    await cluster.delete(content);
    expect(await usersOf(snapshot, 'volume-in-use')).toEqual([
      restore,
      'In use by VolumeSnapshotContent content',
    ]);
  });

  it('a VolumeAttributesClass waits for volumes and claims', async ({ skip }) => {
    const served = await cluster.request('GET', '/apis/storage.k8s.io/v1/volumeattributesclasses');
    skip(served.status === 404, 'It needs Kubernetes 1.34.');
    const fast = { volumeAttributesClassName: 'fast' };
    await claim('quick', fast);
    const csi = { driver: 'disk.csi.test', volumeHandle: 'q' };
    await make('v1', 'PersistentVolume', undefined, 'quick', {
      spec: { ...fast, accessModes: ['ReadOnlyMany'], capacity: { storage: '1Gi' }, csi },
    });
    const object = await make('storage.k8s.io/v1', 'VolumeAttributesClass', undefined, 'fast', {
      ...held('kubernetes.io/vac-protection'),
      driverName: csi.driver,
      parameters: { iops: '9000' },
    });
    expect(await usersOf(object, 'volume-in-use')).toEqual([
      'In use by PersistentVolume quick',
      'In use by PersistentVolumeClaim default/quick',
    ]);
  });
});

describe('the API refuses', () => {
  it('reads alone suspect a dead webhook exactly where a dry run meets it', async () => {
    const { operator, stuck, group, ops } = await scene('reads');
    await operator();
    const object = await stuck('w', { metadata: { labels: { tier: 'gold' } } });
    const hook = await webhook(group, { service: { namespace: ops, name: 'checker' } });
    const [base] = hook.webhooks;
    const ruled = (change) => ({ rules: [{ ...base.rules[0], ...change }] });
    const namespaces = (operator) => ({
      namespaceSelector: {
        matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator, values: ['reads'] }],
      },
    });
    const settings = { stuckAfterSeconds: 0 };
    const verdict = async (probe) =>
      (await explain(object, { probe, settings })).findings.map(
        ({ rule, confidence }) => `${rule} ${confidence}`,
      );
    const silent = ['controller-silent likely'];
    for (const [change, blocks] of [
      [{ failurePolicy: 'Ignore' }, false],
      [{ objectSelector: { matchLabels: { tier: 'gold' } } }, true],
      [{ objectSelector: { matchLabels: { tier: 'tin' } } }, false],
      [namespaces('In'), true],
      [namespaces('NotIn'), false],
      [ruled({ resources: ['widgets/*'] }), true],
      [ruled({ resources: ['widgets/status'] }), false],
      [ruled({ operations: ['CREATE', 'DELETE'] }), false],
      [ruled({ scope: 'Cluster' }), false],
      [{ matchConditions: [{ name: 'never', expression: 'false' }] }, false],
      [{}, true],
    ]) {
      const { webhooks } = await cluster.patch(hook, { webhooks: [{ ...base, ...change }] });
      // A server before 1.28 drops match conditions.
      const blocked = blocks || Boolean(change.matchConditions && !webhooks[0].matchConditions);
      await expect.poll(() => verdict(true)).toEqual(blocked ? ['admission-blocks confirmed'] : silent);
      expect(await verdict(false), JSON.stringify(change)).toEqual(
        blocked ? ['admission-blocks likely'] : silent,
      );
    }

    // Nothing is dialled from here on: only the reads are asked.
    await make('v1', 'Service', ops, 'checker', { spec: { ports: [{ port: 443 }] } });
    const endpoints = (ready) => [{ addresses: ['192.0.2.1'], conditions: { ready } }];
    const slice = await make('discovery.k8s.io/v1', 'EndpointSlice', ops, 'checker', {
      metadata: { labels: { 'kubernetes.io/service-name': 'checker' } },
      addressType: 'IPv4',
      endpoints: endpoints(false),
    });
    onTestFinished(async () => void (await cluster.delete(hook)));
    expect(evidence(await explain(object, { probe: false, settings }))).toContain('has no ready endpoint');
    await cluster.patch(slice, { endpoints: endpoints(true) });
    expect(await verdict(false)).toEqual(silent);
  });

  it('a webhook denies the removal, which is then not offered', async () => {
    const { operator, stuck, group } = await scene('deny');
    await operator();
    const object = await stuck();
    await webhook(
      group,
      await serveWebhook({ allowed: false, status: { code: 403, message: 'Secret "tls" is missing' } }),
    );
    await expect
      .poll(() => rootsOf(object))
      .toEqual(['admission-blocks: Webhook check.deny.test denies the change']);
    const found = await explain(object);
    expect(evidence(found)).toContain('Secret "tls" is missing');
    expect(found.findings[0].fixes.filter(({ write }) => write)).toEqual([]);
    expect(rules(await explain(object, { probe: false }))).toEqual(['controller-silent']);
  });

  it('a webhook is dead because its Deployment is scaled to 0', async () => {
    const { operator, deployment, stuck, group, ops } = await scene('hook');
    await operator();
    await deployment('checker', { replicas: 0 });
    await make('v1', 'Service', ops, 'checker', {
      spec: { selector: { app: 'checker' }, ports: [{ port: 443 }] },
    });
    const object = await stuck();
    await webhook(group, { service: { namespace: ops, name: 'checker' } });
    await expect
      .poll(async () => rules(await explain(object)))
      .toEqual(['admission-blocks', 'controller-down']);
  });

  it('an admission policy denies the removal', async ({ skip }) => {
    const api = 'admissionregistration.k8s.io/v1';
    const served = await cluster.request('GET', `/apis/${api}/validatingadmissionpolicies`);
    skip(served.status === 404, 'Admission policies need Kubernetes 1.30.');
    const { operator, stuck, group } = await scene('policy');
    await operator();
    const object = await stuck();
    await make(api, 'ValidatingAdmissionPolicy', undefined, 'frozen', {
      spec: {
        matchConstraints: {
          resourceRules: [
            { apiGroups: [group], apiVersions: ['*'], resources: ['*'], operations: ['UPDATE'] },
          ],
        },
        validations: [{ expression: 'false', message: 'change freeze' }],
      },
    });
    await make(api, 'ValidatingAdmissionPolicyBinding', undefined, 'frozen', {
      spec: { policyName: 'frozen', validationActions: ['Deny'] },
    });
    await expect
      .poll(() => rootsOf(object))
      .toEqual(['admission-blocks: Admission policy frozen denies the change']);
  });

  it('a tightened schema rejects the stored object', async () => {
    const { operator, stuck, group } = await scene('schema');
    await operator();
    const object = await stuck('w', { spec: { size: 1 } });
    const { spec } = await cluster.get({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      name: `widgets.${group}`,
    });
    // A rule at the root sees every update, so ratcheting does not excuse it.
    const { openAPIV3Schema: schema } = spec.versions[0].schema;
    schema.properties.spec = { type: 'object', properties: { size: { type: 'integer' } } };
    schema['x-kubernetes-validations'] = [
      { rule: 'self.spec.size > 5 && oldSelf.spec.size > 0', message: 'size is too small' },
    ];
    await cluster.installCrd({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `widgets.${group}` },
      spec,
    });
    await expect.poll(async () => rules(await explain(object))).toEqual(['schema-rejects-update']);
    expect(evidence(await explain(object))).toContain('size is too small');
  });

  it('the namespace was forced away', async () => {
    const { stuck, namespace } = await scene('forced');
    const object = await stuck();
    await cluster.delete(namespace);
    await cluster.put({ ...namespace, spec: { finalizers: [] } }, { subresource: 'finalize' });
    await expect
      .poll(() => rootsOf(object))
      .toEqual(['namespace-missing: Namespace forced is gone, so nothing in it can be updated']);
  });

  it('a dead aggregated API holds even an empty namespace', async () => {
    const spec = {
      group: 'dead.test',
      version: 'v1',
      groupPriorityMinimum: 1,
      versionPriority: 1,
      insecureSkipTLSVerify: true,
      service: { namespace: 'default', name: 'nothing' },
    };
    const service = await make('apiregistration.k8s.io/v1', 'APIService', undefined, 'v1.dead.test', {
      spec,
    });
    onTestFinished(async () => void (await cluster.delete(service)));
    const namespace = await cluster.delete(await cluster.namespace('empty'));
    await expect
      .poll(async () => (await explain(namespace)).findings, { interval: 1000 })
      .toMatchObject([
        {
          rule: 'apiservice-unavailable',
          message: 'APIService v1.dead.test is unavailable',
          confidence: 'confirmed',
        },
      ]);
    expect(evidence(await explain(namespace))).toContain('Service default/nothing does not exist');
  });

  it('a dead conversion webhook holds the object, its namespace and its CRD', async () => {
    const { stuck, definition, namespace } = await scene('convert');
    const object = await stuck();
    const [v1] = (await cluster.get(definition)).spec.versions;
    const clientConfig = { service: { namespace: 'default', name: 'converter' } };
    await cluster.patch(definition, {
      spec: {
        versions: [
          { ...v1, storage: false },
          { ...v1, name: 'v2' },
        ],
        conversion: { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig } },
      },
    });
    const root = ['conversion-webhook-down: The conversion webhook of widgets.convert.test fails'];
    await expect.poll(() => rootsOf(object)).toEqual(root);
    await cluster.delete(namespace);
    await expect.poll(() => rootsOf(namespace), { interval: 1000 }).toEqual(root);
    await cluster.delete(definition);
    await expect.poll(() => rootsOf(definition)).toEqual(root);
  });
});
