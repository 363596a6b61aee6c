import type { Finding } from '../../model/findings.ts';
import type { FinalizerContext } from '../cause-context.ts';
import { managersOf } from '../controller/activity.ts';
import { controllerOf } from '../controller/identify.ts';
import { cause } from '../shared/finding-parts.ts';

export async function controllerMissing(hold: FinalizerContext): Promise<Finding[]> {
  const { finalizer, entry } = hold;
  const { state, confidence, evidence } = await controllerOf(hold);
  if (state !== 'missing') return [];

  const caution = entry?.restartDeletes
    ? ' It then carries out the deletion, so be sure that you want that'
    : '';
  return [
    cause(hold, {
      rule: 'controller-missing',
      message: `No controller found for ${finalizer}; it may run outside the cluster`,
      confidence,
      evidence: [
        ...evidence,
        ...managersOf(hold).map((manager) => ({
          text: `Its controller wrote as field manager "${manager}"`,
        })),
        { text: 'A controller outside the cluster, or one with only wildcard rights, would look the same' },
      ],
      fixes: [
        {
          text: `Install or start its controller${entry ? ` (${entry.owner})` : ''} again, and uninstall it only after its objects are gone${caution && `.${caution}`}`,
        },
      ],
    }),
  ];
}
