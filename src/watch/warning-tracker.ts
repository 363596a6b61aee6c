import type { Change } from '../model/change.ts';
import type { Finding } from '../model/findings.ts';
import type { Note } from '../model/history.ts';
import { at, same, textAt } from '../model/json.ts';
import { groupOf, isCustomGroup, kindKey, type KubeObject } from '../model/objects.ts';
import type { KindSchema } from '../model/schema.ts';
import type { Settings } from '../model/settings.ts';
import type { RequestInput } from '../rules/shared/audited-request.ts';
import { isZero } from '../rules/shared/zero-defaults.ts';
import {
  isMuted,
  objectWarnings,
  patternWarnings,
  requestWarnings,
  writeWarnings,
} from '../rules/warnings.ts';
import { kindField, raiseAtRisk } from '../rules/warnings/default-at-risk.ts';
import { laggingGeneration } from '../rules/warnings/stale-generation.ts';
import type { History } from '../store/history.ts';
import { RecentWrites } from './recent-writes.ts';

interface Standing {
  finding: Finding;
  /** An object's findings last while it shows them, a write's until put right, a pattern's while it goes on. */
  origin: 'object' | 'write' | 'pattern';
  row: number;
  /** When it leaves the live view by itself. */
  until?: number;
}

const PATTERN_RULES = ['status-hot-loop', 'field-fight', 'condition-flapping'];
const PATTERN_LASTS_MS = 5 * 60_000;
/** A test's objects are gone before anyone looks, so their warnings stay a while. */
const DELETED_LASTS_MS = 60 * 60_000;
/** A hint about one field of one kind is listed for this many objects. */
const MOST_HINTS = 500;
const MOST_WAITING = 1000;

/** Runs the warning rules on each change, stores what they find, and knows which findings still stand. */
export class WarningTracker {
  readonly recent = new RecentWrites();
  private hintsCut = false;
  private readonly history: History;
  private readonly settings: () => Settings;
  private readonly onNewOverwrite: (finding: Finding) => void;
  private readonly schemas = new Map<string, KindSchema>();
  private readonly standing = new Map<string, Map<string, Standing>>();
  private readonly overwrites = new Map<string, Finding>();
  private readonly hints = new Map<string, number>();
  /** Objects whose status is behind, with when their generation rose if that was seen. */
  private readonly lagging = new Map<string, { since: number; rose: number | undefined; checked: boolean }>();
  /** Writes that took a field from zero before its kind's schema had arrived. */
  private waiting: { change: Change; row: number }[] = [];

  constructor(history: History, settings: () => Settings, onNewOverwrite: (finding: Finding) => void) {
    this.history = history;
    this.settings = settings;
    this.onNewOverwrite = onNewOverwrite;
    for (const { key, row, time, finding, standing } of history.findings.of(undefined)) {
      const uid = finding.object?.uid ?? '';
      if (finding.rule === 'default-overwrite') this.overwrites.set(kindField(finding), finding);
      if (!standing) continue;
      const origin = PATTERN_RULES.includes(finding.rule)
        ? 'pattern'
        : finding.resourceVersion === undefined
          ? 'object'
          : 'write';
      const deleted = history.object(uid)?.deleted ?? undefined;
      this.of(uid).set(key, {
        finding,
        origin,
        row,
        until: origin === 'pattern' ? time + PATTERN_LASTS_MS : deleted && deleted + DELETED_LASTS_MS,
      });
    }
  }

  hasSchema(of: { apiVersion: string; kind: string }): boolean {
    return this.schemas.has(schemaKey(of));
  }

  /** `uids` are the kind's objects so far, which are judged again. */
  setSchema(schema: KindSchema, uids: string[], now: number): void {
    this.schemas.set(schemaKey(schema), schema);
    const isDue = ({ change }: { change: Change }): boolean => schemaKey(change.object) === schemaKey(schema);
    const due = this.waiting.filter(isDue);
    this.waiting = this.waiting.filter((entry) => !isDue(entry));
    for (const { change, row } of due) this.judgeWrite(change, row);
    if (Object.keys(schema.schema).length > 0) for (const uid of uids) this.judgeAgain(uid, now);
  }

  observe(change: Change, row: number): void {
    const { object, before, event, time } = change;
    const { uid, generation } = object.metadata;
    if (before) {
      this.settleWrites(change);
      this.judgeWrite(change, row);
      const needsSchema = change.fields.some(({ from, path }) => isZero(from) && path[0] !== 'status');
      if (needsSchema && !this.hasSchema(object) && isCustomGroup(groupOf(object.apiVersion))) {
        if (this.waiting.push({ change, row }) > MOST_WAITING) this.waiting.shift();
      }
    }
    const { request, partial } = change;
    const adjacent = change.whole && !change.inferred && before?.apiVersion === object.apiVersion;
    if (request)
      this.judgeRequest({ request, before: adjacent ? before : undefined, object, partial }, row, time);
    if (event === 'deleted') return this.retire(uid, time);
    if (event === 'modified' && !change.inferred) this.judgePatterns(change, row);
    if (event === 'modified' && generation !== before?.metadata.generation)
      this.lagging.set(uid, { since: time, rose: time, checked: false });
    this.checkObject(object, change.partial, row, time);
  }

  /** An audited write that stored nothing may have been meant to. */
  observeNote({ object: { uid }, detail, writer, time }: Note, row: number): void {
    const latest = at(detail, 'unchanged') === true ? this.history.latest(uid) : undefined;
    if (!latest) return;
    const { object, partial } = latest;
    const request = { verb: textAt(detail, 'verb') ?? '', writer, sent: at(detail, 'sent') };
    this.judgeRequest({ request, before: partial ? undefined : object, object, partial }, row, time);
  }

  /** For a revision that the history already held, such as after a restart. */
  checkObject(object: KubeObject, partial: boolean, row: number, now: number): void {
    const { uid } = object.metadata;
    if (laggingGeneration(object) === undefined) this.lagging.delete(uid);
    else if (!this.lagging.has(uid)) this.lagging.set(uid, { since: now, rose: undefined, checked: false });
    const facts = {
      object,
      partial,
      schema: this.schemas.get(schemaKey(object)),
      now,
      settings: this.settings(),
    };
    const found = objectWarnings({ ...facts, generationRose: this.lagging.get(uid)?.rose });
    for (const [key, { origin, finding }] of this.standing.get(uid) ?? []) {
      const unjudged = finding.rule === 'default-overwrite' && (partial || !facts.schema);
      if (origin === 'object' && !unjudged && !found.some((other) => keyOf(other) === key))
        this.settle(uid, key);
    }
    for (const finding of found) {
      const known = this.standing.get(uid)?.get(keyOf(finding));
      if (!known) this.add(uid, { finding, origin: 'object', row }, now);
      else if (known.origin === 'object') known.finding = finding;
    }
  }

  /** Judges the lags that have lasted long enough, and returns when the next one will have. */
  checkLags(now: number): { judged: boolean; next: number | undefined } {
    let next: number | undefined;
    let judged = false;
    for (const [uid, lag] of this.lagging) {
      if (lag.checked) continue;
      const due = lag.since + this.settings().stuckAfterSeconds * 1000;
      if (due > now) next = Math.min(next ?? due, due);
      else {
        judged = lag.checked = true;
        this.judgeAgain(uid, now);
      }
    }
    return { judged, next };
  }

  notices(): string[] {
    return this.hintsCut
      ? [
          `A hint that applies to more than ${MOST_HINTS} objects of a kind is listed for ${MOST_HINTS} of them.`,
        ]
      : [];
  }

  get hasLags(): boolean {
    return this.lagging.size > 0;
  }

  /** What stands at `now`. With no `now`, everything that was ever found as well, as for a recording. */
  list(uid: string | undefined, now: number | undefined): Finding[] {
    const found = new Map<string, Finding>();
    for (const { key, finding } of now === undefined ? this.history.findings.of(undefined) : []) {
      if (uid === undefined || finding.object?.uid === uid)
        found.set(`${finding.object?.uid ?? ''} ${key}`, finding);
    }
    for (const owner of uid === undefined ? this.standing.keys() : [uid]) {
      if (now !== undefined) this.expire(owner, now);
      for (const [key, { finding }] of this.standing.get(owner) ?? [])
        found.set(`${owner} ${key}`, raiseAtRisk(finding, this.overwrites));
    }
    return [...found.values()].filter((finding) => !isMuted(finding, this.settings()));
  }

  /** Frees the findings whose time is up, for one object or all. */
  expire(uid: string | undefined, now: number): void {
    for (const owner of uid === undefined ? this.standing.keys() : [uid]) {
      for (const [key, { until = Infinity }] of this.standing.get(owner) ?? [])
        if (until < now) this.drop(owner, key);
    }
  }

  private judgeAgain(uid: string, now: number): void {
    const latest = this.history.latest(uid);
    if (latest) this.checkObject(latest.object, latest.partial, latest.row, now);
  }

  private judgeWrite(change: Change, row: number): void {
    const { before, object, time } = change;
    if (before?.apiVersion !== object.apiVersion) return;
    const { uid, resourceVersion } = object.metadata;
    for (const finding of writeWarnings({
      change: { ...change, before },
      schema: this.schemas.get(schemaKey(object)),
    })) {
      this.add(uid, { finding: { ...finding, resourceVersion }, origin: 'write', row }, time);
    }
  }

  private judgeRequest(facts: Omit<RequestInput, 'schema'>, row: number, time: number): void {
    const { uid, resourceVersion } = facts.object.metadata;
    for (const finding of requestWarnings({ ...facts, schema: this.schemas.get(schemaKey(facts.object)) })) {
      // A controller repeats its fault on every reconcile.
      const known = this.standing.get(uid)?.get(keyOf(finding));
      if (known?.row === row || known?.finding.confidence !== 'confirmed')
        this.add(uid, { finding: { ...finding, resourceVersion }, origin: 'write', row }, time);
    }
  }

  private judgePatterns(change: Change, row: number): void {
    const { object, time } = change;
    const threshold = this.settings().loopWritesPerMinute;
    const writes = this.recent.add(change, threshold);
    for (const finding of writes ? patternWarnings({ object, writes, threshold }) : []) {
      const known = this.standing.get(object.metadata.uid)?.get(keyOf(finding));
      const until = time + PATTERN_LASTS_MS;
      if (known && time <= (known.until ?? 0)) Object.assign(known, { finding, until });
      else this.add(object.metadata.uid, { finding, origin: 'pattern', row, until }, time);
    }
  }

  /** A write's finding is put right when its field changes again, or its finalizer comes or goes. */
  private settleWrites({ before, object, whole }: Change): void {
    for (const [key, { origin, finding }] of this.standing.get(object.metadata.uid) ?? []) {
      const { path, finalizer = '' } = finding;
      const holds = (revision?: KubeObject): boolean =>
        revision?.metadata.finalizers?.includes(finalizer) ?? false;
      const moved = path
        ? whole && !same(at(before, ...path), at(object, ...path))
        : holds(before) !== holds(object);
      if (origin === 'write' && moved) this.settle(object.metadata.uid, key);
    }
  }

  private retire(uid: string, time: number): void {
    this.recent.forget(uid);
    this.lagging.delete(uid);
    for (const [key, entry] of this.standing.get(uid) ?? []) {
      if (entry.finding.severity === 'hint') this.drop(uid, key);
      else entry.until ??= time + DELETED_LASTS_MS;
    }
  }

  private add(uid: string, entry: Standing, time: number): void {
    const { finding, row } = entry;
    const key = keyOf(finding);
    if (finding.severity === 'hint' && !this.countHint(finding, 1)) return;
    this.of(uid).set(key, entry);
    // A lag is no one write's doing, and is forgiven once the status catches up.
    if (finding.severity === 'warning' && finding.rule !== 'stale-generation')
      this.history.findings.save(uid, { key, row, time, finding });
    if (finding.rule !== 'default-overwrite' || this.overwrites.has(kindField(finding))) return;
    this.overwrites.set(kindField(finding), finding);
    if (!isMuted(finding, this.settings())) this.onNewOverwrite(finding);
  }

  private settle(uid: string, key: string): void {
    this.history.findings.settle(uid, key);
    this.drop(uid, key);
  }

  private drop(uid: string, key: string): void {
    const findings = this.standing.get(uid);
    const { finding } = findings?.get(key) ?? {};
    if (finding?.severity === 'hint') this.countHint(finding, -1);
    findings?.delete(key);
    if (findings?.size === 0) this.standing.delete(uid);
  }

  private countHint(finding: Finding, step: 1 | -1): boolean {
    const total = (this.hints.get(kindField(finding)) ?? 0) + step;
    if (total > MOST_HINTS) this.hintsCut = true;
    else this.hints.set(kindField(finding), total);
    return total <= MOST_HINTS;
  }

  private of(uid: string): Map<string, Standing> {
    const findings = this.standing.get(uid) ?? new Map<string, Standing>();
    this.standing.set(uid, findings);
    return findings;
  }
}

function keyOf({ rule, field = '', finalizer = '' }: Finding): string {
  return `${rule} ${rule === 'status-hot-loop' ? '' : field} ${finalizer}`;
}

function schemaKey(of: { apiVersion: string; kind: string }): string {
  return `${of.apiVersion} ${kindKey(of)}`;
}
