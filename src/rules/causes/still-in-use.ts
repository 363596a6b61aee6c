import type { Finding } from '../../model/findings.ts';
import { listAt, textAt } from '../../model/json.ts';
import { groupOf } from '../../model/objects.ts';
import { hasFinished } from '../../model/pods.ts';
import type { FinalizerContext } from '../cause-context.ts';
import type { Rule } from '../rule.ts';
import { inUse, type Protection } from '../shared/in-use.ts';

const ID = 'still-in-use';

export const stillInUse: Rule = {
  id: ID,
  group: 'waiting',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'Other objects still refer to this object.',
  explanation: [
    'A finalizer protects the object while other objects refer to it. Linger knows these cases: a GatewayClass with Gateways, a ResourceClaim that is reserved for a Pod, a Crossplane ProviderConfig with ProviderConfigUsages, a Karpenter EC2NodeClass with NodeClaims, and an Argo CD AppProject with Applications.',
  ],
  fix: 'Delete the objects that refer to it, or make them refer to another object.',
  causes: { finalizerBlocker: check },
};

function namedAt(...path: string[]): Protection['uses'] {
  return (user, { metadata }) => textAt(user, ...path) === metadata.name;
}

function check(context: FinalizerContext): Promise<Finding[]> {
  return inUse(context, ID, [
    {
      finalizer: 'gateway-exists-finalizer.gateway.networking.k8s.io',
      kind: 'GatewayClass',
      usedBy: 'Gateway.gateway.networking.k8s.io',
      uses: namedAt('spec', 'gatewayClassName'),
    },
    {
      finalizer: 'resource.kubernetes.io/delete-protection',
      kind: 'ResourceClaim',
      usedBy: 'Pod',
      uses: (pod, claim) =>
        listAt(claim, 'status', 'reservedFor').some((each) => textAt(each, 'uid') === pod.metadata.uid),
      isFinished: hasFinished,
    },
    {
      finalizer: 'in-use.crossplane.io',
      kind: 'ProviderConfig',
      usedBy: `ProviderConfigUsage.${groupOf(context.ref.apiVersion)}`,
      uses: namedAt('providerConfigRef', 'name'),
      describe: (usage) =>
        `was created for ${['kind', 'name'].map((key) => textAt(usage, 'resourceRef', key) ?? '').join(' ')}`,
    },
    {
      finalizer: 'karpenter.k8s.aws/termination',
      kind: 'EC2NodeClass',
      usedBy: 'NodeClaim.karpenter.sh',
      uses: namedAt('spec', 'nodeClassRef', 'name'),
    },
    {
      finalizer: 'resources-finalizer.argocd.argoproj.io',
      kind: 'AppProject',
      usedBy: 'Application.argoproj.io',
      uses: namedAt('spec', 'project'),
    },
  ]);
}
