import type { Condition } from '../../model/conditions.ts';
import { compareConfidence, lessSureOf } from '../../model/confidence.ts';
import type { Confidence, Finding, Fix } from '../../model/findings.ts';
import { labelOf, refOf, type ObjectRef } from '../../model/objects.ts';
import { uniqueBy } from '../../model/unique.ts';
import { shorten } from '../../text/format.ts';
import type { FinalizerContext, RefContext } from '../cause-context.ts';
import type { Controller } from '../controller/controller.ts';
import { controllerOf, isBuiltInFinalizer } from '../controller/identify.ts';
import { isOwn, signalsOf, type Signal } from '../controller/signals.ts';
import { MIN_CONFLICTS, saysDeletion, saysOperationFailed, saysSuccess } from '../controller/wording.ts';
import { logFixes } from '../controller/workloads.ts';
import type { Rule } from '../rule.ts';
import { cause, quoteCondition } from '../shared/finding-parts.ts';
import { acceptsNothing, isTerminating } from '../shared/terminating-namespace.ts';

const ID = 'cleanup-failing';

export const cleanupFailing: Rule = {
  id: ID,
  group: 'controller',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'The controller reports that its cleanup fails.',
  explanation: [
    'A condition, an error field in the status, a Warning Event or the log of the controller reports a failure. The finding quotes the error. If the error names a webhook or a missing permission, Linger shows that cause below the finding. Under `linger run`, the log is the output of the command, and an error that only reports an injected fault does not count.',
    `These are not failures: a state such as \`Terminating\` or \`Deleting\`, a wait that is reported as a Warning, fewer than ${MIN_CONFLICTS} conflicts, and what another component reports, such as a policy scanner.`,
    'The finding is `confirmed` if the controller of this finalizer says that a deletion failed, and `likely` for its other errors. It is `possible` if the error is older than the deletion, if it only describes the health of the object, or if Linger cannot tell who reported it.',
  ],
  fix: 'Fix the problem that the error describes. The controller retries by itself.',
  causes: { controllerFault: check, isGuess: ({ confidence }) => confidence === 'possible' },
};

/** A controller that has reported a further step this long after an error has got past the error. */
const OVERCOME_MS = 60_000;

/** The failures that the controller has not got past, the most certain first. */
export async function failuresOf(
  context: FinalizerContext,
): Promise<(Signal & { confidence: Confidence })[]> {
  const [controller, signals] = await Promise.all([controllerOf(context), signalsOf(context)]);
  // What a controller said before the deletion is not the cause if it has gone down since.
  const onlyCurrent = controller.state === 'down' || isBuiltInFinalizer(context);
  const isUnderWay = signals.some(
    (signal) => isOwn(signal) && signal.current && signal.meaning === 'ongoing',
  );
  return signals
    .filter((signal) => signal.from !== 'other' && isFailure(signal) && !isOvercome(signal, signals))
    .filter((signal) => (signal.current || !onlyCurrent) && !(isUnderWay && isSymptom(signal)))
    .map((signal) => ({ ...signal, confidence: confidenceIn(signal, controller) }))
    .sort((a, b) => compareConfidence(a.confidence, b.confidence));
}

async function check(context: FinalizerContext): Promise<Finding[]> {
  const { facts, finalizer } = context;
  const [controller, failures] = await Promise.all([controllerOf(context), failuresOf(context)]);
  const [first] = failures;
  if (!first) return [];

  const saferWay = context.catalogEntry?.saferWay;
  const causes = (await context.explainError(first.message)).map((each) => ({
    ...each,
    confidence: lessSureOf(each.confidence, first.confidence),
  }));
  const missing = await missingReference(context, first.message);
  const workload = controller.workload && refOf(controller.workload);
  const fixes: Fix[] = [
    {
      text: missing
        ? await restoreAdvice(context, missing)
        : first.meaning === 'conflict'
          ? 'Find out who else writes this object all the time, or why the controller writes from a stale copy'
          : 'Fix the problem that the error describes. The controller retries by itself',
    },
    ...(controller.workload ? await logFixes(facts, controller.workload) : []),
    ...(saferWay ? [{ text: saferWay }] : []),
  ];
  const fails = first.confidence === 'possible' ? 'may be failing' : 'fails';
  return [
    cause(context, {
      rule: ID,
      verdict: { words: 'cleanup fails', subject: first.reason },
      message: `Cleanup for ${finalizer} ${fails} (${shorten(first.reason, 60)})`,
      confidence: first.confidence,
      evidence: [
        ...uniqueBy(failures, ({ source, reason }) => `${source} ${reason}`)
          .slice(0, 4)
          .map(({ evidence }) => evidence),
        ...(first.current ? [] : [{ text: 'That was reported before the deletion, and may be out of date' }]),
        ...(isOwn(first)
          ? []
          : [{ text: 'Linger cannot tell whether the controller of this finalizer reported that' }]),
        ...(isSymptom(first) ? [{ text: 'That may be only an effect of the deletion' }] : []),
        ...(missing ? [{ text: `${labelOf(missing)} does not exist` }] : []),
        ...(workload && controller.state === 'running' && controller.confidence !== 'possible'
          ? [{ text: `${labelOf(workload)} is running`, object: workload }]
          : []),
      ],
      fixes,
      ...(causes.length > 0 && { causes }),
    }),
  ];
}

function isFailure({ meaning, count }: Signal): boolean {
  return meaning === 'failure' || (meaning === 'conflict' && count >= MIN_CONFLICTS);
}

function isSymptom({ source, meaning, reason, message }: Signal): boolean {
  return source !== 'log' && meaning === 'failure' && !saysOperationFailed(`${reason}: ${message}`);
}

/** An Event stays for an hour, while a condition changes once the error has passed. */
function isOvercome({ source, time = 0 }: Signal, signals: Signal[]): boolean {
  const isLaterStep = (other: Signal): boolean =>
    isOwn(other) &&
    (other.meaning === 'ongoing' ||
      (other.meaning === 'other' && saysSuccess(`${other.reason}: ${other.message}`))) &&
    (other.time ?? 0) > time + OVERCOME_MS;
  return source === 'event' && signals.some(isLaterStep);
}

function confidenceIn(signal: Signal, controller: Controller): Confidence {
  if (!signal.current || !isOwn(signal) || isSymptom(signal)) return 'possible';
  if (signal.source === 'log') return lessSureOf(controller.confidence, 'likely');
  const isAbsent =
    controller.state === 'down' || (controller.state === 'missing' && controller.confidence !== 'possible');
  const isAboutCleanup = signal.meaning === 'failure' && saysDeletion(`${signal.reason} ${signal.message}`);
  return signal.from === 'finalizer' && isAboutCleanup && !isAbsent ? 'confirmed' : 'likely';
}

/** For a Namespace that has no objects left, but whose condition reports a failure. */
export function namespaceCleanupFailing(context: RefContext, condition: Condition): Finding {
  const message = 'The namespace controller cannot delete its content';
  return cause(context, {
    rule: ID,
    verdict: { words: 'cannot delete content', subject: condition.reason },
    message,
    confidence: 'confirmed',
    evidence: [quoteCondition(condition)],
  });
}

type Reference = Pick<ObjectRef, 'kind' | 'namespace' | 'name'>;

/** Checks an error such as `Secret "creds" not found` against the cluster. */
async function missingReference(
  { facts, ref }: FinalizerContext,
  message: string,
): Promise<Reference | undefined> {
  const [, word = '', path = ''] = /(\w+) \\?"([\w./-]+)\\?" not found/.exec(message) ?? [];
  const kind = ['Secret', 'ConfigMap', 'ServiceAccount', 'PersistentVolume'].find(
    (each) => each.toLowerCase() === word.toLowerCase().replace(/s$/, ''),
  );
  if (!kind) return undefined;
  const [name = '', home = ref.namespace] = path.split('/').reverse();
  const namespace = kind === 'PersistentVolume' ? '' : home;
  if (kind !== 'PersistentVolume' && !namespace) return undefined;
  return (await facts.getMetadata(kind, namespace, name)) === null ? { kind, namespace, name } : undefined;
}

async function restoreAdvice({ facts }: FinalizerContext, missing: Reference): Promise<string> {
  return (await isTerminating(facts, missing.namespace))
    ? `The cleanup needs ${labelOf(missing)}, which cannot be restored (${acceptsNothing(missing.namespace)}). Point the controller at a copy in another namespace, or do the cleanup by hand`
    : `Restore ${labelOf(missing)}, which the cleanup needs`;
}
