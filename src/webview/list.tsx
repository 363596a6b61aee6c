import type { VNode } from 'preact';
import { isRevision } from '../model/history.ts';
import { ownerKey } from '../model/timeline-keys.ts';
import type { Head, Item } from '../protocol/timeline-page.ts';
import { count } from '../text/format.ts';
import { classes, Icon } from './controls.tsx';
import { Line } from './line.tsx';
import { NO_FILTER, type ListState } from './list-state.ts';
import { sameDay } from './time.ts';

/** Lines drawn beyond the view, so that a fast scroll shows no blank edge. */
const OVERSCAN = 12;

export function List({ list, head }: { list: ListState; head: Head }): VNode {
  const { page, top, visible, lineHeight, index, current } = list;
  const start = page?.start ?? 0;
  const first = Math.max(start, top - OVERSCAN);
  const items = page?.items.slice(first - start, Math.max(0, top + visible + OVERSCAN - start)) ?? [];
  const total = page?.total ?? 0;
  const waiting = page?.waiting ?? 0;

  const onClick = (event: MouseEvent, item: Item, line: number): void => {
    if ((event.ctrlKey || event.metaKey || event.shiftKey) && current && isRevision(current.type)) {
      list.compare(item, Number(current.key));
      return;
    }
    list.moveTo(line);
    if (item.fold) list.toggleFold(item);
    else list.showDetail(true);
  };

  const onKeyDown = (event: KeyboardEvent): void => {
    const from = index ?? Math.min(total, top + visible);
    const onCurrent = (act: (item: Item) => void) => () => current && act(current);
    const keys = new Map<string, () => unknown>([
      ['ArrowDown', () => list.moveTo(from + 1)],
      ['ArrowUp', () => list.moveTo(from - 1)],
      ['PageDown', () => list.moveTo(from + visible)],
      ['PageUp', () => list.moveTo(from - visible)],
      ['Home', () => list.moveTo(0)],
      ['End', () => [list.moveTo(total - 1), list.follow()]],
      ['ArrowRight', onCurrent((item) => item.fold?.open === false && list.toggleFold(item))],
      ['ArrowLeft', onCurrent(list.collapse)],
      ['Enter', () => list.showDetail(list.detailKey === undefined)],
      ['Escape', () => list.showDetail(false)],
      [' ', onCurrent(list.mark)],
      ['d', onCurrent((item) => list.compare(item, list.base))],
    ]);
    const act = event.ctrlKey || event.metaKey || event.altKey ? undefined : keys.get(event.key);
    if (!act) return;
    event.preventDefault();
    act();
  };

  return (
    <div class="list">
      {page?.noMatch && (
        <p class="empty" role="status">
          {page.rows === 0 ? (
            'Nothing has been recorded here yet.'
          ) : (
            <>
              No row matches.{' '}
              <button class="link" onClick={() => list.setFilter(NO_FILTER)}>
                Clear the filters
              </button>
            </>
          )}
        </p>
      )}
      <div
        ref={list.scroller}
        class={classes('scroller', list.narrow && 'narrow', head.subject.scope !== 'object' && 'many')}
        role="treegrid"
        aria-label="Changes"
        aria-rowcount={total}
        aria-activedescendant={current && items.includes(current) ? `line-${index ?? 0}` : undefined}
        tabIndex={0}
        onScroll={list.onScroll}
        onKeyDown={onKeyDown}
      >
        <div role="rowgroup" style={{ height: `${total * lineHeight}px`, '--line': `${lineHeight}px` }}>
          {items.map((item, offset) => {
            const line = first + offset;
            const before = page?.items[line - start - 1];
            const newDay = before !== undefined && !sameDay(before.time, item.time);
            return (
              <Line
                key={item.key}
                item={item}
                index={line}
                offset={line * lineHeight}
                day={newDay ? 'new' : line === top ? 'first' : undefined}
                showObject={head.subject.scope !== 'object'}
                current={item === current}
                selected={current !== undefined && ownerKey(item.key) === ownerKey(current.key)}
                marked={item.key === String(list.base)}
                onClick={(event) => onClick(event, item, line)}
                onDblClick={() => list.compare(item)}
              />
            );
          })}
        </div>
      </div>
      {(waiting > 0 || (!list.following && top + visible < total)) && (
        <button class="button newest" onClick={list.follow}>
          <Icon name="arrow-down" /> {waiting > 0 ? count(waiting, 'new row') : 'Newest'}
        </button>
      )}
    </div>
  );
}
