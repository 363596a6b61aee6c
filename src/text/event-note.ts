import type { Note } from '../model/history.ts';
import { numberAt, textAt } from '../model/json.ts';
import { timeOf, type KubeObject } from '../model/objects.ts';
import { shorten } from './format.ts';

/**
 * A Kubernetes Event, in either API's spelling, as a note on the object that it is about. Each repeat is a note.
 * The object's UID is empty where the Event does not give it. `seenAt` is finer than the Event's own times.
 */
export function eventNote(event: KubeObject, seenAt?: number): Note {
  const about = (key: string): string =>
    textAt(event, 'involvedObject', key) ?? textAt(event, 'regarding', key) ?? '';
  const times = [
    textAt(event, 'series', 'lastObservedTime'),
    textAt(event, 'lastTimestamp'),
    textAt(event, 'eventTime'),
    event.metadata.creationTimestamp,
  ];
  const repeats = numberAt(event, 'series', 'count') ?? numberAt(event, 'count') ?? 1;
  const reason = textAt(event, 'reason') ?? 'Event';
  const message = textAt(event, 'message') ?? textAt(event, 'note') ?? '';
  const type = textAt(event, 'type') ?? 'Normal';
  return {
    kind: 'event',
    key: `${event.metadata.uid}/${repeats}`,
    // The kubelet gives a Node's name as its UID.
    object: {
      apiVersion: about('apiVersion') || 'v1',
      kind: about('kind'),
      namespace: about('namespace'),
      name: about('name'),
      uid: about('uid') === about('name') ? '' : about('uid'),
    },
    time: seenAt ?? times.map(timeOf).find((time) => time !== undefined) ?? 0,
    text: `${reason}: ${shorten(message, 300)}${repeats > 1 ? ` (×${repeats})` : ''}`,
    writer: {
      manager:
        textAt(event, 'source', 'component') ||
        textAt(event, 'reportingComponent') ||
        textAt(event, 'reportingController') ||
        undefined,
    },
    alarming: type === 'Warning',
    detail: { type, reason, message, count: repeats },
  };
}
