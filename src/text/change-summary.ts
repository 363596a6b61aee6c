import { isTimestamp, itemsNotIn, type Change } from '../model/change.ts';
import { conditionsOf, type Condition } from '../model/conditions.ts';
import type { FieldChange } from '../model/diff.ts';
import { allFinalizers } from '../model/finalizers.ts';
import { categoryBit, type Category, type Mark, type Summary } from '../model/history.ts';
import { same, textAt } from '../model/json.ts';
import { LAST_APPLIED, type KubeObject } from '../model/objects.ts';
import { count, duration, shorten, showValue } from './format.ts';

type Phrase = [Category, string];

/** Further fields are counted, and shown in the row's diff. */
const MAX_FIELDS = 4;

export function summarize(change: Change): Summary {
  const { before, object, event, fields, partial } = change;
  const phrases = [...lifecyclePhrases(change), ...(before ? contentPhrases(change, before) : [])];
  if (phrases.length === 0) phrases.push(noVisibleChangePhrase(change));
  return {
    phrases: phrases.map(([, text]) => text).filter((text) => text !== ''),
    categories: phrases.reduce((bits, [category]) => bits | categoryBit(category), 0),
    shape:
      event === 'modified' ? shapeOf(fields.flatMap((field) => (isTimestamp(field) ? [] : field.field))) : 0,
    marks: marksOf(before, event === 'deleted' ? undefined : object, partial),
  };
}

function lanesOf(object: KubeObject | undefined): Map<string, string> {
  const lanes = new Map<string, string>();
  if (!object) return lanes;
  lanes.set('life', object.metadata.deletionTimestamp ? 'terminating' : 'live');
  for (const finalizer of allFinalizers(object)) lanes.set(`finalizer:${finalizer}`, 'held');
  for (const { type, status } of conditionsOf(object)) lanes.set(`condition:${type}`, status);
  const phase = textAt(object, 'status', 'phase');
  if (phase) lanes.set('phase', phase);
  return lanes;
}

/** The lanes that differ. With no `before`, all that `after` has; with no `after`, all end. */
export function marksOf(
  before: KubeObject | undefined,
  after: KubeObject | undefined,
  partial = false,
): Mark[] {
  const old = lanesOf(before);
  const lanes = lanesOf(after);
  const marks: Mark[] = [...lanes].filter(([lane, value]) => old.get(lane) !== value);
  for (const lane of old.keys()) {
    // Metadata alone does not show that a Namespace's `spec.finalizers` were removed.
    const unseen = partial && after !== undefined && lane === 'finalizer:kubernetes';
    if (!lanes.has(lane) && !unseen) marks.push([lane, null]);
  }
  return marks;
}

function lifecyclePhrases({ before, object, event, bothFull, inferred }: Change): Phrase[] {
  const [had, has] = [allFinalizers(before, bothFull), allFinalizers(object, bothFull)];
  if (event === 'deleted') {
    // The write that removes the last finalizer is never sent: the deleted object still lists it.
    const released = inferred || !object.metadata.deletionTimestamp ? [] : before ? had : has;
    return [
      ...released.map((name): Phrase => ['finalizers', `− finalizer ${name}`]),
      ['deletion', 'deleted'],
    ];
  }
  const { deletionTimestamp, deletionGracePeriodSeconds: grace } = object.metadata;
  if (!before && event !== 'added')
    return [['metadata', deletionTimestamp ? 'first seen, already terminating' : 'first seen']];
  const phrases: Phrase[] = before ? [] : [['metadata', 'created']];
  for (const name of itemsNotIn(has, had)) phrases.push(['finalizers', `+ finalizer ${name}`]);
  for (const name of itemsNotIn(had, has)) phrases.push(['finalizers', `− finalizer ${name}`]);
  const period = `grace period ${duration((grace ?? 0) * 1000)}`;
  if (deletionTimestamp && !before?.metadata.deletionTimestamp)
    phrases.push(['deletion', `deletion requested${grace ? `, ${period}` : ''}`]);
  else if (deletionTimestamp && grace !== before?.metadata.deletionGracePeriodSeconds)
    phrases.push(['deletion', `deletion requested again, ${period}`]);
  return phrases;
}

function contentPhrases({ object, fields, bothFull }: Change, before: KubeObject): Phrase[] {
  const conditions = bothFull ? conditionPhrases(conditionsOf(before), conditionsOf(object)) : [];
  const hasOwnPhrase = ({ path: [root, key] }: FieldChange): boolean =>
    (root === 'metadata' &&
      /^(finalizers|deletionTimestamp|deletionGracePeriodSeconds)$/.test(String(key))) ||
    (root === 'spec' && key === 'finalizers' && object.kind === 'Namespace') ||
    (root === 'status' && key === 'conditions' && conditions.length > 0);
  const rest = fields.filter((field) => !hasOwnPhrase(field)).sort((a, b) => rank(a) - rank(b));
  const more = rest.length > MAX_FIELDS ? `and ${count(rest.length - MAX_FIELDS, 'more field')}` : '';
  return [
    ...conditions.map((text): Phrase => ['status', text]),
    ...rest.map((field, index): Phrase => [
      categoryOf(field),
      index < MAX_FIELDS ? fieldPhrase(field) : index === MAX_FIELDS ? more : '',
    ]),
  ];
}

function conditionPhrases(before: Condition[], after: Condition[]): string[] {
  const old = new Map(before.map((condition) => [condition.type, condition]));
  const phrases = after.flatMap(({ type, status, reason, message }) => {
    const was = old.get(type);
    old.delete(type);
    const why = reason ? ` (${shorten(reason, 60)})` : '';
    if (!was) return `${type} set to ${status}${why}`;
    if (was.status !== status) return `${type} ${was.status} → ${status}${why}`;
    if (was.reason !== reason) return `${type} still ${status}${why}`;
    return was.message === message ? [] : `${type}: ${shorten(message ?? '(no message)', 80)}`;
  });
  return [...phrases, ...[...old.keys()].map((type) => `condition ${type} removed`)];
}

function fieldPhrase(change: FieldChange): string {
  const { path, field, from, to } = change;
  if (path[2] === LAST_APPLIED) return to === undefined ? 'last-applied removed' : 'last-applied updated';
  if (to === undefined) return `${field} removed`;
  if (change.reordered) return `${field} reordered`;
  if (isTimestamp(change)) return `${field} ${from === undefined ? 'set' : 'moved on'}`;
  return from === undefined
    ? `${field} set to ${showValue(to)}`
    : `${field} ${showValue(from)} → ${showValue(to)}`;
}

function rank(field: FieldChange): number {
  return isTimestamp(field) || field.path[2] === LAST_APPLIED ? 2 : field.field === 'status.phase' ? 0 : 1;
}

function categoryOf({ path: [root] }: FieldChange): Category {
  return root === 'status' || root === 'metadata' ? root : 'spec';
}

function noVisibleChangePhrase({ before, object, bothFull, writer }: Change): Phrase {
  if (!same(before?.metadata.finalizers, object.metadata.finalizers))
    return ['finalizers', 'finalizers reordered'];
  if (bothFull) return ['metadata', 'no value changed, only field ownership'];
  if (writer.subresource === 'status') return ['status', 'status changed (only metadata was read)'];
  return [
    'spec',
    `${before?.metadata.generation === object.metadata.generation ? 'changed' : 'spec changed'} (only metadata was read)`,
  ];
}

/** The `shape` of a row: FNV-1a over what its repeats have in common, kept small and above zero. */
export function shapeOf(texts: string[]): number {
  let value = 0x811c9dc5;
  for (const text of texts)
    for (let index = 0; index < text.length; index++)
      value = Math.imul(value ^ text.charCodeAt(index), 0x01000193);
  return (value >>> 10) + 1;
}

/** A refusal may quote a value that differs in each attempt, such as the time. */
export function withoutQuotedNumbers(message: string): string {
  return message.replace(/"[^"]*"/g, (quoted) => (/\d/.test(quoted) ? '""' : quoted));
}
