import { conditionsOf } from '../../model/conditions.ts';
import type { Finding } from '../../model/findings.ts';
import { at } from '../../model/json.ts';
import { groupOf, isCustomGroup, labelOf, refOf, type KubeObject } from '../../model/objects.ts';
import type { ControllerContext } from '../cause-context.ts';
import { isBuiltInFinalizer } from '../controller/identify.ts';
import { isFromOtherProduct } from '../controller/managers.ts';
import { domainOf, isSameProduct } from '../controller/names.ts';
import type { Rule } from '../rule.ts';
import { cause, kubectl, quoteCondition } from '../shared/finding-parts.ts';

const ID = 'controller-paused';

export const controllerPaused: Rule = {
  id: ID,
  group: 'controller',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'The controller was told to ignore this object.',
  explanation: [
    'Reconciliation of the object is paused. Linger looks for an annotation or label such as `crossplane.io/paused`, a field such as `spec.paused`, a `Paused` condition, and a paused Cluster API cluster that the object belongs to.',
    'The finding is only `possible` if the annotation is from another product than the finalizer, or if only `spec.paused` shows the pause, since many operators still delete a paused object. On an object that is not terminating, `spec.paused` and `spec.suspend` are `likely`.',
  ],
  fix: 'Find out why it was paused, then resume it. If the object is terminating, the controller then deletes the resources that it manages for it.',
  causes: {
    controllerFault: check,
    liveControllerFault: check,
    isGuess: ({ confidence }) => confidence === 'possible',
  },
};

type Pause = Pick<Finding, 'message' | 'confidence' | 'evidence'> & { by: string; command?: string[] };

/** The controllers that read these keys are known to check them before they handle a deletion. */
const CROSSPLANE = 'crossplane.io/paused';
const CLUSTER_API = 'cluster.x-k8s.io/paused';
const PAUSING =
  /(^|[/._-])(paused?|suspend(ed)?|(pause|skip|ignore|disable|stop)[._-]?reconcil\w*|reconcil\w*[._-]?(paused?|disabled?))$/i;

async function check(context: ControllerContext): Promise<Finding[]> {
  if (isBuiltInFinalizer(context)) return [];
  // What pauses the kind's own controller does not pause that of another party's finalizer.
  const servesKind = !isFromOtherProduct(context) || context.catalogEntry !== undefined;
  const pause =
    pauseByKey(context, context.object) ??
    (servesKind ? (pauseInSpec(context, context.object) ?? (await clusterPause(context))) : undefined);
  const condition = conditionsOf(context.object).find(
    ({ type, status, reason }) =>
      (/^(Reconcil\w+)?Paused$/.test(type) && status === 'True') || /^Reconcil\w+Paused$/.test(reason ?? ''),
  );
  if (!pause && !(condition && servesKind)) return [];
  return [
    cause(context, {
      rule: ID,
      verdict: { words: 'paused', subject: pause?.by ?? condition?.reason },
      message: pause?.message ?? 'Its controller reports that it is paused',
      confidence: pause && condition ? 'confirmed' : (pause?.confidence ?? 'likely'),
      evidence: [...(pause?.evidence ?? []), ...(condition ? [quoteCondition(condition)] : [])],
      fixes: [
        {
          text: `Find out why it was paused, then resume it${context.deletion ? '. The controller then deletes the resources that it manages for this object' : ''}`,
          ...(pause?.command && { command: pause.command }),
        },
      ],
    }),
  ];
}

function pauseByKey(context: ControllerContext, object: KubeObject): Pause | undefined {
  const ref = refOf(object);
  for (const [verb, field] of [
    ['annotate', 'annotations'],
    ['label', 'labels'],
  ] as const) {
    for (const [key, value] of Object.entries(object.metadata[field] ?? {})) {
      // Cluster API looks only for the key, and Crossplane only for "true". KEDA pauses scaling, not deletion.
      const on =
        key === CLUSTER_API || (key === CROSSPLANE ? value === 'true' : !/^(false|no|off|0)$/i.test(value));
      const off =
        /[/.]reconcil(e|iation)(-policy)?$/i.test(key) && /^(false|disabled?|paused?|skip|off)$/i.test(value);
      if (!((on && PAUSING.test(key)) || off) || /keda\.sh|fluxcd\.io/.test(key)) continue;
      const product = domainOf(context.finalizer ?? groupOf(context.ref.apiVersion));
      const isForController = isSameProduct(domainOf(key) ?? '', product ?? '');
      if (!isForController && isFromOtherProduct(context)) continue;
      const isKnown = [CROSSPLANE, CLUSTER_API].includes(key);
      return {
        message: `Paused by ${key}`,
        by: key,
        confidence:
          isKnown && isForController ? 'confirmed' : isKnown || isForController ? 'likely' : 'possible',
        evidence: [{ text: `${labelOf(ref)} has ${key}: "${value}" in its ${field}`, object: ref }],
        command: kubectl(verb, ref, `${key}-`),
      };
    }
  }
  return undefined;
}

function pauseInSpec({ deletion }: ControllerContext, object: KubeObject): Pause | undefined {
  const ref = refOf(object);
  const group = groupOf(object.apiVersion);
  // Built-in controllers and Flux still finalize an object that is paused or suspended.
  if (!isCustomGroup(group) || (deletion && group.endsWith('fluxcd.io'))) return undefined;
  const field = ['paused', 'pause', 'suspend', 'suspended'].find((name) => at(object, 'spec', name) === true);
  if (!field) return undefined;
  return {
    message: `Paused by spec.${field}`,
    by: `spec.${field}`,
    // Many operators still handle the deletion of a paused object.
    confidence: group.endsWith('cluster.x-k8s.io') ? 'confirmed' : deletion ? 'possible' : 'likely',
    evidence: [{ text: `${labelOf(ref)} has spec.${field}: true`, object: ref }],
    command: kubectl('patch', ref, '--type=merge', '-p', JSON.stringify({ spec: { [field]: false } })),
  };
}

/** Pausing a Cluster API cluster pauses everything that belongs to it. */
async function clusterPause(context: ControllerContext): Promise<Pause | undefined> {
  const { object, ref, facts } = context;
  const name = object.metadata.labels?.['cluster.x-k8s.io/cluster-name'];
  if (!name || !ref.namespace || !groupOf(ref.apiVersion).endsWith('cluster.x-k8s.io')) return undefined;
  const cluster = await facts.get('Cluster.cluster.x-k8s.io', ref.namespace, name);
  if (!cluster || at(cluster, 'spec', 'paused') !== true) return undefined;
  const pause = pauseInSpec(context, cluster);
  return pause && { ...pause, by: labelOf(refOf(cluster)), message: `${labelOf(refOf(cluster))} is paused` };
}
