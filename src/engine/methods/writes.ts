import { explainFailedWrites } from '../../explain/failed-writes.ts';
import type { WritesApi } from '../../protocol/writes.ts';
import { journalPath, readJournal } from '../../store/journal.ts';
import { planTogether } from '../../writes/dependents.ts';
import { destinationOf, type WriteDestination } from '../../writes/destination.ts';
import { currentFinalizers, pendingFinalizers } from '../../writes/finalizer-choices.ts';
import { performWrite } from '../../writes/perform.ts';
import { checkWrite, planKubectl, planWrite } from '../../writes/plan.ts';
import type { Host } from '../host.ts';

export function writeMethods(host: Host): WritesApi {
  const to = (source: string): WriteDestination => destinationOf(host.get(source));
  return {
    planWrite: async ({ source, request }, signal) => planWrite(to(source), request, signal),
    checkWrite: async ({ source, request }, signal) => checkWrite(to(source), request, signal),
    planTogether: async ({ source, plans }, signal) => planTogether(to(source), plans, signal),
    performWrite: async ({ source, plan }) => performWrite(to(source), plan),
    explainFailedWrites: async ({ source, failed }, signal) =>
      explainFailedWrites(host.get(source).causes.scope(signal), failed),
    planKubectl: async ({ source, request }, signal) => planKubectl(to(source), request, signal),
    currentFinalizers: async ({ source, object }, signal) =>
      currentFinalizers(to(source).cluster, object, signal),
    pendingFinalizers: async ({ source, uids }) => pendingFinalizers(host.get(source).source, uids),
    knownFindings: async ({ source: id, uid }) => {
      const { source, causes } = host.get(id);
      return [...(causes.of(uid)?.findings ?? []), ...source.warnings(uid)];
    },
    journal: async ({ source }) => {
      const { id } = to(source).cluster;
      return { path: journalPath(id), entries: readJournal(id) };
    },
  };
}
