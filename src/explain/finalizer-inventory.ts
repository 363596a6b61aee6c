// The one `scan --finalizers`, for the CLI and the view.
import type { FinalizerInventory } from '../model/forecast.ts';
import { finalizerUses } from '../rules/forecast/inventory.ts';
import type { KnownObjects } from '../watch/list-all-kinds.ts';
import { foldWithCommands } from './collect-commands.ts';
import { ExplainPass } from './pass.ts';
import { factsFor } from './saved-facts.ts';
import type { ExplainScope } from './scope.ts';
import { Trace } from './trace.ts';

export async function finalizerInventory(
  scope: ExplainScope & { known: KnownObjects },
  trace = new Trace(),
): Promise<FinalizerInventory> {
  const { known, reads, settings } = scope;
  const objects = [...known.index.all()].filter((object) => scope.isSelected?.(object) ?? true);
  const finalizers = await finalizerUses(factsFor(new ExplainPass(scope), trace), objects);
  return {
    finalizers,
    skipped: foldWithCommands(scope, [
      ...(scope.skipped ?? []),
      ...trace.skipped.values(),
      ...known.failed,
      ...(reads?.cluster.excluded(settings, known.namespace) ?? []),
    ]),
  };
}
