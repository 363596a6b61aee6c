import { setImmediate as nextTurn } from 'node:timers/promises';
import { isExcludedKind } from '../../kube/cluster.ts';
import { LingerError, messageOf } from '../../model/errors.ts';
import type { Finding } from '../../model/findings.ts';
import type { HistoryEntry } from '../../model/history.ts';
import { textAt } from '../../model/json.ts';
import { resourceName } from '../../model/objects.ts';
import { ENVTEST_LACKS, type RunInfo } from '../../model/run.ts';
import { skippedAsExcluded, type Skipped } from '../../model/skipped.ts';
import type { SourceStatus } from '../../protocol/sources.ts';
import type { Resource } from '../../store/audit/kinds.ts';
import { AuditReader } from '../../store/audit/reader.ts';
import { isRunning } from '../../store/coverage.ts';
import { History } from '../../store/history.ts';
import { CUT_SHORT, JsonLines, type FileRecord } from '../../store/json-records.ts';
import { countRunRows } from '../../store/run-rows.ts';
import { count } from '../../text/format.ts';
import { BaseSource, type SourceOptions } from '../../watch/base-source.ts';
import { LogFollower, type LogPlace } from './log-follower.ts';
import type { EnvtestServer } from './servers.ts';
import { LOOPBACK_USER } from './wrapper.ts';

const READ_EVERY_MS = 200;
/** A write is held back for this long, since one that was stored before it may be logged after it. */
const REORDER_MS = 2000;
const MAX_HISTORY_GB = 2;

/** An API server that envtest started, as its audit log shows it. It is `live` until the server stops, then `recorded`. */
export class EnvtestSource extends BaseSource {
  status: SourceStatus;
  private readonly server: EnvtestServer;
  private readonly following: Promise<void>;
  private readonly finishing = new AbortController();
  private readonly excluded = new Set<string>();
  private readonly badLines = { count: 0, first: '' };
  private end = 0;

  constructor(server: EnvtestServer, run: RunInfo, options: SourceOptions) {
    super(options);
    this.server = server;
    this.status = {
      state: 'loading',
      name: server.name,
      namespace: '',
      readOnly: true,
      synced: false,
      run: { ...run, envtest: true },
      skipped: [],
      notices: [ENVTEST_LACKS],
    };
    this.useHistory(new History('scratch'));
    // The caller must have the source before it gets an entry or a status.
    this.following = Promise.resolve().then(() => this.followServer());
  }

  /** Time stops with the suite, which may end long before the command does. */
  now(): number {
    return this.end;
  }

  /** Also those that have ended, as in a recording: a suite deletes its objects before anyone looks. */
  warnings(uid?: string): Finding[] {
    return this.warningTracker.list(uid, undefined);
  }

  /** `go test` may print a line after the server has stopped. Its note must not make the recording end later. */
  override record(entry: HistoryEntry): void {
    super.record(entry.type === 'note' ? { ...entry, time: Math.min(entry.time, this.end) } : entry);
  }

  follow(): () => void {
    return () => undefined;
  }

  async finishRecording(): Promise<void> {
    this.finishing.abort();
    await this.following;
  }

  override async close(): Promise<void> {
    if (this.stopping.signal.aborted) return;
    this.stopping.abort();
    await this.finishRecording();
    await super.close();
  }

  private async followServer(): Promise<void> {
    const { log } = this.server;
    if (typeof log === 'string') return this.fail(log);
    const reader = new AuditReader(this.history, (resource, kind) => this.isExcluded(resource, kind));
    let fault: string | undefined;
    try {
      await this.readLog(log, reader).finally(() => {
        this.replay(reader.finish());
        this.warningTracker.checkLags(this.end);
      });
    } catch (error) {
      fault = `Cannot read ${log.path} (${messageOf(error)}). Check the free space, and that nothing else changes the file.`;
    }
    const skipped = [...this.skippedIn(log, reader)];
    if (fault && countRunRows(this.history).writes === 0) return this.fail(fault);
    if (fault) skipped.push({ what: 'The rest of the audit log', reason: fault, failed: true });
    this.setStatus({ state: 'recorded', synced: true, skipped });
    this.notify({ type: 'all' });
  }

  private async readLog(log: LogPlace, reader: AuditReader): Promise<void> {
    const { pid, parentPid } = this.server;
    const [follower, lines] = [new LogFollower(log), new JsonLines()];
    this.setStatus({ state: 'live', synced: true, skipped: [...this.skippedIn(log, reader)] });
    try {
      for (let isLast = false; !isLast;) {
        const time = this.clock.now();
        const isServing = isRunning(pid);
        isLast = !isServing || this.finishing.signal.aborted;
        // A suite that panics leaves its server running.
        if (isServing && isRunning(parentPid)) this.end = Math.max(this.end, time);
        for (let bytes; !this.stopping.signal.aborted && (bytes = follower.read()); await nextTurn()) {
          for (const record of lines.push(bytes)) this.readRecord(record, reader);
          if (this.history.db.size() > MAX_HISTORY_GB * 2 ** 30)
            throw new Error(`Linger keeps at most ${MAX_HISTORY_GB} GB for one API server`);
        }
        this.replay(reader.release(time - REORDER_MS));
        if (!isLast) await this.clock.sleep(READ_EVERY_MS, this.finishing.signal).catch(() => undefined);
      }
      if (!follower.isOpen) throw new Error('the API server never wrote it, or the suite has removed it');
      for (const record of lines.end())
        this.readRecord({ ...record, fault: record.fault && CUT_SHORT }, reader);
    } finally {
      follower.close();
    }
  }

  private readRecord({ line, value, size, fault }: FileRecord, reader: AuditReader): void {
    try {
      if (fault !== undefined) throw new Error(fault);
      if (!isHousekeeping(value)) this.replay(reader.read(value, size));
    } catch (error) {
      if (error instanceof LingerError) throw error;
      this.badLines.count++;
      this.badLines.first ||= `line ${line}: ${messageOf(error)}`;
    }
  }

  private replay(entries: Iterable<HistoryEntry>): void {
    for (const entry of entries) {
      if (this.stopping.signal.aborted) return;
      if ('time' in entry) this.end = Math.max(this.end, entry.time);
      this.record(entry);
    }
  }

  /** An audit log does not give the short names of a kind. */
  private isExcluded(resource: Resource, kind: string): boolean {
    const unknown = { version: '', shortNames: [], namespaced: true, verbs: [], subresources: [] };
    const type = { ...resource, ...unknown, kind, singular: kind };
    if (isExcludedKind(type, this.settings)) this.excluded.add(resourceName(type));
    return this.excluded.has(resourceName(type));
  }

  private *skippedIn({ isPrivate }: LogPlace, { counts }: AuditReader): Generator<Skipped> {
    yield* [...this.excluded].map(skippedAsExcluded);
    const isEmpty = this.status.synced && countRunRows(this.history).writes === 0;
    if (!isPrivate)
      yield {
        what: 'What the audit policy of the suite leaves out',
        reason:
          'Linger read the audit log that the suite set up. Remove its audit flags to check every write.',
        ...((isEmpty || counts.unseen > 0) && { failed: true }),
      };
    if (counts.unseen > 0)
      yield {
        what: `The result of ${count(counts.unseen, 'write')}`,
        reason: 'The audit log has no body for a Secret, or for what its policy logs as metadata.',
      };
    if (counts.late > 0)
      yield {
        what: `The changes of ${count(counts.late, 'write')}`,
        reason: 'The API server logged them after later writes to the same object.',
      };
    if (this.badLines.count > 0)
      yield {
        what: `${count(this.badLines.count, 'line')} of the audit log`,
        reason: `Writes may be missing (${this.badLines.first}). Check the free space, and run the suite again.`,
        failed: true,
      };
  }

  /** The reason is also listed as skipped, because a recording keeps that. */
  private fail(message: string): void {
    this.setStatus({
      state: 'failed',
      synced: false,
      error: { problem: 'bad-input', message },
      skipped: [{ what: 'Every write', reason: message, failed: true }],
    });
  }
}

/** The API server's own writes matter only where they move a deletion on. */
function isHousekeeping(event: unknown): boolean {
  return (
    textAt(event, 'user', 'username') === LOOPBACK_USER &&
    textAt(event, 'responseObject', 'metadata', 'deletionTimestamp') === undefined
  );
}
