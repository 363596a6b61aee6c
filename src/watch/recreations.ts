import { LRUCache } from 'lru-cache';
import type { Change } from '../model/change.ts';
import { at } from '../model/json.ts';
import { kindKey, type KubeObject } from '../model/objects.ts';
import type { Recreation } from '../rules/warning-inputs.ts';
import { recreationWarnings } from '../rules/warnings.ts';
import type { History } from '../store/history.ts';
import type { ActiveFinding, ActiveFindings } from './active-findings.ts';
import { MAX_PAUSE_MS } from './slow-repeats.ts';

interface NameUses {
  last: number;
  recreations: Recreation[];
  reported: ActiveFinding[];
}

const MAX_NAMES = 2000;
const MAX_RECREATIONS = 20;

/** Follows names from one object to the next. A finding about a name is only on the newest object that has it. */
export class Recreations {
  private readonly history: History;
  private readonly active: ActiveFindings;
  private readonly byName = new LRUCache<string, NameUses>({ max: MAX_NAMES });

  constructor(history: History, active: ActiveFindings) {
    this.history = history;
    this.active = active;
  }

  created(change: Change, row: number): void {
    const { object, time } = change;
    const { uid, namespace = '', name } = object.metadata;
    if (at(object.metadata, 'generateName')) return;
    const key = `${kindKey(object)} ${namespace}/${name}`;
    const uses = this.byName.get(key);
    if (!uses || time - uses.last > MAX_PAUSE_MS) {
      this.byName.set(key, { last: time, recreations: [], reported: [] });
      return;
    }
    uses.last = time;
    uses.recreations = [...uses.recreations, { time, owner: this.ownerOf(object) }].slice(-MAX_RECREATIONS);
    const found = recreationWarnings({ change, recreations: uses.recreations });
    if (found.length === 0) return;
    for (const earlier of uses.reported) this.active.withdraw(earlier);
    uses.reported = found.flatMap((finding) => this.active.add(uid, finding, row, time) ?? []);
  }

  private ownerOf({ metadata: { ownerReferences = [] } }: KubeObject): string | undefined {
    const owner = ownerReferences.find(({ controller }) => controller) ?? ownerReferences[0];
    const { generation, resourceVersion = '' } =
      (owner && this.history.latest(owner.uid)?.object.metadata) ?? {};
    return owner && `${owner.uid} ${generation ?? resourceVersion}`;
  }
}
