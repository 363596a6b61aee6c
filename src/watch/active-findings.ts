import type { Finding } from '../model/findings.ts';
import { withoutWritesToDeleted } from '../model/fixes.ts';
import { findRule } from '../rules/list.ts';
import type { Lifetime } from '../rules/rule.ts';
import { kindField } from '../rules/warnings/default-at-risk.ts';
import type { History } from '../store/history.ts';

export interface ActiveFinding {
  uid: string;
  /** The same each time that one fault is found on one object. It is stored in the history. */
  key: string;
  finding: Finding;
  lasts: Lifetime;
  /** The history row that first showed it. */
  row: number;
  /** When it was first found. */
  since: number;
  /** When it leaves the live view by itself. */
  expires?: number;
  /** It was found in the last minute of writes. */
  isFast?: boolean;
}

/** How long a finding about repeated writes stays after the last of them. */
const REPEATS_KEPT_MS = 5 * 60_000;
/** A test suite deletes its objects before anyone looks, so the warnings of a deleted object stay for a while. */
export const DELETED_KEPT_MS = 60 * 60_000;
/** A hint about one field of one kind is listed for this many objects. */
const MAX_HINTS = 500;

export function findingKey({ rule, field = '', finalizer = '' }: Finding): string {
  return `${rule} ${findRule(rule)?.warnings?.onePerObject ? '' : field} ${finalizer}`;
}

function lifetimeOf({ rule, resourceVersion }: Finding): Lifetime {
  const lasts = findRule(rule)?.lasts ?? 'until-fixed';
  // A finding that names no write was read from the object, so the object also shows when it ends.
  return lasts === 'until-fixed' && resourceVersion === undefined ? 'while-true' : lasts;
}

/** Such a hint ends with its object, and counts towards `MAX_HINTS`. */
function isPassingHint(finding: Finding): boolean {
  return finding.severity === 'hint' && !isSaved(finding);
}

function isSaved({ rule, severity }: Finding): boolean {
  const { transient, savesHints = false } = findRule(rule)?.warnings ?? {};
  return severity === 'hint' ? savesHints : !transient;
}

/** The warnings and hints that still apply, by object. Warnings are also saved in the history. */
export class ActiveFindings {
  private readonly history: History;
  private readonly isExcused: (finding: Finding) => boolean;
  private readonly byObject = new Map<string, Map<string, ActiveFinding>>();
  private readonly hintCounts = new Map<string, number>();
  private hintsDropped = false;

  /** A finding for which `isExcused` is true is not added. */
  constructor(history: History, isExcused: (finding: Finding) => boolean) {
    this.history = history;
    this.isExcused = isExcused;
  }

  /** Makes a finding from the history active again, after a restart. */
  restore(finding: Finding, row: number, time: number): void {
    const uid = finding.object?.uid ?? '';
    const active = this.set(uid, finding, row, time);
    const deleted = this.history.object(uid)?.deleted;
    if (deleted) active.expires ??= deleted + DELETED_KEPT_MS;
  }

  /** Replaces an active finding with the same key. With `keptMs`, the finding ends after that time. */
  add(uid: string, finding: Finding, row: number, time: number, keptMs?: number): ActiveFinding | undefined {
    if (this.isExcused(finding)) return undefined;
    this.remove(uid, findingKey(finding));
    if (isPassingHint(finding) && !this.countHint(finding, 1)) return undefined;
    const active = this.set(uid, finding, row, time, keptMs);
    if (isSaved(finding)) this.history.findings.save(uid, { key: active.key, row, time, finding });
    return active;
  }

  /** Adds a finding about repeats. If the repeats were found before, the finding stays on its first row. */
  renew(
    uid: string,
    finding: Finding,
    row: number,
    time: number,
    keptMs?: number,
  ): ActiveFinding | undefined {
    const known = this.like(uid, finding);
    if (!known || time > (known.expires ?? Infinity)) return this.add(uid, finding, row, time, keptMs);
    if (known.finding.severity === finding.severity) {
      const active = this.add(uid, finding, known.row, time, keptMs);
      return active && Object.assign(active, { since: known.since });
    }
    return finding.severity === 'hint' ? known : this.add(uid, finding, row, time, keptMs);
  }

  /** The active finding about the same fault. */
  like(uid: string, finding: Finding): ActiveFinding | undefined {
    return this.byObject.get(uid)?.get(findingKey(finding));
  }

  of(uid: string): Iterable<ActiveFinding> {
    return this.byObject.get(uid)?.values() ?? [];
  }

  /** The objects that have findings. */
  uids(): Iterable<string> {
    return this.byObject.keys();
  }

  /** Ends a finding whose fault is fixed. */
  resolve(active: ActiveFinding, time: number): void {
    const { uid, key, finding, since } = active;
    if (time - since <= (findRule(finding.rule)?.warnings?.graceMs ?? -Infinity))
      return this.withdraw(active);
    this.history.findings.markFixed(uid, key);
    this.remove(uid, key);
  }

  /** Removes a finding from the history too. */
  withdraw({ uid, key, row }: ActiveFinding): void {
    this.history.findings.withdraw(key, row);
    if (this.byObject.get(uid)?.get(key)?.row === row) this.remove(uid, key);
  }

  /** Drops the findings of a UID that is no longer in use. The history keeps them under the object's new UID. */
  forget(uid: string): void {
    for (const { key } of this.of(uid)) this.remove(uid, key);
  }

  objectDeleted(uid: string, time: number): void {
    for (const active of this.of(uid)) {
      active.finding = withoutWritesToDeleted(active.finding, (target) => target === uid);
      if (isPassingHint(active.finding)) this.remove(uid, active.key);
      else active.expires ??= time + DELETED_KEPT_MS;
    }
  }

  expire(uid: string, now: number): void {
    for (const { key, expires = Infinity } of this.of(uid)) if (expires < now) this.remove(uid, key);
  }

  notices(): string[] {
    return this.hintsDropped
      ? [
          `A hint that applies to more than ${MAX_HINTS} objects of a kind is listed for ${MAX_HINTS} of them.`,
        ]
      : [];
  }

  private set(uid: string, finding: Finding, row: number, time: number, keptMs?: number): ActiveFinding {
    const lasts = keptMs === undefined ? lifetimeOf(finding) : 'while-repeating';
    const expires = lasts === 'while-repeating' ? time + (keptMs ?? REPEATS_KEPT_MS) : undefined;
    const usable = withoutWritesToDeleted(finding, (target) => this.history.isDeleted(target));
    const active = { uid, key: findingKey(finding), finding: usable, lasts, row, since: time, expires };
    const findings = this.byObject.get(uid) ?? new Map<string, ActiveFinding>();
    this.byObject.set(uid, findings.set(active.key, active));
    return active;
  }

  private remove(uid: string, key: string): void {
    const findings = this.byObject.get(uid);
    const { finding } = findings?.get(key) ?? {};
    if (finding && isPassingHint(finding)) this.countHint(finding, -1);
    findings?.delete(key);
    if (findings?.size === 0) this.byObject.delete(uid);
  }

  /** False if the hint would be one too many. */
  private countHint(finding: Finding, step: 1 | -1): boolean {
    const total = (this.hintCounts.get(kindField(finding)) ?? 0) + step;
    if (total > MAX_HINTS) this.hintsDropped = true;
    else this.hintCounts.set(kindField(finding), total);
    return total <= MAX_HINTS;
  }
}
