import { everyFinding } from '../../model/causes.ts';
import type { Evidence, Finding } from '../../model/findings.ts';
import { isRecord } from '../../model/json.ts';
import { kindKey } from '../../model/objects.ts';
import type { ControllerContext, FinalizerContext, ObjectContext, ObjectSummary } from '../cause-context.ts';
import { isBuiltInFinalizer } from '../controller/identify.ts';
import { isOwn, signalsOf } from '../controller/signals.ts';
import type { Rule } from '../rule.ts';
import { cause, quote, waitingOn } from '../shared/finding-parts.ts';
import { kindsByWord, mentionsInText, referencesIn, type KindsByWord } from '../shared/mentions.ts';
import {
  findTerminating,
  isNamespaceTerminating,
  labelOrCount,
  waitConfidence,
  type NamedObject,
} from '../shared/waits.ts';
import { DEPLOYING_KINDS } from './deployed-objects.ts';

const ID = 'named-object';

export const namedObject: Rule = {
  id: ID,
  group: 'waiting',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'The status or an Event names another object that is terminating.',
  explanation: [
    'A condition, a message in the status, an Event or an error says that the controller waits for another object, and that object is terminating. Linger shows below the finding why it is stuck.',
    'The finding is only `possible` if the status just refers to that object, or if it is not clear who sent the message or which finalizer it is about. The namespace and the owners of an object do not count.',
  ],
  fix: 'Fix the causes of the other object.',
  causes: { reportedWait: check, controllerError: checkError },
};

interface Mention {
  object: NamedObject;
  source: Evidence;
  /** The source says that the deletion waits for the object. */
  waits: boolean;
  fromController: boolean;
  time?: number;
}

interface Report {
  message: string;
  source: Evidence;
  time?: number;
  /** It is known to be from after the deletion, or its type or reason is about the deletion. */
  current: boolean;
  /** False if it may be from another component, or about another finalizer. */
  fromController: boolean;
}

const WAITS =
  /\bwait(s|ing)?\b|blocked (by|on)|\buntil\b|\bstill\b|\b(use|used|referenced|held) by|\bdependents?\b|\bremain|pending (deletion|removal)|not (yet )?(been )?(deleted|gone|removed)/i;
const WAITS_TO_START = /\b(ready|available|healthy|created|provisioned|bound|running)\b/i;
const DELETES = /delet|finaliz|clean|terminat|remov|\bgone\b|teardown/i;
const WAIT_FIELD = /wait|block|remaining|pendingdelet/i;
/** Each kind and namespace that is looked at can cost a request. */
const MAX_LISTS = 20;
const MAX_MESSAGE_LENGTH = 4000;

async function check(context: FinalizerContext): Promise<Finding[]> {
  const { object, ref } = context;
  if (isBuiltInFinalizer(context) || Object.values<string>(DEPLOYING_KINDS).includes(kindKey(ref))) return [];
  const kinds = await kindsOf(context);
  const references = referencesIn(object.status, 'status', kinds, ref.namespace).map(
    ({ field, ...named }): Mention => ({
      object: named,
      source: { text: `${field} names ${named.kind.replace(/\..*/, '')} ${named.name}` },
      waits: WAIT_FIELD.test(field),
      fromController: hasOneController(context),
    }),
  );
  const mentions = (await reportsOf(context)).flatMap((report) => mentionsIn(report, kinds, ref.namespace));
  return follow(context, [...mentions, ...references]);
}

async function checkError(
  context: ObjectContext | ControllerContext,
  message: string,
  source: Evidence,
): Promise<Finding[]> {
  if (!('finalizer' in context) || !context.deletion) return [];
  const mentions = mentionsIn(
    { message, source, current: true, fromController: hasOneController(context) },
    await kindsOf(context),
    context.ref.namespace,
  );
  return follow(
    context,
    mentions.filter(({ waits }) => waits),
  );
}

function kindsOf({ facts }: ObjectContext): Promise<KindsByWord> {
  return facts.cached('kinds by word', (facts) => Promise.resolve(kindsByWord(facts.kinds())));
}

async function reportsOf(context: FinalizerContext): Promise<Report[]> {
  const { object } = context;
  const oneController = hasOneController(context);
  // An error in the log is followed by `checkError`.
  const signals = (await signalsOf(context))
    .filter(({ from, source }) => from !== 'other' && source !== 'log')
    .map((signal): Report => ({
      ...signal,
      source: signal.evidence,
      fromController: signal.from === 'finalizer' || (oneController && isOwn(signal)),
    }));
  const fields = Object.entries(isRecord(object.status) ? object.status : {}).flatMap(([key, message]) =>
    typeof message === 'string'
      ? {
          message,
          source: { text: `status.${key}: ${quote(message)}` },
          current: false,
          fromController: oneController,
        }
      : [],
  );
  return [...signals, ...fields];
}

/** A mention counts only in a part of the message that is about a wait or a deletion. */
function mentionsIn(
  { message, source, time, current, fromController }: Report,
  kinds: KindsByWord,
  home: string,
): Mention[] {
  const clauses = message.slice(0, MAX_MESSAGE_LENGTH).split(/[.;]\s+|\s(?:because|since|after)\s/);
  return clauses.flatMap((clause) => {
    const waits = WAITS.test(clause) && (DELETES.test(clause) || (current && !WAITS_TO_START.test(clause)));
    if (!waits && !(current && /\b(deleting|removing)\b/i.test(clause))) return [];
    return mentionsInText(clause, kinds, home).map((object) => ({
      object,
      source,
      waits,
      time,
      fromController,
    }));
  });
}

async function follow(context: FinalizerContext, mentions: Mention[]): Promise<Finding[]> {
  const { facts, ref, waiting } = context;
  const lists = Map.groupBy(mentions, ({ object }) => `${object.kind} ${object.namespace}`);
  const found = await Promise.all(
    [...lists.values()]
      .slice(0, MAX_LISTS)
      .flat()
      .map(async (mention) =>
        (await findTerminating(facts, mention.object)).map((target) => ({ ...mention, target })),
      ),
  );
  const others = found.flat().filter(({ target }) => !isSelfOrAbove(context, target));
  const stated = others.filter(({ waits }) => waits);
  const allDeleted = stated.length === 0 && others.length > 0 && (await isNamespaceTerminating(context));
  const leads = others.filter(
    ({ target }) =>
      !(allDeleted && target.namespace === ref.namespace) &&
      // The rule for dependents covers those that it owns.
      !target.owners.some(({ uid }) => uid === ref.uid) &&
      !waiting.some(({ metadata }) => metadata.uid === target.uid),
  );
  const used = stated.length > 0 ? stated : leads;
  const targets = [...new Map(used.map(({ target }) => [target.uid, target])).values()];
  if (targets.length === 0) return [];
  const { evidence, causes } = await context.explainBlockers(targets);
  // If the chain leads back here, it is the other object that waits.
  if (stated.length === 0 && everyFinding(causes).some(({ object }) => object?.uid === ref.uid)) return [];

  const sure = stated.some(({ fromController }) => fromController);
  const sources = [...new Set(used.map(({ source }) => source.text))].slice(0, 3).map((text) => ({ text }));
  const reportedAt = Math.max(...used.map(({ time = 0 }) => time));
  return [
    cause(context, {
      rule: ID,
      verdict: waitingOn(targets),
      message: `${stated.length > 0 ? 'Waiting' : 'May be waiting'} on ${labelOrCount(targets)}`,
      confidence: sure ? await waitConfidence(context, reportedAt) : 'possible',
      evidence: [
        ...sources,
        ...evidence,
        ...(stated.length > 0
          ? []
          : [{ text: 'Nothing says that the controller waits for that. Its log may show it' }]),
      ],
      fixes: [{ text: 'Fix what blocks the other deletion first' }],
      causes,
    }),
  ];
}

/** Its namespace and its owners wait for it, or are why it is deleted. */
function isSelfOrAbove({ ref, object }: FinalizerContext, target: ObjectSummary): boolean {
  return (
    target.uid === ref.uid ||
    (kindKey(target) === 'Namespace' && target.name === ref.namespace) ||
    (object.metadata.ownerReferences ?? []).some(({ uid }) => uid === target.uid)
  );
}

/** Finalizers of one domain are taken to have one controller. */
function hasOneController({ object }: FinalizerContext): boolean {
  const finalizers = (object.metadata.finalizers ?? []).filter(
    (name) => !/^(orphan|foregroundDeletion|kubernetes\.io\/.*)$/.test(name),
  );
  return new Set(finalizers.map((name) => name.replace(/\/.*/, '').split('.').slice(-2).join('.'))).size <= 1;
}
