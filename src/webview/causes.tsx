// The box at the top of a timeline: why the object waits or is not ready, its warnings, and what its finalizers are for.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Head } from '../protocol/timeline-page.ts';
import { printable } from '../text/escape.ts';
import { count } from '../text/format.ts';
import { Icon } from './controls.tsx';
import { Findings } from './findings.tsx';
import { ask } from './host.ts';

export function Causes({ head }: { head: Head }): VNode | null {
  const { explanation, warnings, finalizers, life } = head;
  const terminating = life?.deletion !== undefined && life.gone === undefined;
  if (!terminating && !explanation && warnings.length === 0 && finalizers.length === 0) return null;
  const skipped = explanation?.skipped ?? [];
  // With no deeper cause, the answer is in the evidence: the message of a condition, an Event or a log line.
  const isOwnError = explanation?.notReady !== undefined && !explanation.findings[0]?.causes;
  return (
    <section class="causes" aria-label="Causes and warnings">
      {explanation && <Findings findings={explanation.findings} head={head} open={isOwnError} />}
      {terminating && !explanation && head.source.state !== 'recorded' && (
        <p class="line muted">
          <Icon name="sync" /> Looking for the cause…
        </p>
      )}
      <Findings findings={warnings} head={head} />
      <Footnotes head={head} skipped={skipped} />
    </section>
  );
}

/** One line of buttons that each open a section, so that the closed sections take little height. */
function Footnotes({ head, skipped }: { head: Head; skipped: { what: string; reason: string }[] }): VNode {
  const [open, setOpen] = useState<string>();
  const toggle = (key: string, icon: string, label: string): VNode => (
    <button
      key={key}
      class="footnote"
      aria-expanded={open === key}
      onClick={() => setOpen(open === key ? undefined : key)}
    >
      <Icon name={icon} /> {label} <Icon name={open === key ? 'chevron-up' : 'chevron-down'} />
    </button>
  );
  const finalizer = head.finalizers.find(({ name }) => open === `finalizer:${name}`);
  return (
    <>
      <div class="footnotes">
        {head.finalizers.map(({ name }) => toggle(`finalizer:${name}`, 'lock-small', printable(name)))}
        {skipped.length > 0 && toggle('skipped', 'eye-closed', `${count(skipped.length, 'check')} skipped`)}
      </div>
      {open === 'skipped' && (
        <dl class="terms">
          {skipped.map(({ what, reason }) => (
            <Term key={what} name={what} text={reason} />
          ))}
        </dl>
      )}
      {finalizer && <Finalizer {...finalizer} readOnly={head.source.readOnly} />}
    </>
  );
}

function Finalizer({ name, facts, readOnly }: Head['finalizers'][number] & { readOnly: boolean }): VNode {
  return (
    <dl class="terms">
      {facts.map(([label, text]) => (
        <Term key={label} name={label} text={text} />
      ))}
      {facts.length === 0 && (
        <Term
          name="Not in the catalog"
          text="Describe it in the setting linger.finalizerCatalog to see that text here."
        />
      )}
      {!readOnly && (
        <>
          <dt>Last resort</dt>
          <dd>
            <button
              class="link"
              onClick={() => ask({ type: 'command', command: 'linger.removeFinalizer', finalizer: name })}
            >
              Remove it…
            </button>
          </dd>
        </>
      )}
    </dl>
  );
}

function Term({ name, text }: { name: string; text: string }): VNode {
  return (
    <>
      <dt>{printable(name)}</dt>
      <dd>{printable(text)}</dd>
    </>
  );
}
