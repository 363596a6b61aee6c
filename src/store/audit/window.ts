import { compareVersions } from '../../core/change.ts';
import { textAt } from '../../core/json.ts';
import type { Write } from './writes.ts';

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
  const { version, uid } = write;
  if (version === undefined) return undefined;
  let found: Held | undefined;
  peers.findLast((peer) => {
    const other = peer.write;
    if (other.version === undefined) {
      if (other.gone && other.uid === uid) found = peer;
      return false;
    }
    if ((compareVersions(other.version, version) || rank(other) - rank(write)) <= 0) return true;
    found = peer;
    return false;
  });
  return found;
}

/** Among responses with one resourceVersion: the write that made it, those that only saw it, and the one that ended the object. */
function rank({ request: { verb, sent }, version, gone }: Write): number {
  if (gone) return 3;
  if (verb === 'deletecollection' || textAt(sent, 'metadata', 'resourceVersion') === version) return 2;
  return verb === 'create' ? 0 : 1;
}
