import type { Skipped } from '../model/skipped.ts';

/** Names what a read depends on: a kind, a namespace's content, a kind in a namespace, or one name. */
export function needKey(kind: string, namespace = '', name = ''): string {
  return `${kind} ${namespace} ${name}`;
}

/** What an answer rests on: what could not be read, and what would make it out of date. */
export class Trace {
  readonly skipped = new Map<string, Skipped>();
  /** `needKey`s, UIDs, `owner UID`, and `any KIND` for a change that names no object. */
  readonly needs = new Set<string>();
  recheck = Infinity;
  /** It rests on something outside the watched namespace, where no change is announced. */
  unwatched = false;
  /** Hears of each need at once, so that a change during the read is not missed. */
  private readonly wanted: Set<string> | undefined;

  constructor(wanted?: Set<string>) {
    this.wanted = wanted;
  }

  branch(): Trace {
    return new Trace(this.wanted);
  }

  need(...keys: string[]): void {
    for (const key of keys) {
      this.needs.add(key);
      this.wanted?.add(key);
    }
  }

  skip(entry: Skipped): void {
    this.skipped.set(entry.what, entry);
  }

  recheckAt(time: number): void {
    this.recheck = Math.min(this.recheck, time);
  }

  merge(other: Trace): void {
    for (const key of other.needs) this.needs.add(key);
    for (const entry of other.skipped.values()) this.skip(entry);
    this.recheckAt(other.recheck);
    this.unwatched ||= other.unwatched;
  }
}
