import type { ComponentChild, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Finding, Fix } from '../model/findings.ts';
import { withoutWritesToDeleted } from '../model/fixes.ts';
import { labelOf, type ObjectRef } from '../model/objects.ts';
import { linkOf, type SourceLink } from '../model/source-links.ts';
import { findingKey, fixKey } from '../model/timeline-keys.ts';
import type { FINDING_COMMANDS, Head } from '../protocol/timeline-page.ts';
import { leftOutText } from '../text/deletion-text.ts';
import { printable, shellCommand } from '../text/escape.ts';
import { classes, Icon, ObjectLink } from './controls.tsx';
import { ask } from './host.ts';

const SHOWN_AT_FIRST = 3;
const SHOWN_PER_CLICK = 50;

const WRITE_LABELS: Record<NonNullable<Fix['write']>['action'], string> = {
  'remove-finalizer': 'Remove…',
  'finalize-namespace': 'Finalize…',
  'force-delete-pod': 'Force delete…',
  delete: 'Delete…',
  'restore-value': 'Restore value…',
};

/** The host writes these into the page, which cannot import the rules. */
const SOURCE_LINKS = JSON.parse(
  decodeURIComponent(document.body.dataset.sourceLinks ?? '[]'),
) as SourceLink[];
const LINK_BUTTONS = {
  field: { command: 'linger.goToField', label: 'Go to the Go field' },
  code: { command: 'linger.goToCode', label: 'Go to the Go code' },
} as const;

interface Props {
  head: Head;
  /** Evidence and every fix are shown from the start. */
  open?: boolean;
  nested?: boolean;
}

export function Findings({ findings, ...props }: Props & { findings: Finding[] }): VNode | null {
  const [shown, setShown] = useState(SHOWN_AT_FIRST);
  if (findings.length === 0) return null;
  const seen = new Map<string, number>();
  return (
    <ul class="findings">
      {findings.slice(0, shown).map((finding) => {
        const key = findingKey(finding);
        seen.set(key, (seen.get(key) ?? 0) + 1);
        return <FindingView key={`${key}${seen.get(key) ?? 0}`} finding={finding} {...props} />;
      })}
      {findings.length > shown && (
        <li class="line">
          <Icon name="ellipsis" />
          <button class="link" onClick={() => setShown(shown + SHOWN_PER_CLICK)}>
            {findings.length - shown} more
          </button>
        </li>
      )}
    </ul>
  );
}

function FindingView({
  finding,
  head,
  nested,
  open: openAtFirst = false,
}: Props & { finding: Finding }): VNode {
  const [open, setOpen] = useState(openAtFirst);
  const { severity, evidence, causes = [] } = finding;
  // The details of a row are read once, and the object may have been deleted since.
  const isDeleted = (uid: string): boolean => uid === head.object?.uid && head.life?.gone !== undefined;
  const { fixes = [] } = withoutWritesToDeleted(finding, isDeleted);
  const isRoot = causes.length === 0;
  const leftOut = Math.max(0, ...causes.map((cause) => cause.leftOut ?? 0));
  const icon =
    severity === 'cause' ? (isRoot ? 'target' : 'watch') : severity === 'hint' ? 'info' : 'warning';
  const { finalizer, message, object } = finding;
  const isOwnCause = severity === 'cause' && object?.uid === head.object?.uid;
  const waitsOn = isOwnCause && !nested && !message.includes(finalizer ?? '') ? finalizer : undefined;
  const others = [...evidence, ...causes].flatMap((part) => part.object ?? []);
  // The root cause's fix solves the problem. The fixes of the findings above it only skip the cleanup.
  const shownFixes = open ? fixes : fixes.slice(0, isRoot ? 1 : 0);
  return (
    <li>
      <div class={classes('line', severity, isRoot && 'root')}>
        <Icon name={icon} />
        <span>
          {waitsOn !== undefined && <span>Waiting on {printable(waitsOn)} → </span>}
          <span class="message">
            <Linked text={finding.message} about={finding.object} others={others} head={head} />
          </span>{' '}
          <span class={`confidence ${finding.confidence}`}>{finding.confidence}</span>{' '}
          <button class="footnote" aria-expanded={open} onClick={() => setOpen(!open)}>
            evidence <Icon name={open ? 'chevron-up' : 'chevron-down'} />
          </button>
        </span>
      </div>
      <div class="under">
        {open && (
          <ul class="evidence">
            {evidence.map(({ text, object }, index) => (
              <li key={index}>
                <Linked text={text} about={object} others={[]} head={head} />
              </li>
            ))}
            <li>
              <button class="link" onClick={() => run('linger.explainRule', finding)}>
                About the rule {printable(finding.rule)}
              </button>
            </li>
          </ul>
        )}
        {shownFixes.map((fix, index) => (
          <FixView
            key={index}
            finding={finding}
            fix={fix}
            readOnly={head.source.readOnly}
            first={index === 0}
          />
        ))}
        {leftOut > 0 && (
          <p class="line muted">
            <Icon name="ellipsis" /> {leftOutText(leftOut)}
          </p>
        )}
        <Findings findings={causes} head={head} nested />
      </div>
    </li>
  );
}

function FixView(props: { finding: Finding; fix: Fix; readOnly: boolean; first: boolean }): VNode {
  const { finding, fix, readOnly, first } = props;
  const opens = first ? linkOf(SOURCE_LINKS, finding)?.opens : undefined;
  const link = opens && LINK_BUTTONS[opens];
  const label = fix.write
    ? !readOnly && WRITE_LABELS[fix.write.action]
    : fix.logs
      ? 'Show logs'
      : fix.command && 'Copy command';
  return (
    <div class="line fix">
      <Icon name="lightbulb" />
      <span>
        {printable(fix.text)}{' '}
        {label && (
          <button
            class="link"
            title={fix.command && shellCommand(fix.command)}
            onClick={() => run('linger.applyFix', finding, fix)}
          >
            {label}
          </button>
        )}{' '}
        {link && (
          <button class="link" onClick={() => run(link.command, finding)}>
            {link.label}
          </button>
        )}
      </span>
    </div>
  );
}

function run(command: (typeof FINDING_COMMANDS)[number], finding: Finding, fix?: Fix): void {
  ask({ type: 'finding', command, finding: findingKey(finding), fix: fix && fixKey(fix) });
}

/** Links each object where the text names it. The one that the text is `about` is put in front if the text does not name it. */
function Linked(props: {
  text: string;
  about: ObjectRef | undefined;
  others: ObjectRef[];
  head: Head;
}): VNode {
  const { about, others, head } = props;
  const isOwn = (object: ObjectRef): boolean => object.uid === head.object?.uid;
  const objects = [...(about ? [about] : []), ...others].filter(
    (object) => object.uid !== '' && !isOwn(object),
  );
  const named = (object: ObjectRef, text: string): number => {
    const label = labelOf(object);
    const index = text.indexOf(label);
    return index >= 0 && /^\.?[\w-]/.test(text.slice(index + label.length)) ? -1 : index;
  };
  const parts: ComponentChild[] = [];
  let rest = printable(props.text);
  if (about && objects[0] === about && named(about, rest) < 0)
    parts.push(<ObjectLink object={about} />, ': ');
  for (;;) {
    const [next] = objects
      .map((object) => ({ object, index: named(object, rest) }))
      .filter(({ index }) => index >= 0)
      .sort((a, b) => a.index - b.index);
    if (!next) return <>{[...parts, rest]}</>;
    parts.push(rest.slice(0, next.index), <ObjectLink object={next.object} />);
    rest = rest.slice(next.index + labelOf(next.object).length);
  }
}
