// `scan` and `why` for a caller with a connection and no watched source.
import type { Cluster } from '../kube/cluster.ts';
import { LingerError, messageOf } from '../model/errors.ts';
import type { Explanation, Finding } from '../model/findings.ts';
import {
  apiVersionOf,
  deletionOf,
  isCustomGroup,
  isStuck,
  labelOf,
  refOf,
  resourceName,
  toRef,
  type KubeObject,
  type ObjectMeta,
  type ObjectRef,
  type ResourceType,
} from '../model/objects.ts';
import { isSecret } from '../model/secrets.ts';
import { isReadOnly, type Settings } from '../model/settings.ts';
import { foldSkipped, type Skipped } from '../model/skipped.ts';
import { conversionWebhookDown } from '../rules/causes/conversion-webhook-down.ts';
import { namespaceMissing } from '../rules/causes/namespace-missing.ts';
import { isMuted, objectWarnings } from '../rules/warnings.ts';
import { raiseAllAtRisk } from '../rules/warnings/default-at-risk.ts';
import { NOT_PROBED, Probes } from './dry-run-results.ts';
import { aimed, explainObject, explainRef } from './explain.ts';
import { RoundFacts } from './facts.ts';
import { Round, type Setting } from './pass.ts';
import { Reads } from './reads.ts';
import { survey } from './survey.ts';
import { Trace } from './trace.ts';

export interface Asking {
  cluster: Cluster;
  settings: Settings;
  /** Empty for all namespaces. */
  namespace: string;
  kubeconfig?: string;
}

export interface Terminating extends ObjectRef {
  finalizers: readonly string[];
  /** When the deletion was requested, and when it should have been done. */
  since: string;
  deadline: string;
  stuck: boolean;
}

export interface Scan {
  terminating: Terminating[];
  findings: Finding[];
  skipped: Skipped[];
}

export function terminatingOf(
  ref: ObjectRef,
  metadata: ObjectMeta,
  settings: Settings,
): Terminating | undefined {
  const deletion = deletionOf(metadata);
  return (
    deletion && {
      ...toRef(ref),
      finalizers: metadata.finalizers ?? [],
      since: new Date(deletion.requested).toISOString(),
      deadline: new Date(deletion.deadline).toISOString(),
      stuck: isStuck(deletion, Date.now(), settings.stuckAfterSeconds),
    }
  );
}

function roundFor(
  { cluster, settings }: Asking,
  rest: Pick<Setting, 'reads' | 'known'>,
  probe: boolean,
): Round {
  const readOnly = isReadOnly(settings, cluster.client.context);
  const probes = new Probes();
  return new Round({
    ...rest,
    now: Date.now(),
    settings,
    background: false,
    readOnly,
    probe:
      probe && !readOnly
        ? probes.probing(cluster)
        : probes.recalling(NOT_PROBED[readOnly ? 'readOnly' : 'unasked']),
  });
}

async function warningsOf(
  asking: Asking,
  items: KubeObject[],
  type: ResourceType,
  whole: boolean,
  trace: Trace,
): Promise<Finding[]> {
  const { cluster, settings } = asking;
  const schema =
    whole && items.length > 0 && isCustomGroup(type.group)
      ? await cluster.schema(type).catch((error: unknown) => {
          trace.skip({ what: `Defaults in ${apiVersionOf(type)}`, reason: messageOf(error) });
          return undefined;
        })
      : undefined;
  const now = Date.now();
  return items
    .flatMap((object) =>
      objectWarnings({ object, partial: !whole || isSecret(object), schema, now, settings }),
    )
    .filter((finding) => !isMuted(finding, settings));
}

/** A live object in a namespace that is gone: nothing waits, but nothing can change or delete it properly either. */
async function stranded(asking: Asking, round: Round, ref: ObjectRef, trace: Trace): Promise<Finding[]> {
  const findings = await namespaceMissing({ facts: new RoundFacts(round, trace), ref });
  return aimed(findings, round, asking.kubeconfig)
    .map((finding): Finding => ({ ...finding, severity: 'warning' }))
    .filter((finding) => !isMuted(finding, asking.settings));
}

export async function scan(asking: Asking, deep: boolean): Promise<Scan> {
  const { cluster, settings, namespace, kubeconfig } = asking;
  const trace = new Trace();
  const reads = new Reads(cluster);
  const warnings: Finding[] = [];
  const onPage = async (items: KubeObject[], type: ResourceType): Promise<void> => {
    warnings.push(...(await warningsOf(asking, items, type, deep, trace)));
  };
  const types = cluster.listable(settings);
  const namespaces = types.find((type) => resourceName(type) === 'namespaces');
  const fallback = cluster.client.namespace;
  const [known, itself] = await Promise.all([
    survey(cluster, {
      types,
      namespace,
      fallback,
      whole: deep,
      onPage,
      onSilence: reads.giveUpOn.bind(reads),
    }),
    namespace && namespaces
      ? reads.read({ type: namespaces, namespace: '', name: namespace }, trace, undefined)
      : undefined,
  ]);
  const { index, failed, listed } = known;
  if (!listed.some((type) => type.namespaced) && index.size === 0) {
    const where = namespace ? `namespace "${namespace}"` : `the cluster, nor in namespace "${fallback}"`;
    const reason =
      (failed.find(({ what }) => what === 'pods') ?? failed[0])?.reason ?? 'Every kind is excluded.';
    throw new LingerError(
      'forbidden',
      `Nothing could be read in ${where}. ${reason}\nName a namespace that you may read with -n.`,
    );
  }
  if (itself && !itself.failure && itself.items.length === 0 && index.size === 0)
    throw new LingerError(
      'not-found',
      `There is no namespace "${namespace}". Check the name, or scan all of them with -A.`,
    );
  for (const object of itself?.items ?? []) index.set(object);
  if (itself && namespaces) await onPage(itself.items, namespaces);

  const round = roundFor(asking, { reads, known }, false);
  const dying = index
    .terminating()
    .sort(
      (a, b) =>
        (a.deletion?.requested ?? 0) - (b.deletion?.requested ?? 0) || labelOf(a).localeCompare(labelOf(b)),
    );
  const homes = new Map<string, ObjectRef>();
  if (namespace || namespaces === undefined || listed.includes(namespaces))
    for (const object of index.all())
      if (!object.deletion && object.kind !== 'Event') homes.set(object.namespace, object);
  const [explained, strays] = await Promise.all([
    Promise.all(dying.map((object) => explainRef(round, object, { kubeconfig }))),
    Promise.all([...homes.values()].map((object) => stranded(asking, round, toRef(object), trace))),
  ]);
  return {
    // An object that went while the scan ran is no longer waiting.
    terminating: dying.flatMap(
      (object, position) =>
        (explained[position] && object.metadata && terminatingOf(object, object.metadata, settings)) ?? [],
    ),
    findings: [
      ...explained.flatMap((each) => each?.findings ?? []),
      ...strays.flat(),
      ...raiseAllAtRisk(warnings).sort(byObject),
    ],
    skipped: foldSkipped([
      ...explained.flatMap((each) => [...(each?.trace.skipped.values() ?? [])]),
      ...trace.skipped.values(),
      ...failed,
    ]),
  };
}

function byObject(a: Finding, b: Finding): number {
  const [first = '', second = ''] = [a, b].map(({ object }) => object && labelOf(object));
  return first < second ? -1 : Number(first > second);
}

export async function why(
  asking: Asking,
  target: { type: string; name: string; probe: boolean },
): Promise<Explanation & { terminating?: Terminating; unreadable?: boolean }> {
  const { cluster, settings, kubeconfig } = asking;
  const type = cluster.resolve(target.type);
  const named = {
    apiVersion: apiVersionOf(type),
    kind: type.kind,
    namespace: type.namespaced ? asking.namespace : '',
    name: target.name,
  };
  const round = roundFor(asking, { reads: new Reads(cluster), known: undefined }, target.probe);
  const trace = new Trace();

  let object: KubeObject | undefined;
  try {
    object = await cluster.client.get(type, named.namespace, named.name);
  } catch (error) {
    // The reason why it cannot be read is also why it cannot go.
    const subject = { facts: new RoundFacts(round, trace), ref: { ...named, uid: '' } };
    const findings = await conversionWebhookDown(subject, messageOf(error), {
      text: `Reading it fails. ${messageOf(error)}`,
    });
    if (findings.length === 0) throw error;
    trace.skip({
      what: 'The object itself',
      reason: 'It cannot be read, so whether it is terminating is not known.',
    });
    return {
      object: subject.ref,
      findings: aimed(findings, round, kubeconfig),
      skipped: foldSkipped(trace.skipped.values()),
      unreadable: true,
    };
  }
  if (!object)
    throw new LingerError(
      'not-found',
      `There is no ${labelOf(named)}. It may be gone already; check the name${type.namespaced ? ' and the namespace (-n)' : ''}.`,
    );

  const ref = refOf(object);
  const terminating = terminatingOf(ref, object.metadata, settings);
  const [causes, warnings] = await Promise.all([
    terminating
      ? explainObject(round, object, { trace, kubeconfig }).then(({ findings }) => findings)
      : stranded(asking, round, ref, trace),
    warningsOf(asking, [object], type, true, trace),
  ]);
  return {
    object: ref,
    terminating,
    findings: [...causes, ...warnings],
    skipped: foldSkipped(trace.skipped.values()),
  };
}
