// The page's connection to the extension host.
import type { TimeRange } from '../model/time-axis.ts';
import type { Chart, Detail, Filter, ListPage, Request, ToHost, ToPage } from '../protocol/timeline-page.ts';

/** What survives the page being hidden, and a reload of the window. */
export interface Saved {
  /** What this panel shows. Only the extension host reads it. */
  restore?: unknown;
  filter?: Filter;
  zoom?: TimeRange;
  /** By the source's clock. It counts only while the filter has `until`. */
  pausedAt?: number;
  /** The first line in view; missing while the list follows the newest. */
  top?: number;
  cursor?: { index: number; key?: string };
  detailOpen?: boolean;
  /** Where there is no room for both, the lanes are shown in place of the causes. */
  prefersLanes?: boolean;
  base?: number;
}

interface Results {
  list: ListPage;
  chart: Chart;
  detail: Detail;
}
type ResultOf<Type> = Type extends keyof Results ? Results[Type] : undefined;

const editor = acquireVsCodeApi<Saved>();
const listeners = new Set<(message: ToPage) => void>();
const pending = new Map<number, (reply: { result?: unknown; error?: string }) => void>();
let lastId = 0;

export const saved: Saved = editor.getState() ?? {};

window.addEventListener('message', ({ data }: MessageEvent<ToPage>) => {
  if (data.type === 'reply') {
    pending.get(data.id)?.(data);
    pending.delete(data.id);
  } else dispatch(data);
});

function dispatch(message: ToPage): void {
  for (const listener of listeners) listener(message);
}

export function save(change: Saved): void {
  editor.setState(Object.assign(saved, change));
}

export function listen(listener: (message: ToPage) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function sayReady(retry = false): void {
  editor.postMessage({ type: 'ready', retry } satisfies ToHost);
}

/** A failure goes to `onError`, or else to the page's banner. */
export function ask<Asked extends Request>(
  request: Asked,
  onResult?: (result: ResultOf<Asked['type']>) => void,
  onError = (error: string): void => dispatch({ type: 'update', error }),
): void {
  pending.set(++lastId, ({ result, error }) => {
    if (error === undefined) onResult?.(result as ResultOf<Asked['type']>);
    else onError(error);
  });
  editor.postMessage({ type: 'request', id: lastId, request } satisfies ToHost);
}
