import { setTimeout as sleep } from 'node:timers/promises';
import { isExcludedKind } from '../kube/cluster.ts';
import { messageOf } from '../model/errors.ts';
import type { Gap, HistoryEntry } from '../model/history.ts';
import { kindKey, resourceName, type ResourceType } from '../model/objects.ts';
import type { RunInfo } from '../model/run.ts';
import { skippedAsExcluded } from '../model/skipped.ts';
import type { SourceStatus } from '../protocol/sources.ts';
import { Kinds } from '../store/audit/kinds.ts';
import { count } from '../text/format.ts';
import type { SourceOptions } from '../watch/base-source.ts';
import { errorOf } from '../watch/kind-state.ts';
import { LiveSource, type ClusterSpec } from '../watch/live-source.ts';
import { openGapsText } from './coverage-news.ts';
import type { EndWrite } from './proxy/relay.ts';
import { WriteMatcher, type SentWrite } from './proxy/write-matcher.ts';
import {
  proxiedWrites,
  type ClientRequest,
  type ProxiedWrite,
  type WriteTarget,
} from './proxy/write-request.ts';

/** A client's own timeout is usually 30 s or more. */
const MAX_WRITE_DELAY_MS = 15_000;
const MAX_FINISH_MS = 3000;
const POLL_MS = 20;

/** A watched cluster, together with the writes that pass through the proxy on their way to it. */
export class ProxiedSource extends LiveSource {
  private readonly kinds = new Kinds();
  /** The resources for which a write has waited in vain. */
  private readonly overdue = new Set<string>();
  /** The excluded resources that the command wrote to. */
  private readonly excluded = new Set<string>();
  private readonly inFlight = new Set<EndWrite>();
  private missed = 0;
  private lastGaps: Gap[] = [];
  private readonly matcher = new WriteMatcher({
    clock: this.clock,
    history: () => this.history,
    record: (entry) => super.record(entry),
    onMissed: () => this.missed++,
  });

  constructor(spec: ClusterSpec, run: RunInfo, options: SourceOptions) {
    super(spec, { ...options, recording: true, keepsTrying: true });
    this.status = { ...this.status, run };
  }

  override record(entry: HistoryEntry): void {
    this.matcher.watched(entry);
  }

  /** Resolves once the write's kind is being watched, so that the revisions before and after it will both be known. */
  async beginWrite(request: ClientRequest, target: WriteTarget): Promise<EndWrite | undefined> {
    const { resource, namespace, name } = target;
    await this.untilWatched(target);
    if (this.stopping.signal.aborted) return undefined;
    const type = this.typeOf(target);
    if (type && isExcludedKind(type, this.settings)) return void this.excluded.add(resourceName(type));
    if (type) this.kinds.learn(resource, type.kind);
    const kind = this.kinds.of(resource);
    const sent: SentWrite = { kind: kindKey({ group: resource.group, kind }), namespace, name };
    this.matcher.sent(sent);
    const end: EndWrite = (answer, fault) => {
      if (!this.inFlight.delete(end) || this.stopping.signal.aborted) return;
      let writes: ProxiedWrite[] = [];
      try {
        writes = proxiedWrites(request, target, answer, { kinds: this.kinds, time: this.now() });
      } catch (error) {
        const message = `A write to ${resourceName(resource)} was forwarded, but not recorded: ${messageOf(error)}.`;
        this.options.emit('alert', { source: this.id, message });
      }
      this.matcher.answered(
        sent,
        writes.map((write) => ({ write, kind, fault, isWatched: !this.isOutOfScope(type, write) })),
      );
    };
    this.inFlight.add(end);
    return end;
  }

  override async finishRecording(): Promise<Gap[]> {
    await this.until(() => this.matcher.isIdle, MAX_FINISH_MS);
    this.lastGaps = await super.finishRecording();
    for (const end of this.inFlight) end();
    this.matcher.flush();
    this.updateStatus();
    return this.lastGaps;
  }

  override async close(): Promise<void> {
    if (!this.stopping.signal.aborted) this.matcher.flush();
    await super.close();
  }

  /** What was not checked is listed as skipped, because a recording keeps that. */
  protected override setStatus(changes: Partial<SourceStatus>): void {
    if (!changes.skipped) return super.setStatus(changes);
    const skipped = [...changes.skipped, ...[...this.excluded].map(skippedAsExcluded)];
    if (this.missed > 0)
      skipped.push({
        what: `The result of ${count(this.missed, 'write')}`,
        reason: 'The server did not answer, or the watch of the kind was broken or late at that time.',
        failed: true,
      });
    if (this.lastGaps.length > 0)
      skipped.push({ what: 'The last changes', reason: openGapsText(this.lastGaps), failed: true });
    super.setStatus({ ...changes, skipped });
  }

  private typeOf({ resource: { group, plural } }: WriteTarget): ResourceType | undefined {
    return this.cluster?.types.find((type) => type.plural === plural && type.group === group);
  }

  /** Whether the user's rights or choices leave an object unwatched. A watch that fails, or has yet to start, does not. */
  private isOutOfScope(type: ResourceType | undefined, { namespace, name }: ProxiedWrite): boolean {
    if (!type || !this.watcher) return false;
    const watch = this.watcher.watchOf(kindKey(type));
    if (!watch || watch.state.name === 'stopped' || (watch.onlyName ?? name) !== name) return true;
    return type.namespaced && !['', namespace].includes(watch.state.namespace);
  }

  private async untilWatched(target: WriteTarget): Promise<void> {
    const name = resourceName(target.resource);
    if (this.overdue.has(name)) return;
    const isReady = (): boolean => {
      if (!this.watcher) return this.status.state === 'failed';
      const type = this.typeOf(target);
      const state = type && this.watcher.watchOf(kindKey(type))?.state;
      return state
        ? state.listedInto === 'history' || errorOf(state) !== undefined
        : !this.watcher.catchingUp;
    };
    if (!(await this.until(isReady, MAX_WRITE_DELAY_MS))) return void this.overdue.add(name);
    const type = this.typeOf(target);
    const { watcher } = this;
    if (!type || !watcher?.watchOf(kindKey(type))?.custom) return;
    // The rules compare the write with the defaults of the schema.
    await watcher.schemas.load(type);
  }

  private async until(isDone: () => boolean, maxMs: number): Promise<boolean> {
    const deadline = this.clock.now() + maxMs;
    while (!isDone()) {
      if (this.clock.now() >= deadline || this.stopping.signal.aborted) return false;
      await sleep(POLL_MS);
    }
    return true;
  }
}
