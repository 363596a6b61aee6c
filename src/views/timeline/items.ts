// A row, stored or not, as the list shows it.
import type { Row } from '../../model/history.ts';
import type { Item } from '../../protocol/timeline-page.ts';
import { duration } from '../../text/format.ts';
import type { RowSummary } from './fold.ts';
import type { TimelineModel } from './timeline-model.ts';

export function storedItem(model: TimelineModel, row: Row): Item {
  const { id, type, time, object, writer, phrases, inferred, alarming } = row;
  return {
    key: String(id),
    type,
    time: model.journal.timeOf(id) ?? time,
    object,
    // A first sight of an object and a log line are no writes, so they must not say "writer unknown".
    writer:
      type === 'listed' || type === 'log' ? undefined : type === 'fault' ? { manager: 'linger' } : writer,
    phrases,
    inferred: inferred && type !== 'listed' ? 'before' : undefined,
    alarming,
  };
}

export function unstoredItem(model: TimelineModel, { id, time, type }: RowSummary): Item {
  const key = String(id);
  const row = model.unstored.get(id);
  if (!row) return { key, type, time, phrases: ['no longer in the history'] };
  if (row.type === 'past') {
    const { phrases, writer, inferred } = row.row;
    return { key, type, time, object: row.object, writer, inferred, phrases };
  }
  const { from, to, reason } = row.gap;
  const kinds =
    model.subject.scope === 'object'
      ? ''
      : ` to ${row.kinds.length > 2 ? `${row.kinds.length} kinds` : row.kinds.join(' and ')}`;
  return {
    key,
    type,
    time,
    until: to,
    phrases: [`gap of ${duration(to - from)}: writes${kinds} may be missing`, reason],
  };
}
