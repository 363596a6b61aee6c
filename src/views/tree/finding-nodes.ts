// What a cause and a warning have in common as rows.
import type { Finding, Fix } from '../../model/findings.ts';
import { isForcing } from '../../model/fixes.ts';
import { labelOf } from '../../model/objects.ts';
import { failedReads, type Skipped } from '../../model/skipped.ts';
import { linkOf } from '../../model/source-links.ts';
import type { RowFlag } from '../../protocol/tree.ts';
import { SOURCE_LINKS } from '../../rules/source-links.ts';
import { escapeMarkdown } from '../../text/escape.ts';
import { shorten } from '../../text/format.ts';
import { each, joinParts, type Node } from './nodes.ts';
import { existenceFlags } from './object-nodes.ts';
import type { TreeSnapshot } from './snapshot.ts';
import { CAUSE_ICONS, detailsOf, verdictOf } from './verdicts.ts';

export function findingNode(snapshot: TreeSnapshot, finding: Finding): Node & { flags: RowFlag[] } {
  const { source } = snapshot;
  const { rule, severity, message, evidence, field, finalizer, fixes = [] } = finding;
  // A click goes to the object that a cause names, such as the controller that is down.
  const named = evidence.find(
    ({ object }) => severity === 'cause' && object && message.includes(labelOf(object)),
  );
  const object = named?.object ?? finding.object;
  // A fix that skips the cleanup is never the row's one-click fix. Those have commands of their own.
  const offered = (fix: Fix): boolean =>
    fix.write ? !source.status.readOnly && !isForcing(fix) : fix.command !== undefined;
  const fix =
    fixes.find((candidate) => candidate.write?.action === 'restore-value' && offered(candidate)) ??
    fixes.find(offered);
  const flags: RowFlag[] = ['rule'];
  if (object) flags.push(...existenceFlags(snapshot, object));
  if (severity !== 'cause') flags.push('mutable');
  if (severity !== 'cause' && finding.path && object) flags.push('field');
  if (object && linkOf(SOURCE_LINKS, finding)?.opens === 'code') flags.push('code');
  if (source.cluster && fixes.some(({ logs }) => logs)) flags.push('logs');
  if (fix) flags.push(fix.write?.action === 'restore-value' ? 'restoreValue' : 'fix');
  if (fix?.write?.action === 'delete') flags.push('deleteObject');
  return {
    key: [rule, finding.object?.uid, field, finalizer].join(' '),
    label: verdictOf(finding),
    description: joinParts(...detailsOf(finding)),
    icon: CAUSE_ICONS[rule],
    tooltip: findingTooltip(finding),
    flags,
    object,
    finalizer,
    finding: { ...finding, causes: undefined },
    fix,
  };
}

function findingTooltip(finding: Finding): string {
  const { severity, object, message, confidence, rule, evidence, fixes = [] } = finding;
  const text = (value: string): string => escapeMarkdown(shorten(value, 500));
  const list = (title: string, items: { text: string }[]): string[] =>
    items.length === 0
      ? []
      : [
          `**${title}**`,
          items
            .slice(0, 6)
            .map((item) => `- ${text(item.text)}`)
            .join('\n'),
        ];
  return [
    // A cause is listed under its object. A warning's row may cut the name off, or shorten it.
    ...(object && severity !== 'cause' ? [`**${text(labelOf(object))}**`] : []),
    text(message),
    text(`${confidence} · ${rule}`),
    ...list('Evidence', evidence),
    ...list('Fixes', fixes),
  ].join('\n\n');
}

export function skippedNode(label: string, skipped: Skipped[]): Node {
  return {
    key: 'skipped',
    label: `${label} (${skipped.length.toLocaleString('en-US')})`,
    description: skipped
      .slice(0, 3)
      .map(({ what }) => what)
      .join(', '),
    icon: 'eye-closed',
    tone: failedReads(skipped).length > 0 ? 'warning' : 'quiet',
    children: each(
      () => skipped,
      ({ what, reason }) => ({
        key: what,
        label: what,
        description: reason,
        tooltip: escapeMarkdown(shorten(`${what}: ${reason}`, 1000)),
      }),
    ),
  };
}
