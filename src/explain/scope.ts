import type { Cluster } from '../kube/cluster.ts';
import type { Explanation, Finding } from '../model/findings.ts';
import type { Row } from '../model/history.ts';
import { apiVersionOf, type ObjectRef, type ResourceType } from '../model/objects.ts';
import type { KindSchema } from '../model/schema.ts';
import { isReadOnly, type Settings } from '../model/settings.ts';
import { skippedForError, type Skipped } from '../model/skipped.ts';
import type { RowOutline } from '../store/history.ts';
import { runRowsOf } from '../store/run-rows.ts';
import type { Answer, Question } from '../store/saved-answers.ts';
import { waitsInEnvtest } from '../watch/envtest-effects.ts';
import type { KnownObjects } from '../watch/list-all-kinds.ts';
import type { Source } from '../watch/source.ts';
import { DryRunResults } from './dry-run-results.ts';
import { LogResults } from './log-results.ts';
import { Reads } from './reads.ts';
import type { Trace } from './trace.ts';

const MAX_ROWS = 50;

/** What `why` and `scan` work on, at one moment: a bare connection, a watched cluster or a file. */
export interface ExplainScope {
  /** By the server's clock, or the time at which the file ends. */
  now: number;
  settings: Settings;
  readOnly: boolean;
  /** Undefined for a file. */
  reads: Reads | undefined;
  /** Undefined where nothing has been listed. */
  known: KnownObjects | undefined;
  dryRuns: DryRunResults;
  logs: LogResults;
  /** What could not be read while the scope was made, besides the kinds in `known.failed`. */
  skipped?: Skipped[];
  /** Whether `scan` reports on an object. The rules read the others too. Missing if it reports on all. */
  isSelected?(object: ObjectRef): boolean;
  /** The warnings that have been found so far, for one object or for all. */
  warnings(uid?: string): Finding[];
  waitsInEnvtest?(uid: string): boolean;
  /** An explanation that is already at hand, and up to date. */
  explanation?: (uid: string) => Explanation | undefined;
  /** Gets what the rules are told, to save it in a recording. */
  onAnswer?: (question: Question, about: string, answer: Answer) => void;
}

export function scopeOfCluster(
  cluster: Cluster,
  settings: Settings,
  signal?: AbortSignal,
): ExplainScope & { reads: Reads } {
  return {
    now: cluster.client.now(),
    settings,
    readOnly: isReadOnly(settings, cluster.client.context),
    reads: new Reads(cluster, signal),
    known: undefined,
    dryRuns: new DryRunResults(),
    logs: new LogResults(),
    warnings: () => [],
  };
}

export function scopeOfSource(
  source: Source,
  reads: Reads | undefined,
  dryRuns: DryRunResults,
  logs: LogResults,
): ExplainScope & { known: KnownObjects } {
  const { namespace, skipped, synced, readOnly } = source.status;
  const { history, dump, saved } = source;
  return {
    now: source.now(),
    settings: source.settings,
    readOnly,
    reads,
    known: {
      index: source.index,
      namespace,
      failed: dump?.faults ?? skipped,
      dump,
      saved,
      run: source.status.run && runRowsOf(history, source.status.run),
      synced: synced && reads !== undefined,
      latest: (uid) => history.latest(uid),
      events: (uid) => {
        const ids = lastRows(history, uid, ['event']).map(({ id }) => id);
        return history
          .rows(ids)
          .map(({ id, time, writer }) => ({ time, writer, detail: history.detail(id) }));
      },
      revisions: (uid) =>
        lastRows(history, uid, ['listed', 'created', 'changed']).flatMap(({ id, time }) => {
          const revision = history.revision(id);
          return revision && !revision.partial ? { object: revision.object, time } : [];
        }),
    },
    dryRuns,
    logs,
    skipped: dump?.limits(),
    warnings: (uid) => source.warnings(uid),
    waitsInEnvtest: (uid) => waitsInEnvtest(source, uid),
  };
}

/** If it cannot be read, `what` is listed as not checked. */
export async function readSchema(
  { reads, known }: ExplainScope,
  type: ResourceType,
  what: string,
  trace: Trace,
): Promise<KindSchema | undefined> {
  if (!reads) return known?.dump?.schemaOf({ apiVersion: apiVersionOf(type), kind: type.kind });
  return reads.schema(type).catch((error: unknown) => {
    trace.skip(skippedForError(what, error));
    return undefined;
  });
}

function lastRows(history: Source['history'], uid: string, types: Row['type'][]): RowOutline[] {
  const object = history.object(uid);
  const rows = object ? history.outline({ scope: 'object', object }) : [];
  return rows.filter(({ type }) => types.includes(type)).slice(-MAX_ROWS);
}
