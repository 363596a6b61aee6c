// Which finalizers a bulk removal by pattern covers, and which it leaves out.
import { listScope } from '../explain/list-scope.ts';
import type { ExplainScope } from '../explain/scope.ts';
import { parseLabelSelector } from '../model/label-selector.ts';
import type { ObjectRef } from '../model/objects.ts';
import { matchesPattern } from '../model/settings.ts';
import { foldSkipped, type Skipped } from '../model/skipped.ts';
import type { PendingFinalizer } from '../model/writes.ts';
import { lookupFinalizer } from '../rules/catalog.ts';
import type { KnownObjects } from '../watch/list-all-kinds.ts';
import { assertWritable, type WriteDestination } from './destination.ts';
import { pendingOn } from './finalizer-choices.ts';

export interface BulkQuery {
  /** A finalizer's name, in which `*` stands for any text. */
  pattern: string;
  /** Empty for all namespaces. */
  namespace: string;
  labelSelector?: string;
}

/** A finalizer that matches the pattern, and stays. */
export interface LeftOut {
  object: ObjectRef;
  finalizer: string;
  reason: 'built-in' | 'grace-period' | 'not-overdue' | 'can-destroy-data';
}

export interface BulkSelection {
  query: BulkQuery;
  chosen: PendingFinalizer[];
  leftOut: LeftOut[];
  /** The finalizers on terminating objects that do not match the pattern. */
  others: PendingFinalizer[];
  skipped: Skipped[];
  /** Every object in the namespace, whatever its labels, since any of them may be a dependent. */
  scope: ExplainScope & { known: KnownObjects };
}

export async function selectRemovals(
  destination: WriteDestination,
  query: BulkQuery,
): Promise<BulkSelection> {
  assertWritable(destination);
  const { cluster, settings } = destination;
  const { pattern, namespace, labelSelector } = query;
  const matchesLabels = labelSelector ? parseLabelSelector(labelSelector) : undefined;
  const scope = await listScope(cluster, { settings, namespace, deep: false, matchesLabels });
  const objects = scope.known.index.terminating().filter((object) => scope.isSelected?.(object) ?? true);
  const skipped = foldSkipped([...(scope.skipped ?? []), ...scope.known.failed]);
  const selection: BulkSelection = { query, chosen: [], leftOut: [], others: [], skipped, scope };
  for (const pending of pendingOn(objects, scope.now, settings)) {
    const { object, finalizer } = pending;
    const reason = reasonToLeave(pending, pattern, scope.now);
    if (!matchesPattern(pattern, finalizer)) selection.others.push(pending);
    else if (reason) selection.leftOut.push({ object, finalizer, reason });
    else selection.chosen.push(pending);
  }
  return selection;
}

export function isBuiltIn(finalizer: string, kind: string): boolean {
  return lookupFinalizer(finalizer, kind)?.controller?.builtIn ?? false;
}

function reasonToLeave(
  { object, finalizer, deletion, overdue }: PendingFinalizer,
  pattern: string,
  now: number,
): LeftOut['reason'] | undefined {
  // Kubernetes releases its own finalizers once what they wait for is gone, which is often what this removal brings about.
  if (pattern !== finalizer && isBuiltIn(finalizer, object.kind)) return 'built-in';
  if (overdue) return undefined;
  return deletion.deadline > Math.max(now, deletion.requested) ? 'grace-period' : 'not-overdue';
}
