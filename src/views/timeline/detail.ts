// What opening a row shows, and the texts for the diff editor.
import { changeOf } from '../../model/change.ts';
import { LingerError } from '../../model/errors.ts';
import { withoutWritesToDeleted } from '../../model/fixes.ts';
import { isRevision } from '../../model/history.ts';
import { at } from '../../model/json.ts';
import { labelOf, refOf, type KubeObject } from '../../model/objects.ts';
import type { Comparison, Detail } from '../../protocol/timeline-page.ts';
import type { Sides } from '../../protocol/timeline.ts';
import type { History } from '../../store/history.ts';
import type { StoredRevision } from '../../store/revisions.ts';
import { count, shorten } from '../../text/format.ts';
import { toYaml } from '../../text/yaml.ts';
import { fieldDiff, MAX_FIELDS } from './field-diff.ts';
import type { Lines } from './lines.ts';
import { readable, show } from './readable.ts';
import { requestDetail } from './request-detail.ts';

export function detailOf(lines: Lines, key: string): Detail {
  const { history, unstored } = lines.model;
  const found = lines.find(key);
  if (!found) throw missing();
  const findings = found.findings.map((each) =>
    withoutWritesToDeleted(each, (uid) => history.isDeleted(uid)),
  );
  const detail: Detail = { ...found, findings, changes: [], notes: [] };
  const { type, fold, inferred } = found.item;
  const row = Number(key);
  const made = unstored.get(row);
  if (fold)
    detail.notes.push(
      `${count(fold.size, fold.of === 'log' ? 'line' : 'write')} that repeat. This is the latest. Expand the row to see them all.`,
    );
  else if (made?.type === 'past')
    detail.notes.push(`Linger inferred this, and did not see it happen. ${made.row.basis}`);
  else if (made)
    detail.notes.push(
      `Not watched: ${shorten(made.kinds.join(', '), 1000)}. Changes made during the gap follow as inferred rows.`,
    );
  else if (!isRevision(type)) {
    const extra = history.detail(row);
    const stored = at(extra, 'unchanged') === true ? history.revisionBefore(row) : undefined;
    if (type === 'request' || type === 'fault')
      Object.assign(detail, requestDetail(extra, found.item, stored));
    if (extra !== undefined && !detail.request && type !== 'log') detail.body = show(extra);
  } else {
    const revision = history.revision(row);
    if (!revision) throw missing();
    const before = type === 'listed' || type === 'created' ? undefined : history.revisionBefore(row);
    const { fields, bothFull } = changeOf(before, {
      ...revision,
      event: 'modified',
      time: 0,
      inferred: false,
    });
    detail.resourceVersion = revision.object.metadata.resourceVersion;
    detail.changes = fields.slice(0, MAX_FIELDS).map(fieldDiff);
    Object.assign(detail, requestDetail(history.detail(row), found.item, revision));
    if (!before && detail.request?.stored === undefined) detail.body = show(readable(revision.object));
    if (inferred)
      detail.notes.push(
        'Linger found this change in a list, and did not see it happen. It may be the result of several writes.',
      );
    if (!bothFull) detail.notes.push('Only metadata was read, so changes to other fields are not known.');
    if (fields.length > MAX_FIELDS)
      detail.notes.push(`The diff editor has ${count(fields.length - MAX_FIELDS, 'more field')}.`);
  }
  return detail;
}

export function compare(history: History, { row, base }: Comparison): Sides {
  // A write that changed nothing has no revision of its own.
  const revision = history.revision(row) ?? (base === 'sent' ? history.revisionBefore(row) : undefined);
  const other = typeof base === 'number' ? history.revision(base) : history.revisionBefore(row);
  if (!revision || (typeof base === 'number' && !other)) throw missing();
  const label = labelOf(refOf(revision.object));
  if (base === 'sent') {
    const sent = side(revision.object, 'sent', at(history.detail(row), 'sent'));
    return { title: `${label}: sent ↔ stored`, left: sent, right: side(revision.object) };
  }
  if (!other)
    return {
      title: `${label} @ ${versionOf(revision)}`,
      left: { name: 'nothing.yaml', text: '' },
      right: side(revision.object),
    };
  const [left, right] = other.row < row ? [other, revision] : [revision, other];
  const [leftLabel, rightLabel] = [labelOf(refOf(left.object)), labelOf(refOf(right.object))];
  return {
    title: `${leftLabel} @ ${versionOf(left)} ↔ ${leftLabel === rightLabel ? '' : `${rightLabel} @ `}${versionOf(right)}`,
    left: side(left.object),
    right: side(right.object),
  };
}

function versionOf({ object, partial }: StoredRevision): string {
  return `${object.metadata.resourceVersion}${partial ? ' (metadata only)' : ''}`;
}

function side(
  object: KubeObject,
  version = object.metadata.resourceVersion,
  value: unknown = object,
): Sides['left'] {
  const name = `${object.kind}-${object.metadata.name}@${version}`.replace(/[^\w.@-]/g, '_');
  // managedFields come last, so that the editor opens on the change itself.
  const managedFields = at(value, 'metadata', 'managedFields');
  const ownership = managedFields === undefined ? '' : `---\n${toYaml({ metadata: { managedFields } })}`;
  return { name: `${name}.yaml`, text: toYaml(readable(value)) + ownership };
}

function missing(): LingerError {
  return new LingerError(
    'not-found',
    'That row is no longer in the history: it was pruned or cleared. Pick another.',
  );
}
