import type { Finding } from '../../model/findings.ts';
import { at, listAt, textAt } from '../../model/json.ts';
import { kindKey } from '../../model/objects.ts';
import type { FinalizerContext } from '../cause-context.ts';
import type { Rule } from '../rule.ts';
import { hasPassed } from '../shared/deadlines.ts';
import { cause, timestamp, waitingOn } from '../shared/finding-parts.ts';
import { parseGoDuration } from '../shared/go-duration.ts';
import { findTerminating, labelOrCount, waitConfidence, type NamedObject } from '../shared/waits.ts';

const ID = 'deployed-objects';

export const deployedObjects: Rule = {
  id: ID,
  group: 'waiting',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'An Argo CD Application or a Flux Kustomization waits for what it deployed.',
  explanation: [
    'Argo CD keeps its finalizer until the objects in `status.resources` are gone. While one of them is terminating, it deletes no others. Linger shows below the finding why that object is stuck.',
    'Flux waits for the objects in `status.inventory` only with `deletionPolicy: WaitForTermination`, and only until its timeout. With any other policy, a stuck object is not why the Kustomization stays.',
    'Linger does not follow an Application or a Kustomization that deploys to another cluster. Run `linger scan` on that cluster.',
  ],
  fix: 'Fix the causes of those objects. If you remove the finalizer, the objects that are not deleted yet keep running, and nothing manages them.',
  causes: { knownWait: check },
};

/** These kinds list what they deployed, so a mention in their status says nothing more. */
export const DEPLOYING_KINDS = {
  argo: 'Application.argoproj.io',
  flux: 'Kustomization.kustomize.toolkit.fluxcd.io',
} as const;

interface Deployed {
  objects: NamedObject[];
  /** Why the controller waits for them. */
  reason: string;
  /** The controller should have stopped waiting by now. */
  timedOut?: boolean;
}

async function check(context: FinalizerContext): Promise<Finding[]> {
  const { facts, ref } = context;
  const deployed = deployedByArgo(context) ?? deployedByFlux(context);
  if (!deployed) return [];
  const found = await Promise.all(deployed.objects.map((object) => findTerminating(facts, object)));
  // An Application may deploy itself.
  const blockers = found.flat().filter(({ uid }) => uid !== ref.uid);
  if (blockers.length === 0) return [];
  const { evidence, causes } = await context.explainBlockers(blockers);
  return [
    cause(context, {
      rule: ID,
      verdict: waitingOn(blockers),
      message: `Waiting on ${labelOrCount(blockers)}, which it deployed`,
      confidence: deployed.timedOut ? 'possible' : await waitConfidence(context),
      evidence: [...evidence, { text: deployed.reason }],
      fixes: [{ text: 'Fix what blocks the objects that it deployed' }],
      causes,
    }),
  ];
}

function deployedByArgo({ object, finalizer }: FinalizerContext): Deployed | undefined {
  if (
    kindKey(object) !== DEPLOYING_KINDS.argo ||
    !finalizer.startsWith('resources-finalizer.argocd.argoproj.io')
  )
    return undefined;
  const destination = at(object, 'spec', 'destination');
  const inCluster =
    /^https:\/\/kubernetes\.default\.svc(\.cluster\.local)?(:443)?\/?$/.test(
      textAt(destination, 'server') ?? '',
    ) || textAt(destination, 'name') === 'in-cluster';
  if (!inCluster) return undefined;
  return {
    objects: listAt(object, 'status', 'resources').map((resource) => {
      const [group = '', kind = '', namespace = '', name = ''] = ['group', 'kind', 'namespace', 'name'].map(
        (key) => textAt(resource, key),
      );
      return { kind: kindKey({ group, kind }), namespace, name };
    }),
    reason: 'Argo CD waits until the objects in status.resources are gone',
  };
}

function deployedByFlux({ facts, object, finalizer, deletion }: FinalizerContext): Deployed | undefined {
  if (kindKey(object) !== DEPLOYING_KINDS.flux || finalizer !== 'finalizers.fluxcd.io') return undefined;
  const { spec } = object;
  if (
    textAt(spec, 'deletionPolicy') !== 'WaitForTermination' ||
    at(spec, 'suspend') ||
    at(spec, 'kubeConfig')
  )
    return undefined;
  const interval = parseGoDuration(textAt(spec, 'interval')) ?? 0;
  const end =
    deletion.requested + Math.max(30_000, parseGoDuration(textAt(spec, 'timeout')) ?? interval - 30_000);
  const timedOut = hasPassed(facts, end);
  return {
    objects: listAt(object, 'status', 'inventory', 'entries').map((entry) => {
      // The id is NAMESPACE_NAME_GROUP_KIND, with each colon of the name written as two underscores.
      const [, namespace = '', name = '', group = '', kind = ''] =
        /^([^_]*)_(.*)_([^_]*)_([^_]+)$/.exec(textAt(entry, 'id') ?? '') ?? [];
      return { kind: kindKey({ group, kind }), namespace, name: name.replaceAll('__', ':') };
    }),
    reason: timedOut
      ? `Flux waits for the objects in status.inventory only until its timeout, which would have ended at ${timestamp(end)} if it began at once`
      : `With deletionPolicy WaitForTermination, Flux waits for the objects in status.inventory until about ${timestamp(end)}`,
    timedOut,
  };
}
