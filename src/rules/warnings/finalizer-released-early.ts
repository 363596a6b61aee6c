import { conditionsOf, isBadWhenTrue } from '../../model/conditions.ts';
import type { Finding } from '../../model/findings.ts';
import { numberAt, textAt } from '../../model/json.ts';
import { deletionOf, refOf, timeOf, type KubeObject } from '../../model/objects.ts';
import { fieldOwners, finalizerOwners, mayBeController } from '../../model/ownership.ts';
import { INJECTED } from '../../model/run.ts';
import { isGenericManager } from '../controller/managers.ts';
import { containsName, domainOf, mentionsProduct } from '../controller/names.ts';
import { saysConflict, saysDeletion, saysOperationFailed, saysWait } from '../controller/wording.ts';
import type { Rule } from '../rule.ts';
import { isOperatorOnClientLibrary } from '../shared/audited-request.ts';
import { quote, quoteCondition } from '../shared/finding-parts.ts';
import { CUT } from '../shared/injected.ts';
import type { ReleaseInput } from '../warning-inputs.ts';

const ID = 'finalizer-released-early';

export const finalizerReleasedEarly: Rule = {
  id: ID,
  group: 'writes',
  severity: 'warning',
  otherSeverities: ['hint'],
  lasts: 'until-fixed',
  summary: 'A finalizer was removed while its cleanup was still failing.',
  explanation: [
    'The controller reported that its cleanup failed, in a Warning Event or a condition, and its finalizer went within a second. What the cleanup should have deleted may still exist.',
    'A retry that succeeds at once and says nothing looks the same. So this is a warning only if the controller says that it gives up, or if its only report is one Event about an error that a retry does not cure, such as a denied permission. Otherwise it is a hint.',
    'Linger does not report a controller that repeated the failure, since that one retries. It also does not report a removal by a person, if `linger run` or an audit log names one. Under `linger run` it does not report a cut connection, which may be an injected fault.',
  ],
  fix: 'Return the error of the cleanup, and keep the finalizer until the cleanup has succeeded. Check what was left behind.',
  warnings: { release: check, savesHints: true },
};

/** A failure this close to the removal left little time for a retry. */
const SAME_RECONCILE_MS = 1000;
const KUBERNETES_FINALIZER = /^(foregroundDeletion|orphan|(batch\.)?kubernetes\.io\/.*)$/;
const GIVES_UP =
  /\b(giv(es|ing) up|gave up|(remov|releas|proceed|continu)(ing|ed)\b.{0,40}\b(anyway|regardless)|abandon(ing|ed)|skipping (the )?(clean|delet)\w*)/i;
/** A controller that gives up removes the finalizer in the same reconcile or the next. */
const GIVE_UP_MS = 10_000;
const LASTING_ERROR =
  /forbidden|denied|unauthori[sz]ed|not authorized|not permitted|not ?empty|protect(ed|ion)|\b40[13]\b/i;
const ALREADY_GONE = /not ?found|does not exist|no such (?!host)|already (deleted|gone|removed)/i;

/** What a controller said during the deletion. */
interface Statement {
  text: string;
  evidence: string;
  isEvent: boolean;
  isAlarm: boolean;
  time: number;
  count: number;
  reporter: string;
}

function check(input: ReleaseInput): Finding[] {
  const { before, object, time, writer, request } = input.change;
  const released = input.released.filter((name) => !KUBERNETES_FINALIZER.test(name));
  const isByPerson = request && !mayBeController(writer.manager ?? '') && !isOperatorOnClientLibrary(request);
  if (released.length === 0 || isByPerson) return [];
  const statements = [...eventStatements(input), ...conditionStatements(before)];
  return released.flatMap((finalizer): Finding[] => {
    const own = statements.filter((statement) => isAbout(statement, finalizer, before));
    const failures = own.filter((each) => isFailedCleanup(each) && !(request?.proxied && quotesFault(each)));
    const [last] = failures;
    if (!last) return [];
    const givesUp = GIVES_UP.test(last.text) && time - last.time <= GIVE_UP_MS;
    // managedFields gives the time of a condition in whole seconds.
    const isRecent = Math.abs(time - last.time) <= SAME_RECONCILE_MS + (last.isEvent ? 0 : 1000);
    const events = failures.filter(({ isEvent }) => isEvent);
    const retries = events.length > 1 || last.count > 1;
    const movedOn = own.some(
      (other) => other.isEvent && !other.isAlarm && other.time > last.time && saysDeletion(other.text),
    );
    if (movedOn || (!givesUp && (!isRecent || retries))) return [];

    // A controller that saves the failure in the status may retry without another word.
    const isSure = givesUp || (events.length === failures.length && LASTING_ERROR.test(last.text));
    const doubt = isSure
      ? 'It was the only attempt, and a retry does not cure such an error.'
      : 'A retry that succeeded at once would look the same.';
    return [
      {
        rule: ID,
        severity: isSure ? 'warning' : 'hint',
        message: `finalizer ${finalizer} was removed ${isSure ? 'although' : 'right after'} its cleanup failed`,
        confidence: isSure ? 'likely' : 'possible',
        evidence: [
          { text: last.evidence },
          {
            text: givesUp
              ? 'The controller says that it gives up.'
              : `The finalizer went at about the same time. ${doubt}`,
          },
        ],
        object: refOf(object),
        finalizer,
        manager: writer.manager ?? finalizerOwners(before.metadata, finalizer)[0]?.manager,
        fixes: [{ text: finalizerReleasedEarly.fix }],
      },
    ];
  });
}

/** The Events since the deletion, newest first. */
function eventStatements({ change: { before }, events }: ReleaseInput): Statement[] {
  const requested = deletionOf(before.metadata)?.requested ?? 0;
  return events()
    .filter(({ time }) => time >= requested)
    .map(({ time, detail, writer }) => {
      const [reason = '', message = ''] = [textAt(detail, 'reason'), textAt(detail, 'message')];
      return {
        text: `${reason}: ${message}`,
        evidence: `Warning Event ${reason}: ${quote(message)}`,
        isEvent: true,
        isAlarm: textAt(detail, 'type') === 'Warning',
        time,
        count: numberAt(detail, 'count') ?? 1,
        reporter: writer.manager ?? '',
      };
    });
}

function conditionStatements(object: KubeObject): Statement[] {
  return conditionsOf(object).map((condition, index) => {
    const { type, status, reason = '', message = '' } = condition;
    const [owner] = fieldOwners(object, ['status', 'conditions', index]);
    return {
      text: `${type} ${reason}: ${message}`,
      evidence: quoteCondition(condition).text,
      isEvent: false,
      isAlarm: status === (isBadWhenTrue(type) ? 'True' : 'False'),
      time: timeOf(owner?.time) ?? 0,
      count: 1,
      reporter: owner?.manager ?? '',
    };
  });
}

function isFailedCleanup({ isAlarm, text }: Statement): boolean {
  const isHarmless = saysWait(text) || saysConflict(text) || ALREADY_GONE.test(text);
  return isAlarm && saysDeletion(text) && saysOperationFailed(text) && !isHarmless;
}

/** A controller that gives up because of an injected fault is at fault itself. */
function quotesFault({ text }: Statement): boolean {
  return (text.includes(INJECTED) || CUT.test(text)) && !GIVES_UP.test(text);
}

/** Whether the statement names the finalizer, or its reporter fits this finalizer and no other. */
function isAbout({ text, reporter }: Statement, finalizer: string, { kind, metadata }: KubeObject): boolean {
  if (text.includes(finalizer)) return true;
  const finalizers = [...new Set(metadata.finalizers)].filter((name) => !KUBERNETES_FINALIZER.test(name));
  const fitting = finalizers.filter(
    (name) =>
      (finalizers.length === 1 && (isGenericManager(reporter) || containsName(reporter, kind))) ||
      mentionsProduct([reporter], domainOf(name) ?? '') ||
      finalizerOwners(metadata, name).some(({ manager }) => manager === reporter),
  );
  return fitting.length === 1 && fitting[0] === finalizer;
}
