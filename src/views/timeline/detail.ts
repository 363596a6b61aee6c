// What opening a row shows, and the texts for the diff editor.
import { changeOf } from '../../model/change.ts';
import { diff } from '../../model/diff.ts';
import { LingerError } from '../../model/errors.ts';
import { isRevision } from '../../model/history.ts';
import { at, isRecord, textAt } from '../../model/json.ts';
import { labelOf, refOf, type KubeObject } from '../../model/objects.ts';
import type { Comparison, Detail } from '../../protocol/timeline-page.ts';
import type { Sides } from '../../protocol/timeline.ts';
import type { History } from '../../store/history.ts';
import type { StoredRevision } from '../../store/revisions.ts';
import { count, shorten } from '../../text/format.ts';
import { toYaml } from '../../text/yaml.ts';
import { fieldDiff } from './field-diff.ts';
import type { Lines } from './lines.ts';

const MAX_FIELDS = 200;
const MAX_VALUE_LENGTH = 20_000;
/** The server sets these whatever was sent. */
const SERVER_FIELDS = /^metadata\.(resourceVersion|generation|managedFields|uid|creationTimestamp)\b/;

export function detailOf(lines: Lines, key: string): Detail {
  const { history, unstored } = lines.model;
  const found = lines.find(key);
  if (!found) throw missing();
  const detail: Detail = { ...found, changes: [], notes: [] };
  const { type, fold, inferred } = found.item;
  const row = Number(key);
  const made = unstored.get(row);
  if (fold)
    detail.notes.push(
      `${count(fold.size, 'write')} that repeat. This is the latest. Expand the row to see them all.`,
    );
  else if (made?.type === 'past')
    detail.notes.push(`Linger inferred this, and did not see it happen. ${made.row.basis}`);
  else if (made)
    detail.notes.push(
      `Not watched: ${shorten(made.kinds.join(', '), 1000)}. Changes made during the gap follow as inferred rows.`,
    );
  else if (!isRevision(type)) {
    const extra = history.detail(row);
    if (extra !== undefined) detail.body = show(extra);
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
    detail.request = requestOf(history.detail(row), revision);
    if (!before && detail.request?.stored === undefined) detail.body = show(readable(revision.object));
    if (detail.request?.stored !== undefined && detail.request.verb !== 'patch')
      detail.notes.push(
        'The API server logs the full object after it has applied defaults, so “Sent” includes the defaults.',
      );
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

function requestOf(audited: unknown, { object, partial }: StoredRevision): Detail['request'] {
  const verb = textAt(audited, 'verb');
  const sent = at(audited, 'sent');
  if (verb === undefined) return undefined;
  if (sent === undefined || verb.startsWith('delete'))
    return { verb, sent: sent === undefined ? undefined : show(sent), differences: [] };
  // A patch leaves out what it does not change, and says null for what it removes. A JSON Patch is no object at all.
  const differences = (isRecord(sent) && !partial ? diff(sent, object) : []).filter(
    ({ field, from, to }) =>
      !SERVER_FIELDS.test(field) &&
      (from ?? undefined) !== to &&
      (verb !== 'patch' || (from !== undefined && !field.includes('$'))),
  );
  return {
    verb,
    sent: show(readable(sent)),
    stored: show(readable(object)),
    differences: differences.slice(0, MAX_FIELDS).map(fieldDiff),
  };
}

export function compare(history: History, { row, base }: Comparison): Sides {
  const revision = history.revision(row);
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

/** Leaves out managedFields, which are long. The diff editor shows them. */
function readable(value: unknown): unknown {
  if (!isRecord(value) || !isRecord(value.metadata)) return value;
  return {
    ...value,
    metadata: Object.fromEntries(Object.entries(value.metadata).filter(([key]) => key !== 'managedFields')),
  };
}

function show(value: unknown): string {
  return shorten(toYaml(value).trimEnd(), MAX_VALUE_LENGTH);
}

function missing(): LingerError {
  return new LingerError(
    'not-found',
    'That row is no longer in the history: it was pruned or cleared. Pick another.',
  );
}
