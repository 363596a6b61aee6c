import { LingerError } from '../../model/errors.ts';
import type { Host } from '../host.ts';
import type { Source } from '../../watch/source.ts';
import type { TimelineApi } from '../../protocol/timeline.ts';
import { compare, detailOf } from '../../views/timeline/detail.ts';
import { digestOf } from '../../views/timeline/digest.ts';
import { View } from '../../views/timeline/view.ts';

export function createTimelineApi(host: Host): TimelineApi {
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
    timelineOpen: method(({ view: id, source: sourceId, subject }) => {
      const source = host.source(sourceId);
      if (open.get(id)?.source !== source) close(id);
      const entry = open.get(id) ?? { source, unfollow: source.follow(subject) };
      open.set(id, entry);
      entry.view ??= new View(source, subject, (update) => host.emit('timeline', { view: id, ...update }));
      return entry.view.head();
    }),
    timelineList: method(({ view, query, reveal }) => viewOf(view).list(query, reveal)),
    timelineChart: method(({ view, query }) => viewOf(view).chart(query)),
    timelineDetail: method(({ view, key }) => detailOf(viewOf(view).lines(), key)),
    timelineCompare: method(({ view, ...comparison }) =>
      compare(viewOf(view).lines().story.history, comparison),
    ),
    timelineHide: method(({ view }) => hide(view)),
    timelineClose: method(({ view }) => close(view)),
    historyDigest: method(({ source, object, limit }) => digestOf(host.source(source), object, limit)),
  };
}

/** A throw becomes a rejection. */
function method<Params, Result>(run: (params: Params) => Result): (params: Params) => Promise<Result> {
  return (params) => new Promise((resolve) => resolve(run(params)));
}
