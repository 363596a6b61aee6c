import { setTimeout as sleep } from 'node:timers/promises';
import { isExcludedKind } from '../kube/cluster.ts';
import { messageOf } from '../model/errors.ts';
import type { Gap, HistoryEntry } from '../model/history.ts';
import { kindKey, resourceName, type ResourceType } from '../model/objects.ts';
import type { RunInfo } from '../model/run.ts';
import { Kinds } from '../store/audit/kinds.ts';
import type { SourceOptions } from '../watch/base-source.ts';
import { errorOf } from '../watch/kind-state.ts';
import { LiveSource, type ClusterSpec } from '../watch/live-source.ts';
import type { EndWrite } from './proxy/relay.ts';
import { WriteMatcher, type SentWrite } from './proxy/write-matcher.ts';
import { proxiedWrites, type ClientRequest, type WriteTarget } from './proxy/write-request.ts';

/** A client's own timeout is usually 30 s or more. */
const MAX_WRITE_DELAY_MS = 15_000;
const MAX_FINISH_MS = 3000;
const POLL_MS = 20;

/** A watched cluster, together with the writes that pass through the proxy on their way to it. */
export class ProxiedSource extends LiveSource {
  private readonly kinds = new Kinds();
  /** The resources for which a write has waited in vain. */
  private readonly overdue = new Set<string>();
  private readonly matcher = new WriteMatcher({
    clock: this.clock,
    history: () => this.history,
    record: (entry) => super.record(entry),
  });

  constructor(spec: ClusterSpec, run: RunInfo, options: SourceOptions) {
    super(spec, { ...options, recording: true, keepsTrying: true });
    this.status = { ...this.status, run };
  }

  override record(entry: HistoryEntry): void {
    this.matcher.watched(entry);
  }

  /** Resolves once the write's kind is being watched, so that the revisions before and after it will both be known. */
  async beginWrite(request: ClientRequest, target: WriteTarget): Promise<EndWrite> {
    const { resource, namespace, name } = target;
    await this.untilWatched(target);
    const type = this.typeOf(target);
    if (this.stopping.signal.aborted || (type && isExcludedKind(type, this.settings))) return () => undefined;
    if (type) this.kinds.learn(resource, type.kind);
    const kind = this.kinds.of(resource);
    const sent: SentWrite = { kind: kindKey({ group: resource.group, kind }), namespace, name };
    this.matcher.sent(sent);
    return (answer, fault) => {
      if (this.stopping.signal.aborted) return;
      let writes: ReturnType<typeof proxiedWrites> = [];
      try {
        if (answer) writes = proxiedWrites(request, target, answer, { kinds: this.kinds, time: this.now() });
      } catch (error) {
        const message = `A write to ${resourceName(resource)} was forwarded, but not recorded: ${messageOf(error)}.`;
        this.options.emit('alert', { source: this.id, message });
      }
      this.matcher.answered(
        sent,
        writes.map((write) => ({ write, kind, fault, isWatched: this.isWatched(sent.kind, write) })),
      );
    };
  }

  override async finishRecording(): Promise<Gap[]> {
    await this.until(() => this.matcher.isIdle, MAX_FINISH_MS);
    const gaps = await super.finishRecording();
    this.matcher.flush();
    return gaps;
  }

  override async close(): Promise<void> {
    if (!this.stopping.signal.aborted) this.matcher.flush();
    await super.close();
  }

  private typeOf({ resource: { group, plural } }: WriteTarget): ResourceType | undefined {
    return this.cluster?.types.find((type) => type.plural === plural && type.group === group);
  }

  private isWatched(kind: string, { namespace, name }: { namespace: string; name: string }): boolean {
    const watch = this.watcher?.watchOf(kind);
    if (!watch || errorOf(watch.state) || (watch.onlyName ?? name) !== name) return false;
    return !watch.type.namespaced || ['', namespace].includes(watch.state.namespace);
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
