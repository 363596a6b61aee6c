import { LingerError } from '../../model/errors.ts';
import { allFinalizers } from '../../model/finalizers.ts';
import { knownCause } from '../../model/fixes.ts';
import { labelOf, toRef, type ObjectRef } from '../../model/objects.ts';
import type { WritesApi } from '../../protocol/writes.ts';
import { journalPath, readJournal } from '../../store/journal.ts';
import type { Source } from '../../watch/source.ts';
import { performWrite } from '../../writes/perform.ts';
import { planKubectl, planWrite } from '../../writes/plan.ts';
import { Target, type Writing } from '../../writes/target.ts';
import type { Host } from '../host.ts';

/** Throws for a file, and for a cluster that is not connected. */
export function writingTo(source: Source, kubeconfig?: string): Writing {
  const { cluster, status } = source;
  if (!cluster) {
    throw new LingerError(
      'refused',
      `"${status.name}" is not a connected cluster, and a recording or an audit log cannot be changed. Connect to the cluster first.`,
    );
  }
  return {
    cluster,
    kubeconfig,
    get settings() {
      return source.settings;
    },
  };
}

/** Turns a throw into a rejection, as every method's caller expects. */
export function settled<Result>(run: () => Result): Promise<Result> {
  return Promise.resolve().then(run);
}

export function createWritesApi(host: Host): WritesApi {
  return {
    async planWrite({ source: id, request: asked, kubeconfig }, signal) {
      const source = host.source(id);
      const plan = await planWrite(writingTo(source, kubeconfig), asked, signal);
      const { request, basis } = plan;
      if (!basis.terminating || request.action === 'restore-value') return plan;
      const findings = source.explanation(request.object.uid)?.findings ?? [];
      return { ...plan, cause: knownCause(findings, request) };
    },

    performWrite: async ({ source, plan }) => performWrite(writingTo(host.source(source)), plan),

    planKubectl: async ({ source, request, kubeconfig }, signal) =>
      planKubectl(writingTo(host.source(source), kubeconfig), request, signal),

    async currentFinalizers({ source, object: ref }, signal) {
      const target = await Target.of(writingTo(host.source(source)).cluster, ref, signal);
      const object = await target.read(signal);
      if (object?.metadata.uid !== ref.uid)
        throw new LingerError('not-found', `${labelOf(ref)} no longer exists.`);
      return {
        terminating: object.metadata.deletionTimestamp !== undefined,
        finalizers: allFinalizers(object),
      };
    },

    pendingFinalizers: ({ source, uids }) =>
      settled(() => {
        const wanted = uids && new Set(uids);
        const holding = new Map<string, ObjectRef[]>();
        for (const object of host.source(source).index.terminating()) {
          if (wanted && !wanted.has(object.uid)) continue;
          for (const finalizer of new Set(object.finalizers)) {
            if (!holding.has(finalizer)) holding.set(finalizer, []);
            holding.get(finalizer)?.push(toRef(object));
          }
        }
        return [...holding]
          .map(([finalizer, objects]) => ({ finalizer, objects }))
          .sort((a, b) => b.objects.length - a.objects.length);
      }),

    knownFindings: ({ source: id, uid }) =>
      settled(() => {
        const source = host.source(id);
        return [...(source.explanation(uid)?.findings ?? []), ...source.warnings(uid)];
      }),

    journal: ({ source }) =>
      settled(() => {
        const { id } = writingTo(host.source(source)).cluster;
        return { path: journalPath(id), entries: readJournal(id) };
      }),
  };
}
