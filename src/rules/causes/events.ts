import { numberAt, textAt } from '../../core/json.ts';
import { timeOf } from '../../core/objects.ts';
import type { Case } from './facts.ts';
import { quote } from './phrases.ts';

export interface ObjectEvent {
  warning: boolean;
  reason: string;
  message: string;
  time: number;
  /** The Event quoted, as evidence. */
  text: string;
}

/** The Events about an object since its deletion, latest first. One read serves a kind in a namespace. */
export async function eventsOf({ facts, ref, deletion }: Case): Promise<ObjectEvent[]> {
  const byObject = await facts.shared(`events ${ref.kind} ${ref.namespace}`, async (facts) => {
    const { items } = await facts.list('Event', ref.namespace, `involvedObject.kind=${ref.kind}`);
    return Map.groupBy(
      items,
      (event) => textAt(event, 'involvedObject', 'uid') ?? textAt(event, 'involvedObject', 'name'),
    );
  });
  return [...(byObject.get(ref.uid) ?? []), ...(byObject.get(ref.name) ?? [])]
    .map((event) => {
      const [type, reason = '', message = ''] = ['type', 'reason', 'message'].map((key) =>
        textAt(event, key),
      );
      const stamp =
        textAt(event, 'series', 'lastObservedTime') ??
        textAt(event, 'lastTimestamp') ??
        textAt(event, 'eventTime');
      const times = numberAt(event, 'series', 'count') ?? numberAt(event, 'count') ?? 1;
      return {
        warning: type === 'Warning',
        reason,
        message,
        time: timeOf(stamp ?? event.metadata.creationTimestamp) ?? 0,
        text: `${type ?? 'Normal'} Event ${reason}${times > 1 ? ', repeated' : ''}: ${quote(message)}`,
      };
    })
    .filter(({ time }) => time >= deletion.requested)
    .sort((a, b) => b.time - a.time);
}
