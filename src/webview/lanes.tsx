import { Fragment, type VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { isBadWhenTrue } from '../model/conditions.ts';
import { labelOf } from '../model/objects.ts';
import { positionOf, type Axis, type TimeRange } from '../model/time-axis.ts';
import type { ActivityBar, Chart, Head, Lane, Segment } from '../protocol/timeline-page.ts';
import { printable } from '../text/escape.ts';
import { count } from '../text/format.ts';
import { classes, Icon, IconButton, ObjectLink } from './controls.tsx';
import { fullTime } from './time.ts';

interface Drawing {
  axis: Axis;
  onPick: (row: number) => void;
}

export function percent(position: number): string {
  return `${(position * 100).toFixed(3)}%`;
}

export function place(axis: Axis, { from, to }: TimeRange): { left: string; width: string } {
  const left = positionOf(axis, from);
  return { left: percent(left), width: percent(positionOf(axis, to) - left) };
}

export function ObjectLanes(
  props: Drawing & { group: Chart['objects'][number]; first: boolean; head: Head },
): VNode {
  const { group, first, head, ...drawing } = props;
  const { object, lanes, moreLanes } = group;
  const alone = head.subject.scope === 'object';
  // Lanes that opened for a deletion stay open to show how it ended.
  const wasTerminating = useRef(false);
  wasTerminating.current ||= group.terminating;
  const openAtFirst =
    (first && head.subject.scope !== 'namespace') || (wasTerminating.current && object.kind !== 'Namespace');
  const [open = openAtFirst, setOpen] = useState<boolean>();
  return (
    <div role="group" aria-label={printable(labelOf(object))} class={classes(!alone && 'member')}>
      {lanes.map((lane, index) => {
        const [type = '', name = type] = lane.name.split(/:(.*)/s);
        const facts =
          head.finalizers.find((finalizer) => lane.name === `finalizer:${finalizer.name}`)?.facts ?? [];
        const title = [`${type} ${name}`, ...facts.map((fact) => fact.join(': '))].map(printable).join('\n');
        if (index > 0 && !open) return null;
        return (
          <div key={lane.name} class={`lane lane-${type}`}>
            {index === 0 && !alone ? (
              <div class="label heading">
                <IconButton
                  icon={lanes.length === 1 ? 'blank' : open ? 'chevron-down' : 'chevron-right'}
                  label={`${open ? 'Hide' : 'Show'} the lanes of ${printable(labelOf(object))}`}
                  disabled={lanes.length === 1}
                  onClick={() => setOpen(!open)}
                />
                <ObjectLink object={object}>
                  <span class="muted">{printable(object.kind)}</span> {printable(object.name)}
                </ObjectLink>
              </div>
            ) : (
              <div class="label" title={type === name ? undefined : title}>
                <Icon
                  name={
                    { life: 'symbol-field', finalizer: 'lock-small', phase: 'milestone' }[type] ?? 'pulse'
                  }
                />
                <LaneName name={type === 'life' ? 'object' : printable(withoutKind(name, object.kind))} />
              </div>
            )}
            <Track lane={lane} type={type} name={printable(name)} {...drawing} />
          </div>
        );
      })}
      {open && moreLanes > 0 && <p class="more">{count(moreLanes, 'more lane')} not drawn</p>}
    </div>
  );
}

/** All five conditions of a Namespace begin with its kind, and would look alike once cut to the column. */
function withoutKind(name: string, kind: string): string {
  return kind === 'Namespace' ? name.replace(/^Namespace(Deletion)?(?=[A-Z])/, '') : name;
}

/** Where there is no room for all of `example.com/cleanup`, the domain is cut first. */
function LaneName({ name }: { name: string }): VNode {
  const slash = Math.max(0, name.lastIndexOf('/'));
  return (
    <span class="name">
      {slash > 0 && <span class="domain">{name.slice(0, slash)}</span>}
      <span>{name.slice(slash)}</span>
    </span>
  );
}

function Track({
  lane,
  type,
  name,
  axis,
  onPick,
}: Drawing & { lane: Lane; type: string; name: string }): VNode {
  return (
    <div class="track">
      {lane.segments.map((segment) => {
        const { row, endRow, changes, inferred } = segment;
        const text = changes > 1 ? `${changes} changes` : printable(segment.value);
        const title = `${name}: ${text}${inferred ? ' (inferred)' : ''}, from ${fullTime(segment.from, !inferred)}`;
        const ending = `${name}: ${{ life: 'deleted', finalizer: 'removed' }[type] ?? 'ends'} at ${fullTime(segment.to)}`;
        return (
          <Fragment key={row}>
            <button
              class={classes(
                'segment',
                changes > 1 ? 'busy' : toneOf(type, name, segment),
                inferred && 'inferred',
                segment.open && 'open',
              )}
              style={place(axis, segment)}
              tabIndex={-1}
              title={title}
              aria-label={title}
              onClick={() => onPick(row)}
            >
              {changes === 1 && <span>{text}</span>}
            </button>
            {endRow !== undefined && changes === 1 && (
              <button
                class="ending"
                style={{ left: percent(positionOf(axis, segment.to)) }}
                tabIndex={-1}
                title={ending}
                aria-label={ending}
                onClick={() => onPick(endRow)}
              >
                {type === 'life' && <Icon name="close" />}
              </button>
            )}
          </Fragment>
        );
      })}
    </div>
  );
}

function toneOf(type: string, name: string, { value }: Segment): string {
  if (type === 'finalizer') return 'held';
  if (/^terminating$/i.test(value)) return 'terminating';
  if (type === 'life') return 'alive';
  if (type === 'phase')
    return /fail|error|lost/i.test(value) ? 'bad' : /pending|unknown/i.test(value) ? 'neutral' : 'alive';
  if (isBadWhenTrue(name)) return /^true$/i.test(value) ? 'bad' : 'neutral';
  return /^true$/i.test(value) ? 'good' : /^false$/i.test(value) ? 'bad' : 'neutral';
}

/** Every row as a bar, so that writes that change no lane are seen too. */
export function ActivityLane({ activity, axis, onPick }: Drawing & { activity: ActivityBar[] }): VNode {
  const maxRows = Math.max(8, ...activity.map(({ rows }) => rows));
  return (
    <div class="lane">
      <div class="label muted">
        <Icon name="graph" />
        <span>activity</span>
      </div>
      <div class="track">
        {activity.map(({ time, row, rows, flagged, injected }) => {
          const news = flagged ? ' with a problem' : injected ? ' with an injected fault' : '';
          const title = `${count(rows, 'row')}${news} at ${fullTime(time)}`;
          return (
            <button
              key={row}
              class={classes('pulse', flagged ? 'flagged' : injected && 'injected')}
              style={{
                left: percent(positionOf(axis, time)),
                '--share': String(Math.log1p(rows) / Math.log1p(maxRows)),
              }}
              tabIndex={-1}
              title={title}
              aria-label={title}
              onClick={() => onPick(row)}
            />
          );
        })}
      </div>
    </div>
  );
}
