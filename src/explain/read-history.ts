import type { Finding } from '../model/findings.ts';
import type { Gap, Row, Subject } from '../model/history.ts';
import type { ObjectRef } from '../model/objects.ts';
import type { Settings } from '../model/settings.ts';
import type { Skipped } from '../model/skipped.ts';
import { FileSource } from '../watch/file-source.ts';
import { objectsNamed } from '../watch/find.ts';
import { keepHeapSmall } from '../watch/heap.ts';
import { unfinishedDeletions, type UnfinishedDeletions } from './unfinished-deletions.ts';

export interface ReadOptions {
  object: { type: string; name: string } | undefined;
  /** Empty for all. */
  namespace: string;
  settings: Settings;
  /** Undefined once the file has been read. */
  onProgress: (percent: number | undefined) => void;
}

export interface FileHistory extends UnfinishedDeletions {
  rows(): Iterable<Row>;
  gaps: Gap[];
  /** The time at which the file ends. */
  end: number;
  findings: Finding[];
  skipped: Skipped[];
  badLines: FileSource['badLines'];
  close(): Promise<void>;
}

/** Replays a recording or an audit log, and selects from it. */
export async function readHistory(
  path: string,
  { object, namespace, settings, onProgress }: ReadOptions,
): Promise<FileHistory> {
  keepHeapSmall();
  const source = new FileSource(path, {
    id: path,
    settings,
    emit: (_name, event) => 'status' in event && onProgress(event.status.progress?.done),
  });
  try {
    await source.loaded;
    const objects = object && objectsNamed(source, object.type, namespace, object.name).reverse();
    const subjects: (Subject | undefined)[] = objects?.map((ref) => ({ scope: 'object', object: ref })) ?? [
      namespace ? { scope: 'namespace', namespace } : undefined,
    ];
    const selected = (ref?: ObjectRef): boolean =>
      objects
        ? objects.some(({ uid }) => uid === ref?.uid)
        : !namespace || namespace === (ref?.kind === 'Namespace' ? ref.name : ref?.namespace);
    const gaps = subjects.flatMap((subject) => source.history.coverage.gaps(subject));
    const { notices, ...deletions } = await unfinishedDeletions(source, selected);
    return {
      *rows() {
        for (const subject of subjects) yield* source.history.allRows(subject);
      },
      gaps: [...new Map(gaps.map((gap) => [JSON.stringify(gap), gap])).values()],
      end: source.now(),
      ...deletions,
      findings: source.warnings().filter((finding) => selected(finding.object)),
      skipped: source.status.skipped,
      notices: [...source.status.notices, ...notices],
      badLines: source.badLines,
      close: () => source.close(),
    };
  } catch (error) {
    await source.close();
    throw error;
  }
}
