import { expect, test } from 'vitest';
import { CATALOG } from '../../src/rules/catalog-data.ts';
import { catalogMarkdown, lookupFinalizer } from '../../src/rules/catalog.ts';

const entry = (name, more) => ({ name, owner: 'Us', waitsFor: 'W', ifForced: 'F', saferWay: 'S', ...more });

test.each([
  ['kubernetes', 'Namespace', /namespace controller/],
  ['finalizers.fluxcd.io', 'HelmRelease', /helm-controller/],
  ['finalizers.fluxcd.io', 'GitRepository', /source-controller/],
  ['finalizers.fluxcd.io', 'Receiver', /Flux controller for this kind/],
  ['external-attacher/ebs-csi-aws-com', 'PersistentVolume', /csi-attacher/],
  ['resources-finalizer.argocd.argoproj.io', 'ApplicationSet', /ApplicationSet controller/],
  ['deletion.finalizers.rabbitmqclusters.rabbitmq.com', 'RabbitmqCluster', /Cluster Operator/],
  ['deletion.finalizers.queues.rabbitmq.com', 'Queue', /Topology Operator/],
  ['cephblockpool.ceph.rook.io', 'CephBlockPool', /Rook/],
  ['finalizers.s3.services.k8s.aws/Bucket', 'Bucket', /ACK/],
  ['resources-finalizer.argocd.argoproj.io/background', 'Application', /Argo CD/],
])('%s on a %s has its owner', (name, kind, owner) => {
  expect(lookupFinalizer(name, kind)?.owner).toMatch(owner);
});

test.each([
  ['kubernetes', 'Pod'],
  ['example.com/cleanup', 'Widget'],
  ['longhornxio', 'Volume'],
  ['constructor', 'Widget'],
])('%s on a %s is unknown', (name, kind) => {
  expect(lookupFinalizer(name, kind)).toBeUndefined();
});

test('no entry is hidden by another', () => {
  for (const known of CATALOG) {
    for (const kind of known.kinds ?? ['Anything'])
      expect(lookupFinalizer(known.name.replaceAll('*', 'x'), kind)).toBe(known);
  }
});

test('every entry names the file that it was checked against', () => {
  expect(CATALOG.filter(({ source }) => !/^[\w-]+\/[\w.-]+:[\w./-]+\.\w+$/.test(source))).toEqual([]);
});

test('advice says where to look, and never what is there', () => {
  const claims = /(status|Events?|conditions?|error)\b[^.,]* (has|have|says?|lists?|names) |^Read .*error/;
  expect(CATALOG.map(({ saferWay }) => saferWay).filter((text) => claims.test(text))).toEqual([]);
});

test.each([
  ['cephcluster.ceph.rook.io', 'CephCluster', 'ifForced', /deletes .* the claims/],
  ['resources-finalizer.argocd.argoproj.io', 'ApplicationSet', 'ifForced', /deletes its Applications/],
  ['composite.apiextensions.crossplane.io', 'XNetwork', 'ifForced', /delete the cloud resources/],
  ['machine.cluster.x-k8s.io', 'Machine', 'ifForced', /server may be destroyed/],
  ['kubevirt.io/virtualMachineControllerFinalize', 'VirtualMachine', 'ifForced', /deletes .* the disks/],
  ['finalizer.managedresource.crossplane.io', 'Bucket', 'saferWay', /To keep .* spec.managementPolicies/],
  ['finalizer.managedresource.crossplane.io', 'Bucket', 'saferWay', /Orphan, which is ignored if/],
  ['longhorn.io', 'Volume', 'saferWay', /Do not run .* uninstall Job/],
  ['longhorn.io', 'Replica', 'saferWay', /Do not run .* uninstall Job/],
])('%s on a %s warns of what is destroyed', (name, kind, field, text) => {
  expect(lookupFinalizer(name, kind)[field]).toMatch(text);
});

test('the finalizers that can destroy data are marked', () => {
  expect(CATALOG.filter((known) => known.destructive).map(({ name }) => name)).toEqual([
    'orphan',
    'kubernetes.io/pvc-protection',
    'cephcluster.ceph.rook.io',
    'ceph.rook.io/disaster-protection',
    'longhorn.io',
    'resources-finalizer.argocd.argoproj.io',
    'defined.apiextensions.crossplane.io',
    'composite.apiextensions.crossplane.io',
    'cluster.cluster.x-k8s.io',
    'machinepool.cluster.x-k8s.io',
    'machine.cluster.x-k8s.io',
    'cnrm.cloud.google.com/deletion-defender',
  ]);
});

test.each(['Node', 'NodeClaim'])('starting Karpenter again goes on to destroy the server of a %s', (kind) => {
  expect(lookupFinalizer('karpenter.sh/termination', kind).restartDeletes).toBe(true);
});

test('among a user’s entries, an exact name beats a pattern, and a kind beats none', () => {
  const own = [entry('a.io/*'), entry('a.io/b'), entry('a.io/b', { kinds: ['Widget'] })];
  expect(lookupFinalizer('a.io/c', 'Widget', own)).toBe(own[0]);
  expect(lookupFinalizer('a.io/b', 'Pod', own)).toBe(own[1]);
  expect(lookupFinalizer('a.io/b', 'Widget', own)).toBe(own[2]);
});

test('a user’s wording wins, but cannot take away a guard', () => {
  expect(lookupFinalizer('orphan', 'Pod', [entry('*', { destructive: false })])).toMatchObject({
    owner: 'Us',
    destructive: true,
    controller: { builtIn: true },
  });
});

test('a hover shows an entry’s text as text', () => {
  expect(catalogMarkdown(entry('a', { owner: '[x](command:y) <b>' }))).toContain(
    '**Owner:** \\[x\\]\\(command:y\\) \\<b\\>',
  );
});
