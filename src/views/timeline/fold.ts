// Folds a loop's writes into one line.
import type { Item } from '../../protocol/timeline-page.ts';

/** What a timeline keeps in memory for each of its rows. Rows that are not stored have negative ids. */
export interface RowSummary {
  id: number;
  /** The object's id in the history, or 0 for a gap. */
  object: number;
  type: Item['type'];
  time: number;
  categories: number;
  /** Equal for writes to the same fields, and 0 for a row that never folds. */
  shape: number;
  alarming: boolean;
}

export interface Fold {
  first: RowSummary;
  members: RowSummary[];
}

/** Fewer writes than this are easier to read as separate rows. */
const LOOP_LENGTH = 10;
/** Log lines, and requests that were refused or changed nothing, say the same each time. So they fold as soon as this many repeat. */
const MIN_FOLD_ROWS = 3;
/** A slow heartbeat is a loop too, but the same edit made again tomorrow is not. */
const MAX_PAUSE_MS = 10 * 60_000;

/**
 * `summaries` are in time order. A fold holds repeats on one object and takes the place of its first row.
 * Any other change of that object ends it, as does a gap; Events, log lines and other objects do not.
 * Requests with the same outcome, and log lines with the same words, have a fold of their own.
 */
export function foldLoops(summaries: readonly RowSummary[]): (RowSummary | Fold)[] {
  const runs = runsOf(summaries);
  // For each object: its fold of changes under the key 0, and its other folds under their shape.
  const open = new Map<number, Map<number, Fold>>();
  const folds = summaries.map((summary, index): Fold | undefined => {
    if (summary.type === 'gap') open.clear();
    const isNote = summary.type === 'request' || summary.type === 'log';
    if ((runs[index]?.length ?? 0) < (isNote ? MIN_FOLD_ROWS : LOOP_LENGTH)) {
      if (summary.type !== 'event' && summary.type !== 'log') open.delete(summary.object);
      return undefined;
    }
    const key = isNote ? summary.shape : 0;
    const ofObject = open.get(summary.object) ?? new Map<number, Fold>();
    let fold = ofObject.get(key);
    if (!fold || summary.time - (fold.members.at(-1)?.time ?? 0) > MAX_PAUSE_MS)
      open.set(summary.object, ofObject.set(key, (fold = { first: summary, members: [] })));
    fold.members.push(summary);
    return fold;
  });
  const lines: (RowSummary | Fold)[] = [];
  summaries.forEach((summary, index) => {
    const fold = folds[index];
    if (!fold || fold.members.length < MIN_FOLD_ROWS) lines.push(summary);
    else if (fold.first === summary) lines.push(fold);
  });
  return lines;
}

interface Run {
  length: number;
  last: number;
}

/** For each row, the run that it is part of: consecutive writes of one shape to one object. */
function runsOf(summaries: readonly RowSummary[]): (Run | undefined)[] {
  const latest = new Map<number, Map<number, Run>>();
  return summaries.map(({ object, shape, time }) => {
    if (shape === 0) return undefined;
    let shapes = latest.get(object);
    if (!shapes) latest.set(object, (shapes = new Map<number, Run>()));
    let run = shapes.get(shape);
    if (!run || time - run.last > MAX_PAUSE_MS) shapes.set(shape, (run = { length: 0, last: time }));
    run.length++;
    run.last = time;
    return run;
  });
}
