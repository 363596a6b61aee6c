import type { Evidence, Finding } from '../../model/findings.ts';
import { finalizerOwners } from '../../model/ownership.ts';
import type { ControllerContext } from '../cause-context.ts';
import { controllerOf } from '../controller/identify.ts';
import { isLocalProcess, managersOf } from '../controller/managers.ts';
import type { MissingController, Origin } from '../controller/no-workload.ts';
import type { Rule } from '../rule.ts';
import { cause } from '../shared/finding-parts.ts';
import { installElsewhereFix, isTerminating } from '../shared/terminating-namespace.ts';

const ID = 'controller-missing';

export const controllerMissing: Rule = {
  id: ID,
  group: 'controller',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'No controller was found for the finalizer, or for the kind.',
  explanation: [
    'Linger could read all roles and workloads, and no workload looks like the controller. The finding is `likely` when an uninstall left a role binding, a Lease or a Helm label behind, and `possible` otherwise.',
    'If what was left behind points to a namespace that is terminating, the finding says that the operator was deleted with it. If it has the annotations or labels of Helm, the finding names the release.',
    'Linger may not find a controller that runs outside the cluster. If the field manager has a name that `go run`, `go test` or a debugger gives a binary, the finding says that the controller seems to be a local process.',
  ],
  fix: 'Install or start the controller again, and let it finish its work. A terminating namespace accepts no new objects, so use another one.',
  causes: {
    controllerFault: check,
    liveControllerFault: check,
    isGuess: ({ confidence }) => confidence === 'possible',
  },
};

async function check(context: ControllerContext): Promise<Finding[]> {
  const subject = context.finalizer ?? `the kind ${context.ref.kind}`;
  const { state, confidence, evidence, origin = {} }: MissingController = await controllerOf(context);
  if (state !== 'missing') return [];
  const managers = managersOf(context);
  const local = confidence === 'possible' ? managers.find(isLocalProcess) : undefined;
  // With a rival, what was left behind may be another program's.
  const { home, release }: Origin = confidence === 'possible' ? {} : origin;
  const installIn = home?.namespace ?? context.ref.namespace;
  const closed = !local && (await isTerminating(context.facts, installIn)) ? installIn : undefined;
  const deletedWith = closed === undefined ? undefined : home;
  const message = deletedWith
    ? `Its operator was deleted with Namespace ${deletedWith.namespace}`
    : release
      ? `Its operator, from Helm release ${release.name}, is gone`
      : `No controller found for ${subject}; it may run outside the cluster`;
  return [
    cause(context, {
      rule: ID,
      verdict: local
        ? { words: 'local process stopped', subject: local }
        : (deletedWith ?? release)
          ? { words: 'operator is gone', subject: deletedWith?.namespace ?? release?.name }
          : { words: 'no controller' },
      message: local
        ? `The controller of ${subject} seems to be a local process, which may have stopped`
        : message,
      confidence,
      evidence: [
        ...new Set([deletedWith?.evidence ?? [], release?.evidence ?? []].flat()),
        ...(local
          ? [
              {
                text: `The field manager "${local}" is a name that go run, go test or a debugger gives a binary`,
              },
            ]
          : []),
        ...addedByOthers(context),
        ...evidence,
        ...(local
          ? []
          : managers.map((manager) => ({ text: `Its controller wrote as field manager "${manager}"` }))),
      ],
      fixes: [{ text: local ? localFix(context, local) : installFix(context, release?.name, closed) }],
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

/** `closed` is the namespace that it would be installed in, if that is terminating. */
function installFix(
  context: ControllerContext,
  release: string | undefined,
  closed: string | undefined,
): string {
  const { catalogEntry, deletion } = context;
  if (deletion && !catalogEntry && addedByOthers(context).length > 0)
    return 'Ask whoever wrote the manifest what the finalizer is for. It may be a lock against deletion';
  const source = release ? `Helm release ${release}` : catalogEntry?.owner;
  const what = `its controller${source ? ` (${source})` : ''}`;
  const caution =
    deletion && catalogEntry?.restartDeletes
      ? '. It then continues the deletion, so make sure that you want that'
      : '';
  if (closed) return installElsewhereFix(what, closed).text + caution;
  const again = deletion ? ' again, and uninstall it only after its objects are gone' : '';
  return `Install or start ${what}${again}${caution}`;
}
