// The row of a group that has no objects. It claims no more than was seen.
import { failedReads, isComplete, isMissingNamespace } from '../../model/skipped.ts';
import { escapeMarkdown } from '../../text/escape.ts';
import { count } from '../../text/format.ts';
import { scopeText, unreadText } from '../../text/scope-text.ts';
import type { Node } from './nodes.ts';
import type { TreeSnapshot } from './snapshot.ts';

type Row = Omit<Node, 'key'>;

export function noneStuck({ source, terminating, hasEnvtestWaits }: TreeSnapshot): Row {
  const { status } = source;
  const { name, namespace, synced, skipped } = status;
  if (!synced) return { label: 'None found so far', icon: 'loading~spin', tone: 'quiet' };
  if (skipped.some(isMissingNamespace))
    return { label: 'No such namespace', description: namespace, icon: 'warning', tone: 'warning' };
  if (failedReads(skipped).length > 0)
    return { label: 'Cannot tell', description: unreadText(skipped), icon: 'warning', tone: 'warning' };
  if (skipped.length > 0)
    return {
      label: 'None in the readable kinds',
      description: 'see Skipped',
      icon: 'eye-closed',
      tone: 'warning',
    };
  if (!isComplete(status)) return { label: 'None when last connected', icon: 'dash', tone: 'quiet' };
  if (terminating.length > 0) {
    const description = `${count(terminating.length, 'object is', 'objects are')} terminating`;
    return {
      label: hasEnvtestWaits ? 'None counted' : 'None overdue yet',
      description,
      icon: 'watch',
      tone: 'quiet',
    };
  }
  return {
    label: 'Nothing is stuck',
    description: source.cluster ? `${name} · ${namespace || 'all namespaces'}` : name,
    tooltip: escapeMarkdown(`Nothing is stuck in ${source.cluster ? scopeText(name, namespace) : name}.`),
    icon: 'pass',
    tone: 'good',
  };
}

export function noneFound({ source: { status } }: TreeSnapshot, label: string): Row {
  const seen = !status.synced ? 'None found so far' : isComplete(status) ? label : 'None in what was read';
  return { label: seen, icon: 'dash', tone: 'quiet' };
}
