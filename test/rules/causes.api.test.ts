import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { describe, it } from 'vitest';
import {
  breakConversion,
  evidence,
  pastSecondOf,
  POD_SPEC,
  QUIET_CONTROLLERS,
  roots,
  rules,
  stageOn,
} from '../explain/stage.ts';
import { useCluster } from '../lab/cluster.ts';

// The table tests cover the logic of each rule. These tests cover what depends on how Kubernetes behaves.
// A new CRD delays its first create by 2 s, so tests that have their own objects run concurrently.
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

/** An admission webhook on loopback, with the API server's own certificate. */
async function serveWebhook(onTestFinished, answer) {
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

// The longest test is the first, so that the others run while it waits.
describe.concurrent('the API refuses', () => {
  it('reads alone suspect a dead webhook exactly where a dry run meets it', async ({
    expect,
    onTestFinished,
  }) => {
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

  it('a webhook denies the removal, which is then not offered', async ({ expect, onTestFinished }) => {
    const { operator, stuck, group } = await scene('deny');
    await operator();
    const object = await stuck();
    await webhook(
      group,
      await serveWebhook(onTestFinished, {
        allowed: false,
        status: { code: 403, message: 'Secret "tls" is missing' },
      }),
    );
    await expect
      .poll(() => rootsOf(object))
      .toEqual(['admission-blocks: Webhook check.deny.test denies the change']);
    const found = await explain(object);
    expect(evidence(found)).toContain('Secret "tls" is missing');
    expect(found.findings[0].fixes.filter(({ write }) => write)).toEqual([]);
    expect(rules(await explain(object, { probe: false }))).toEqual(['controller-silent']);
  });

  it('a webhook is dead because its Deployment is scaled to 0', async ({ expect }) => {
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

  it('an admission policy denies the removal', async ({ expect, skip }) => {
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

  it('a tightened schema rejects the stored object', async ({ expect }) => {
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

  it('the namespace was forced away', async ({ expect }) => {
    const { stuck, namespace } = await scene('forced');
    const object = await stuck();
    await cluster.delete(namespace);
    await cluster.put({ ...namespace, spec: { finalizers: [] } }, { subresource: 'finalize' });
    await expect
      .poll(() => rootsOf(object))
      .toEqual(['namespace-missing: Namespace forced is gone, so nothing in it can be updated']);
  });
});

describe.concurrent('the controller', () => {
  it('is found by RBAC when it writes as manager and has an unrelated name', async ({ expect }) => {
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
        confidence: 'likely',
        finalizer,
      },
    ]);
    const { fixes } = findings[0];
    expect(fixes.at(-1).write).toMatchObject({ action: 'remove-finalizer', finalizer });
    expect((await cluster.kubectl(fixes[0].command.slice(1))).stdout).toContain('zebra scaled');
  });

  it('runs on a laptop, and then is stopped', async ({ expect }) => {
    const { lease, stuck } = await scene('laptop');
    const held = await lease('laptop_6f1c', 0);
    const object = await stuck();
    expect(rules(await explain(object))).toEqual(['controller-silent']);
    await cluster.patch(held, { spec: { renewTime: '2020-01-01T00:00:00.000000Z' } });
    expect(await rootsOf(object)).toEqual([
      'controller-down: Its controller no longer renews Lease laptop-ops/1a2b3c4d.laptop.test',
    ]);
  });

  it('shows by a write to another object that it runs', async ({ expect }) => {
    const { stuck, widget } = await scene('writes');
    const object = await stuck();
    await pastSecondOf(object.metadata.deletionTimestamp);
    await widget('other');
    expect(rules(await explain(object))).toEqual(['controller-silent']);
  });

  it('cannot remove a finalizer that is listed twice, or by server-side apply', async ({ expect }) => {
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

  it.for([
    ['crossplane', { metadata: { annotations: { 'crossplane.io/paused': 'true' } } }, 'crossplane.io/paused'],
    ['field', { spec: { paused: true } }, 'spec.paused'],
  ])('is paused, and the offered command resumes it: %s', async ([id, fields, by], { expect }) => {
    const { operator, stuck } = await scene(id);
    await operator();
    const object = await stuck('w', fields);
    const found = await explain(object);
    expect(roots(found)).toEqual([`controller-paused: Paused by ${by}`]);
    await cluster.kubectl(found.findings[0].fixes[0].command.slice(1));
    expect(rules(await explain(object))).toEqual(['controller-silent']);
  });

  it('lost the RoleBinding that it works through', async ({ expect }) => {
    const { operator, grant, stuck, lease } = await scene('tenant');
    await operator({
      rules: [{ apiGroups: ['tenant.test'], resources: ['widgets'], verbs: ['list', 'watch'] }],
    });
    await lease('zebra-5d9c7b-x2x4z_1', 0);
    const binding = await grant('zebra', { within: 'tenant' });
    const object = await stuck('w', {}, 'zebra');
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

  it('lost its only binding, and the offered command binds its role again', async ({ expect }) => {
    const byRole = await scene('role');
    await byRole.deployment('heron');
    const rule = { apiGroups: [byRole.group], resources: ['widgets'], verbs: ['*'] };
    await make('rbac.authorization.k8s.io/v1', 'ClusterRole', undefined, 'heron-role', { rules: [rule] });
    const object = await byRole.stuck('w', {}, 'heron');
    const found = await explain(object);
    expect(rules(found)).toEqual(['controller-forbidden']);
    await cluster.kubectl(found.findings[0].fixes[0].command.slice(1));
    expect(rules(await explain(object))).toEqual(['controller-silent']);
  });

  it('cannot delete a load balancer, and the Event is quoted', async ({ expect }) => {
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

  it('is slow but making progress, so removal is not offered', async ({ expect }) => {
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

  it('sent the removal to /status', async ({ expect }) => {
    const { operator, stuck } = await scene('status');
    await operator();
    const object = await stuck();
    const sent = { ...object, metadata: { ...object.metadata, finalizers: [] }, status: { done: true } };
    await cluster.put(sent, { subresource: 'status', manager: 'manager' });
    expect((await explain(object)).findings).toMatchObject([
      { rule: 'finalizer-sent-to-status', confidence: 'likely' },
    ]);
  });

  it('is not blamed for a finalizer that a webhook added, which has no owner either', async ({
    expect,
    onTestFinished,
  }) => {
    const { operator, widget, group, finalizer } = await scene('inject');
    await operator();
    const patch = btoa(JSON.stringify([{ op: 'add', path: '/metadata/finalizers', value: [finalizer] }]));
    await webhook(
      group,
      await serveWebhook(onTestFinished, { allowed: true, patchType: 'JSONPatch', patch }),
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

describe.concurrent('waiting on something', () => {
  it('a namespace waits for its content, down to the operator', async ({ expect }) => {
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

  it('a CRD waits for its instances', async ({ expect }) => {
    const { widget, definition } = await scene('crd');
    await widget('w');
    await cluster.delete(definition);
    await expect
      .poll(async () => rules(await explain(definition)))
      .toEqual(['crd-instances', 'controller-missing']);
  });

  it('a claim waits for a finished Pod, and its volume for the claim', async ({ expect }) => {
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

  it('an owner waits for a dependent, and a controller makes new ones', async ({ expect }) => {
    // A built-in kind, since the garbage collector takes up to half a minute to learn of a new one.
    const owner = await make('v1', 'ConfigMap', 'default', 'owner');
    const child = (name) =>
      make(
        'v1',
        'ConfigMap',
        'default',
        name,
        { metadata: { ...ownedBy(owner), finalizers: ['owner.test/cleanup'] } },
        { manager: 'manager' },
      );
    await child('child');
    const deleted = await cluster.delete(owner, { propagationPolicy: 'Foreground' });
    await expect
      .poll(async () => rules(await explain(owner)), { interval: 1000 })
      .toEqual(['blocking-dependent', 'controller-missing']);
    await pastSecondOf(deleted.metadata.deletionTimestamp);
    await child('again');
    expect(rules(await explain(owner))[0]).toBe('dependents-recreated');
  });

  it('two objects own each other', async ({ expect }) => {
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

  it('a Pod waits out its grace period, and then its Node is lost', async ({ expect }) => {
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

describe.concurrent('in use', () => {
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

  it('a ResourceClaim waits for the Pod that it is reserved for', async ({ expect, skip }) => {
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

  it('a VolumeAttributesClass waits for volumes and claims', async ({ expect, skip }) => {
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

// Each of these blocks every namespace in the cluster, so they run last, and one at a time.
describe('the API fails for the whole cluster', () => {
  it('a dead aggregated API holds even an empty namespace', async ({ expect, onTestFinished }) => {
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

  it('a dead conversion webhook holds the object, its namespace and its CRD', async ({ expect }) => {
    const { stuck, definition, namespace } = await scene('convert');
    const object = await stuck();
    await breakConversion(cluster, definition);
    const root = ['conversion-webhook-down: The conversion webhook of widgets.convert.test fails'];
    await expect.poll(() => rootsOf(object)).toEqual(root);
    await cluster.delete(namespace);
    await expect.poll(() => rootsOf(namespace), { interval: 1000 }).toEqual(root);
    await cluster.delete(definition);
    await expect.poll(() => rootsOf(definition)).toEqual(root);
  });
});
