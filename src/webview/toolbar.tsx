import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { CATEGORIES, categoryBit } from '../model/history.ts';
import type { Head } from '../protocol/timeline-page.ts';
import { count } from '../text/format.ts';
import { Icon, IconButton } from './controls.tsx';
import { useNow, useSaved } from './hooks.ts';
import type { ListState } from './list-state.ts';

export function Toolbar({ list, head }: { list: ListState; head: Head }): VNode {
  const { filter, page, setFilter } = list;
  const search = useRef<HTMLInputElement | null>(null);
  const live = head.source.state !== 'recorded';
  const paused = list.pause !== undefined;
  const now = useNow(head);
  const [prefersLanes = false, setPrefersLanes] = useSaved('prefersLanes');

  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      const command = event.ctrlKey || event.metaKey;
      const bare = !command && !event.altKey && event.target !== search.current;
      if ((bare && event.key === '/') || (command && !event.shiftKey && event.key === 'f'))
        search.current?.select();
      else if (bare && live && event.key === 'p') list.togglePause(now);
      else return;
      event.preventDefault();
    };
    document.addEventListener('keydown', onKeyDown);
    return () => document.removeEventListener('keydown', onKeyDown);
  });

  return (
    <div class="toolbar">
      <div class="chips" role="group" aria-label="Show only">
        {CATEGORIES.map((category) => (
          <button
            key={category}
            class="chip"
            title={category === 'events' ? 'Events, requests that changed nothing, and log lines' : undefined}
            aria-pressed={(filter.categories & categoryBit(category)) !== 0}
            onClick={() => setFilter({ categories: filter.categories ^ categoryBit(category) })}
          >
            {category}
          </button>
        ))}
        <button
          class="chip"
          title="Findings, Warning Events, refused requests and logged errors"
          aria-pressed={filter.flagged}
          onClick={() => setFilter({ flagged: !filter.flagged })}
        >
          problems
        </button>
      </div>
      <div class="finder">
        <span class="tally">
          {page && page.matching < page.rows && `${page.matching.toLocaleString('en-US')} of `}
          {page && count(page.rows, 'row')}
          {page?.searching && ' · searching…'}
          {paused && ' · paused'}
        </span>
        <label class="search">
          <Icon name="search" />
          <input
            ref={search}
            type="text"
            placeholder="Search"
            aria-label="Search the changes"
            maxLength={200}
            spellcheck={false}
            value={filter.search}
            onInput={(event) => setFilter({ search: event.currentTarget.value })}
            onKeyDown={({ key }) => {
              if (key === 'Escape') setFilter({ search: '' });
              if (key === 'Enter' || key === 'ArrowDown') list.scroller.current?.focus();
            }}
          />
        </label>
        <span class="swap">
          <IconButton
            icon="graph"
            label="Show the Lanes in Place of the Causes"
            pressed={prefersLanes}
            onClick={() => setPrefersLanes(!prefersLanes)}
          />
        </span>
        {live && (
          <IconButton
            icon={paused ? 'debug-start' : 'debug-pause'}
            label={paused ? 'Resume' : 'Pause'}
            onClick={() => list.togglePause(now)}
          />
        )}
      </div>
    </div>
  );
}
