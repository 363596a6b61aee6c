import type { ReflectorSink } from '../../src/kube/reflector.ts';
import type { LingerError } from '../../src/model/errors.ts';
import type { KubeObject } from '../../src/model/objects.ts';

/** A sink that keeps all it is told. */
export function recorder() {
  const seen = {
    lists: [] as { gap?: { since: number; reason: string }; items: KubeObject[]; complete: boolean }[],
    events: [] as { type: string; object: KubeObject; metadataOnly: boolean; late: boolean }[],
    states: [] as string[],
    errors: [] as LingerError[],
    state: () => seen.states.at(-1),
    versions: () => seen.events.map(({ object }) => object.metadata.resourceVersion),
  };
  const sink: ReflectorSink = {
    onListStart: (gap) => void seen.lists.push({ gap, items: [], complete: false }),
    onPage: (items) => void seen.lists.at(-1)!.items.push(...items),
    onListEnd: () => void (seen.lists.at(-1)!.complete = true),
    onEvent: (type, object, metadataOnly, late) =>
      void seen.events.push({ type, object, metadataOnly, late }),
    onLive: () => void seen.states.push('live'),
    onRetry: (error) => void (seen.states.push('retrying'), seen.errors.push(error)),
    onStop: (error) => void (seen.states.push('stopped'), seen.errors.push(error)),
  };
  return { seen, sink };
}
