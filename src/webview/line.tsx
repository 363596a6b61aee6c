// One line of the list.
import type { VNode } from 'preact';
import type { Writer } from '../model/history.ts';
import { labelOf } from '../model/objects.ts';
import type { Item } from '../protocol/timeline-page.ts';
import { printable } from '../text/escape.ts';
import { foldLabel, logLabel, writerParts } from '../text/row-text.ts';
import { classes, Icon } from './controls.tsx';
import { clock, day, fraction, fullTime } from './time.ts';

const LOOKS: Record<Item['type'], [icon: string, label: string]> = {
  listed: ['eye', 'First seen'],
  created: ['add', 'Created'],
  changed: ['circle-small-filled', 'Change'],
  deleted: ['trash', 'Deleted'],
  event: ['bell', 'Event'],
  journal: ['tools', 'Write by Linger'],
  request: ['arrow-right', 'Request'],
  log: ['output', 'Log line'],
  fault: ['beaker', 'Injected fault'],
  past: ['history', 'Inferred'],
  gap: ['debug-disconnect', 'Gap'],
  fold: ['chevron-right', 'Repeats'],
  finding: ['warning', 'Finding'],
  fix: ['lightbulb', 'Fix'],
};

export function looksOf({ type, alarming, fold }: Item): [icon: string, label: string] {
  if (fold?.open) return ['chevron-down', 'Repeats'];
  if (alarming && type === 'event') return ['bell-dot', 'Warning Event'];
  if (alarming && type === 'request') return ['circle-slash', 'Refused request'];
  if (alarming && type === 'log') return ['error', 'Logged error'];
  return LOOKS[type];
}

interface Props {
  item: Item;
  index: number;
  offset: number;
  /** Why the date is shown, if it is. */
  day: 'new' | 'first' | undefined;
  showObject: boolean;
  current: boolean;
  selected: boolean;
  marked: boolean;
  onClick: (event: MouseEvent) => void;
  onDblClick: () => void;
}

export function Line({ item, index, offset, showObject, current, selected, marked, ...props }: Props): VNode {
  const { type, time, inferred, object, fold } = item;
  const [icon, label] = looksOf(item);
  const isFindingLine = type === 'finding' || type === 'fix';
  const isLog = (fold?.of ?? type) === 'log';
  const phrases = item.phrases.map(printable);
  return (
    <div
      id={`line-${index}`}
      role="row"
      aria-rowindex={index + 1}
      aria-level={(item.parent ? 2 : 1) + (isFindingLine ? 1 : 0)}
      aria-expanded={fold?.open}
      aria-selected={selected}
      class={classes(
        'row',
        `is-${type}`,
        inferred && 'inferred',
        item.alarming && 'alarming',
        item.parent && 'nested',
        current && 'current',
        props.day === 'new' && 'new-day',
      )}
      style={{ top: `${offset}px` }}
      onClick={props.onClick}
      onDblClick={props.onDblClick}
    >
      <span
        class="when"
        role="gridcell"
        title={`${inferred === 'before' ? 'At or before ' : ''}${fullTime(time, type !== 'past')}`}
      >
        <span class="day">{props.day && day(time)}</span>
        {!isFindingLine && (
          <time>
            <span class="bound">{inferred === 'before' && '≤'}</span>
            {clock(time)}
            <span class="fraction">{type !== 'past' && fraction(time)}</span>
          </time>
        )}
      </span>
      <span class="glyph" role="gridcell" title={label} aria-label={label}>
        {!isFindingLine && <Icon name={icon} />}
      </span>
      {showObject && (
        <span class="object" role="gridcell" title={object && printable(labelOf(object))}>
          {object && (
            <>
              <span class="muted">{printable(object.kind)}</span> {printable(object.name)}
            </>
          )}
        </span>
      )}
      <span class="writer" role="gridcell">
        {isLog ? (
          <span class="muted">{logLabel(item.alarming)}</span>
        ) : (
          item.writer && <WriterName writer={item.writer} />
        )}
      </span>
      <span class="phrases" role="gridcell" title={phrases.join('\n')}>
        {inferred && <span class="tag aside">inferred</span>}
        {isFindingLine && <Icon name={icon} />}
        {marked && <span class="tag marked">marked</span>}
        {fold && <span class="tag repeats">{foldLabel(fold.size, (item.until ?? time) - time)}</span>}
        {phrases.map((phrase, position) =>
          isLog || isFindingLine || type === 'event' ? (
            <span key={position} class={classes('phrase', isLog && 'logged')}>
              {phrase}
            </span>
          ) : (
            <Phrase key={position} text={phrase} />
          ),
        )}
      </span>
    </div>
  );
}

export function WriterName({ writer }: { writer: Writer }): VNode {
  const { manager, user, deduced } = writer;
  const { name, inferred, subresource } = writerParts(writer);
  const unknown = (user ?? manager) === undefined;
  const title = unknown
    ? 'Nothing in the object says who made this write.'
    : printable(
        [
          user && `User ${user}`,
          manager && `Field manager ${manager}`,
          deduced && 'inferred from the fields that it owns',
        ]
          .filter(Boolean)
          .join(', '),
      );
  return (
    <span title={title}>
      {unknown ? <span class="unknown">{name}</span> : printable(name)}
      {inferred && <span class="unknown">{inferred}</span>}
      {subresource && <span class="muted">{printable(subresource)}</span>}
    </span>
  );
}

function Phrase({ text }: { text: string }): VNode {
  const tone = text.startsWith('+ ')
    ? 'added'
    : /^[-−] /.test(text)
      ? 'removed'
      : /^delet(ion|ed)\b/.test(text) && 'deletion';
  const arrow = text.indexOf(' → ');
  return (
    <span class={classes('phrase', tone)}>
      {arrow < 0 ? (
        text
      ) : (
        <>
          {text.slice(0, arrow)}
          <span class="muted"> → </span>
          <span class="after">{text.slice(arrow + 3)}</span>
        </>
      )}
    </span>
  );
}
