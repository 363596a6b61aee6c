import { LRUCache } from 'lru-cache';
import { isTimestamp, itemsNotIn, type Change } from '../model/change.ts';
import type { FieldChange } from '../model/diff.ts';
import { same } from '../model/json.ts';
import type { KubeObject } from '../model/objects.ts';
import { fieldStepOf } from '../rules/shared/field-steps.ts';
import { isInPodTemplate } from '../rules/shared/loops.ts';
import { finalizerField } from '../rules/shared/repeated-writes.ts';
import type { FieldStep, FieldWrite, SlowRepeatsInput } from '../rules/warning-inputs.ts';
import { MAX_FIELDS } from './recent-writes.ts';

/** After a longer pause, a write is no repeat of the one before. */
export const MAX_PAUSE_MS = 30 * 60_000;
const MAX_WRITES_PER_FIELD = 6;
/** The limit over all objects. */
const MAX_TRACKED_FIELDS = 5000;

/**
 * The last few writes to the fields that two writers may be fighting over, to the lists that were reordered, and to
 * the timestamps in a Pod template.
 * Few writes are of that sort, so they can be kept much longer than `RecentWrites` keeps all writes.
 */
export class SlowRepeats {
  private readonly objects = new LRUCache<string, Map<string, FieldWrite[]>>({
    maxSize: MAX_TRACKED_FIELDS,
    sizeCalculation: (fields) => fields.size,
  });

  /** Returns undefined for a write that is of no interest. */
  add(change: Change & { before: KubeObject }): SlowRepeatsInput | undefined {
    const { object, time, writer, fields } = change;
    const { uid, deletionTimestamp } = object.metadata;
    if (deletionTimestamp || fields.length > MAX_FIELDS) return undefined;
    const known = this.objects.peek(uid);
    const takesOver = mayTakeFromOthers(change);
    const isTracked = ({ field }: { field: string }): boolean => takesOver || known?.has(field) === true;
    const isRestart = (each: FieldChange): boolean => isInPodTemplate(each.field) && isTimestamp(each);
    const steps = [
      ...fields
        .filter((field) => field.reordered === true || isRestart(field) || isTracked(field))
        .map(fieldStepOf),
      ...finalizerSteps(change).filter(isTracked),
    ].filter(
      ({ field, noise }) =>
        field !== 'metadata.finalizers' && (noise !== 'timestamp' || isInPodTemplate(field)),
    );
    if (steps.length === 0 && !takesOver) return undefined;

    const tracked = new Map(
      [...(known ?? [])].filter(([, writes]) => time - (writes.at(-1)?.time ?? 0) <= MAX_PAUSE_MS),
    );
    for (const step of steps) {
      const earlier = tracked.get(step.field)?.slice(1 - MAX_WRITES_PER_FIELD) ?? [];
      tracked.delete(step.field);
      tracked.set(step.field, [...earlier, { ...step, time, manager: writer.manager }]);
    }
    if (tracked.size > 0) this.objects.set(uid, new Map([...tracked].slice(-2 * MAX_FIELDS)));
    return { change, writesTo: (field) => tracked.get(field) ?? [] };
  }

  forget(uid: string): void {
    this.objects.delete(uid);
  }
}

/** Whether the write may have changed what another field manager owns. */
function mayTakeFromOthers({ before, object, writer, request }: Change): boolean {
  const entries = object.metadata.managedFields ?? [];
  // An audit log may omit managedFields, and never has them for a write to /scale.
  if (request && (entries.length === 0 || writer.subresource === 'scale')) return true;
  return (before?.metadata.managedFields ?? []).some(
    ({ manager, fieldsV1 }) =>
      manager !== writer.manager &&
      !entries.some((entry) => entry.manager === manager && same(entry.fieldsV1, fieldsV1)),
  );
}

function finalizerSteps({ before, object }: Change): FieldStep[] {
  const [had, has] = [before?.metadata.finalizers ?? [], object.metadata.finalizers ?? []];
  return [
    ...itemsNotIn(has, had).map((name) => ({ field: finalizerField(name), from: '', to: name })),
    ...itemsNotIn(had, has).map((name) => ({ field: finalizerField(name), from: name, to: '' })),
  ];
}
