// The group Finalizers: each finalizer in use, with the state of its controller.
import type { ControllerSummary, FinalizerUse } from '../../model/forecast.ts';
import { failedReads } from '../../model/skipped.ts';
import { catalogMarkdown, lookupFinalizer } from '../../rules/catalog.ts';
import { escapeMarkdown } from '../../text/escape.ts';
import { controllerLabel, kindsLabel, stateLabel } from '../../text/forecast-text.ts';
import { capitalize, count, shorten } from '../../text/format.ts';
import { findingNode, skippedNode } from './finding-nodes.ts';
import { fromList, type Node } from './nodes.ts';
import { kindNode } from './object-nodes.ts';
import type { TreeSnapshot } from './snapshot.ts';

const LOOKS: Record<ControllerSummary['state'], Pick<Node, 'icon' | 'tone'>> = {
  missing: { icon: 'question', tone: 'warning' },
  down: { icon: 'debug-disconnect', tone: 'warning' },
  unknown: { icon: 'question', tone: 'quiet' },
  running: { icon: 'pass', tone: 'good' },
  'built-in': { icon: 'lock', tone: 'quiet' },
};

/** It starts collapsed, since finding the controllers takes requests. */
export function finalizersNode(snapshot: TreeSnapshot): Node {
  const rows = (): Node[] => {
    const inventory = snapshot.finalizers();
    if (!inventory)
      return [{ key: 'checking', label: 'Looking for their controllers…', icon: 'loading~spin' }];
    const { finalizers, skipped } = inventory;
    const none =
      failedReads(skipped).length > 0 ? 'Cannot tell' : skipped.length > 0 ? 'None in what was read' : 'None';
    return [
      ...finalizers.map((use) => useNode(snapshot, use)),
      ...(finalizers.length === 0
        ? [{ key: 'none', label: none, icon: 'dash', tone: 'quiet' } as const]
        : []),
      ...(skipped.length > 0 ? [skippedNode('Not checked', skipped)] : []),
    ];
  };
  return {
    key: 'finalizers',
    label: 'Finalizers',
    description: (expanded) => (expanded ? 'in use' : 'open to check'),
    children: fromList(rows),
  };
}

/** The rows that are warnings too. Asking for them starts the search for the controllers. */
export function abandonedNodes(snapshot: TreeSnapshot): Node[] {
  return (snapshot.finalizers()?.finalizers ?? [])
    .filter(({ abandoned }) => abandoned?.severity === 'warning')
    .map((use) => useNode(snapshot, use));
}

function useNode(snapshot: TreeSnapshot, use: FinalizerUse): Node {
  const { finalizer, objects, kinds, controller, abandoned } = use;
  const [kind = ''] = kinds[0]?.kind.split('.') ?? [];
  const entry = lookupFinalizer(finalizer, kind, snapshot.source.settings.finalizerCatalog);
  const isAbandoned = abandoned !== undefined && abandoned.confidence !== 'possible';
  const { state, confidence } = controller;
  const isWell = state === 'built-in' || (state === 'running' && confidence !== 'possible');
  const look: Pick<Node, 'icon' | 'tone'> = isAbandoned
    ? { icon: 'error', tone: 'error' }
    : LOOKS[state === 'running' && !isWell ? 'unknown' : state];
  const holds = `${count(objects, 'object')} · ${kindsLabel(use)}`;
  const summary = `${stateLabel(use)} · ${holds}`;
  return {
    key: `${finalizer} ${controller.workload?.uid ?? ''}`,
    // The name of a finalizer can fill a narrow sidebar, so a state that needs attention comes before it.
    label: isWell ? finalizer : `${capitalize(stateLabel(use))}: ${finalizer}`,
    description: isWell ? summary : holds,
    tooltip: [
      `**${escapeMarkdown(finalizer)}**`,
      escapeMarkdown(summary),
      ...(entry ? [catalogMarkdown(entry)] : []),
    ].join('\n\n'),
    ...look,
    children: fromList(() => [
      { ...(abandoned ? findingNode(snapshot, abandoned) : controllerNode(use)), ...look },
      ...kinds.map(({ kind, count, namespaces }) =>
        kindNode(snapshot, kind, count, () => {
          const inside = new Set(['', ...namespaces]);
          return snapshot.source.index
            .ofKind(kind)
            .filter((each) => each.finalizers.includes(finalizer) && inside.has(each.namespace));
        }),
      ),
    ]),
  };
}

function controllerNode(use: FinalizerUse): Node {
  const { workload, evidence } = use.controller;
  return {
    key: 'controller',
    label: capitalize(stateLabel(use)),
    description: controllerLabel(use.controller),
    tooltip: evidence
      .slice(0, 6)
      .map(({ text }) => `- ${escapeMarkdown(shorten(text, 500))}`)
      .join('\n'),
    ...(workload && { object: workload, flags: ['object'] }),
  };
}
