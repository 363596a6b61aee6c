import type { TimelineApi } from '../../protocol/timeline.ts';
import { compare, detailOf } from '../../views/timeline/detail.ts';
import { digestOf } from '../../views/timeline/digest.ts';
import { OpenTimelines } from '../../views/timeline/open-timelines.ts';
import type { Host } from '../host.ts';

export function timelineMethods(host: Host): TimelineApi {
  const timelines = new OpenTimelines();
  return {
    timelineOpen: async ({ view, source, subject }) =>
      timelines
        .open(view, host.get(source), subject, (update) => host.emit('timeline', { view, ...update }))
        .head(),
    timelineList: async ({ view, query, reveal }) => timelines.get(view).list(query, reveal),
    timelineChart: async ({ view, query }) => timelines.get(view).chart(query),
    timelineDetail: async ({ view, key }) => detailOf(timelines.get(view).lines(), key),
    timelineCompare: async ({ view, ...comparison }) =>
      compare(timelines.get(view).lines().model.history, comparison),
    timelineHide: async ({ view }) => timelines.hide(view),
    timelineClose: async ({ view }) => timelines.close(view),
    historyDigest: async ({ source, object, limit }) => digestOf(host.get(source).source, object, limit),
  };
}
