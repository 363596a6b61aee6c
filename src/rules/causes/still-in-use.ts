import type { Finding } from '../../model/findings.ts';
import { listAt, textAt } from '../../model/json.ts';
import { groupOf } from '../../model/objects.ts';
import type { FinalizerContext } from '../cause-context.ts';
import { isFinished } from '../controller/workloads.ts';
import { inUse, type Protection } from '../shared/in-use.ts';

function namedAt(...path: string[]): Protection['uses'] {
  return (user, { metadata }) => textAt(user, ...path) === metadata.name;
}

export function stillInUse(hold: FinalizerContext): Promise<Finding[]> {
  return inUse(hold, 'still-in-use', [
    {
      finalizer: 'gateway-exists-finalizer.gateway.networking.k8s.io',
      on: 'GatewayClass',
      by: 'Gateway.gateway.networking.k8s.io',
      uses: namedAt('spec', 'gatewayClassName'),
    },
    {
      finalizer: 'resource.kubernetes.io/delete-protection',
      on: 'ResourceClaim',
      by: 'Pod',
      uses: (pod, claim) =>
        listAt(claim, 'status', 'reservedFor').some((each) => textAt(each, 'uid') === pod.metadata.uid),
      isSpent: isFinished,
    },
    {
      finalizer: 'in-use.crossplane.io',
      on: 'ProviderConfig',
      by: `ProviderConfigUsage.${groupOf(hold.ref.apiVersion)}`,
      uses: namedAt('providerConfigRef', 'name'),
      remark: (usage) =>
        `stands for ${['kind', 'name'].map((key) => textAt(usage, 'resourceRef', key) ?? '').join(' ')}`,
    },
    {
      finalizer: 'karpenter.k8s.aws/termination',
      on: 'EC2NodeClass',
      by: 'NodeClaim.karpenter.sh',
      uses: namedAt('spec', 'nodeClassRef', 'name'),
    },
    {
      finalizer: 'resources-finalizer.argocd.argoproj.io',
      on: 'AppProject',
      by: 'Application.argoproj.io',
      uses: namedAt('spec', 'project'),
    },
  ]);
}
