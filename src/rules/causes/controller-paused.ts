import { conditionsOf } from '../../model/conditions.ts';
import type { Finding } from '../../model/findings.ts';
import { at } from '../../model/json.ts';
import { groupOf, isCustomGroup, labelOf, refOf, type KubeObject } from '../../model/objects.ts';
import type { FinalizerContext } from '../cause-context.ts';
import { isControlPlaneHold } from '../controller/identify.ts';
import { cause, kubectl, quoteCondition } from '../shared/finding-parts.ts';

type Pause = Pick<Finding, 'message' | 'confidence' | 'evidence'> & { command?: string[] };

/** Known to be checked before the code that handles a deletion. */
const KNOWN = ['crossplane.io/paused', 'cluster.x-k8s.io/paused'];
const PAUSING =
  /(^|[/._-])(paused?|suspend(ed)?|(pause|skip|ignore|disable|stop)[._-]?reconcil\w*|reconcil\w*[._-]?(paused?|disabled?))$/i;

export async function controllerPaused(hold: FinalizerContext): Promise<Finding[]> {
  if (isControlPlaneHold(hold)) return [];
  const pause = pauseOf(hold.object) ?? (await clusterPause(hold));
  const condition = conditionsOf(hold.object).find(
    ({ type, status, reason }) =>
      (/^(Reconcil\w+)?Paused$/.test(type) && status === 'True') || /^Reconcil\w+Paused$/.test(reason ?? ''),
  );
  if (!pause && !condition) return [];
  return [
    cause(hold, {
      rule: 'controller-paused',
      message: pause?.message ?? 'Its controller reports that it is paused',
      confidence: pause && condition ? 'confirmed' : (pause?.confidence ?? 'likely'),
      evidence: [...(pause?.evidence ?? []), ...(condition ? [quoteCondition(condition)] : [])],
      fixes: [
        {
          text: 'Find out why it was paused, then resume it. The controller then really deletes what it manages',
          ...(pause?.command && { command: pause.command }),
        },
      ],
    }),
  ];
}

function pauseOf(object: KubeObject): Pause | undefined {
  const ref = refOf(object);
  for (const [verb, field] of [
    ['annotate', 'annotations'],
    ['label', 'labels'],
  ] as const) {
    for (const [key, value] of Object.entries(object.metadata[field] ?? {})) {
      // Cluster API looks only for the key, and Crossplane only for "true". KEDA pauses scaling, not deletion.
      const on =
        key === KNOWN[1] || (key === KNOWN[0] ? value === 'true' : !/^(false|no|off|0)$/i.test(value));
      const off =
        /[/.]reconcil(e|iation)(-policy)?$/i.test(key) && /^(false|disabled?|paused?|skip|off)$/i.test(value);
      if (!((on && PAUSING.test(key)) || off) || /keda\.sh|fluxcd\.io/.test(key)) continue;
      return {
        message: `Paused by ${key}`,
        confidence: KNOWN.includes(key) ? 'confirmed' : 'likely',
        evidence: [{ text: `${labelOf(ref)} has ${key}: "${value}" in its ${field}`, object: ref }],
        command: kubectl(verb, ref, `${key}-`),
      };
    }
  }
  const group = groupOf(object.apiVersion);
  // Built-in controllers and Flux finalize what is paused or suspended.
  if (!isCustomGroup(group) || group.endsWith('fluxcd.io')) return undefined;
  const field = ['paused', 'pause', 'suspend', 'suspended'].find((name) => at(object, 'spec', name) === true);
  if (!field) return undefined;
  return {
    message: `Paused by spec.${field}`,
    confidence: group.endsWith('cluster.x-k8s.io')
      ? 'confirmed'
      : field.startsWith('pause')
        ? 'likely'
        : 'possible',
    evidence: [{ text: `${labelOf(ref)} has spec.${field}: true`, object: ref }],
    command: kubectl('patch', ref, '--type=merge', '-p', JSON.stringify({ spec: { [field]: false } })),
  };
}

/** Pausing a Cluster API cluster pauses everything that belongs to it. */
async function clusterPause({ object, ref, facts }: FinalizerContext): Promise<Pause | undefined> {
  const name = object.metadata.labels?.['cluster.x-k8s.io/cluster-name'];
  if (!name || !ref.namespace || !groupOf(ref.apiVersion).endsWith('cluster.x-k8s.io')) return undefined;
  const cluster = await facts.get('Cluster.cluster.x-k8s.io', ref.namespace, name);
  if (!cluster || at(cluster, 'spec', 'paused') !== true) return undefined;
  const pause = pauseOf(cluster);
  return pause && { ...pause, message: `${labelOf(refOf(cluster))} is paused` };
}
