import { describe, expect, test } from 'vitest';
import {
  ago,
  allows,
  checkerService,
  conditions,
  crd,
  deployment,
  entry,
  FINALIZER,
  grant,
  GROUP,
  heldBy,
  lease,
  make,
  namespace,
  node,
  operator,
  operatorPod,
  ownedBy,
  stuck,
  webhook,
  widget,
  withFields,
} from '../builders.ts';
import { foreseeIn, ifDeleted, ofKind } from '../forecast.ts';
import { forbidden } from '../memory-facts.ts';
import { mentions, ruleTable } from '../table.ts';

const zebra = operator();
const [role, binding, account, workload] = zebra;
const ops = make('v1', 'Namespace', 'ops');
const w = widget();
const goesToo = {
  message: 'The controller, Deployment ops/zebra, would be deleted too',
  confidence: 'likely',
};
const abandoned = 'finalizer-abandoned';

const checker = [checkerService(), ...deployment('checker')];
const checkerWorkload = ofKind(checker, 'Deployment');
const onDelete = webhook({
  rules: [{ apiGroups: [''], apiVersions: ['*'], resources: ['configmaps'], operations: ['DELETE'] }],
});
const endpoints = make('discovery.k8s.io/v1', 'EndpointSlice', 'ops/checker-x', {
  metadata: { labels: { 'kubernetes.io/service-name': 'checker' } },
  endpoints: [{ conditions: { ready: true } }],
});
const serving = [...checker, endpoints];
const settings = make('v1', 'ConfigMap', 'shop/settings');
const apiService = (available) =>
  make('apiregistration.k8s.io/v1', 'APIService', 'v1.metrics.test', {
    spec: { service: { namespace: 'ops', name: 'checker' } },
    ...conditions(['Available', available]),
  });
const converted = (storage, stored) =>
  crd({
    spec: {
      versions: ['v1', 'v1beta1'].map((name) => ({ name, storage: name === storage })),
      conversion: { webhook: { clientConfig: { service: { namespace: 'ops', name: 'checker' } } } },
    },
    status: { storedVersions: stored },
  });
const secret = make('v1', 'Secret', 'shop/credentials');
const withSecret = widget({ spec: { cloud: { credentialsSecretRef: { name: 'credentials' } } } });
const claim = make('v1', 'PersistentVolumeClaim', 'shop/data', heldBy(['kubernetes.io/pvc-protection']));
const pod = (fields = {}) =>
  make('v1', 'Pod', 'shop/web', {
    spec: { nodeName: 'worker', volumes: [{ persistentVolumeClaim: { claimName: 'data' } }] },
    ...fields,
  });

const secondChecker = withFields(checkerWorkload, { metadata: { name: 'second', uid: 'second' } });
const pausedBy = (value) => widget({ metadata: { annotations: { [`${GROUP}/paused`]: value } } });
const app = make('kappctrl.k14s.io/v1alpha1', 'App', 'shop/app', {
  ...heldBy(['finalizers.kapp-ctrl.k14s.io/delete'], 'kapp-controller'),
  spec: { serviceAccountName: 'deployer-account' },
});
const deployer = make('v1', 'ServiceAccount', 'shop/deployer-account');
const kapp = [
  ...operator({ rules: [allows(['*'], ['apps', 'apps/status'], 'kappctrl.k14s.io')] }, 'kapp-controller'),
  make('rbac.authorization.k8s.io/v1', 'ClusterRoleBinding', 'deployer', {
    roleRef: { kind: 'ClusterRole', name: 'deployer' },
    subjects: [{ kind: 'ServiceAccount', namespace: 'shop', name: 'deployer-account' }],
  }),
  make('rbac.authorization.k8s.io/v1', 'ClusterRole', 'deployer', {
    rules: [allows(['*'], ['configmaps'], '')],
  }),
];

ruleTable('deletion-will-hang', {
  finds: [
    [
      'an operator that goes with its objects',
      ifDeleted([w, workload], [zebra]),
      { ...goesToo, finalizer: FINALIZER, object: { name: 'w' } },
    ],
    [
      'an operator that goes with its namespace',
      ifDeleted([namespace(), ops], [w, zebra]),
      { ...goesToo, evidence: mentions('Deployment ops/zebra goes with Namespace ops') },
    ],
    ['an operator that goes with its CRD', ifDeleted([crd(), workload], [w, zebra]), goesToo],
    [
      'a ServiceAccount that goes',
      ifDeleted([w, account], [zebra]),
      { message: expect.stringContaining('would lose its ServiceAccount') },
    ],
    ...[role, binding].map((part) => [
      `the only ${part.kind} that lets it write`,
      ifDeleted([w, part], [zebra]),
      { message: expect.stringContaining(`would lose the right to update widgets.${GROUP}`) },
    ]),
    [
      'a binding with a finalizer of its own, which may keep it long enough',
      async () =>
        (await ifDeleted([w, withFields(binding, heldBy([FINALIZER]))], [role, account, workload])()).filter(
          ({ object }) => object.kind === 'Widget',
        ),
      { confidence: 'possible' },
    ],
    [
      'a controller on a laptop that loses its Lease',
      ifDeleted([w, ops], [lease('laptop_1', 5)]),
      { message: expect.stringContaining('would lose its leader Lease'), confidence: 'possible' },
    ],
    [
      'one of two workloads that fit equally',
      ifDeleted([w, workload], [zebra, operator({}, 'okapi')]),
      { message: expect.stringContaining('which may be the controller'), confidence: 'possible' },
    ],
    [
      'an old copy of the operator that goes, while the new one stays, as only possible',
      ifDeleted(
        [w, ...operator({ replicas: 0 }, 'widget-operator-old')],
        [zebra, operatorPod(), lease('zebra-5d9c7b-x2x4z_1', 5)],
      ),
      { message: expect.stringContaining('which may be the controller'), confidence: 'possible' },
    ],
    [
      'a controller that is scaled to 0, and forces nothing',
      ifDeleted([w], [operator({ replicas: 0 })]),
      {
        message: 'Deployment ops/zebra is scaled to 0',
        confidence: 'likely',
        fixes: [{ text: 'Scale Deployment ops/zebra up' }],
      },
    ],
    [
      'a claim that owns its Pod, which therefore goes only afterwards',
      ifDeleted([claim], [pod({ metadata: ownedBy(claim) }), node('True')]),
      { message: 'In use by Pod shop/web' },
    ],
    ['no controller at all', ifDeleted([w]), { confidence: 'possible', severity: 'warning' }],
    [
      'an object that is overdue already, as only possible, since a slow cleanup looks the same',
      ifDeleted([namespace()], [stuck(), zebra]),
      { message: 'It is stuck already', confidence: 'possible' },
    ],
    [
      'a webhook whose Pods go',
      ifDeleted([w, checkerWorkload], [zebra, serving, webhook()]),
      { message: `Webhook check.${GROUP} would outlast its server`, confidence: 'likely' },
    ],
    [
      'a webhook that loses only its Service',
      ifDeleted([w, checker[0]], [zebra, serving, webhook()]),
      { confidence: 'possible' },
    ],
    [
      'a webhook with match conditions',
      ifDeleted([w, checkerWorkload], [zebra, serving, webhook({ matchConditions: [{}] })]),
      { confidence: 'possible' },
    ],
    [
      'a webhook that is down now',
      ifDeleted([w], [zebra, webhook()]),
      { message: `Webhook check.${GROUP} cannot be reached` },
    ],
    [
      'a webhook for the deletes in a namespace',
      ifDeleted([namespace(), checkerWorkload], [settings, serving, onDelete]),
      { object: { name: 'settings' }, evidence: mentions('every delete must pass it') },
    ],
    [
      'an aggregated API whose server goes',
      ifDeleted([ops], [serving, apiService('True')]),
      { message: 'APIService v1.metrics.test would outlast its server' },
    ],
    [
      'an aggregated API that is down',
      ifDeleted([namespace()], [apiService('False')]),
      { message: 'APIService v1.metrics.test is unavailable' },
    ],
    [
      'a conversion webhook that Kubernetes needs',
      ifDeleted([w, checkerWorkload], [zebra, serving, converted('v1beta1', ['v1beta1'])]),
      { message: expect.stringContaining('conversion webhook'), confidence: 'likely' },
    ],
    [
      'a conversion webhook that the controller may need',
      ifDeleted([w, checkerWorkload], [zebra, serving, converted('v1', ['v1'])]),
      { confidence: 'possible' },
    ],
    [
      'a CRD whose objects cannot be converted',
      ifDeleted([crd()], [], {
        failing: {
          [`Widget.${GROUP}`]: {
            what: `widgets.${GROUP}`,
            reason: `conversion webhook for ${GROUP}/v1, Kind=Widget failed`,
          },
        },
      }),
      { message: `The conversion webhook of widgets.${GROUP} fails`, confidence: 'likely' },
    ],
    [
      'the ServiceAccount that a Carvel App cleans up as',
      ifDeleted([app, deployer], [kapp]),
      { message: expect.stringContaining('needs a ServiceAccount'), confidence: 'likely' },
    ],
    [
      'a Carvel App that goes with its namespace, as only possible',
      ifDeleted([namespace()], [app, deployer, kapp]),
      { confidence: 'possible', evidence: mentions('skip the cleanup') },
    ],
    [
      'a paused object',
      ifDeleted([pausedBy('true')], [zebra]),
      { message: `Paused by ${GROUP}/paused`, confidence: 'likely' },
    ],
    [
      'a controller whose ServiceAccount is gone',
      ifDeleted([w], [role, binding, workload]),
      { message: 'ServiceAccount ops/zebra-account is gone', confidence: 'likely' },
    ],
    ['an uninstall that left its binding', ifDeleted([w], [role, binding]), { confidence: 'likely' }],
    [
      'an install that has got as far as its binding, as only possible',
      ifDeleted([w], [role, withFields(binding, { metadata: { creationTimestamp: ago(2) } })]),
      { confidence: 'possible', evidence: mentions('An install may be under way') },
    ],
    [
      'a Secret that the spec names',
      ifDeleted([namespace()], [withSecret, secret, zebra]),
      {
        severity: 'hint',
        confidence: 'possible',
        evidence: mentions('Secret shop/credentials goes with Namespace shop'),
      },
    ],
    [
      'a claim that a Pod keeps using',
      ifDeleted([claim], [pod(), node('True')]),
      { message: 'In use by Pod shop/web' },
    ],
    [
      'a Pod on an unreachable Node',
      ifDeleted([pod()], [node('Unknown')]),
      { message: 'Node worker is unreachable' },
    ],
  ],
  ignores: [
    ['an operator that stays', ifDeleted([namespace()], [w, zebra])],
    ['an operator that goes alone', ifDeleted([ops], [w, zebra]), abandoned],
    [
      'an operator that goes with objects that have no finalizer',
      ifDeleted([widget({ metadata: { finalizers: [] } }), workload], [zebra]),
    ],
    [
      'an operator that its object owns, and so goes after it',
      ifDeleted([w], [role, binding, account, withFields(workload, { metadata: ownedBy(w) })]),
    ],
    [
      'one of two bindings',
      ifDeleted([w, binding], [zebra, withFields(binding, { metadata: { name: 'second', uid: 'second' } })]),
    ],
    [
      'a neighbour that only reads the kind',
      ifDeleted(
        [w, ...deployment('okapi')],
        [zebra, grant('okapi', [{ apiGroups: [GROUP], resources: ['widgets'], verbs: ['list'] }])],
      ),
    ],
    ['a webhook that goes with its server', ifDeleted([w, checkerWorkload, webhook()], [zebra, serving])],
    [
      'a webhook that may fail',
      ifDeleted([w, checkerWorkload], [zebra, serving, webhook({ failurePolicy: 'Ignore' })]),
    ],
    [
      'a webhook for other objects',
      ifDeleted(
        [w, checkerWorkload],
        [zebra, serving, webhook({ objectSelector: { matchLabels: { tier: 'gold' } } })],
      ),
    ],
    [
      'a webhook for deletes, which the user makes while it still runs',
      ifDeleted([settings, checkerWorkload], [serving, onDelete]),
    ],
    ['an aggregated API that goes with its server', ifDeleted([ops, apiService('True')], [serving])],
    ['an aggregated API that is down, when no namespace goes', ifDeleted([settings], [apiService('False')])],
    ['a Secret that the spec names, and that stays', ifDeleted([withSecret], [secret, zebra])],
    ['a claim that goes with its Pod', ifDeleted([namespace()], [claim, pod(), node('True')])],
    [
      'a finished Pod on an unreachable Node',
      ifDeleted([pod({ status: { phase: 'Succeeded' } })], [node('Unknown')]),
    ],
    ['a Pod on a ready Node', ifDeleted([pod()], [node('True')])],
    [
      'a claim whose Pod is not scheduled',
      ifDeleted([claim], [pod({ spec: { volumes: pod().spec.volumes } })]),
    ],
    ['an annotation that says it is not paused', ifDeleted([pausedBy('false')], [zebra])],
    ['a Carvel App whose ServiceAccount stays', ifDeleted([app], [deployer, kapp])],
    ['a webhook that works', ifDeleted([w], [zebra, serving, webhook()])],
    [
      'a webhook with a second workload that stays',
      ifDeleted([w, checkerWorkload], [zebra, serving, webhook(), secondChecker]),
    ],
    ['an aggregated API that works', ifDeleted([namespace()], [serving, apiService('True')])],
    [
      'a conversion webhook whose server stays',
      ifDeleted([w], [zebra, serving, converted('v1beta1', ['v1beta1'])]),
    ],
    ['a Pod whose Node is gone', ifDeleted([pod()])],
  ],
});

describe('what cannot be settled', () => {
  const application = make(
    'argoproj.io/v1alpha1',
    'Application',
    'shop/app',
    heldBy(['resources-finalizer.argocd.argoproj.io']),
  );
  const balancer = make('v1', 'Service', 'shop/web', {
    metadata: {
      finalizers: ['service.kubernetes.io/load-balancer-cleanup'],
      managedFields: [entry('kubectl', {})],
    },
  });
  test.for([
    ['a running controller', [w], [zebra], {}, []],
    [
      'a claim whose Pods may not be listed',
      [claim],
      [pod()],
      forbidden('Pod'),
      [['Whether a Pod uses the claim', true]],
    ],
    [
      'roles that may not be read',
      [w],
      [zebra],
      forbidden('ClusterRole.rbac.authorization.k8s.io'),
      [[`The controller of ${FINALIZER}`, true]],
    ],
    [
      'an object that may not be read',
      [w],
      [zebra],
      forbidden(`Widget.${GROUP}`),
      [['The Widget objects', true]],
    ],
    [
      'what Argo CD deployed',
      [application],
      [
        operator(
          { rules: [allows(['*'], ['applications'], 'argoproj.io')] },
          'argocd-application-controller',
        ),
      ],
      {},
      [['What each Application deployed', true]],
    ],
    [
      'a cloud provider’s controller',
      [balancer],
      [],
      {},
      [[expect.stringContaining('load-balancer-cleanup'), undefined]],
    ],
  ])('%s', async ([, roots, others, options, expected]) => {
    const { findings, unsettled } = await foreseeIn(roots, others, options);
    expect(findings).toEqual([]);
    expect(unsettled.map(({ what, failed }) => [what, failed])).toEqual(expected);
  });
});

describe('the order', () => {
  const commands = async (...args) =>
    (await foreseeIn(...args)).order.map((step) => step.commands.map((each) => each.join(' ')));
  const widgets = ['a', 'b', 'c'].map((name) => widget({}, name));
  const byName = (...names) =>
    `kubectl delete ${names.map((name) => `widgets.${GROUP}/${name}`).join(' ')} -n shop --ignore-not-found`;

  test('deletes each of many Pods that use a claim', async () => {
    const pods = Array.from({ length: 8 }, (_, at) => pod({ metadata: { name: `p${at}`, uid: `p${at}` } }));
    expect((await commands([claim], [pods, node('True')])).flat()).toEqual(
      pods.map(({ metadata }) => `kubectl delete pod/${metadata.name} -n shop`),
    );
  });

  test('uses --all only where the whole namespace goes', async () => {
    expect(await commands([namespace(), workload], [widgets, zebra])).toEqual([
      [`kubectl delete widgets.${GROUP} --all -n shop`],
      [],
    ]);
    expect(await commands([...widgets, workload], [zebra])).toEqual([[byName('a', 'b', 'c')], []]);
  });

  test('names the objects of a built-in kind, of which it may not have seen all', async () => {
    const secrets = ['a', 'b', 'c'].map((name) =>
      make('v1', 'Secret', `ops/${name}`, heldBy([FINALIZER], 'zebra')),
    );
    const keeper = operator({ rules: [allows(['*'], ['secrets'], '')] });
    expect(await commands([ops], [secrets, keeper])).toEqual([
      ['kubectl delete secrets/a secrets/b secrets/c -n ops --ignore-not-found'],
      [],
    ]);
  });

  test('warns that the cleanup of an Application deletes what it deployed', async () => {
    const application = make(
      'argoproj.io/v1alpha1',
      'Application',
      'ops/app',
      heldBy(['resources-finalizer.argocd.argoproj.io']),
    );
    const argo = operator(
      { rules: [allows(['*'], ['applications'], 'argoproj.io')] },
      'argocd-application-controller',
    );
    const { order, unsettled } = await foreseeIn([ops], [application, argo]);
    expect(order[0].text).toContain('the cleanup of Application ops/app can delete what it manages');
    expect(unsettled).toMatchObject([{ what: 'What each Application deployed' }]);
  });

  test('deletes an owner first, which would create its object again', async () => {
    const [owner] = ownedBy(settings).ownerReferences;
    const owned = widget({ metadata: { ownerReferences: [{ ...owner, controller: true }] } });
    expect(await commands([namespace(), workload], [settings, owned, zebra])).toEqual([
      ['kubectl delete configmaps/settings -n shop --ignore-not-found', byName('w')],
      [],
    ]);
  });

  test('repairs a controller before it deletes its objects, and deletes a leftover webhook after them', async () => {
    const down = operator({ replicas: 0 });
    expect(await commands([w, ops], [down, serving, webhook()])).toEqual([
      ['kubectl scale deployment.apps/zebra -n ops --replicas=1'],
      [byName('w')],
      [
        'kubectl delete validatingwebhookconfigurations.admissionregistration.k8s.io/checks --ignore-not-found',
      ],
      [],
    ]);
  });

  test('says that none works for a Namespace whose own finalizer needs an operator inside it', async () => {
    const held = withFields(ops, heldBy([FINALIZER], 'zebra'));
    const rules = [{ apiGroups: [''], resources: ['namespaces'], verbs: ['watch', 'update'] }];
    const { order } = await foreseeIn([held], [operator({ rules })]);
    expect(order.map(({ text }) => text)).toEqual([
      expect.stringContaining('No order works for Namespace ops'),
      'Delete',
    ]);
  });
});
