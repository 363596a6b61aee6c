import { overdueAt, type WaitLimit } from '../model/deadlines.ts';
import { laggingGeneration } from '../model/generations.ts';
import type { KubeObject } from '../model/objects.ts';

interface Lag {
  since: number;
  /** The time of the write that increased `generation`, if that write was seen. */
  changedAt?: number;
  checked?: boolean;
}

/** The objects whose `observedGeneration` is behind. Each must be checked again later, even if nobody writes to it. */
export class GenerationLags {
  private readonly lags = new Map<string, Lag>();

  get size(): number {
    return this.lags.size;
  }

  generationChanged(uid: string, time: number): void {
    this.lags.set(uid, { since: time, changedAt: time });
  }

  /** Takes the latest revision. If its status is behind, returns when `generation` was seen to change. */
  update(object: KubeObject, now: number): number | undefined {
    const { uid } = object.metadata;
    if (laggingGeneration(object) === undefined) this.lags.delete(uid);
    else if (!this.lags.has(uid)) this.lags.set(uid, { since: now });
    return this.lags.get(uid)?.changedAt;
  }

  forget(uid: string): void {
    this.lags.delete(uid);
  }

  /** The objects that have been behind for too long, each only once, and the time when the next one is due. */
  takeDue(now: number, limit: WaitLimit): { due: string[]; next: number | undefined } {
    const due: string[] = [];
    let next: number | undefined;
    for (const [uid, lag] of this.lags) {
      if (lag.checked) continue;
      const time = overdueAt(lag.since, limit);
      lag.checked = time <= now;
      if (lag.checked) due.push(uid);
      else if (time < Infinity) next = Math.min(next ?? time, time);
    }
    return { due, next };
  }
}
