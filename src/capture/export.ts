import { randomBytes } from 'node:crypto';
import { renameSync, rmSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { createHide } from '../explain/create-hide.ts';
import type { ExplainedSource } from '../explain/tracker.ts';
import { LingerError } from '../model/errors.ts';
import { allFinalizers } from '../model/finalizers.ts';
import {
  isRevision,
  type AuditedRequest,
  type HistoryEntry,
  type Row,
  type Subject,
} from '../model/history.ts';
import { deletionOf, kindKey, type KubeObject } from '../model/objects.ts';
import { isOverdue, notReadyOf } from '../model/readiness.ts';
import type { ExportResult } from '../protocol/sources.ts';
import type { History } from '../store/history.ts';
import { RecordingWriter } from '../store/recording.ts';
import { maskSkipped } from '../text/mask-findings.ts';
import type { Source } from '../watch/source.ts';
import { diagnose, hasRelatedObjects, type Diagnosis } from './diagnosis.ts';
import { maskAnswer, maskEntry } from './mask-entry.ts';

export interface ExportRequest {
  path: string;
  subject?: Subject;
  from?: number;
  to?: number;
  mask: boolean;
}

/** A range that ends this recently can count as reaching the present, since choosing a file name takes time. */
const RECENT_MS = 60_000;
const EVENTS = { listed: 'listed', created: 'added', changed: 'modified', deleted: 'deleted' } as const;

/** Writes part of a history as a recording. The file appears only once it is complete. */
export async function exportHistory(
  explained: ExplainedSource,
  request: ExportRequest,
  onProgress: (rows: number) => void,
  signal?: AbortSignal,
): Promise<ExportResult> {
  const { source, causes } = explained;
  const { history, status } = source;
  const { path, subject, from = 0, to = source.now() } = request;
  const draft = `${path}.${randomBytes(4).toString('hex')}.part`;
  const writer = new RecordingWriter(draft, () => undefined);
  const hide = request.mask ? createHide() : undefined;
  const written = new LRUCache<string, KubeObject>({ max: 2000 });
  const objects = new Set<string>();
  /** The objects whose last written revision is a full object. */
  const writtenInFull = new Set<string>();
  const kinds = new Set<string>();
  const schemas = history.schemas();
  const write = (plain: HistoryEntry | undefined): void => {
    if (!plain) return;
    const entry = hide ? maskEntry(plain, hide) : plain;
    if (entry.type !== 'revision') return writer.write(entry);
    const { apiVersion, kind, metadata } = entry.object;
    if (!kinds.has(`${apiVersion} ${kind}`)) {
      kinds.add(`${apiVersion} ${kind}`);
      for (const schema of schemas)
        if (schema.apiVersion === apiVersion && schema.kind === kind) write({ ...schema, type: 'schema' });
    }
    writer.write(entry, written.get(metadata.uid));
    written.set(metadata.uid, entry.object);
    objects.add(metadata.uid);
    writtenInFull[entry.partial ? 'delete' : 'add'](metadata.uid);
  };

  // Today's state of a controller says nothing about a range that ended earlier.
  let reachesNow = to >= source.now() - RECENT_MS;
  let diagnosis: Diagnosis = { answers: [], objects: [], skipped: [] };
  let changes = 0;
  try {
    try {
      writer.start({
        context: status.name,
        namespace: status.namespace,
        masked: request.mask,
        run: status.run,
      });
      // Each object's last revision before the range, which its first change in the range is compared with.
      const earlier = new Map<string, Row>();
      const writeEarlier = (row: Row | undefined): void => {
        if (!row) return;
        earlier.delete(row.object.uid);
        write(entryOf(history, { ...row, type: 'listed', time: from, inferred: false }, false));
      };
      let read = 0;
      for (const row of history.allRows(subject)) {
        if (row.time < from && row.type === 'deleted') earlier.delete(row.object.uid);
        else if (row.time < from && row.resourceVersion !== '') earlier.set(row.object.uid, row);
        else if (row.time >= from && row.time <= to) {
          writeEarlier(earlier.get(row.object.uid));
          write(entryOf(history, row, true));
          changes++;
        } else if (reachesNow && row.time > to && request.to !== undefined)
          reachesNow = !endsWait(source, row, to);
        if (++read % 200 > 0) continue;
        onProgress(read);
        await nextTurn(undefined, { signal });
      }
      // What was stuck all through the range belongs to it too.
      for (const row of earlier.values())
        if (subject || source.index.get(row.object.uid)?.deletion) writeEarlier(row);
      const time = Math.min(to, source.now());
      if (reachesNow)
        diagnosis = await diagnose(source, {
          scopeWith: (reading) => causes.scope(reading),
          hasHistory: (uid) => objects.has(uid),
          withObjects: { subject: subject?.scope === 'namespace' ? undefined : subject?.object },
          signal,
        });
      signal?.throwIfAborted();
      for (const object of diagnosis.objects)
        if (!writtenInFull.has(object.metadata.uid))
          write({ type: 'revision', event: 'listed', time, object, partial: false, inferred: false });
      const kindKeys = new Set(history.objectsOf(subject).map(kindKey));
      const open = source.openGaps().filter(({ kind }) => kindKeys.has(kind) || subject?.scope !== 'object');
      for (const gap of [...history.coverage.gaps(subject), ...open])
        if (gap.to >= from && gap.from <= to) write({ type: 'gap', ...gap });
      for (const line of diagnosis.answers) writer.write(hide ? maskAnswer(line, hide) : line);
    } finally {
      writer.close(
        Math.min(to, source.now()),
        [...status.skipped, ...diagnosis.skipped].map((each) => (hide ? maskSkipped(each, hide) : each)),
      );
    }
    if (objects.size + changes === 0)
      throw new LingerError(
        'not-found',
        'The history holds nothing for that selection. Choose a wider time range.',
      );
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
  return {
    objects: objects.size,
    changes,
    hasRelatedObjects: hasRelatedObjects(diagnosis),
    endsInPast: !reachesNow,
  };
}

/** Whether a row moves on an object that was waiting at `time`. What kept it waiting has then been mended. */
function endsWait({ history, settings }: Source, { id, type }: Row, time: number): boolean {
  const before = isRevision(type) ? history.revisionBefore(id)?.object : undefined;
  if (!before) return false;
  const after = type === 'deleted' ? undefined : history.revision(id)?.object;
  const deletion = deletionOf(before.metadata);
  if (deletion)
    return deletion.requested <= time && allFinalizers(after).length < allFinalizers(before).length;
  const notReady = notReadyOf(before);
  return notReady !== undefined && isOverdue(notReady, time, settings) && !(after && notReadyOf(after));
}

function entryOf(history: History, row: Row, withRequest: boolean): HistoryEntry | undefined {
  const { id, type, object, time, writer, alarming, inferred } = row;
  const detail = withRequest ? history.detail(id) : undefined;
  if (!isRevision(type)) {
    return {
      type: 'note',
      kind: type,
      key: String(id),
      object,
      time,
      text: row.phrases.join(' '),
      writer,
      alarming,
      detail,
    };
  }
  const stored = history.revision(id);
  const event = type === 'changed' && row.shape === 0 ? 'listed' : EVENTS[type];
  return (
    stored && {
      type: 'revision',
      event,
      time,
      object: stored.object,
      partial: stored.partial,
      inferred,
      request: detail as AuditedRequest | undefined,
    }
  );
}
