// The one `scan`, for the CLI, the editor and recordings.
import type { Finding } from '../model/findings.ts';
import { isStuck, labelOf, toRef, type Deletion, type ObjectRef } from '../model/objects.ts';
import { foldSkipped, type Skipped } from '../model/skipped.ts';
import type { KnownObjects } from '../watch/list-all-kinds.ts';
import { explainLive, explainRef } from './explain-object.ts';
import { ExplainPass } from './pass.ts';
import type { ExplainScope } from './scope.ts';
import { Trace } from './trace.ts';

export interface TerminatingObject {
  object: ObjectRef;
  finalizers: readonly string[];
  deletion: Deletion;
  stuck: boolean;
  causes: Finding[];
}

export interface ScanAnswer {
  /** The oldest deletion comes first. */
  terminating: TerminatingObject[];
  /** Warnings and hints. */
  warnings: Finding[];
  skipped: Skipped[];
}

/** Explains every terminating object that the scope knows of. It makes no dry run. */
export async function scan(scope: ExplainScope & { known: KnownObjects }): Promise<ScanAnswer> {
  const { known, now, settings, reads } = scope;
  const pass = new ExplainPass(scope);
  const skipped = [...(scope.skipped ?? [])];
  const deleted = known.index
    .terminating()
    .flatMap((object) => (object.deletion ? { ...object, deletion: object.deletion } : []))
    .sort((a, b) => a.deletion.requested - b.deletion.requested || labelOf(a).localeCompare(labelOf(b)));

  const explainDeleted = async (object: (typeof deleted)[number]): Promise<TerminatingObject[]> => {
    const trace = new Trace();
    const cached = scope.explanation?.(object.uid);
    const explanation = cached ?? (await explainRef(pass, object, trace));
    skipped.push(...(cached?.skipped ?? trace.skipped.values()));
    // An object that went while the scan ran is no longer waiting.
    if (!explanation) return [];
    const { finalizers, deletion } = object;
    const stuck = isStuck(deletion, now, settings.stuckAfterSeconds);
    return [{ object: toRef(object), finalizers, deletion, stuck, causes: explanation.findings }];
  };
  const trace = new Trace();
  const [terminating, live] = await Promise.all([
    Promise.all(deleted.map(explainDeleted)),
    Promise.all(oneLiveObjectPerNamespace(known).map((object) => explainLive(pass, object, trace))),
  ]);
  return {
    terminating: terminating.flat(),
    warnings: [...live.flatMap(({ findings }) => findings), ...scope.warnings()],
    skipped: foldSkipped([
      ...skipped,
      ...trace.skipped.values(),
      ...known.failed,
      ...(reads?.cluster.excluded(settings, known.namespace) ?? []),
    ]),
  };
}

/** One is enough to show that its namespace is gone. With no list of namespaces, each would cost a request. */
function oneLiveObjectPerNamespace({ index, namespace, failed }: KnownObjects): ObjectRef[] {
  if (!namespace && failed.some(({ what }) => what === 'namespaces')) return [];
  const byNamespace = new Map<string, ObjectRef>();
  for (const object of index.all())
    if (!object.deletion && object.kind !== 'Event') byNamespace.set(object.namespace, object);
  return [...byNamespace.values()].map(toRef);
}
