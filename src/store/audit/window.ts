import { compareVersions } from '../../model/change.ts';
import { textAt } from '../../model/json.ts';
import type { Write } from './write.ts';

const MOST_WRITES = 2000;
const MOST_CHARACTERS = 16 * 2 ** 20;

interface Held {
  write: Write;
  name: string;
  size: number;
}

/** The server logs a request when its response is done, not when it is stored. This puts each object's writes back in order. */
export class ReorderWindow {
  private readonly queue: Held[] = [];
  private readonly byName = new Map<string, Held[]>();
  private size = 0;

  add(write: Write, size: number): void {
    const held = {
      write,
      size,
      name: `${write.resource.plural}.${write.resource.group} ${write.namespace}/${write.name}`,
    };
    const peers = this.byName.get(held.name) ?? [];
    this.byName.set(held.name, peers);
    this.size += size;
    const next = firstAfter(write, peers);
    if (next) write.time = Math.min(write.time, next.write.time);
    for (const list of [peers, this.queue]) list.splice(next ? list.lastIndexOf(next) : list.length, 0, held);
  }

  /** The oldest writes, until the rest fit; or all of them. */
  *release(all = false): Generator<Write> {
    while (all || this.queue.length > MOST_WRITES || this.size > MOST_CHARACTERS) {
      const held = this.queue.shift();
      if (!held) return;
      this.size -= held.size;
      const peers = this.byName.get(held.name);
      peers?.shift();
      if (peers?.length === 0) this.byName.delete(held.name);
      yield held.write;
    }
  }
}

/** The first of `peers` that happened after `write`. */
function firstAfter(write: Write, peers: readonly Held[]): Held | undefined {
  if (write.version === undefined && !write.gone) return undefined;
  let found: Held | undefined;
  peers.findLast((peer) => {
    const later = isLater(peer.write, write);
    if (later) found = peer;
    return later === false;
  });
  return found;
}

/** Undefined where nothing orders the two, as for most refusals. */
function isLater(other: Write, write: Write): boolean | undefined {
  if (other.refusal) return write.gone && other.refusal.missingAt !== undefined ? true : undefined;
  if (other.version !== undefined && write.version !== undefined)
    return (compareVersions(other.version, write.version) || rank(other) - rank(write)) > 0;
  // A deletion that is answered by a Status has no resourceVersion, but names the life that it ended.
  if (write.version === undefined)
    return other.version !== undefined && write.uid !== '' && other.uid !== write.uid && !other.gone;
  return other.gone ? other.uid === write.uid : undefined;
}

/** Among responses with one resourceVersion: the write that made it, those that only saw it, and the one that ended the object. */
function rank({ request: { verb, sent }, version, gone }: Write): number {
  if (gone) return 3;
  if (verb === 'deletecollection' || textAt(sent, 'metadata', 'resourceVersion') === version) return 2;
  return verb === 'create' ? 0 : 1;
}
