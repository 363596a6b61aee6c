// Folds a loop's writes into one line.
import type { Item } from '../../protocol/timeline-page.ts';

/** What a timeline keeps in memory for each of its rows. Rows that are not stored have negative ids. */
export interface Moment {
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
  first: Moment;
  members: Moment[];
}

/** Fewer writes than this are easier to read as separate rows. */
const LOOP_LENGTH = 10;
const SHORTEST_FOLD = 3;
/** A slow heartbeat is a loop too, but the same edit made again tomorrow is not. */
const LONGEST_PAUSE = 10 * 60_000;

/**
 * `moments` are in time order. A fold holds repeats on one object and takes the place of its first row.
 * Any other change of that object ends it, as does a gap; Events and other objects do not.
 */
export function foldLoops(moments: readonly Moment[]): (Moment | Fold)[] {
  const runs = runsOf(moments);
  const open = new Map<number, Fold>();
  const folds = moments.map((moment, index): Fold | undefined => {
    if (moment.type === 'gap') open.clear();
    if ((runs[index]?.length ?? 0) < LOOP_LENGTH) {
      if (moment.type !== 'event') open.delete(moment.object);
      return undefined;
    }
    let fold = open.get(moment.object);
    if (!fold || moment.time - (fold.members.at(-1)?.time ?? 0) > LONGEST_PAUSE)
      open.set(moment.object, (fold = { first: moment, members: [] }));
    fold.members.push(moment);
    return fold;
  });
  const lines: (Moment | Fold)[] = [];
  moments.forEach((moment, index) => {
    const fold = folds[index];
    if (!fold || fold.members.length < SHORTEST_FOLD) lines.push(moment);
    else if (fold.first === moment) lines.push(fold);
  });
  return lines;
}

interface Run {
  length: number;
  last: number;
}

/** For each row, the run that it is part of: consecutive writes of one shape to one object. */
function runsOf(moments: readonly Moment[]): (Run | undefined)[] {
  const latest = new Map<number, Map<number, Run>>();
  return moments.map(({ object, shape, time }) => {
    if (shape === 0) return undefined;
    let shapes = latest.get(object);
    if (!shapes) latest.set(object, (shapes = new Map<number, Run>()));
    let run = shapes.get(shape);
    if (!run || time - run.last > LONGEST_PAUSE) shapes.set(shape, (run = { length: 0, last: time }));
    run.length++;
    run.last = time;
    return run;
  });
}
