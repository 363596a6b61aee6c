// A timeline as plain text, for a reader that must not see secrets.
import { changeOf } from '../../model/change.ts';
import type { ObjectRef } from '../../model/objects.ts';
import { ownerKey } from '../../model/timeline-keys.ts';
import type { Item } from '../../protocol/timeline-page.ts';
import type { History } from '../../store/history.ts';
import { summarize } from '../../text/change-summary.ts';
import { printable } from '../../text/escape.ts';
import { count } from '../../text/format.ts';
import { isSensitiveField, mask } from '../../text/mask.ts';
import type { Source } from '../../watch/source.ts';
import { Lines } from './lines.ts';
import { TimelineModel } from './timeline-model.ts';

const MAX_LINES = 200;

export function digestOf(source: Source, object: ObjectRef, limit = 60): string[] {
  const model = new TimelineModel(source, { scope: 'object', object });
  const query = { categories: 0, flagged: false, search: '', expanded: [] };
  const list = new Lines(model);
  const { items, start } = list.page({
    ...query,
    start: 'end',
    count: Math.max(1, Math.min(limit, MAX_LINES)),
  });
  // Different values get different masks, so that a change of one still shows.
  const masks = new Map<string, string>();
  const hide = (text: string): string => {
    if (!masks.has(text)) masks.set(text, `masked-${masks.size + 1}`);
    return masks.get(text) ?? '';
  };
  const lines = items.map((item) => {
    const { type, key, writer, inferred, fold } = item;
    if (type === 'finding' || type === 'fix') {
      const findings = list.find(ownerKey(key))?.findings ?? [];
      const about = findings.filter(({ field }) => isSensitiveField(field ?? ''));
      // The finding's message would quote the field's values.
      const text =
        about.length > 0 ? findings.map(({ rule, field }) => `${rule} ${field ?? ''}`) : item.phrases;
      return `  ${type}: ${mask(text, hide).join('; ')}`;
    }
    const row = fold ? Number(key.slice(1)) : Number(key);
    const phrases = type === 'changed' || fold ? maskedPhrases(model.history, row, hide) : item.phrases;
    return [
      `${inferred === 'before' ? 'at or before ' : ''}${new Date(item.time).toISOString()}`,
      inferred && '[inferred]',
      ['event', 'journal', 'request'].includes(type) && `[${item.alarming ? 'warning ' : ''}${type}]`,
      writer && `${nameOf(writer)}:`,
      fold && `${count(fold.size, 'write')} like`,
      mask(phrases, hide).join('; '),
    ]
      .filter(Boolean)
      .join(' ');
  });
  return [...(start > 0 ? [`(${count(start, 'earlier line')} left out)`] : []), ...lines].map(printable);
}

function nameOf({ user, manager, subresource, deduced }: NonNullable<Item['writer']>): string {
  return `${user ?? manager ?? 'writer unknown'}${deduced ? ' (inferred)' : ''}${subresource ? ` via ${subresource}` : ''}`;
}

/** Describes the change again from masked revisions. A stored phrase may quote part of a subtree, where no field name marks the secret. */
function maskedPhrases(history: History, row: number, hide: (text: string) => string): string[] {
  const [before, after] = [history.revisionBefore(row), history.revision(row)].map(
    (revision) => revision && { ...revision, object: mask(revision.object, hide) },
  );
  if (!after) return [];
  const change = changeOf(before, { ...after, event: 'modified', time: 0, inferred: false });
  // `mask` does not hide numbers, but a secret such as a PIN can be a number.
  const fields = change.fields.map((field) => {
    const hidden = (value: unknown): unknown => (value === undefined ? value : hide(JSON.stringify(value)));
    return isSensitiveField(field.field)
      ? { ...field, from: hidden(field.from), to: hidden(field.to) }
      : field;
  });
  return summarize({ ...change, fields }).phrases;
}
