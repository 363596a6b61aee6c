import { LingerError } from '../../model/errors.ts';
import type { TimelineApi } from '../../protocol/timeline.ts';
import { compare, detailOf } from '../../views/timeline/detail.ts';
import { digestOf } from '../../views/timeline/digest.ts';
import { View } from '../../views/timeline/view.ts';
import type { Source } from '../../watch/source.ts';
import type { Host } from '../host.ts';

export function timelineMethods(host: Host): TimelineApi {
  const open = new Map<string, { source: Source; unfollow: () => void; view?: View }>();
  const viewOf = (id: string): View => {
    const view = open.get(id)?.view;
    if (!view) throw new LingerError('not-found', 'This timeline is no longer open in the engine.');
    return view;
  };
  const hide = (id: string): void => {
    const entry = open.get(id);
    entry?.view?.stop();
    delete entry?.view;
  };
  const close = (id: string): void => {
    hide(id);
    open.get(id)?.unfollow();
    open.delete(id);
  };
  return {
    timelineOpen: async ({ view: id, source: sourceId, subject }) => {
      const explained = host.get(sourceId);
      const { source } = explained;
      if (open.get(id)?.source !== source) close(id);
      const entry = open.get(id) ?? { source, unfollow: source.follow(subject) };
      open.set(id, entry);
      entry.view ??= new View(explained, subject, (update) => host.emit('timeline', { view: id, ...update }));
      return entry.view.head();
    },
    timelineList: async ({ view, query, reveal }) => viewOf(view).list(query, reveal),
    timelineChart: async ({ view, query }) => viewOf(view).chart(query),
    timelineDetail: async ({ view, key }) => detailOf(viewOf(view).lines(), key),
    timelineCompare: async ({ view, ...comparison }) =>
      compare(viewOf(view).lines().story.history, comparison),
    timelineHide: async ({ view }) => hide(view),
    timelineClose: async ({ view }) => close(view),
    historyDigest: async ({ source, object, limit }) => digestOf(host.get(source).source, object, limit),
  };
}
