import { LRUCache } from 'lru-cache';
import { changeOf } from '../model/change.ts';
import { isRevision, type Row } from '../model/history.ts';
import type { KubeObject } from '../model/objects.ts';
import type { History } from '../store/history.ts';
import { summarize } from '../text/change-summary.ts';
import { maskText, type Hide } from '../text/mask-text.ts';
import { mask } from '../text/mask.ts';

/**
 * Describes each change again, from masked revisions. A stored phrase cannot be masked: it may quote part of a
 * subtree, where no name marks the secret.
 */
export function* maskedRows(history: History, rows: Iterable<Row>, hide: Hide): Generator<Row> {
  const latest = new LRUCache<string, { object: KubeObject; partial: boolean }>({ max: 2000 });
  const masked = (revision: ReturnType<History['revision']>): ReturnType<History['revision']> =>
    revision && { ...revision, object: mask(revision.object, hide) };
  for (const row of rows) {
    const { id, type, object, time, inferred, writer } = row;
    if (!isRevision(type)) yield { ...row, phrases: row.phrases.map((phrase) => maskText(phrase, hide)) };
    else if (type === 'listed' || type === 'created') {
      latest.delete(object.uid);
      yield row;
    } else {
      const before = latest.get(object.uid) ?? masked(history.revisionBefore(id));
      const after = masked(history.revision(id));
      latest.set(object.uid, after);
      const event = type === 'deleted' ? 'deleted' : 'modified';
      const change =
        after && changeOf(before, { ...after, event, time, inferred, request: { verb: '', writer } });
      yield { ...row, phrases: change ? summarize(change).phrases : [] };
    }
  }
}
