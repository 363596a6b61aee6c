import type { VNode } from 'preact';
import { isStuck } from '../model/objects.ts';
import type { TimeRange } from '../model/time-axis.ts';
import type { Head, HEAD_COMMANDS } from '../protocol/timeline-page.ts';
import { breakpointText, deletionText } from '../text/deletion-text.ts';
import { printable } from '../text/escape.ts';
import { capitalize, duration } from '../text/format.ts';
import { Banner, Icon, IconButton, ObjectLink } from './controls.tsx';
import { useNow } from './hooks.ts';
import { ask } from './host.ts';
import { clock } from './time.ts';

const CONNECTION: Record<Head['source']['state'], [icon: string, text: string]> = {
  connecting: ['sync', 'connecting'],
  loading: ['sync', 'loading'],
  live: ['pulse', 'watching'],
  reconnecting: ['debug-disconnect', 'reconnecting'],
  recorded: ['file', 'recording'],
  failed: ['debug-disconnect', 'not connected'],
};

export function Header({ head, zoom }: { head: Head; zoom: TimeRange | undefined }): VNode {
  const { subject, object, life, source } = head;
  const now = useNow(head);
  const run = (command: (typeof HEAD_COMMANDS)[number], range?: TimeRange) => () =>
    ask({ type: 'command', command, range });
  const title =
    subject.scope === 'namespace'
      ? { kind: 'Namespace', namespace: '', name: subject.namespace }
      : subject.object;
  const exists = life !== undefined && life.gone === undefined;
  const terminating = exists && life.deletion !== undefined;
  const [icon, connection] = CONNECTION[source.state];
  return (
    <>
      <header>
        <div class="identity">
          <div class="title">
            <h1>
              <span class="kind">{printable(title.kind)}</span>{' '}
              {title.namespace && <span class="namespace">{printable(title.namespace)}/</span>}
              {printable(title.name)}
              {subject.scope !== 'object' && (
                <span class="kind">
                  {' '}
                  and {subject.scope === 'family' ? 'its dependents' : 'everything in it'}
                </span>
              )}
            </h1>
            <State head={head} now={now} />
          </div>
          <div class="facts">
            <span title={source.state === 'recorded' ? 'File' : 'Context'}>
              <Icon name={icon} /> {printable(source.name)} · {source.isDump ? 'dump' : connection}
            </span>
            {source.readOnly && (
              <span>
                <Icon name="lock" /> read-only
              </span>
            )}
            {object && <span title={printable(object.uid)}>UID {printable(object.uid.slice(0, 8))}</span>}
            {head.sameName.map((other) => (
              <ObjectLink key={other.object.uid} object={other.object}>
                {other.later ? 'later' : 'earlier'} object with this name:{' '}
                {printable(other.object.uid.slice(0, 8))}
              </ObjectLink>
            ))}
          </div>
        </div>
        <div class="actions">
          {(terminating || head.explanation?.notReady) && source.state !== 'recorded' && (
            <button class="button" onClick={run('linger.why')}>
              {terminating ? 'Why is this stuck?' : 'Why is this not ready?'}
            </button>
          )}
          {exists && !source.readOnly && head.finalizers.length > 0 && (
            <button class="button secondary" onClick={run('linger.removeFinalizer')}>
              Remove finalizer…
            </button>
          )}
          {exists && <IconButton icon="copy" label="Copy Report" onClick={run('linger.copyReport')} />}
          <IconButton
            icon="export"
            label={zoom ? 'Export the Zoomed Time Range…' : 'Export…'}
            onClick={run('linger.export', zoom)}
          />
          {object && subject.scope !== 'object' && (
            <IconButton
              icon="history"
              label="Timeline of This Object Alone"
              onClick={run('linger.openTimeline')}
            />
          )}
          {subject.scope === 'object' && (
            <IconButton
              icon="type-hierarchy-sub"
              label="Timeline with Dependents"
              onClick={run('linger.openFamilyTimeline')}
            />
          )}
          {subject.scope !== 'namespace' && (title.namespace !== '' || title.kind === 'Namespace') && (
            <IconButton
              icon="symbol-namespace"
              label="Timeline of the Namespace"
              onClick={run('linger.openNamespaceTimeline')}
            />
          )}
        </div>
      </header>
      {(source.state === 'reconnecting' || source.state === 'failed') && (
        <Banner tone={source.state === 'failed' ? 'error' : 'warning'}>
          <span>
            {source.state === 'failed' ? 'Not connected.' : 'Reconnecting.'}{' '}
            {source.staleSince !== undefined &&
              `What you see may be out of date since ${clock(source.staleSince)}. `}
            {printable(source.error?.message ?? '')}
          </span>
        </Banner>
      )}
      {[...source.notices, ...head.notes].map((note) => (
        <Banner key={note} tone="info">
          <span>{printable(note)}</span>
        </Banner>
      ))}
    </>
  );
}

function State({ head, now }: { head: Head; now: number }): VNode | null {
  const { life, stuckAfterSeconds, explanation: { notReady } = {} } = head;
  if (!life) return null;
  const limit = { stuckAfterSeconds, pauses: head.source.run?.pauses };
  const pill = (tone: string, icon: string, text: string): VNode => (
    <span class={`state ${tone}`}>
      <Icon name={icon} /> {text}
    </span>
  );
  const { created, deletion, gone } = life;
  if (gone !== undefined) return pill('gone', 'trash', `Deleted ${duration(now - gone)} ago`);
  if (notReady && !deletion)
    return pill(
      'terminating',
      'warning',
      `${notReady.shownBy === 'no status' ? 'No status' : 'Not ready'} for ${duration(now - notReady.since)}${breakpointText(notReady.since, now, limit)}`,
    );
  if (!deletion)
    return pill('live', 'pass', created === undefined ? 'Live' : `Live for ${duration(now - created)}`);
  const text = capitalize(deletionText(deletion, now, limit));
  return isStuck(deletion, now, limit) ? pill('stuck', 'error', text) : pill('terminating', 'watch', text);
}
