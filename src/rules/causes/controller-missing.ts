import type { Evidence, Finding } from '../../model/findings.ts';
import { finalizerOwners } from '../../model/ownership.ts';
import type { ControllerContext } from '../cause-context.ts';
import { controllerOf } from '../controller/identify.ts';
import { isLocalProcess, managersOf } from '../controller/managers.ts';
import type { Rule } from '../rule.ts';
import { cause } from '../shared/finding-parts.ts';

const ID = 'controller-missing';

export const controllerMissing: Rule = {
  id: ID,
  group: 'controller',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'No controller was found for the finalizer, or for the kind.',
  explanation: [
    'Linger could read all roles and workloads, and no workload looks like the controller. The finding is `likely` when an uninstall left a role binding, a Lease or a Helm label behind, and `possible` otherwise.',
    'Linger may not find a controller that runs outside the cluster. If the field manager has a name that `go run`, `go test` or a debugger gives a binary, the finding says that the controller seems to be a local process.',
  ],
  fix: 'Install or start the controller again, and let it finish its work.',
  causes: {
    controllerFault: check,
    liveControllerFault: check,
    isGuess: ({ confidence }) => confidence === 'possible',
  },
};

async function check(context: ControllerContext): Promise<Finding[]> {
  const subject = context.finalizer ?? `the kind ${context.ref.kind}`;
  const { state, confidence, evidence } = await controllerOf(context);
  if (state !== 'missing') return [];
  const managers = managersOf(context);
  const local = confidence === 'possible' ? managers.find(isLocalProcess) : undefined;
  return [
    cause(context, {
      rule: ID,
      message: local
        ? `The controller of ${subject} seems to be a local process, which may have stopped`
        : `No controller found for ${subject}; it may run outside the cluster`,
      confidence,
      evidence: [
        ...(local
          ? [
              {
                text: `The field manager "${local}" is a name that go run, go test or a debugger gives a binary`,
              },
            ]
          : managers.map((manager) => ({ text: `Its controller wrote as field manager "${manager}"` }))),
        ...evidence,
        ...addedByOthers(context),
      ],
      fixes: [{ text: local ? localFix(context, local) : installFix(context) }],
    }),
  ];
}

/** A finalizer in a manifest may be meant for a controller that was never installed, or as a lock against deletion. */
function addedByOthers({ object, finalizer = '' }: ControllerContext): Evidence[] {
  return finalizerOwners(object.metadata, finalizer)
    .filter(({ manager = '' }) => /^kubectl|^helm$/.test(manager))
    .map(({ manager = '' }) => ({
      text: `The finalizer was added by "${manager}", and not by a controller`,
    }));
}

function localFix({ deletion }: ControllerContext, manager: string): string {
  return deletion && manager.includes('.test')
    ? 'If the test has ended, nothing will remove the finalizer. Let the test delete its objects before it stops its manager'
    : 'Check whether that process still runs, and read its output. If it has stopped, start it again';
}

function installFix(context: ControllerContext): string {
  const { catalogEntry, deletion } = context;
  const install = `Install or start its controller${catalogEntry ? ` (${catalogEntry.owner})` : ''}`;
  if (!deletion) return install;
  if (!catalogEntry && addedByOthers(context).length > 0)
    return 'Ask whoever wrote the manifest what the finalizer is for. It may be a lock against deletion';
  const caution = catalogEntry?.restartDeletes
    ? '. It then continues the deletion, so make sure that you want that'
    : '';
  return `${install} again, and uninstall it only after its objects are gone${caution}`;
}
