// What a write can break or destroy besides its own object.
import type { Cluster } from '../kube/cluster.ts';
import { discover } from '../kube/discovery.ts';
import { conditionsOf } from '../model/conditions.ts';
import { messageOf, problemOf } from '../model/errors.ts';
import { copiesOf, specFinalizers } from '../model/finalizers.ts';
import { textAt } from '../model/json.ts';
import { kindKey, refOf, type KubeObject } from '../model/objects.ts';
import { hasFinished, usesClaim } from '../model/pods.ts';
import { isSecret } from '../model/secrets.ts';
import type { Stranded, WritePlan, WriteRequest } from '../model/writes.ts';
import { lookupFinalizer } from '../rules/catalog.ts';
import { dependentsLines } from '../text/dependents-text.ts';
import { listNames } from '../text/format.ts';
import { dependentsOf, destroysData, startsCascade } from './dependents.ts';
import type { WriteDestination } from './destination.ts';
import { confirmedStateOf } from './preconditions.ts';
import { typeAt } from './target.ts';

type Risks = Pick<WritePlan, 'catalog' | 'typeName' | 'warnings' | 'stranded' | 'dependents'>;

const TIMEOUT_MS = 10_000;
const STRANDED_NAMED = 50;
const CLAIM = 'The reclaim policy may erase the data on its volume.';
const DELETION_DESTROYS = new Map([
  ['Namespace', 'Everything in the namespace is deleted with it, and none of that is backed up.'],
  [
    'CustomResourceDefinition.apiextensions.k8s.io',
    'Every object of this kind is deleted with it, and none of them is backed up.',
  ],
  ['PersistentVolumeClaim', CLAIM],
  ['PersistentVolume', CLAIM],
  ['Secret', 'Its data is lost for good.'],
]);

export async function risksOf(
  destination: WriteDestination,
  request: WriteRequest,
  object: KubeObject,
  signal?: AbortSignal,
): Promise<Risks> {
  const [risks, dependents] = await Promise.all([
    risksByAction(destination, request, object, signal),
    dependentsOf(destination, { request, basis: confirmedStateOf(request, object) }, signal),
  ]);
  if (isSecret(object)) risks.warnings.push('The backup of a Secret holds its metadata, not its data.');
  return { ...risks, dependents, typeName: risks.typeName || destroysData(dependents) };
}

/** How the write would destroy data if it were made now. Undefined if it would not. */
export async function dataAtRisk(
  destination: WriteDestination,
  request: WriteRequest,
  object: KubeObject,
): Promise<string | undefined> {
  if (request.action === 'remove-finalizer') {
    const { typeName, warnings } = await risksByAction(destination, request, object);
    if (typeName) return warnings.join(' ');
  }
  const write = { request, basis: confirmedStateOf(request, object) };
  const dependents = startsCascade(write) ? await dependentsOf(destination, write) : undefined;
  return dependents && destroysData(dependents)
    ? dependentsLines(dependents, request.object.namespace).join(' ')
    : undefined;
}

async function risksByAction(
  { cluster, settings }: WriteDestination,
  request: WriteRequest,
  object: KubeObject,
  signal?: AbortSignal,
): Promise<Risks> {
  switch (request.action) {
    case 'remove-finalizer': {
      const catalog = lookupFinalizer(request.finalizer, object.kind, settings.finalizerCatalog);
      const copies = copiesOf(request.finalizer, object.metadata.finalizers);
      const warnings = copies > 1 ? [`The finalizer is listed ${copies} times. One copy is removed.`] : [];
      if (request.finalizer !== 'kubernetes.io/pvc-protection' || kindKey(object) !== 'PersistentVolumeClaim')
        return { catalog, warnings, typeName: catalog?.destructive ?? false };
      const use = await claimUse(cluster, object, signal);
      return { catalog, warnings: [...warnings, ...use], typeName: use.length > 0 };
    }
    case 'finalize-namespace': {
      const names = request.finalizer === undefined ? specFinalizers(object) : [request.finalizer];
      const entries = names.flatMap(
        (name) => lookupFinalizer(name, 'Namespace', settings.finalizerCatalog) ?? [],
      );
      const foreign = names.filter((name) => name !== 'kubernetes');
      return {
        catalog: entries[0],
        typeName: entries.some((entry) => entry.destructive),
        warnings: foreign.length > 0 ? [`This skips the cleanup behind ${foreign.join(', ')}.`] : [],
        stranded: await strandedIn(cluster, object.metadata.name, signal),
      };
    }
    case 'force-delete-pod':
      return { typeName: false, warnings: await twoWriters(cluster, object, signal) };
    case 'delete': {
      const destroys = DELETION_DESTROYS.get(kindKey(object));
      const owner = object.metadata.ownerReferences?.find((reference) => reference.controller);
      const running = kindKey(object) === 'Pod' && !hasFinished(object);
      const warnings = [
        destroys,
        running ? 'This Pod has not finished. Its containers will be stopped.' : undefined,
        owner && `${owner.kind} ${owner.name} controls it, and may create another.`,
      ];
      return { typeName: destroys !== undefined, warnings: warnings.filter((text) => text !== undefined) };
    }
    case 'restore-value':
      return {
        typeName: false,
        warnings: [
          'The controller will overwrite it again with its next update, until its type uses a pointer for this field.',
        ],
      };
  }
}

/** The reason why a check failed, for the user. A cancelled check is rethrown. */
function reasonOf(error: unknown): string {
  if (problemOf(error) === 'cancelled') throw error;
  return messageOf(error);
}

/** A warning if a Pod on a node uses the claim, or if that cannot be ruled out. */
async function claimUse(cluster: Cluster, claim: KubeObject, signal?: AbortSignal): Promise<string[]> {
  const { namespace } = claim.metadata;
  const users: string[] = [];
  try {
    const pods = await typeAt(cluster, { apiVersion: 'v1', kind: 'Pod' }, signal);
    const options = { namespace, fieldSelector: 'spec.nodeName!=', signal, timeoutMs: TIMEOUT_MS };
    for await (const { items } of cluster.client.list(pods, options))
      users.push(...items.filter((pod) => usesClaim(pod, claim)).map((pod) => `Pod ${pod.metadata.name}`));
  } catch (error) {
    return [`Could not check whether a Pod uses this claim: ${reasonOf(error)}`];
  }
  return users.length > 0 ? [`The claim is in use by ${listNames(users, 6)}.`] : [];
}

async function twoWriters(cluster: Cluster, pod: KubeObject, signal?: AbortSignal): Promise<string[]> {
  const name = textAt(pod, 'spec', 'nodeName');
  if (!name || hasFinished(pod)) return [];
  const danger =
    'If a replacement starts meanwhile, there are two writers with the same identity and volumes, which can corrupt data.';
  let state: string;
  try {
    const nodes = await typeAt(cluster, { apiVersion: 'v1', kind: 'Node' }, signal);
    const node = await cluster.client.get(nodes, '', name, { signal, timeoutMs: TIMEOUT_MS });
    if (conditionsOf(node).some(({ type, status }) => type === 'Ready' && status === 'True'))
      return [`Node ${name} is Ready, but the containers may take a while to stop. ${danger}`];
    state = node ? 'is not Ready' : 'is no longer in the cluster';
  } catch (error) {
    state = `could not be checked (${reasonOf(error)})`;
  }
  return [
    `Node ${name} ${state}, so the containers may still be running there. ${danger} Make sure that the machine is off first.`,
  ];
}

/** Covers the kinds that the namespace controller would delete, but for Events, which expire by themselves. */
async function strandedIn(cluster: Cluster, namespace: string, signal?: AbortSignal): Promise<Stranded> {
  const { types, failed } = await discover(cluster.client, signal);
  const stranded: Stranded = { objects: [], kinds: [], skipped: [...failed] };
  const stored = types.filter(
    ({ namespaced, verbs, kind }) =>
      namespaced && verbs.includes('list') && verbs.includes('delete') && kind !== 'Event',
  );
  await Promise.all(
    stored.map(async (type) => {
      let amount = 0;
      try {
        const options = { namespace, metadataOnly: true, signal, timeoutMs: TIMEOUT_MS };
        for await (const { items } of cluster.client.list(type, options)) {
          amount += items.length;
          stranded.objects.push(...items.slice(0, STRANDED_NAMED - stranded.objects.length).map(refOf));
        }
      } catch (error) {
        stranded.skipped.push({ what: kindKey(type), reason: reasonOf(error) });
      }
      if (amount > 0) stranded.kinds.push([type.kind, amount]);
    }),
  );
  stranded.kinds.sort((a, b) => b[1] - a[1]);
  return stranded;
}
