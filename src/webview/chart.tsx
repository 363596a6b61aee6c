// The lanes, with their axis and zoom.
import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import {
  moveZoom,
  positionOf,
  rangeBetween,
  ticksOf,
  type Axis,
  type TimeRange,
} from '../model/time-axis.ts';
import type { Chart, ChartQuery, Head } from '../protocol/timeline-page.ts';
import { count, duration } from '../text/format.ts';
import { IconButton } from './controls.tsx';
import { useNow, useSize } from './hooks.ts';
import { ask, listen } from './host.ts';
import { ActivityLane, ObjectLanes, percent, place } from './lanes.tsx';
import { clock, day, fraction, sameDay } from './time.ts';

const LABEL_PIXELS = 104;
/** A shorter drag is a click. */
const DRAG_PIXELS = 6;

interface Props {
  head: Head;
  opened: number;
  zoom: TimeRange | undefined;
  pause: ChartQuery['pause'];
  /** The time of the list's current line. */
  cursor: number | undefined;
  onZoom: (zoom: TimeRange | undefined) => void;
  onPick: (row: number) => void;
}

export function LaneChart({ head, opened, zoom, pause, cursor, onZoom, onPick }: Props): VNode {
  const track = useRef<HTMLDivElement | null>(null);
  const width = Math.max(100, Math.round(useSize(track).width / 20) * 20);
  const [chart, setChart] = useState<Chart>();
  const [drag, setDrag] = useState<[number, number]>();
  const lastWheel = useRef(0);

  useLayoutEffect(
    () => listen((message) => message.type === 'update' && message.chart && setChart(message.chart)),
    [],
  );
  useLayoutEffect(
    () => ask({ type: 'chart', query: { width, zoom, pause } }, setChart),
    [opened, width, zoom, pause?.until],
  );

  const move = (how: Parameters<typeof moveZoom>[2]): void =>
    chart && onZoom(moveZoom(chart.axis, chart.overview, how));
  const zoomIn = (): void =>
    move({ factor: 0.5, around: chart && cursor !== undefined ? positionOf(chart.axis, cursor) : 0.5 });
  const positionAt = ({ clientX }: MouseEvent): number => {
    const box = track.current?.getBoundingClientRect();
    return box ? (clientX - box.left) / box.width : 0;
  };
  const clamp = (position: number): number => Math.min(1, Math.max(0, position));

  const onWheel = (event: WheelEvent): void => {
    const zooming = event.ctrlKey || event.metaKey;
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (!zooming && !(sideways && zoom)) return;
    event.preventDefault();
    // A touchpad sends dozens of events for one gesture.
    if (event.timeStamp - lastWheel.current < 80) return;
    lastWheel.current = event.timeStamp;
    if (zooming) move({ factor: event.deltaY < 0 ? 0.7 : 1 / 0.7, around: clamp(positionAt(event)) });
    else move({ shift: Math.sign(event.deltaX || event.deltaY) * 0.15 });
  };
  const onPointerMove = (event: PointerEvent): void => {
    if (!drag) return;
    if (event.buttons === 0) return setDrag(undefined);
    const position = clamp(positionAt(event));
    if (Math.abs(position - drag[0]) * width < DRAG_PIXELS) return;
    (event.currentTarget as HTMLElement).setPointerCapture(event.pointerId);
    setDrag([drag[0], position]);
  };
  const onPointerUp = (): void => {
    if (chart && drag && drag[0] !== drag[1])
      onZoom(rangeBetween(chart.axis, chart.overview, Math.min(...drag), Math.max(...drag)));
    setDrag(undefined);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.key === '+' || event.key === '=') zoomIn();
    else if (event.key === '-') move({ factor: 2 });
    else if (event.key === '0') onZoom(undefined);
    else if (direction && event.shiftKey) move({ shift: direction * 0.25 });
    else if (event.key.startsWith('Arrow')) moveFocus(event.currentTarget as HTMLElement, event.key);
    else return;
    event.preventDefault();
  };

  const axis = chart?.axis;
  const { staleSince = Infinity } = head.source;
  const isStale = axis?.live && staleSince < (pause?.time ?? Infinity);
  const gaps = [...(chart?.gaps ?? []), ...(isStale ? openGap(axis, staleSince) : [])];
  return (
    <section
      class="chart"
      aria-label="Lanes. Arrow keys move between changes; plus, minus and 0 zoom."
      tabIndex={0}
      onWheel={onWheel}
      onKeyDown={onKeyDown}
      onPointerDown={(event) => {
        const position = positionAt(event);
        if (event.button === 0 && position === clamp(position)) setDrag([position, position]);
      }}
      onPointerMove={onPointerMove}
      onPointerUp={onPointerUp}
    >
      <div class="lane axis">
        <div class="zoom">
          <IconButton icon="zoom-in" label="Zoom In (or drag across the lanes)" onClick={zoomIn} />
          <IconButton icon="zoom-out" label="Zoom Out" disabled={!zoom} onClick={() => move({ factor: 2 })} />
          <IconButton
            icon="screen-full"
            label="Show All"
            disabled={!zoom}
            onClick={() => onZoom(undefined)}
          />
        </div>
        <div class="track" ref={track}>
          {axis && <Labels axis={axis} width={width} head={head} paused={pause !== undefined} />}
        </div>
      </div>
      {chart && axis && (
        <div class="lanes">
          {chart.objects.map((group, index) => (
            <ObjectLanes
              key={group.object.uid}
              group={group}
              first={index === 0}
              head={head}
              axis={axis}
              onPick={onPick}
            />
          ))}
          {chart.moreObjects > 0 && (
            <p class="more">{count(chart.moreObjects, 'more object')} in the list below</p>
          )}
          <ActivityLane activity={chart.activity} axis={axis} onPick={onPick} />
          <div class="overlay" aria-hidden="true">
            {axis.spans.map(
              (span) =>
                span.idle && (
                  <div key={span.from} class="idle" style={{ left: percent((span.left + span.right) / 2) }} />
                ),
            )}
            {gaps.map((gap, index) => (
              <div key={index} class="gap" style={place(axis, gap)}>
                <span>gap</span>
              </div>
            ))}
            {cursor !== undefined && cursor >= axis.from && cursor <= axis.to && (
              <div class="cursor" style={{ left: percent(positionOf(axis, cursor)) }} />
            )}
            {drag && drag[0] !== drag[1] && (
              <div
                class="brush"
                style={{ left: percent(Math.min(...drag)), width: percent(Math.abs(drag[1] - drag[0])) }}
              />
            )}
          </div>
        </div>
      )}
    </section>
  );
}

/** The time up to now that has not been watched. Where that time is compressed, it is not drawn to scale. */
function openGap({ spans }: Axis, staleSince: number): TimeRange[] {
  const last = spans.at(-1);
  if (!last) return [];
  return [{ from: last.idle ? (last.from + last.to) / 2 : Math.min(staleSince, last.to), to: last.to }];
}

function Labels({
  axis,
  width,
  head,
  paused,
}: {
  axis: Axis;
  width: number;
  head: Head;
  paused: boolean;
}): VNode {
  const now = useNow(head);
  const end = paused ? 'paused' : head.source.state === 'recorded' ? 'end' : 'now';
  const severalDays = !sameDay(axis.from, now);
  const ticks = ticksOf(axis, (LABEL_PIXELS + (severalDays ? 20 : 0)) / width);
  return (
    <>
      {ticks.map(({ time, position, fine }, index) => (
        <span key={time} class="tick" style={{ left: percent(position) }}>
          {severalDays && !sameDay(time, ticks[index - 1]?.time ?? 0) && <b>{day(time)} </b>}
          {clock(time)}
          {fine && fraction(time)}
        </span>
      ))}
      {axis.spans.map((span) => {
        const length = (axis.live && !paused && span.to === axis.to ? now : span.to) - span.from;
        return (
          span.idle &&
          length >= 1000 && (
            <span
              key={span.from}
              class="pause"
              title="Time with no changes, not to scale"
              style={{ left: percent((span.left + span.right) / 2) }}
            >
              ⋯ {duration(length)} ⋯
            </span>
          )
        );
      })}
      {axis.live && <span class="tick end">{end}</span>}
    </>
  );
}

/** Left and right go along a lane; up and down go to the nearest change in the next lane. */
function moveFocus(chart: HTMLElement, key: string): void {
  const lanes = [...chart.querySelectorAll('.lanes .track')]
    .map((lane) => [...lane.querySelectorAll('button')])
    .filter((marks) => marks.length > 0);
  const focused = lanes.flat().find((mark) => mark === document.activeElement);
  if (!focused) return lanes[0]?.[0]?.focus();
  const lane = lanes.findIndex((marks) => marks.includes(focused));
  const step = key === 'ArrowLeft' || key === 'ArrowUp' ? -1 : 1;
  const distance = (mark: HTMLElement): number => Math.abs(mark.offsetLeft - focused.offsetLeft);
  const next =
    key === 'ArrowLeft' || key === 'ArrowRight'
      ? lanes[lane]?.[lanes[lane].indexOf(focused) + step]
      : lanes[lane + step]?.toSorted((a, b) => distance(a) - distance(b))[0];
  next?.focus();
}
