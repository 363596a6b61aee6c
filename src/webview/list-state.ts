// Which lines the list holds, where it is scrolled to, and which line is current.
import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { isRevision } from '../model/history.ts';
import { ownerKey } from '../model/timeline-keys.ts';
import type { ChartQuery, Filter, Item, ListPage } from '../protocol/timeline-page.ts';
import { useSaved, useSize } from './hooks.ts';
import { ask, listen } from './host.ts';
import { TIME_ZONE } from './time.ts';

export const NO_FILTER = { categories: 0, flagged: false, search: '' };
const DEFAULT_FILTER: Filter = { ...NO_FILTER, expanded: [] };
/** Lines are asked for in blocks, with one extra block on each side of the view. */
const BLOCK = 40;
/** In pixels. Below this width a line wraps its phrases under its time and writer. */
const NARROW = 520;

export interface ListState {
  scroller: RefObject<HTMLDivElement | null>;
  page: ListPage | undefined;
  filter: Filter;
  narrow: boolean;
  lineHeight: number;
  /** The lines in view. */
  top: number;
  visible: number;
  following: boolean;
  pause: ChartQuery['pause'];
  index: number | undefined;
  current: Item | undefined;
  detailKey: string | undefined;
  /** The revision that was marked for a comparison. */
  base: number | undefined;
  /** Shows the newest of the rows that match. */
  setFilter: (change: Partial<Filter>) => void;
  onScroll: () => void;
  follow: () => void;
  togglePause: (now: number) => void;
  moveTo: (index: number) => void;
  reveal: (row: number) => void;
  showDetail: (open: boolean) => void;
  toggleFold: (item: Item) => void;
  /** Closes the fold that the item is, or is in. */
  collapse: (item: Item) => void;
  mark: (item: Item) => void;
  compare: (item: Item, base?: number) => void;
}

export function useList(opened: number): ListState {
  const scroller = useRef<HTMLDivElement | null>(null);
  const { width, height } = useSize(scroller);
  const [page, setPage] = useState<ListPage>();
  const [filter = DEFAULT_FILTER, saveFilter] = useSaved('filter');
  const [pinnedTop, setPinnedTop] = useSaved('top');
  const [cursor, setCursor] = useSaved('cursor');
  const [detailOpen, showDetail] = useSaved('detailOpen');
  const [base, setBase] = useSaved('base');
  const [pausedAt, setPausedAt] = useSaved('pausedAt');
  /** A line to bring to the top once the list is tall enough to have it. */
  const scrollTo = useRef(pinnedTop);

  const narrow = width < NARROW;
  const lineHeight = narrow ? 40 : 24;
  const visible = Math.max(1, Math.floor(height / lineHeight));
  const total = page?.total ?? 0;
  const lastTop = Math.max(0, total - visible);
  const top = Math.min(pinnedTop ?? lastTop, lastTop);
  const start = pinnedTop === undefined ? 'end' : Math.max(0, (Math.floor(top / BLOCK) - 1) * BLOCK);
  const count = (Math.ceil(visible / BLOCK) + (pinnedTop === undefined ? 1 : 3)) * BLOCK;
  const setFilter = (change: Partial<Filter>): void =>
    saveFilter((old) => ({ ...(old ?? DEFAULT_FILTER), ...change }));

  useLayoutEffect(
    () =>
      listen((message) => {
        if (message.type !== 'update') return;
        if (message.list) setPage(message.list);
        if (!message.reset) return;
        setFilter({ expanded: [], until: undefined });
        setCursor(undefined);
        setBase(undefined);
      }),
    [],
  );
  useLayoutEffect(() => {
    ask({ type: 'list', query: { ...filter, start, count, timeZone: TIME_ZONE } }, setPage);
  }, [opened, filter, start, count]);

  // The browser keeps the scroll position in pixels, which is another line once the lines have another height.
  useLayoutEffect(() => {
    scrollTo.current = pinnedTop;
  }, [lineHeight]);
  useLayoutEffect(() => {
    if (!page || !scroller.current) return;
    if (pinnedTop === undefined) scroller.current.scrollTop = total * lineHeight;
    else if (scrollTo.current !== undefined) scroller.current.scrollTop = scrollTo.current * lineHeight;
    scrollTo.current = undefined;
  });

  const found = page?.items.findIndex(({ key }) => key === cursor?.key) ?? -1;
  const index = page && found >= 0 ? page.start + found : cursor?.index;
  const current = page && (found >= 0 || !cursor?.key) ? page.items[(index ?? -1) - page.start] : undefined;
  useLayoutEffect(() => {
    if (current && index !== undefined) setCursor({ index, key: current.key });
  }, [current?.key, index]);

  const pinTop = (line: number): void => {
    scrollTo.current = Math.max(0, line);
    setPinnedTop(scrollTo.current);
  };
  const reveal = (row: number, wanted = filter): void => {
    ask({ type: 'list', query: { ...wanted, start, count, timeZone: TIME_ZONE }, reveal: row }, (result) => {
      if (!result.revealed) {
        if (wanted === filter) reveal(row, { ...NO_FILTER, expanded: filter.expanded });
        return;
      }
      saveFilter({ ...wanted, expanded: result.revealed.expanded });
      setPage(result);
      setCursor({ index: result.revealed.index, key: String(row) });
      pinTop(result.revealed.index - Math.floor(visible / 3));
      showDetail(true);
    });
  };
  const closeFold = (key: string): void =>
    setFilter({ expanded: filter.expanded.filter((other) => other !== key) });
  // Opening the detail may hide the current line.
  useLayoutEffect(() => {
    if (detailOpen && current && index !== undefined && index >= top + visible && pinnedTop !== undefined)
      pinTop(index - visible + 1);
  }, [visible, lineHeight]);

  return {
    scroller,
    page,
    filter,
    narrow,
    lineHeight,
    top,
    visible,
    index,
    current,
    base,
    showDetail,
    setFilter: (change) => {
      setFilter(change);
      setPinnedTop(undefined);
    },
    following: pinnedTop === undefined,
    pause: filter.until === undefined ? undefined : { until: filter.until, time: pausedAt ?? Date.now() },
    detailKey: detailOpen && cursor ? ownerKey(cursor.key ?? '') : undefined,
    reveal: (row) => reveal(row),
    onScroll: () => {
      if (!scroller.current) return;
      const { scrollTop, scrollHeight, clientHeight } = scroller.current;
      const atEnd = scrollHeight - scrollTop - clientHeight < 4;
      setPinnedTop(
        atEnd && (pinnedTop === undefined || !detailOpen) ? undefined : Math.floor(scrollTop / lineHeight),
      );
    },
    follow: () => {
      setPinnedTop(undefined);
      if (filter.until !== undefined) setFilter({ until: undefined });
    },
    togglePause: (now) => {
      setPausedAt(now);
      setFilter({ until: filter.until === undefined ? page?.latest : undefined });
    },
    moveTo: (wanted) => {
      if (total === 0) return;
      const line = Math.min(total - 1, Math.max(0, wanted));
      setCursor({ index: line, key: page?.items[line - page.start]?.key });
      if (line < top) pinTop(line);
      else if (line >= top + visible) pinTop(line - visible + 1);
      else setPinnedTop(top);
    },
    toggleFold: ({ key, fold }) => {
      if (!fold) return;
      setPinnedTop(top);
      if (fold.open) closeFold(key);
      else setFilter({ expanded: [...filter.expanded, key] });
    },
    collapse: ({ key, fold, parent }) => {
      const line = parent ?? (fold?.open && index !== undefined ? { key, index } : undefined);
      if (!line) return;
      setCursor(line);
      pinTop(Math.min(top, line.index));
      closeFold(line.key);
    },
    mark: ({ key, type }) => {
      if (isRevision(type)) setBase(base === Number(key) ? undefined : Number(key));
    },
    compare: ({ key, type }, other) => {
      if (isRevision(type))
        ask({ type: 'compare', row: Number(key), base: other === Number(key) ? undefined : other });
    },
  };
}
