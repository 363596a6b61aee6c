// Plain objects for the table tests, with valid defaults.
export const NOW = Date.parse('2030-01-01T12:00:00Z');
export const GROUP = 'acme.test';
export const FINALIZER = 'acme.test/cleanup';
const RBAC = 'rbac.authorization.k8s.io/v1';

export const ago = (seconds: number) => new Date(NOW - seconds * 1000).toISOString().replace('.000', '');

/** `path` is `namespace/name`, or a name alone for a cluster-scoped object. It was created an hour ago. */
export function make(apiVersion, kind, path, { metadata = {}, ...rest } = {}) {
  const [name, namespace] = path.split('/').reverse();
  const identity = { name, namespace, uid: `${kind} ${path}`, resourceVersion: '1' };
  return { apiVersion, kind, metadata: { ...identity, creationTimestamp: ago(3600), ...metadata }, ...rest };
}

export const withFields = (object, { metadata = {}, ...rest }) => ({
  ...object,
  ...rest,
  metadata: { ...object.metadata, ...metadata },
});

export const deleted = (object, secondsAgo = 600) =>
  withFields(object, { metadata: { deletionTimestamp: ago(secondsAgo) } });

/** A managedFields entry. */
export const entry = (manager, fieldsV1, more = {}) => ({
  manager,
  operation: 'Update',
  time: ago(3600),
  fieldsV1,
  ...more,
});

export const ownsFinalizers = (...names) => ({
  'f:metadata': { 'f:finalizers': Object.fromEntries(names.map((name) => [`v:"${name}"`, {}])) },
});

export const statusEntry = (manager, secondsAgo, fieldsV1 = {}) =>
  entry(manager, { 'f:status': {}, ...fieldsV1 }, { subresource: 'status', time: ago(secondsAgo) });

/** The fields of an object whose finalizers were added by a field manager. */
export const heldBy = (finalizers, manager = 'manager', ...otherEntries) => ({
  metadata: { finalizers, managedFields: [entry(manager, ownsFinalizers(...finalizers)), ...otherEntries] },
});

/** A custom resource in the namespace `shop`, with a finalizer that `manager` added. */
export const widget = (fields = {}, name = 'w') =>
  withFields(make(`${GROUP}/v1`, 'Widget', `shop/${name}`, heldBy([FINALIZER])), fields);

/** Deleted 10 minutes ago. */
export const stuck = (fields = {}, name = 'w') => deleted(widget(fields, name));

export const namespace = (fields = {}) =>
  make('v1', 'Namespace', 'shop', { spec: { finalizers: ['kubernetes'] }, ...fields });

export const crd = (fields = {}) =>
  make('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `widgets.${GROUP}`, {
    spec: { group: GROUP, names: { kind: 'Widget' } },
    ...fields,
  });

export const conditions = (...list) => ({
  status: { conditions: list.map(([type, status, reason, message]) => ({ type, status, reason, message })) },
});

export const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }, blockOwnerDeletion = true) => ({
  ownerReferences: [{ apiVersion, kind, name, uid, blockOwnerDeletion }],
});

/** A Pod on the Node `worker`, with a grace period that ended `secondsAgo`. */
export const stoppingPod = (secondsAgo, { metadata = {}, spec = {} } = {}) =>
  make('v1', 'Pod', 'shop/web', {
    metadata: { deletionTimestamp: ago(secondsAgo), deletionGracePeriodSeconds: 300, ...metadata },
    spec: { nodeName: 'worker', ...spec },
  });

export const node = (ready) => make('v1', 'Node', 'worker', conditions(['Ready', ready]));

/** A Deployment in the namespace `ops`, with its ServiceAccount. */
export function deployment(name, { replicas = 1, ready = replicas, metadata = {} } = {}) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { serviceAccountName: `${name}-account` } };
  const spec = { replicas, selector: { matchLabels: labels }, template };
  return [
    make('v1', 'ServiceAccount', `ops/${name}-account`),
    make('apps/v1', 'Deployment', `ops/${name}`, { metadata, spec, status: { readyReplicas: ready } }),
  ];
}

export const allows = (verbs, resources = ['widgets', 'widgets/status'], group = GROUP) => ({
  apiGroups: [group],
  resources,
  verbs,
});

export const role = (name, rules = [allows(['*'])]) => make(RBAC, 'ClusterRole', name, { rules });

/** A ClusterRole and its binding to the ServiceAccount of `deployment(name)`. */
export const grant = (name, rules?) => [
  role(`${name}-role`, rules),
  make(RBAC, 'ClusterRoleBinding', name, {
    roleRef: { kind: 'ClusterRole', name: `${name}-role` },
    subjects: [{ kind: 'ServiceAccount', namespace: 'ops', name: `${name}-account` }],
  }),
];

/** The controller of Widgets. Its name says nothing about the kind, so only RBAC identifies it. */
export const operator = ({ rules = undefined, ...options } = {}, name = 'zebra') => [
  ...grant(name, rules),
  ...deployment(name, options),
];

export const operatorPod = (fields = {}, name = 'zebra-5d9c7b-x2x4z') =>
  make('v1', 'Pod', `ops/${name}`, { metadata: { labels: { app: 'zebra' } }, ...fields });

export const lease = (holderIdentity, secondsAgo, path = `ops/1a2b3c4d.${GROUP}`) =>
  make('coordination.k8s.io/v1', 'Lease', path, {
    spec: { holderIdentity, leaseDurationSeconds: 15, renewTime: ago(secondsAgo) },
  });

export const event = ({ metadata: { uid } }, type, reason, message, secondsAgo = 30, fields = {}) =>
  make('v1', 'Event', `shop/${reason}`, {
    involvedObject: { uid },
    type,
    reason,
    message,
    lastTimestamp: ago(secondsAgo),
    ...fields,
  });

/** One record of a log, as the kubelet sends it: with a time before each line. */
export const logged = (text, secondsAgo = 30) => text.replace(/^/gm, `${ago(secondsAgo)} `);

/** A webhook for updates of Widgets, behind the Service `ops/checker`. */
export const webhook = (fields = {}, kind = 'ValidatingWebhookConfiguration') =>
  make('admissionregistration.k8s.io/v1', kind, 'checks', {
    webhooks: [
      {
        name: `check.${GROUP}`,
        clientConfig: { service: { namespace: 'ops', name: 'checker' } },
        rules: [{ apiGroups: [GROUP], apiVersions: ['*'], resources: ['widgets'], operations: ['UPDATE'] }],
        ...fields,
      },
    ],
  });

export const checkerService = () =>
  make('v1', 'Service', 'ops/checker', { spec: { selector: { app: 'checker' } } });

/** A live Widget with no finalizer, whose controller `manager` set these conditions 10 minutes ago. */
export function reporting(list, fields = {}, name = 'w') {
  const { status } = conditions(...list);
  const managedFields = [statusEntry('manager', 600, { 'f:status': { 'f:conditions': {} } })];
  const object = make(`${GROUP}/v1`, 'Widget', `shop/${name}`, {
    metadata: { managedFields },
    spec: {},
    status: { conditions: status.conditions.map((each) => ({ ...each, lastTransitionTime: ago(600) })) },
  });
  return withFields(object, fields);
}

/** An error about Widget shop/w, as controller-runtime logs it. */
export const loggedError = (error, secondsAgo = 30) =>
  logged(
    JSON.stringify({
      level: 'error',
      msg: 'Reconciler error',
      controllerKind: 'Widget',
      namespace: 'shop',
      name: 'w',
      error,
    }),
    secondsAgo,
  );

/** A line that the command of `linger run` printed while it reconciled the object. */
export const printed = (text, secondsAgo = 30, fields = {}) => ({
  time: NOW - secondsAgo * 1000,
  text,
  isError: true,
  isSubject: true,
  ...fields,
});
