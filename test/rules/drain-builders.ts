// A Node that is being drained, with its Pods and their budgets.
import { ago, allows, deleted, heldBy, make, operator, withFields } from './builders.ts';

export const KARPENTER = 'karpenter.sh/termination';

export const drainedNode = (secondsAgo = 600, finalizer = KARPENTER, manager = 'karpenter') =>
  deleted(
    make('v1', 'Node', 'worker', {
      ...heldBy([finalizer], manager),
      spec: { providerID: 'aws:///i-1' },
      status: { conditions: [{ type: 'Ready', status: 'True' }] },
    }),
    secondsAgo,
  );

/** A ready Pod on the Node `worker`. */
export const runningPod = ({ spec = {}, ...fields } = {}, path = 'shop/db-0') =>
  withFields(
    make('v1', 'Pod', path, {
      metadata: { labels: { app: 'db' } },
      spec: { nodeName: 'worker', ...spec },
      status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
    }),
    fields,
  );

/** By default it needs its only Pod, and has allowed no disruption for an hour. */
export const budget = (
  { healthy = 1, needed = 1, expected = 1, since = 3600, spec = {} } = {},
  path = 'shop/db',
) =>
  make('policy/v1', 'PodDisruptionBudget', path, {
    spec: { selector: { matchLabels: { app: 'db' } }, ...spec },
    status: {
      disruptionsAllowed: Math.max(0, healthy - needed),
      currentHealthy: healthy,
      desiredHealthy: needed,
      expectedPods: expected,
      conditions: [
        {
          type: 'DisruptionAllowed',
          status: healthy > needed ? 'True' : 'False',
          lastTransitionTime: ago(since),
        },
      ],
    },
  });

/** The running controllers of the Nodes, NodeClaims and Machines. */
export const drainers = [
  ...operator(
    { rules: [allows(['*'], ['nodes'], ''), allows(['*'], ['nodeclaims'], 'karpenter.sh')] },
    'karpenter',
  ),
  ...operator({ rules: [allows(['*'], ['machines'], 'cluster.x-k8s.io')] }, 'capi-controller-manager'),
];
