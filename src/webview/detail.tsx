// The pane that a row opens.
import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Detail, DiffBlock, FieldDiff, Head, RequestDetail } from '../protocol/timeline-page.ts';
import { printable } from '../text/escape.ts';
import { Banner, classes, Icon, IconButton, ObjectLink } from './controls.tsx';
import { Findings } from './findings.tsx';
import { ask } from './host.ts';
import { looksOf, WriterName } from './line.tsx';
import type { ListState } from './list-state.ts';
import { fullTime } from './time.ts';

/** A field with more changed lines than this starts closed. */
const OPEN_LINES = 12;

export function DetailPane({ list, itemKey, head }: { list: ListState; itemKey: string; head: Head }): VNode {
  const [detail, setDetail] = useState<Detail | string>();
  useLayoutEffect(() => {
    if (itemKey !== '') ask({ type: 'detail', key: itemKey }, setDetail, setDetail);
  }, [itemKey]);
  const close = (): void => {
    list.showDetail(false);
    list.scroller.current?.focus();
  };
  const shown = typeof detail === 'object' ? detail : undefined;
  return (
    <aside
      class={classes('detail', head.source.run && 'wide')}
      aria-label="Details of the row"
      onKeyDown={({ key }) => key === 'Escape' && close()}
    >
      <div class="detail-title">
        <h2>{shown && looksOf(shown.item)[1]}</h2>
        {shown?.resourceVersion !== undefined && <Comparing list={list} detail={shown} />}
        <IconButton icon="close" label="Close" onClick={close} />
      </div>
      {typeof detail === 'string' && <Banner tone="error">{detail}</Banner>}
      {shown && <Body key={shown.item.key} detail={shown} head={head} />}
    </aside>
  );
}

function Comparing({ list, detail: { item } }: { list: ListState; detail: Detail }): VNode {
  const marked = list.base === Number(item.key);
  return (
    <>
      {list.base !== undefined && !marked && (
        <button class="link" onClick={() => list.compare(item, list.base)}>
          Compare with marked
        </button>
      )}
      <IconButton icon="pin" label="Mark for Comparison" pressed={marked} onClick={() => list.mark(item)} />
      <IconButton icon="diff" label="Open in the Diff Editor" onClick={() => list.compare(item)} />
    </>
  );
}

function Body({ detail, head }: { detail: Detail; head: Head }): VNode {
  const { item, request, changes } = detail;
  const exchange = request && <Exchange row={Number(item.key)} request={request} />;
  const differs = request?.differences?.[0] !== undefined;
  return (
    <div class="detail-body" tabIndex={0}>
      <div class="facts">
        <span>
          {item.inferred === 'before' && 'at or before '}
          {fullTime(item.time, item.type !== 'past')}
          {item.until !== undefined && ` to ${fullTime(item.until)}`}
        </span>
        {item.writer && <WriterName writer={item.writer} />}
        {item.writer?.user && item.writer.manager && <span>as {printable(item.writer.manager)}</span>}
        {request && (
          <span>
            {printable(request.verb)}
            {request.code !== undefined && `, answered ${request.code}`}
          </span>
        )}
        {detail.resourceVersion && <span>resourceVersion {printable(detail.resourceVersion)}</span>}
        {item.object && head.subject.scope !== 'object' && <ObjectLink object={item.object} />}
      </div>
      {changes.length === 0 && item.phrases.map((phrase) => <p key={phrase}>{printable(phrase)}</p>)}
      {detail.notes.map((note) => (
        <p key={note} class="muted">
          {printable(note)}
        </p>
      ))}
      {differs && exchange}
      {differs && changes.length > 0 && <h3>Changed</h3>}
      <Diffs diffs={changes} labels={['−', '+']} />
      <Findings findings={detail.findings} head={head} open />
      {!differs && exchange}
      {detail.body !== undefined && <pre>{lines(detail.body)}</pre>}
    </div>
  );
}

function Exchange({ row, request }: { row: number; request: RequestDetail }): VNode {
  const { sent, stored, refusal, differences, warnings } = request;
  const compare = differences && (
    <button class="link" onClick={() => ask({ type: 'compare', row, base: 'sent' })}>
      Compare
    </button>
  );
  return (
    <>
      {warnings.map((warning) => (
        <p key={warning} class="server-warning">
          <Icon name="warning" /> Warning from the server: {printable(warning)}
        </p>
      ))}
      {differences?.[0] && <h3>Not stored as it was sent</h3>}
      <Diffs diffs={differences ?? []} labels={['sent', 'stored']} absent="(absent)" />
      <div class="beside">
        <Yaml title="Sent" text={sent} />
        <Yaml title="Stored" text={stored} action={compare} />
        <Yaml title="Answer" text={refusal} />
      </div>
    </>
  );
}

function Yaml({
  title,
  text,
  action,
}: {
  title: string;
  text: string | undefined;
  action?: VNode;
}): VNode | null {
  return text === undefined ? null : (
    <section>
      <h3>
        {title} {action}
      </h3>
      <pre class={classes(title === 'Answer' && 'wrapped')}>{lines(text)}</pre>
    </section>
  );
}

/** With `absent`, a side on which the field does not exist says so. */
function Diffs(props: { diffs: FieldDiff[]; labels: [string, string]; absent?: string }): VNode {
  const { diffs, labels, absent } = props;
  const signs = { same: '', skipped: '⋯', removed: labels[0], added: labels[1] };
  const block = ({ type, text }: DiffBlock, index?: number): VNode => (
    <div key={index} class={`side ${type}`}>
      <span class="sign">{signs[type]}</span>
      <pre>{lines(text)}</pre>
    </div>
  );
  return (
    <>
      {diffs.map((diff, index) => (
        <details
          key={index}
          class={classes('field', absent && 'worded')}
          open={changedLines(diff) <= OPEN_LINES}
        >
          <summary>{printable(diff.field)}</summary>
          {absent && diff.absent === 'from' && block({ type: 'removed', text: absent })}
          {diff.blocks.map(block)}
          {absent && diff.absent === 'to' && block({ type: 'added', text: absent })}
        </details>
      ))}
    </>
  );
}

function changedLines({ blocks }: FieldDiff): number {
  return blocks
    .filter(({ type }) => type === 'added' || type === 'removed')
    .flatMap(({ text }) => text.split('\n')).length;
}

function lines(text: string): string {
  return text.split('\n').map(printable).join('\n');
}
