// The one `why`, for the CLI, the editor and recordings.
import { typeOf } from '../kube/discovery.ts';
import { LingerError, messageOf, problemOf } from '../model/errors.ts';
import type { Explanation, Finding, ObjectState } from '../model/findings.ts';
import {
  deletionOf,
  kindKey,
  labelOf,
  toRef,
  type KubeObject,
  type ObjectRef,
  type ResourceType,
} from '../model/objects.ts';
import { skippedForError, type Skipped } from '../model/skipped.ts';
import { capitalize } from '../text/format.ts';
import { READ_TIMEOUT_MS } from '../watch/list-all-kinds.ts';
import { foldWithCommands } from './collect-commands.ts';
import type { DryRunRemoval } from './dry-run-results.ts';
import { explainObject, explainUnreadable } from './explain-object.ts';
import { PassFacts } from './facts.ts';
import { findOriginal } from './find-original.ts';
import { judgeDeletion } from './judge-deletion.ts';
import { checkObjects } from './object-warnings.ts';
import { ExplainPass } from './pass.ts';
import type { ExplainScope } from './scope.ts';
import { Trace } from './trace.ts';

export interface WhyQuery {
  /** With an empty UID, whichever object has the name. */
  object: ObjectRef;
  /** To read the object in one version of its kind. The default is the server's preferred one. */
  type?: ResourceType;
  /** Given to have each removal tried as a dry run. A read-only context ignores it. */
  dryRun?: DryRunRemoval;
}

/** The object's causes, then its warnings. */
export interface WhyAnswer extends Explanation, ObjectState {
  /** Watching terminating objects would not find these causes: the object is live, or cannot be read. */
  needsOwnRead?: boolean;
}

export async function why(scope: ExplainScope, query: WhyQuery): Promise<WhyAnswer> {
  const { reads, readOnly, dryRuns } = scope;
  const dryRun =
    reads && !readOnly && query.dryRun && dryRuns.runner(query.dryRun, reads.cluster, reads.signal);
  const pass = new ExplainPass(scope, {
    dryRun: dryRun || undefined,
    searchLog: reads && scope.logs.searcher(reads.cluster, reads.signal),
  });
  const type = query.type ?? (reads && typeOf(reads.cluster.types, query.object));
  const trace = new Trace();

  let object: KubeObject | undefined;
  try {
    object = await readObject(pass, query.object, type, trace);
  } catch (error) {
    const explanation = await explainUnreadable(pass, query.object, messageOf(error), trace);
    if (explanation) return { ...explanation, state: 'unreadable', needsOwnRead: true };
    object = problemOf(error) === 'cancelled' ? undefined : lastSeen(scope, query.object);
    if (!object) throw error;
    trace.skip({
      ...skippedForError('The current state of the object', error),
      reason: `This answer is about the last revision that Linger saw. ${messageOf(error)}`,
    });
  }
  if (!object)
    return {
      object: toRef(query.object),
      findings: scope.warnings(query.object.uid),
      skipped: [],
      state: 'gone',
    };

  const original = reads && (await findOriginal(reads, object, trace));
  if (original) return why(scope, { object: original, dryRun: query.dryRun });

  const [explanation, warnings] = await Promise.all([
    explainObject(pass, object, trace),
    warningsOf(scope, object, type, trace),
  ]);
  if (reads?.signal?.aborted) throw new LingerError('cancelled', 'Cancelled.');
  dryRuns.review(explanation.findings);
  const isCause = ({ rule, finalizer, message }: Finding): boolean =>
    explanation.findings.some(
      (cause) =>
        cause.rule === rule && (cause.finalizer === finalizer || cause.message === capitalize(message)),
    );
  const deletion = deletionOf(object.metadata);
  return {
    ...explanation,
    findings: [...explanation.findings, ...warnings.filter((warning) => !isCause(warning))],
    skipped: foldWithCommands(scope, [...trace.skipped.values(), ...limitsOfFile(scope, object)]),
    state: 'exists',
    metadata: object.metadata,
    deletion:
      deletion && judgeDeletion(deletion, scope.waitsInEnvtest?.(object.metadata.uid), explanation.findings),
    needsOwnRead: !object.metadata.deletionTimestamp && explanation.findings.length > 0,
  };
}

/** Undefined when the object is gone. It rejects when that cannot be told. */
async function readObject(
  pass: ExplainPass,
  ref: ObjectRef,
  type: ResourceType | undefined,
  trace: Trace,
): Promise<KubeObject | undefined> {
  const { reads, known } = pass.scope;
  if (!reads) {
    const isNamed = ({ namespace, name }: ObjectRef): boolean =>
      namespace === ref.namespace && name === ref.name;
    const found = ref.uid ? ref : known?.index.ofKind(kindKey(ref)).find(isNamed);
    return found && new PassFacts(pass, trace).objectOf(found);
  }
  if (!type) {
    const failure = reads.cluster.discoveryFailureOf(kindKey(ref));
    if (failure) throw new LingerError('api', `${labelOf(ref)} cannot be read. ${failure.reason}`);
    return undefined;
  }
  // With a stored revision to fall back on, a server that does not answer is not worth the full wait.
  const options = { signal: reads.signal, timeoutMs: known && READ_TIMEOUT_MS };
  const object = await reads.cluster.client.get(type, ref.namespace, ref.name, options);
  return ref.uid === '' || object?.metadata.uid === ref.uid ? object : undefined;
}

/** What is true of the whole file limits the answer about any object in it. */
function limitsOfFile(
  { reads, known, skipped = [], settings }: ExplainScope,
  { metadata }: KubeObject,
): Skipped[] {
  if (reads || !known) return [];
  const indexed = known.index.get(metadata.uid);
  const doubt = indexed && known.dump?.doubtAbout([indexed], settings);
  return [...known.failed, ...skipped, ...(doubt ?? [])];
}

function lastSeen({ known }: ExplainScope, { uid }: ObjectRef): KubeObject | undefined {
  return known?.index.get(uid) && known.latest?.(uid)?.object;
}

/** A history that holds the full object has checked it already, and knows more: it saw the writes. */
async function warningsOf(
  scope: ExplainScope,
  object: KubeObject,
  type: ResourceType | undefined,
  trace: Trace,
): Promise<Finding[]> {
  const { uid } = object.metadata;
  const known = scope.warnings(uid);
  if (!type || scope.known?.latest?.(uid)?.partial === false) return known;
  const found = await checkObjects(scope, { type, objects: [object], partial: false }, trace);
  const isNew = ({ rule, field, finalizer }: Finding): boolean =>
    !known.some((other) => other.rule === rule && other.field === field && other.finalizer === finalizer);
  return [...known, ...found.filter(isNew)];
}
