// A folder of add-ons, the states that a cluster with all of them can be in, and the marking of an answer.
// docs/accuracy.md describes the folder.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';

export const STATES = ['running', 'scaled to 0', 'workload deleted', 'uninstalled', 'no trace'];

const WORKLOADS = ['Deployment', 'StatefulSet', 'DaemonSet'];
const POD_SUFFIX = { Deployment: '6d4b9c7f58-x2x4z', StatefulSet: '0', DaemonSet: 'x2x4z' };

const isWorkload = ({ kind }) => WORKLOADS.includes(kind);
export const label = ({ kind, metadata, namespace = metadata.namespace, name = metadata.name }) =>
  `${kind} ${namespace ?? ''}/${name}`;

export function readAddons(folder) {
  const truth = JSON.parse(readFileSync(join(folder, 'truth.json'), 'utf8'));
  const read = (name) =>
    parseAllDocuments(readFileSync(join(folder, `${name}.yaml`), 'utf8')).map((each) => each.toJS());
  return { ...truth, installs: new Map(truth.addons.map((name) => [name, read(name).filter(Boolean)])) };
}

/** The objects of a cluster in which the controller of `row` is in `state`, and everything else runs. */
export function clusterObjects({ installs, leases }, state, row, now = Date.now()) {
  const removed = (addon) => addon === row?.addon && ['uninstalled', 'no trace'].includes(state);
  const isTarget = (workload) => state !== 'running' && label(workload) === label(row.workload);
  const installed = [...installs].flatMap(([addon, objects]) =>
    objects.flatMap((object) => {
      if (['CustomResourceDefinition', 'Namespace'].includes(object.kind)) return object;
      if (removed(addon)) return [];
      if (!isWorkload(object)) return object;
      if (!isTarget(object)) return running(object);
      return state === 'scaled to 0' ? scaledDown(object) : [];
    }),
  );
  const held = leases
    .filter(({ addon }) => !(removed(addon) && state === 'no trace'))
    .map((lease) => leaseOf(lease, removed(lease.addon) || isTarget(lease.workload) ? now - 3_600_000 : now));
  return [...installed, ...held];
}

const podName = ({ kind, metadata, name = metadata.name }) => `${name}-${POD_SUFFIX[kind]}`;

function running(workload) {
  const { metadata, spec } = workload.spec.template;
  const status =
    workload.kind === 'DaemonSet'
      ? { desiredNumberScheduled: 1, numberReady: 1 }
      : { replicas: 1, readyReplicas: 1 };
  const pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: podName(workload), namespace: workload.metadata.namespace, labels: metadata.labels },
    spec: {
      serviceAccountName: spec.serviceAccountName,
      containers: spec.containers.map(({ name, image }) => ({ name, image })),
    },
    status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
  };
  return [{ ...workload, status }, pod];
}

/** A DaemonSet has no replicas. People stop it with a node selector that matches nothing. */
function scaledDown(workload) {
  const stopped = structuredClone(workload);
  if (workload.kind !== 'DaemonSet') stopped.spec.replicas = 0;
  else stopped.spec.template.spec.nodeSelector = { stopped: 'true' };
  const status =
    workload.kind === 'DaemonSet'
      ? { desiredNumberScheduled: 0, numberReady: 0 }
      : { replicas: 0, readyReplicas: 0 };
  return { ...stopped, status };
}

function leaseOf({ namespace, name, workload, holder, manager }, renewed) {
  const holderIdentity = holder
    .replace('{pod}', podName(workload))
    .replace('{uuid}', '0b1c2d3e-4f50-4617-8293-a4b5c6d7e8f9');
  const renewTime = new Date(renewed).toISOString().replace('Z', '000Z');
  return {
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: { namespace, name, managedFields: [{ manager, operation: 'Update' }] },
    // Nothing renews it here, so it must outlast the questions.
    spec: { holderIdentity, renewTime, leaseDurationSeconds: 1500 },
  };
}

/**
 * `right` if the first finding gives the true state and names the true workload. `wrong` if any finding is
 * `likely` or `confirmed` and does not. Otherwise `unsure`. A row with no workload has a finalizer of nobody's.
 */
export function mark(findings, { workload }, state) {
  const isTrue = ({ rule, message }) => {
    if (!workload || !['running', 'scaled to 0'].includes(state)) return rule === 'controller-missing';
    const expected = state === 'running' ? 'controller-silent' : 'controller-down';
    return rule === expected && message.startsWith(`${label(workload)} `);
  };
  if (findings.some((finding) => finding.confidence !== 'possible' && !isTrue(finding))) return 'wrong';
  return findings.length > 0 && isTrue(findings[0]) ? 'right' : 'unsure';
}

/** What a `not-ready` finding says about the controller, in the form that `mark` takes. */
export function controllerFindings({ causes = [], evidence }) {
  const running = evidence.flatMap(({ text }) =>
    /is running, and|run outside the cluster$/.test(text)
      ? { rule: 'controller-silent', message: text, confidence: / may /.test(text) ? 'possible' : 'likely' }
      : [],
  );
  return [...causes, ...running];
}
