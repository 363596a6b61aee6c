import { LRUCache } from 'lru-cache';
import { itemsNotIn, type Change } from '../model/change.ts';
import type { KubeObject } from '../model/objects.ts';
import type { ReleaseInput } from '../rules/warning-inputs.ts';
import { releaseWarnings } from '../rules/warnings.ts';
import type { History } from '../store/history.ts';
import { DELETED_KEPT_MS, type ActiveFinding, type ActiveFindings } from './active-findings.ts';

interface Release extends Omit<ReleaseInput, 'events'> {
  row: number;
  reported: ActiveFinding[];
}

/** A controller sends its Events in the background, so one can arrive after the write that followed it. */
const LATE_EVENT_MS = 5000;
const MAX_RELEASES = 200;
const MAX_EVENTS = 20;

/** Checks the removals of finalizers from terminating objects, and checks them again when an Event arrives late. */
export class Releases {
  private readonly history: History;
  private readonly active: ActiveFindings;
  private readonly latest = new LRUCache<string, Release>({ max: MAX_RELEASES });

  constructor(history: History, active: ActiveFindings) {
    this.history = history;
    this.active = active;
  }

  observe(change: Change & { before: KubeObject }, row: number): void {
    const { before, object, event } = change;
    if (!before.metadata.deletionTimestamp) return;
    // The DELETED event still lists the finalizers that the last write removed.
    const left = event === 'deleted' ? [] : (object.metadata.finalizers ?? []);
    const released = itemsNotIn(before.metadata.finalizers ?? [], left);
    if (released.length === 0) return;
    const release = { change, released, row, reported: [] };
    this.latest.set(object.metadata.uid, release);
    this.check(release);
  }

  eventArrived(uid: string, time: number): void {
    const release = this.latest.peek(uid);
    if (release && time - release.change.time <= LATE_EVENT_MS) this.check(release);
  }

  private check(release: Release): void {
    const { change, released, row } = release;
    const { uid, resourceVersion } = change.object.metadata;
    const found = releaseWarnings({
      change,
      released,
      events: () => this.history.lastEvents(uid, MAX_EVENTS),
    });
    for (const earlier of release.reported) this.active.withdraw(earlier);
    release.reported = found.flatMap(
      (finding) =>
        this.active.add(uid, { ...finding, resourceVersion }, row, change.time, DELETED_KEPT_MS) ?? [],
    );
  }
}
