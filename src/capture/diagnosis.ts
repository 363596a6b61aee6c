// What a recording needs besides its history, so that a reader with no cluster reaches the same causes.
import { abortable } from '../async/clock.ts';
import { explainIfUnreadable, explainRef } from '../explain/explain-object.ts';
import { PassFacts } from '../explain/facts.ts';
import { finalizerInventory } from '../explain/finalizer-inventory.ts';
import { ExplainPass } from '../explain/pass.ts';
import { scan } from '../explain/scan.ts';
import type { scopeOfSource } from '../explain/scope.ts';
import { Trace } from '../explain/trace.ts';
import { showsControllerManager } from '../explain/unfinished-deletions.ts';
import { isExcludedKind } from '../kube/cluster.ts';
import { everyFinding } from '../model/causes.ts';
import { problemOf } from '../model/errors.ts';
import type { Finding } from '../model/findings.ts';
import { at, listAt } from '../model/json.ts';
import { groupOf, isCustomGroup, kindKey, type KubeObject, type ObjectRef } from '../model/objects.ts';
import type { Skipped } from '../model/skipped.ts';
import { DATA_KINDS, type Answer, type AnswerLine, type Question } from '../store/saved-answers.ts';
import { discoveredTypes, type Source } from '../watch/source.ts';
import { AnswerLog } from './answer-log.ts';

const TIMEOUT_MS = 30_000;
const MAX_NAMED_OBJECTS = 500;
export const UNFINISHED: Skipped = {
  what: 'Some of what explains the objects',
  reason: 'The recording ended before the cluster had answered, so Linger may not be able to tell a cause.',
};

type Scope = ReturnType<typeof scopeOfSource>;

export interface DiagnosisRequest {
  scopeWith: (signal: AbortSignal) => Scope;
  /** Whether the recording has the history of an object. */
  hasHistory: (uid: string) => boolean;
  /** Set to get `objects` too. `subject` is explained whatever its kind and state. */
  withObjects?: { subject?: ObjectRef };
  /** Ends the reads early. What has been answered until then is returned. */
  signal?: AbortSignal;
}

export interface Diagnosis {
  answers: AnswerLine[];
  /** The latest state of the subject and of what the causes name, so that each has a timeline. */
  objects: KubeObject[];
  skipped: Skipped[];
}

/** Explains the objects of a recording, and keeps what the rules were told. It makes no dry run and reads no log. */
export async function diagnose(source: Source, request: DiagnosisRequest): Promise<Diagnosis> {
  const { hasHistory, withObjects } = request;
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const signal = AbortSignal.any(request.signal ? [request.signal, timeout] : [timeout]);
  // An audit log or a dump has no answers to pass on.
  const types = discoveredTypes(source);
  const excluded = new Set(types?.filter((type) => isExcludedKind(type, source.settings)).map(kindKey));
  const log = new AnswerLog();
  const objects = new Map<string, KubeObject>();
  const scope: Scope = {
    ...request.scopeWith(signal),
    explanation: undefined,
    isSelected: ({ uid }) => hasHistory(uid) || objects.has(uid),
    onAnswer: (question, about, answer) => {
      const isInHistory = question === 'revisions' && hasHistory(about);
      const isExcluded = kindsIn(question, answer).some((kind) => excluded.has(kind));
      if (!signal.aborted && !isInHistory && !isExcluded) log.add(question, about, answer);
    },
  };
  const explainAll = async (): Promise<void> => {
    const subject = withObjects?.subject;
    const findings = (await Promise.all([whyUnreadable(scope, subject), findingsOf(scope, subject)])).flat();
    for (const object of withObjects ? await readNamed(scope, findings, subject) : [])
      if (!excluded.has(kindKey(object))) objects.set(object.metadata.uid, object);
    // The reader may count a wait as overdue sooner than the sender does.
    await findingsOf({ ...scope, settings: { ...scope.settings, stuckAfterSeconds: 0 } }, subject);
    await finalizerInventory(scope);
  };

  const cluster = { types, hasControllerManager: showsControllerManager(source) };
  log.add('cluster', '', { value: cluster, skipped: [] });
  const isFinished =
    source.status.state !== 'reconnecting' &&
    (await abortable(explainAll(), signal).then(
      () => true,
      (error: unknown) => {
        // The history is worth saving also when the cluster has stopped answering.
        if (!timeout.aborted && !request.signal?.aborted && !problemOf(error)) throw error;
        return false;
      },
    ));
  return {
    answers: types ? log.lines() : [],
    objects: [...objects.values()],
    skipped: isFinished ? [] : [UNFINISHED],
  };
}

/** Whether the answers hold objects that the rules read, which may be in any namespace. */
export function hasRelatedObjects({ answers }: Diagnosis): boolean {
  return answers.some(({ value }) => listAt(value, 'items').length > 0);
}

/** The kinds of which an answer has more than names. */
function kindsIn(question: Question, { value }: Answer): string[] {
  if (question === 'events') return ['Event'];
  const objects = question === 'list' ? listAt(value, 'items').slice(0, 1) : [value];
  return objects.filter((each) => at(each, 'metadata')).map((each) => kindKey(each as KubeObject));
}

async function findingsOf(scope: Scope, subject: ObjectRef | undefined): Promise<Finding[]> {
  const [{ terminating, warnings }, ofSubject] = await Promise.all([
    scan(scope),
    subject && scope.known.index.get(subject.uid) && explainRef(new ExplainPass(scope), subject),
  ]);
  return [...(ofSubject?.findings ?? []), ...terminating.flatMap(({ causes }) => causes), ...warnings];
}

/** The history still has an object whose conversion webhook has since failed, so only a new read shows that. */
async function whyUnreadable(scope: Scope, subject: ObjectRef | undefined): Promise<Finding[]> {
  const pass = new ExplainPass(scope);
  const waiting = scope.known.index.terminating().filter((object) => scope.isSelected?.(object));
  const custom = [...waiting, ...(subject ? [subject] : [])].filter(({ apiVersion }) =>
    isCustomGroup(groupOf(apiVersion)),
  );
  const explanations = await Promise.all(custom.map((object) => explainIfUnreadable(pass, object)));
  return explanations.flatMap((explanation) => explanation?.findings ?? []);
}

async function readNamed(
  scope: Scope,
  findings: Finding[],
  subject: ObjectRef | undefined,
): Promise<KubeObject[]> {
  const { index } = scope.known;
  const named = new Map<string, ObjectRef>(subject && index.get(subject.uid) && [[subject.uid, subject]]);
  for (const { object, evidence } of everyFinding(findings))
    for (const ref of [...evidence.map((each) => each.object), object]) if (ref) named.set(ref.uid, ref);
  // Thousands of objects may wait on one controller, and it is the controller that must fit.
  const waits = ({ uid }: ObjectRef): number => Number(index.get(uid)?.deletion !== undefined);
  const facts = new PassFacts(new ExplainPass(scope), new Trace());
  const read = async (ref: ObjectRef): Promise<KubeObject[]> => {
    const stored = index.get(ref.uid) && scope.known.latest?.(ref.uid);
    const object =
      stored?.partial === false ? stored.object : await facts.get(kindKey(ref), ref.namespace, ref.name);
    return object?.metadata.uid === ref.uid ? [object] : [];
  };
  const refs = [...named.values()]
    .filter((ref) => !DATA_KINDS.includes(kindKey(ref)))
    .sort((a, b) => waits(a) - waits(b))
    .slice(0, MAX_NAMED_OBJECTS);
  return (await Promise.all(refs.map(read))).flat();
}
