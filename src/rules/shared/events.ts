import { numberAt, textAt } from '../../model/json.ts';
import type { Deletion } from '../../model/objects.ts';
import type { RefContext } from '../cause-context.ts';
import { quote } from './finding-parts.ts';
import { isInjected } from './injected.ts';

export interface ObjectEvent {
  warning: boolean;
  reason: string;
  message: string;
  time: number;
  /** How often it was sent. */
  count: number;
  /** Its reporting component, or empty if it names none. */
  component: string;
  /** The Event quoted, as evidence. */
  text: string;
}

/** The Events about an object, latest first. For a terminating object, only those since its deletion. None about an injected fault. */
export async function eventsOf({
  facts,
  ref,
  deletion,
}: RefContext & { deletion?: Deletion }): Promise<ObjectEvent[]> {
  const [events, run] = await Promise.all([facts.events(ref), facts.run(ref)]);
  return events
    .filter(({ time }) => time >= (deletion?.requested ?? 0))
    .filter(({ time, detail }) => !isInjected(run, textAt(detail, 'message') ?? '', time))
    .sort((a, b) => b.time - a.time)
    .map(({ time, detail, writer }) => {
      const [type = '', reason = '', message = ''] = ['type', 'reason', 'message'].map((key) =>
        textAt(detail, key),
      );
      return {
        warning: type === 'Warning',
        reason,
        message,
        time,
        count: numberAt(detail, 'count') ?? 1,
        component: writer.manager ?? '',
        text: `${type} Event ${reason}: ${quote(message)}`,
      };
    });
}
