// A timeline as plain text, for a reader that must not see secrets.
import { maskedRows } from '../../explain/masked-rows.ts';
import { NOTE_KINDS } from '../../model/history.ts';
import type { ObjectRef } from '../../model/objects.ts';
import { ownerKey } from '../../model/timeline-keys.ts';
import type { Item } from '../../protocol/timeline-page.ts';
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
    const isChange = type === 'changed' || type === 'deleted' || fold !== undefined;
    const [masked] = isChange ? maskedRows(model.history, model.history.rows([row]), hide) : [];
    const phrases = masked?.phrases ?? item.phrases;
    const note = NOTE_KINDS.find((kind) => kind === (fold?.of ?? type));
    return [
      `${inferred === 'before' ? 'at or before ' : ''}${new Date(item.time).toISOString()}`,
      inferred && '[inferred]',
      note && `[${item.alarming ? (note === 'log' ? 'error ' : 'warning ') : ''}${note}]`,
      writer && `${nameOf(writer)}:`,
      fold && `${count(fold.size, note === 'log' ? 'line' : 'write')} like`,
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
