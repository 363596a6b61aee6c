import { compareVersions } from '../../model/change.ts';
import { textAt } from '../../model/json.ts';
import type { AuditedWrite } from './write.ts';

const MAX_WRITES = 2000;
const MAX_CHARACTERS = 16 * 2 ** 20;

interface PendingWrite {
  write: AuditedWrite;
  name: string;
  size: number;
}

/** The server logs a request when its response is done, not when it is stored. This puts each object's writes back in order. */
export class ReorderWindow {
  private readonly queue: PendingWrite[] = [];
  private readonly byName = new Map<string, PendingWrite[]>();
  private size = 0;

  add(write: AuditedWrite, size: number): void {
    const pending = {
      write,
      size,
      name: `${write.resource.plural}.${write.resource.group} ${write.namespace}/${write.name}`,
    };
    const peers = this.byName.get(pending.name) ?? [];
    this.byName.set(pending.name, peers);
    this.size += size;
    const next = firstAfter(write, peers);
    if (next) write.time = Math.min(write.time, next.write.time);
    for (const list of [peers, this.queue])
      list.splice(next ? list.lastIndexOf(next) : list.length, 0, pending);
  }

  /** Yields the oldest writes until the rest fit within the limits, and were logged after `time`. */
  *release(time: number): Generator<AuditedWrite> {
    const isDue = (): boolean => (this.queue[0]?.write.time ?? Infinity) <= time;
    while (isDue() || this.queue.length > MAX_WRITES || this.size > MAX_CHARACTERS) {
      const pending = this.queue.shift();
      if (!pending) return;
      this.size -= pending.size;
      const peers = this.byName.get(pending.name);
      peers?.shift();
      if (peers?.length === 0) this.byName.delete(pending.name);
      yield pending.write;
    }
  }
}

/** The first of `peers` that happened after `write`. */
function firstAfter(write: AuditedWrite, peers: readonly PendingWrite[]): PendingWrite | undefined {
  if (write.version === undefined && !write.gone) return undefined;
  let found: PendingWrite | undefined;
  peers.findLast((peer) => {
    const later = isLater(peer.write, write);
    if (later) found = peer;
    return later === false;
  });
  return found;
}

/** Undefined where nothing orders the two, as for most refusals. */
function isLater(other: AuditedWrite, write: AuditedWrite): boolean | undefined {
  if (other.refusal) return write.gone && other.refusal.missingAt !== undefined ? true : undefined;
  if (other.version !== undefined && write.version !== undefined)
    return (compareVersions(other.version, write.version) || rank(other) - rank(write)) > 0;
  // A deletion that is answered by a Status has no resourceVersion, but names the UID that it deleted.
  if (write.version === undefined)
    return other.version !== undefined && write.uid !== '' && other.uid !== write.uid && !other.gone;
  return other.gone ? other.uid === write.uid : undefined;
}

/** Among responses with one resourceVersion: the write that made it, those that only saw it, and the one that ended the object. */
function rank({ request: { verb, sent }, version, gone }: AuditedWrite): number {
  if (gone) return 3;
  if (verb === 'deletecollection' || textAt(sent, 'metadata', 'resourceVersion') === version) return 2;
  return verb === 'create' ? 0 : 1;
}
