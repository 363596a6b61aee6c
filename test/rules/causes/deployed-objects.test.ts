import { deleted, GROUP, heldBy, make, namespace, operator, stuck, widget } from '../builders.ts';
import { forbidden, why } from '../memory-facts.ts';
import { mentions, ruleTable } from '../table.ts';

const WIDGET = { group: GROUP, kind: 'Widget', namespace: 'shop', name: 'w' };
const application = (
  { server = 'https://kubernetes.default.svc', resources = [WIDGET as object] } = {},
  path = 'argocd/shop',
) =>
  deleted(
    make('argoproj.io/v1alpha1', 'Application', path, {
      ...heldBy(['resources-finalizer.argocd.argoproj.io']),
      spec: { destination: { server } },
      status: { resources },
    }),
  );
const kustomization = (spec) =>
  deleted(
    make('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', 'flux-system/shop', {
      ...heldBy(['finalizers.fluxcd.io']),
      spec: { interval: '1h', ...spec },
      status: { inventory: { entries: [{ id: `shop_w_${GROUP}_Widget`, v: 'v1' }] } },
    }),
  );
const controller = (name, group, resource, replicas = 1) =>
  operator({ replicas, rules: [{ apiGroups: [group], resources: [resource], verbs: ['*'] }] }, name);
const argo = (replicas?) =>
  controller('argocd-application-controller', 'argoproj.io', 'applications', replicas);
const flux = controller('kustomize-controller', 'kustomize.toolkit.fluxcd.io', 'kustomizations');
const abandoned = [stuck(), ...operator({ replicas: 0 })];
const down = { rule: 'controller-down', message: 'Deployment ops/zebra is scaled to 0' };
const WAITS = { deletionPolicy: 'WaitForTermination' };

ruleTable('deployed-objects', {
  finds: [
    [
      'a stuck object of an Application, and follows it',
      why(application(), [argo(), abandoned]),
      { message: 'Waiting on Widget shop/w, which it deployed', confidence: 'likely' },
      down,
    ],
    [
      'an Application that deployed its own namespace',
      why(application({ resources: [{ kind: 'Namespace', name: 'shop' }] }, 'shop/app'), [
        argo(),
        deleted(namespace()),
      ]),
      {},
      { rule: 'namespace-content' },
      { rule: 'ownership-cycle' },
    ],
    [
      'a stuck object of a Kustomization that waits',
      why(kustomization(WAITS), [flux, abandoned]),
      { confidence: 'likely' },
      down,
    ],
    [
      'only a lead, after the timeout of a Kustomization',
      why(kustomization({ ...WAITS, timeout: '2m' }), [flux, abandoned]),
      { confidence: 'possible', evidence: mentions('only until its timeout') },
      down,
      { rule: 'controller-silent' },
    ],
  ],
  ignores: [
    ['an object that is not terminating', why(application(), [argo(), widget()]), 'controller-silent'],
    [
      'a stuck object that it did not deploy',
      why(application(), [argo(), stuck({}, 'x')]),
      'controller-silent',
    ],
    [
      'an object of the same name, when it deploys to another cluster',
      why(application({ server: 'https://other.invalid' }), [argo(), abandoned]),
      'controller-silent',
    ],
    [
      'an object that cannot be read',
      why(application(), [argo(), abandoned], forbidden('Widget.acme.test')),
      'controller-silent',
    ],
    [
      'an Application that deploys itself',
      why(
        application({
          resources: [{ group: 'argoproj.io', kind: 'Application', namespace: 'argocd', name: 'shop' }],
        }),
        [argo()],
      ),
      'controller-silent',
    ],
    ['an Application whose controller is down', why(application(), [argo(0), abandoned]), 'controller-down'],
    ['a Kustomization that does not wait', why(kustomization({}), [flux, abandoned]), 'controller-silent'],
  ],
});
