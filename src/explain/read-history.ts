import type { WaitLimit } from '../model/deadlines.ts';
import { LingerError } from '../model/errors.ts';
import type { Finding } from '../model/findings.ts';
import type { Gap, Row, Subject } from '../model/history.ts';
import type { ObjectRef } from '../model/objects.ts';
import { failedReads, type Skipped } from '../model/skipped.ts';
import { rowsWithLogInOrder } from '../store/run-rows.ts';
import { maskFinding, maskSkipped } from '../text/mask-findings.ts';
import { maskText } from '../text/mask-text.ts';
import type { FileSource } from '../watch/file-source.ts';
import { objectsNamed } from '../watch/find.ts';
import { createHide } from './create-hide.ts';
import { openFile, type FileOptions } from './file-scope.ts';
import { maskedRows } from './masked-rows.ts';
import { diffOfRow, type RowDiff } from './row-diff.ts';
import { unfinishedDeletions, type UnfinishedDeletions } from './unfinished-deletions.ts';

export interface ReadOptions extends FileOptions {
  object: { type: string; name: string } | undefined;
  /** Empty for all. */
  namespace: string;
  /** The rules still see the real values, so the findings are the same. */
  mask: boolean;
}

export interface FileHistory extends UnfinishedDeletions {
  rows(): Iterable<Row>;
  diffOf: (row: Row) => RowDiff | undefined;
  gaps: Gap[];
  /** The time at which the file ends. */
  end: number;
  /** With the pauses of the file's run. */
  limit: WaitLimit;
  findings: Finding[];
  skipped: Skipped[];
  badLines: FileSource['badLines'];
  /** The file is cut short or has bad lines, or a read failed while it was recorded. Finding nothing then proves nothing. */
  incomplete: boolean;
  close(): Promise<void>;
}

/** Replays a recording or an audit log, and selects from it. */
export async function readHistory(
  path: string,
  { object, namespace, settings, mask, onProgress }: ReadOptions,
): Promise<FileHistory> {
  const source = await openFile(path, { settings, onProgress }, 'only history');
  try {
    const objects = object && findObjects(source, object, namespace);
    const subjects: (Subject | undefined)[] = objects?.map((ref) => ({ scope: 'object', object: ref })) ?? [
      namespace ? { scope: 'namespace', namespace } : undefined,
    ];
    const selected = (ref?: ObjectRef): boolean =>
      objects
        ? objects.some(({ uid }) => uid === ref?.uid)
        : !namespace || namespace === (ref?.kind === 'Namespace' ? ref.name : ref?.namespace);
    const gaps = subjects.flatMap((subject) => source.history.coverage.gaps(subject));
    const { notices, ...deletions } = await unfinishedDeletions(source, selected);
    const [firstRow] = namespace ? source.history.allRows({ scope: 'namespace', namespace }) : [];
    if (namespace && !firstRow)
      notices.push(
        `${source.status.name} has nothing in the namespace ${namespace}. Check the name, or leave out -n.`,
      );
    const history: FileHistory = {
      *rows() {
        for (const subject of subjects)
          yield* source.status.run
            ? rowsWithLogInOrder(source.history, subject)
            : source.history.allRows(subject);
      },
      diffOf: (row) => diffOfRow(source.history, row),
      gaps: [...new Map(gaps.map((gap) => [JSON.stringify(gap), gap])).values()],
      end: source.now(),
      limit: source.settings,
      ...deletions,
      findings: source.warnings().filter((finding) => selected(finding.object)),
      skipped: source.status.skipped,
      notices: [...source.status.notices, ...notices],
      badLines: source.badLines,
      incomplete: isIncomplete(source),
      close: () => source.close(),
    };
    return mask ? masked(history, source) : history;
  } catch (error) {
    await source.close();
    throw error;
  }
}

function isIncomplete({ status }: FileSource): boolean {
  return failedReads(status.skipped).length > 0;
}

function findObjects(
  source: FileSource,
  { type, name }: NonNullable<ReadOptions['object']>,
  namespace: string,
): ObjectRef[] {
  try {
    return objectsNamed(source, type, namespace, name).reverse();
  } catch (error) {
    if (!(error instanceof LingerError) || !isIncomplete(source)) throw error;
    // The object may be in the part that could not be read.
    throw new LingerError(error.problem, [error.message, ...source.status.notices].join('\n'));
  }
}

function masked(history: FileHistory, source: FileSource): FileHistory {
  const hide = createHide();
  const maskAll = (findings: Finding[]): Finding[] => findings.map((finding) => maskFinding(finding, hide));
  return {
    ...history,
    rows: () => maskedRows(source.history, history.rows(), hide),
    diffOf: (row) => diffOfRow(source.history, row, hide),
    gaps: history.gaps.map((gap) => ({ ...gap, reason: maskText(gap.reason, hide) })),
    terminating: history.terminating.map((each) => ({ ...each, causes: maskAll(each.causes) })),
    findings: maskAll(history.findings),
    skipped: history.skipped.map((each) => maskSkipped(each, hide)),
  };
}
