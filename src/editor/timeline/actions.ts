// Turns a click on the page into a command, with an argument built from the host's own data.
import { everyFinding } from '../../model/causes.ts';
import { LingerError } from '../../model/errors.ts';
import type { Finding } from '../../model/findings.ts';
import { findingKey, fixKey } from '../../model/timeline-keys.ts';
import type { Head, Request } from '../../protocol/timeline-page.ts';
import type { Argument } from '../context.ts';
import type { CommandId } from '../ids.ts';

export type Action = Extract<Request, { type: 'link' | 'command' | 'finding' }>;

/** `opened` are the findings of the row whose detail the page shows. */
export function commandFor(
  action: Action,
  source: string,
  head: Head,
  opened: Finding[],
): [CommandId, Argument] {
  if (action.type === 'link') return ['linger.openTimeline', { source, object: action.object }];
  if (action.type === 'finding') {
    const same = everyFinding([...(head.explanation?.findings ?? []), ...head.warnings, ...opened]).filter(
      (finding) => findingKey(finding) === action.finding,
    );
    const isFix = action.command === 'linger.applyFix';
    for (const finding of same) {
      const fix = finding.fixes?.find((candidate) => fixKey(candidate) === action.fix);
      if (isFix && !fix) continue;
      if (fix?.write) requireWritable(head);
      return [action.command, { source, object: finding.object ?? head.object, finding, fix }];
    }
    throw new LingerError('not-found', 'That finding no longer applies, so nothing was done.');
  }
  const { command, finalizer, range } = action;
  const { object, subject } = head;
  if (command === 'linger.export') return [command, { source, object, subject, ...range }];
  if (!object) throw new LingerError('not-found', 'The Namespace object itself has not been read.');
  if (command !== 'linger.removeFinalizer') return [command, { source, object }];
  requireWritable(head);
  if (finalizer !== undefined && !head.finalizers.some(({ name }) => name === finalizer))
    throw new LingerError('not-found', 'The object no longer has that finalizer.');
  return [command, { source, object, finalizer }];
}

function requireWritable({ source }: Head): void {
  if (source.readOnly)
    throw new LingerError('refused', `${source.name} is read-only, so nothing was changed.`);
}
