import type { Finding } from '../../model/findings.ts';
import type { FinalizerContext } from '../cause-context.ts';
import { managersOf } from '../controller/managers.ts';
import { controllerOf } from '../controller/identify.ts';
import type { Rule } from '../rule.ts';
import { cause } from '../shared/finding-parts.ts';

const ID = 'controller-missing';

export const controllerMissing: Rule = {
  id: ID,
  group: 'controller',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'No controller was found for the finalizer.',
  explanation: [
    'Linger could read all roles and workloads, and no workload looks like the controller of this finalizer. The finding is `likely` when an uninstall left a role binding, a Lease or a Helm label behind, and `possible` otherwise.',
    'Linger may not find a controller that runs outside the cluster, or one that has only wildcard permissions.',
  ],
  fix: 'Install or start the controller again, and let it finish its cleanup.',
  causes: { controllerFault: check, isGuess: ({ confidence }) => confidence === 'possible' },
};

async function check(context: FinalizerContext): Promise<Finding[]> {
  const { finalizer, catalogEntry } = context;
  const { state, confidence, evidence } = await controllerOf(context);
  if (state !== 'missing') return [];

  const caution = catalogEntry?.restartDeletes
    ? ' It then continues the deletion, so make sure that you want that'
    : '';
  return [
    cause(context, {
      rule: ID,
      message: `No controller found for ${finalizer}; it may run outside the cluster`,
      confidence,
      evidence: [
        ...evidence,
        ...managersOf(context).map((manager) => ({
          text: `Its controller wrote as field manager "${manager}"`,
        })),
        {
          text: 'Linger may not find a controller that runs outside the cluster, or that has only wildcard permissions',
        },
      ],
      fixes: [
        {
          text: `Install or start its controller${catalogEntry ? ` (${catalogEntry.owner})` : ''} again, and uninstall it only after its objects are gone${caution && `.${caution}`}`,
        },
      ],
    }),
  ];
}
