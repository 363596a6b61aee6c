import '@vscode/codicons/dist/codicon.css';
import { render, type VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Head } from '../protocol/timeline-page.ts';
import { Causes } from './causes.tsx';
import { LaneChart } from './chart.tsx';
import { Banner, IconButton } from './controls.tsx';
import { DetailPane } from './detail.tsx';
import { keepFocus } from './focus.ts';
import { Header } from './header.tsx';
import { useSaved } from './hooks.ts';
import { listen, save, sayReady } from './host.ts';
import { useList } from './list-state.ts';
import { List } from './list.tsx';
import './styles/chart.css';
import './styles/detail.css';
import './styles/head.css';
import './styles/list.css';
import './styles/page.css';
// Last, since it overrides the others.
import './styles/low.css';
import { Toolbar } from './toolbar.tsx';

function Page(): VNode {
  const [head, setHead] = useState<Head>();
  const [error, setError] = useState<string>();
  const [opened, setOpened] = useState(0);
  useLayoutEffect(() => {
    const stop = listen((message) => {
      if (message.type === 'opened') {
        save({ restore: message.restore });
        setOpened((times) => times + 1);
        setError(undefined);
      } else if (message.error !== undefined) setError(message.error);
      if ('head' in message && message.head) setHead(message.head);
    });
    sayReady();
    return stop;
  }, []);

  return (
    <>
      {error !== undefined && (
        <Banner tone="error">
          <span>{error}</span>
          <button class="link" onClick={() => sayReady(true)}>
            Open again
          </button>
          {head && <IconButton icon="close" label="Dismiss" onClick={() => setError(undefined)} />}
        </Banner>
      )}
      {head ? (
        <Timeline head={head} opened={opened} />
      ) : (
        error === undefined && <p class="empty">Opening the timeline…</p>
      )}
    </>
  );
}

/** `opened` counts the times that the engine has opened the view; each time, everything is asked for again. */
function Timeline({ head, opened }: { head: Head; opened: number }): VNode {
  const list = useList(opened);
  const [zoom, setZoom] = useSaved('zoom');
  useLayoutEffect(() => {
    if (head.opensAt !== undefined && list.index === undefined) list.reveal(head.opensAt);
  }, []);
  return (
    <>
      <Header head={head} zoom={zoom} />
      <Causes head={head} />
      <LaneChart
        head={head}
        opened={opened}
        zoom={zoom}
        onZoom={setZoom}
        pause={list.pause}
        cursor={list.current?.time}
        onPick={list.reveal}
      />
      <Toolbar list={list} head={head} />
      <main>
        <List list={list} head={head} />
        {list.detailKey !== undefined && <DetailPane list={list} itemKey={list.detailKey} head={head} />}
      </main>
    </>
  );
}

keepFocus();
render(<Page />, document.body);
