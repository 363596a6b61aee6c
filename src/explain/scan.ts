// The one `scan`, for the CLI, the editor and recordings.
import { byObject, oncePerName } from '../model/causes.ts';
import type { Finding } from '../model/findings.ts';
import { isStuck, kindKey, labelOf, toRef, type Deletion, type ObjectRef } from '../model/objects.ts';
import { isOverdue } from '../model/readiness.ts';
import type { Skipped } from '../model/skipped.ts';
import { isAbsent } from '../rules/controller/live-report.ts';
import type { KnownObjects } from '../watch/list-all-kinds.ts';
import type { IndexedObject, NotReadyObject } from '../watch/object-index.ts';
import { foldWithCommands } from './collect-commands.ts';
import { explainRef, liveWarnings } from './explain-object.ts';
import { judgeDeletion } from './judge-deletion.ts';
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

/** Explains every terminating object that the scope knows of, and every custom resource that it knows to be not ready. It makes no dry run. */
export async function scan(scope: ExplainScope & { known: KnownObjects }): Promise<ScanAnswer> {
  const { known, settings, reads } = scope;
  const pass = new ExplainPass(scope);
  const trace = new Trace();
  const isSelected = (object?: ObjectRef): boolean => !object || (scope.isSelected?.(object) ?? true);
  const deleted = known.index.terminating().filter(isSelected);
  const unready = known.index.notReady(pass.types.values()).filter(isSelected);
  const [{ terminating, skipped }, notReady, live] = await Promise.all([
    explainDeletions(pass, deleted),
    notReadyFindings(pass, known, unready, trace),
    Promise.all(
      oneLiveObjectPerNamespace(known, isSelected).map((object) => liveWarnings(pass, object, trace)),
    ),
  ]);
  return {
    terminating,
    warnings: [
      ...live.flat(),
      ...notReady,
      ...oncePerName(scope.warnings().filter(({ object }) => isSelected(object))),
    ],
    skipped: foldWithCommands(scope, [
      ...(known.dump?.doubtAbout([...deleted, ...unready], settings) ?? []),
      ...(scope.skipped ?? []),
      ...skipped,
      ...trace.skipped.values(),
      ...known.failed,
      ...(reads?.cluster.excluded(settings, known.namespace) ?? []),
    ]),
  };
}

export async function explainDeletions(
  pass: ExplainPass,
  objects: IndexedObject[],
): Promise<Omit<ScanAnswer, 'warnings'>> {
  const { scope } = pass;
  const { now, settings } = scope;
  const skipped: Skipped[] = [];
  const deleted = objects
    .flatMap((object) => (object.deletion ? { ...object, deletion: object.deletion } : []))
    .sort(byDeletion);

  const explainDeleted = async (object: (typeof deleted)[number]): Promise<TerminatingObject[]> => {
    const trace = new Trace();
    const cached = scope.explanation?.(object.uid);
    const explanation = cached ?? (await explainRef(pass, object, trace));
    skipped.push(...(cached?.skipped ?? trace.skipped.values()));
    // An object that went while the scan ran is no longer waiting.
    if (!explanation) return [];
    const { finalizers, uid } = object;
    const deletion = judgeDeletion(object.deletion, scope.waitsInEnvtest?.(uid), explanation.findings);
    const stuck = isStuck(deletion, now, settings);
    return [{ object: toRef(object), finalizers, deletion, stuck, causes: explanation.findings }];
  };
  return { terminating: (await Promise.all(deleted.map(explainDeleted))).flat(), skipped };
}

export function byDeletion(a: IndexedObject, b: IndexedObject): number {
  return (a.deletion?.requested ?? 0) - (b.deletion?.requested ?? 0) || labelOf(a).localeCompare(labelOf(b));
}

/** A cluster always has some objects that are not ready, so each is only a hint unless its controller is down or missing. */
async function notReadyFindings(
  pass: ExplainPass,
  { index }: KnownObjects,
  unready: NotReadyObject[],
  trace: Trace,
): Promise<Finding[]> {
  const { now, settings } = pass.scope;
  const explain = async (object: ObjectRef): Promise<Finding[]> =>
    ((await explainRef(pass, object, trace))?.findings ?? [])
      .filter(({ severity }) => severity === 'cause')
      .map((finding) => ({ ...finding, severity: finding.causes?.some(isAbsent) ? 'warning' : 'hint' }));
  const overdue = unready.filter(({ notReady }) => isOverdue(notReady, now, settings));
  const byKind = [...Map.groupBy(overdue, kindKey)].map(async ([kind, objects]) => {
    const [first = []] = await Promise.all(objects.slice(0, 1).map(explain));
    // If no object of a kind has a status, one of them shows whether that is normal.
    const isNormal =
      first.length === 0 &&
      index.countReporting(kind) === 0 &&
      objects.every(({ notReady }) => notReady.shownBy === 'no status');
    return [first, ...(isNormal ? [] : await Promise.all(objects.slice(1).map(explain)))].flat();
  });
  return (await Promise.all(byKind)).flat().sort(byObject);
}

/** One is enough to show that its namespace is gone. With no list of namespaces, each would cost a request. */
function oneLiveObjectPerNamespace(
  { index, namespace, failed }: KnownObjects,
  isSelected: (object: ObjectRef) => boolean,
): ObjectRef[] {
  if (!namespace && failed.some(({ what }) => what === 'namespaces')) return [];
  const byNamespace = new Map<string, ObjectRef>();
  for (const object of [...index.all()].reverse())
    if (
      !object.deletion &&
      object.kind !== 'Event' &&
      !byNamespace.has(object.namespace) &&
      isSelected(object)
    )
      byNamespace.set(object.namespace, object);
  return [...byNamespace.values()].map(toRef);
}
