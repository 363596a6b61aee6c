// The one `why --if-deleted`, for the CLI and the editor. It only reads.
import { LingerError } from '../model/errors.ts';
import type { Finding } from '../model/findings.ts';
import type { Forecast, Step } from '../model/forecast.ts';
import {
  isCustomGroup,
  kindKey,
  namespaceOf,
  refOf,
  resourceName,
  type KubeObject,
} from '../model/objects.ts';
import { failedReads, type Skipped } from '../model/skipped.ts';
import { KIND, type ClusterFacts } from '../rules/cause-context.ts';
import { DeletionSet } from '../rules/forecast/deletion-set.ts';
import { foresee } from '../rules/forecast/foresee.ts';
import { finalizerUses } from '../rules/forecast/inventory.ts';
import { safeOrder } from '../rules/forecast/order.ts';
import { summaryOf } from '../rules/shared/in-use.ts';
import { listNames } from '../text/format.ts';
import { listAllKinds, type KnownObjects } from '../watch/list-all-kinds.ts';
import { summarizeCascade } from './cascade-summary.ts';
import { cascadeOf } from './cascade.ts';
import { foldWithCommands } from './collect-commands.ts';
import type { DeletionRequest } from './deletion-request.ts';
import { withUsableFixes } from './explain-object.ts';
import { PassFacts } from './facts.ts';
import { ExplainPass } from './pass.ts';
import type { ExplainScope } from './scope.ts';
import { Trace } from './trace.ts';

/** A file names no context, so its commands go to whichever cluster is current. */
const CHECK_CONTEXT: Step = {
  text: 'Make sure that the current context is the cluster that the file is from, and that the file is up to date',
  commands: [['kubectl', 'config', 'current-context']],
};

export async function forecast(given: ExplainScope, request: DeletionRequest): Promise<Forecast> {
  const { objects, step, notes } = request;
  const known = await objectsAround(given, objects);
  // Even a SubjectAccessReview is a create.
  const pass = new ExplainPass({ ...given, known, readOnly: true });
  const trace = new Trace();
  const facts = new PassFacts(pass, trace);
  const roots = objects.map(summaryOf);
  const types = [...pass.types.values()];
  const cascade = await cascadeOf(
    roots.map((object) => ({ object, finalizers: object.finalizers, begins: true })),
    {
      index: known.index,
      types,
      readOwner: async (owner, namespace) =>
        facts.typeOf(kindKey(owner)) && facts.getMetadata(kindKey(owner), namespace, owner.name),
    },
  );
  const set = new DeletionSet(
    roots,
    cascade.deleted.map(({ object }) => object),
    (kind) => {
      const type = facts.typeOf(kind);
      return type && resourceName(type);
    },
  );
  const unlisted = unlistedKinds(given, known, set);
  const [{ hazards, findings, unsettled }, finalizers] = await Promise.all([
    foresee(facts, set, unlisted),
    finalizerUses(facts, set.objects),
  ]);
  if (given.reads?.signal?.aborted) throw new LingerError('cancelled', 'Cancelled.');
  const lacked = given.reads ? [] : await unseenInFile(facts, known, objects);
  const unseen = lacked.length > 0 ? lacked : await unseenContent(facts, set);
  const skipped = foldWithCommands(given, [
    ...(given.skipped ?? []),
    ...unseen,
    ...request.skipped,
    ...unlisted,
    ...trace.skipped.values(),
    ...unsettled,
  ]);
  const order = safeOrder(facts, set, hazards, step);
  const flags = given.reads?.cluster.contextFlags ?? [];
  return {
    verdict: verdictOf(findings, skipped),
    objects: objects.map(refOf),
    dependents: {
      ...summarizeCascade(cascade, [...unlisted, ...unseen], types, given.settings).dependents,
      when: 'now',
    },
    finalizers,
    findings: withUsableFixes(findings, given),
    order: [...(order.length > 0 && !given.reads ? [CHECK_CONTEXT] : []), ...order].map(
      ({ text, commands }) => ({
        text,
        commands: commands.map((command) => [
          ...command,
          ...(command[0] === 'helm' ? flags.map(forHelm) : flags),
        ]),
      }),
    ),
    notes,
    skipped,
  };
}

function verdictOf(findings: Finding[], skipped: Skipped[]): Forecast['verdict'] {
  const hangs = findings.filter(({ severity }) => severity === 'warning');
  if (hangs.some(({ confidence }) => confidence !== 'possible')) return 'would-hang';
  if (hangs.length > 0) return 'may-hang';
  return failedReads(skipped).length > 0 ? 'cannot-tell' : 'should-finish';
}

/** A file may lack the very objects that would hang, so finding none in it proves nothing. */
async function unseenInFile(
  facts: ClusterFacts,
  { dump }: KnownObjects,
  objects: KubeObject[],
): Promise<Skipped[]> {
  const namespaces = [...new Set(objects.map((object) => namespaceOf(refOf(object))))];
  const unlisted = namespaces.filter((namespace) => !dump?.hasAllKinds(namespace));
  // Each read adds the command that collects what it lacks.
  await Promise.all(namespaces.map((namespace) => facts.contents(namespace)));
  const reason = 'The file may lack objects that would be deleted too.';
  return unlisted.length > 0 ? [{ what: 'The rest of the deletion', reason, failed: true }] : [];
}

/** A Namespace or a CRD waits for its content, so the kinds that usually hang must have been seen, whatever kept them out. */
async function unseenContent(facts: ClusterFacts, set: DeletionSet): Promise<Skipped[]> {
  const namespaces = set.objects.filter((object) => kindKey(object) === 'Namespace').map(({ name }) => name);
  const checks = facts.kinds().map(async (kind) => {
    const type = facts.typeOf(kind);
    // A file gives no verbs.
    if (!type || (type.verbs.length > 0 && !type.verbs.includes('delete'))) return [];
    const isAtRisk = type.namespaced && (kind === 'Pod' || isCustomGroup(type.group));
    const places = set.find(KIND.crd, '', resourceName(type)) ? [''] : isAtRisk ? namespaces : [];
    const lists = await Promise.all(places.map((place) => facts.listSummaries(kind, place)));
    const isSeen = lists.every(({ complete, items }) => complete && items.every(({ uid }) => set.get(uid)));
    return isSeen ? [] : resourceName(type);
  });
  const unseen = (await Promise.all(checks)).flat().sort();
  const reason = `Any ${listNames(unseen)} would be deleted too, and could not be listed.`;
  return unseen.length > 0 ? [{ what: 'The rest of the deletion', reason, failed: true }] : [];
}

function forHelm(flag: string): string {
  const names: Record<string, string> = {
    '--context': '--kube-context',
    '--as': '--kube-as-user',
    '--as-group': '--kube-as-group',
  };
  return Object.hasOwn(names, flag) ? (names[flag] ?? flag) : flag;
}

/** The dependents of a namespaced object are in its namespace. Those of any other object can be anywhere. */
async function objectsAround(
  { known, reads, settings }: ExplainScope,
  objects: KubeObject[],
): Promise<KnownObjects> {
  const [first = '', ...others] = new Set(objects.map(({ metadata }) => metadata.namespace ?? ''));
  const namespace = others.length > 0 ? '' : first;
  if (known && (!reads || (known.synced && [namespace, ''].includes(known.namespace)))) return known;
  if (!reads) throw new Error('A scope has a cluster or a file.');
  const { cluster, signal } = reads;
  const inside = objects.map((object) =>
    kindKey(object) === 'Namespace' ? object.metadata.name : object.metadata.namespace,
  );
  return listAllKinds(cluster, {
    types: cluster.listable(settings).filter(({ kind }) => kind !== 'Event'),
    namespace,
    fallbackNamespace: inside.find(Boolean),
    signal,
    onTimeout: reads.markTimedOut.bind(reads),
  });
}

/** The kinds that could hold a part of the deletion, and were not listed. */
function unlistedKinds({ reads, settings }: ExplainScope, known: KnownObjects, set: DeletionSet): Skipped[] {
  const isNamespaced = set.roots.every(({ namespace }) => namespace);
  const irrelevant = (reads?.cluster.types ?? [])
    .filter(({ kind, namespaced }) => kind === 'Event' || (isNamespaced && !namespaced))
    .map(resourceName);
  return [...known.failed, ...(reads?.cluster.excluded(settings, known.namespace) ?? [])].filter(
    ({ what }) => !irrelevant.includes(what),
  );
}
