import type { Change } from '../model/change.ts';
import { compareConfidence } from '../model/confidence.ts';
import type { Finding } from '../model/findings.ts';
import { comparableWith, type Note } from '../model/history.ts';
import { at, same, textAt } from '../model/json.ts';
import { refOf, type KubeObject, type TypeName } from '../model/objects.ts';
import type { KindSchema } from '../model/schema.ts';
import type { Settings } from '../model/settings.ts';
import { findRule } from '../rules/list.ts';
import type { RequestInput } from '../rules/warning-inputs.ts';
import {
  isMuted,
  objectWarnings,
  repeatWarnings,
  requestWarnings,
  slowRepeatWarnings,
  writeWarnings,
} from '../rules/warnings.ts';
import { OverwrittenFields } from '../rules/warnings/default-at-risk.ts';
import type { History } from '../store/history.ts';
import { requestIn } from '../store/recording.ts';
import { ActiveFindings, findingKey } from './active-findings.ts';
import { GenerationLags } from './generation-lags.ts';
import { KnownSchemas } from './known-schemas.ts';
import { RecentWrites } from './recent-writes.ts';
import { Recreations } from './recreations.ts';
import { RefusedRequests } from './refused-requests.ts';
import { Releases } from './releases.ts';
import { MAX_PAUSE_MS, SlowRepeats } from './slow-repeats.ts';

/** Runs the warning rules on each change, and starts and ends their findings. */
export class WarningTracker {
  readonly recent = new RecentWrites();
  private readonly history: History;
  private readonly settings: () => Settings;
  private readonly onNewOverwrite: (finding: Finding) => void;
  private readonly active: ActiveFindings;
  private readonly schemas = new KnownSchemas();
  private readonly overwritten = new OverwrittenFields();
  private readonly lags = new GenerationLags();
  private readonly slowRepeats = new SlowRepeats();
  private readonly refusals: RefusedRequests;
  private readonly recreations: Recreations;
  private readonly releases: Releases;

  /** `onNewOverwrite` is called the first time that a field of a kind is reset to its default. */
  constructor(
    history: History,
    settings: () => Settings,
    onNewOverwrite: (finding: Finding) => void,
    isExcused: (finding: Finding) => boolean = () => false,
  ) {
    this.history = history;
    this.settings = settings;
    this.onNewOverwrite = onNewOverwrite;
    this.active = new ActiveFindings(history, isExcused);
    this.refusals = new RefusedRequests(history, this.active, (ref) => this.schemas.get(ref));
    this.recreations = new Recreations(history, this.active);
    this.releases = new Releases(history, this.active);
    for (const { row, time, finding, standing } of history.findings.of(undefined)) {
      this.overwritten.add(finding);
      if (standing) this.active.restore(finding, row, time);
    }
  }

  hasSchema(type: TypeName): boolean {
    return this.schemas.get(type) !== undefined;
  }

  /** `uids` are the known objects of the kind, which are checked again with the schema. */
  setSchema(schema: KindSchema, uids: string[], now: number): void {
    for (const { change, row } of this.schemas.set(schema)) this.checkWrite(change, row);
    if (Object.keys(schema.schema).length > 0) for (const uid of uids) this.checkLatest(uid, now);
  }

  observe(given: Change, row: number): void {
    const change = given.request ? { ...given, request: comparableWith(given.object, given.request) } : given;
    const { object, before, event, time, request, partial } = change;
    const { uid, generation } = object.metadata;
    if (before) {
      this.resolveFixed(change);
      this.checkWrite(change, row);
      this.schemas.keepIfNeeded(change, row);
      if (event !== 'listed' && !change.inferred) this.releases.observe({ ...change, before }, row);
    }
    if (request) {
      const adjacent = change.bothFull && !change.inferred && before?.apiVersion === object.apiVersion;
      this.checkRequest({ request, before: adjacent ? before : undefined, object, partial }, row, time);
      this.refusals.succeeded(refOf(object), request, time, textAt(object.metadata, 'generateName'));
    }
    if (event === 'deleted') {
      this.slowRepeats.forget(uid);
      this.recent.forget(uid);
      this.lags.forget(uid);
      return this.active.objectDeleted(uid, time);
    }
    if (event === 'added' && !change.inferred) this.recreations.created(change, row);
    // The revision after a write to /scale is inferred, but the write itself is in the audit log.
    if (event === 'modified' && (!change.inferred || request?.writer.subresource === 'scale'))
      this.checkRepeats(change, row);
    if (event === 'modified' && generation !== before?.metadata.generation)
      this.lags.generationChanged(uid, time);
    this.checkObject(object, partial, row, time);
  }

  observeNote(note: Note, row: number): void {
    const { kind, object: ref, detail, writer, time } = note;
    if (kind === 'event') this.releases.eventArrived(ref.uid, time);
    if (kind !== 'request') return;
    if (note.alarming) return this.refusals.refused(note, row);
    const request = comparableWith(ref, requestIn(detail) ?? { verb: '', writer });
    this.refusals.succeeded(ref, request, time);
    // The writer of a request that changed nothing may have expected a change.
    const latest = at(detail, 'unchanged') === true ? this.history.latest(ref.uid) : undefined;
    if (!latest) return;
    const { object, partial } = latest;
    this.checkRequest({ request, before: partial ? undefined : object, object, partial }, row, time);
  }

  /** Checks one revision by itself. Call it for a revision that the history already has, such as after a restart. */
  checkObject(object: KubeObject, partial: boolean, row: number, now: number): void {
    const { uid } = object.metadata;
    const schema = this.schemas.get(object);
    const generationChangedAt = this.lags.update(object, now);
    const found = objectWarnings({
      object,
      partial,
      schema,
      now,
      settings: this.settings(),
      generationChangedAt,
    });
    for (const active of this.active.of(uid)) {
      const { key, lasts, finding } = active;
      const unchecked = (partial || !schema) && findRule(finding.rule)?.warnings?.needsSchema;
      const isStillFound = (other: Finding): boolean =>
        findingKey(other) === key && other.severity === finding.severity;
      if (lasts === 'while-true' && !unchecked && !found.some(isStillFound)) this.active.resolve(active, now);
    }
    for (const finding of found) {
      const known = this.active.like(uid, finding);
      if (!known) this.add(uid, finding, row, now);
      else if (known.lasts === 'while-true') known.finding = finding;
    }
  }

  /** For the placeholder of an object whose real UID has become known. */
  forget(uid: string): void {
    this.active.forget(uid);
  }

  get hasLags(): boolean {
    return this.lags.size > 0;
  }

  /** Checks the objects whose status has been behind for long enough. `next` is when to call this again. */
  checkLags(now: number): { checked: boolean; next: number | undefined } {
    const { due, next } = this.lags.takeDue(now, this.settings());
    for (const uid of due) this.checkLatest(uid, now);
    return { checked: due.length > 0, next };
  }

  notices(): string[] {
    return this.active.notices();
  }

  /** The findings that apply at `now`. Without `now`, as for a recording, also those that have ended. */
  list(uid: string | undefined, now: number | undefined): Finding[] {
    const found = new Map<string, Finding>();
    if (now !== undefined) this.expire(uid, now);
    for (const { key, finding } of now === undefined ? this.history.findings.of(undefined) : []) {
      if (uid === undefined || finding.object?.uid === uid)
        found.set(`${finding.object?.uid ?? ''} ${key}`, finding);
    }
    for (const owner of uid === undefined ? this.active.uids() : [uid]) {
      for (const { key, finding } of this.active.of(owner))
        found.set(`${owner} ${key}`, this.overwritten.raise(finding));
    }
    return [...found.values()].filter((finding) => !isMuted(finding, this.settings()));
  }

  /** Frees the findings that have expired, for one object or for all. */
  expire(uid: string | undefined, now: number): void {
    for (const owner of uid === undefined ? this.active.uids() : [uid]) this.active.expire(owner, now);
  }

  private checkLatest(uid: string, now: number): void {
    const latest = this.history.latest(uid);
    if (latest) this.checkObject(latest.object, latest.partial, latest.row, now);
  }

  private checkWrite(change: Change, row: number): void {
    const { before, object, time } = change;
    if (before?.apiVersion !== object.apiVersion) return;
    const { uid, resourceVersion } = object.metadata;
    for (const finding of writeWarnings({ change: { ...change, before }, schema: this.schemas.get(object) }))
      this.add(uid, { ...finding, resourceVersion }, row, time);
  }

  private checkRequest(input: Omit<RequestInput, 'schema'>, row: number, time: number): void {
    const { uid, resourceVersion } = input.object.metadata;
    for (const finding of requestWarnings({ ...input, schema: this.schemas.get(input.object) })) {
      // A controller repeats its fault in every reconcile, so the first of its strongest findings is kept.
      const known = this.active.like(uid, finding);
      if (!known || known.row === row || isStronger(finding, known.finding))
        this.add(uid, { ...finding, resourceVersion }, row, time);
    }
  }

  private checkRepeats(change: Change, row: number): void {
    const { before, object, time } = change;
    const { uid } = object.metadata;
    const slow = before?.apiVersion === object.apiVersion && this.slowRepeats.add({ ...change, before });
    for (const finding of slow ? slowRepeatWarnings(slow) : []) {
      // While the same fault repeats quickly, the finding that gives its rate says more.
      const known = this.active.like(uid, finding);
      if (!known?.isFast || time > (known.expires ?? 0))
        this.active.renew(uid, finding, row, time, MAX_PAUSE_MS);
    }
    const fast = this.recent.add(change, this.settings().loopWritesPerMinute);
    for (const finding of fast ? repeatWarnings(fast) : []) {
      const active = this.active.renew(uid, finding, row, time);
      if (active) active.isFast = true;
    }
  }

  /** A finding about one write ends when its field changes again, or when its finalizer is added or removed. */
  private resolveFixed({ before, object, bothFull, time }: Change): void {
    for (const active of this.active.of(object.metadata.uid)) {
      const { lasts, finding } = active;
      const { path, finalizer = '' } = finding;
      const hasFinalizer = (revision?: KubeObject): boolean =>
        revision?.metadata.finalizers?.includes(finalizer) ?? false;
      const changed = path
        ? bothFull && !same(at(before, ...path), at(object, ...path))
        : hasFinalizer(before) !== hasFinalizer(object);
      if (lasts === 'until-fixed' && changed) this.active.resolve(active, time);
    }
  }

  private add(uid: string, finding: Finding, row: number, time: number): void {
    this.active.add(uid, finding, row, time);
    if (this.overwritten.add(finding) && !isMuted(finding, this.settings())) this.onNewOverwrite(finding);
  }
}

function isStronger(a: Finding, b: Finding): boolean {
  return a.severity === b.severity
    ? compareConfidence(a.confidence, b.confidence) < 0
    : b.severity === 'hint';
}
