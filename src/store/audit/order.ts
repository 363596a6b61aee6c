import type { FileRecord } from '../json-records.ts';
import { EventSorter, microsecondsOf } from './sorter.ts';

/** This much of a log is held back, to see which way it runs. */
const SAMPLE = { events: 200, characters: 8 * 2 ** 20 };

/**
 * Hands on audit events oldest first. A server's own log is streamed as it is. A log that starts newest first is
 * sorted, and so is every export, because a query or a log service may return events in any order.
 */
export class EventOrder {
  private sample: FileRecord[] | undefined = [];
  private characters = 0;
  private sorter: EventSorter | undefined;
  private lastTime: number | undefined;
  /** The steps forward in time, less the steps back. */
  private direction = 0;

  /** Returns the events that can be read now. */
  add(event: FileRecord, isExported: boolean): FileRecord[] {
    if (!this.sample && !this.sorter) return [event];
    const time = microsecondsOf(event.value);
    this.direction += Math.sign(time - (this.lastTime ?? time));
    this.lastTime = time;
    if (!this.sample) {
      this.sorter?.add(event);
      return [];
    }
    this.sample.push(event);
    this.characters += event.size;
    const isFull = this.sample.length >= SAMPLE.events || this.characters > SAMPLE.characters;
    return isExported || isFull ? this.decide(isExported) : [];
  }

  /** The events that were held back. */
  *finish(): Generator<FileRecord> {
    yield* this.decide(false);
    if (this.sorter) yield* this.sorter.sorted(this.direction < 0);
  }

  /** Bytes on disk. */
  size(): number {
    return this.sorter?.size() ?? 0;
  }

  close(): void {
    this.sorter?.close();
  }

  private decide(isExported: boolean): FileRecord[] {
    const { sample } = this;
    this.sample = undefined;
    if (!sample || (!isExported && this.direction >= 0)) return sample ?? [];
    this.sorter = new EventSorter();
    for (const event of sample) this.sorter.add(event);
    return [];
  }
}
