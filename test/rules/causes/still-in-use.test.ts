import { deleted, make } from '../builders.ts';
import { why } from '../memory-facts.ts';
import { ruleTable } from '../table.ts';

const typeOf = (key) => [`${key.replace(/^\w+\./, '')}/v1`, key.split('.')[0]];
const held = (key, path, finalizer, fields = {}) =>
  deleted(make(...typeOf(key), path, { metadata: { finalizers: [finalizer] }, ...fields }));
const user = (key, fields) => make(...typeOf(key), 'shop/user', fields);
const gatewayClass = (name) =>
  why(
    held(
      'GatewayClass.gateway.networking.k8s.io',
      'main',
      'gateway-exists-finalizer.gateway.networking.k8s.io',
    ),
    [user('Gateway.gateway.networking.k8s.io', { spec: { gatewayClassName: name } })],
  );
const providerConfig = (name) =>
  why(held('ProviderConfig.aws.upbound.io', 'main', 'in-use.crossplane.io'), [
    user('ProviderConfigUsage.aws.upbound.io', { providerConfigRef: { name } }),
  ]);
const nodeClass = (name) =>
  why(held('EC2NodeClass.karpenter.k8s.aws', 'main', 'karpenter.k8s.aws/termination'), [
    user('NodeClaim.karpenter.sh', { spec: { nodeClassRef: { name } } }),
  ]);
const project = (name) =>
  why(held('AppProject.argoproj.io', 'shop/main', 'resources-finalizer.argocd.argoproj.io'), [
    user('Application.argoproj.io', { spec: { project: name } }),
  ]);
const pod = make('v1', 'Pod', 'shop/user');
const resourceClaim = (uid) =>
  why(
    held('ResourceClaim.resource.k8s.io', 'shop/gpu', 'resource.kubernetes.io/delete-protection', {
      status: { reservedFor: [{ uid }] },
    }),
    [pod],
  );
const usedBy = (kind) => ({ message: `In use by ${kind} shop/user` });

ruleTable('still-in-use', {
  finds: [
    ['a Gateway of a GatewayClass', gatewayClass('main'), usedBy('Gateway')],
    ['a usage of a ProviderConfig', providerConfig('main'), usedBy('ProviderConfigUsage')],
    ['a NodeClaim of an EC2NodeClass', nodeClass('main'), usedBy('NodeClaim')],
    ['an Application of an AppProject', project('main'), usedBy('Application')],
    ['the Pod that a ResourceClaim is reserved for', resourceClaim(pod.metadata.uid), usedBy('Pod')],
  ],
  ignores: [
    ['a Gateway of another class', gatewayClass('other'), 'controller-missing'],
    ['a usage of another ProviderConfig', providerConfig('other'), 'controller-missing'],
    ['a NodeClaim of another class', nodeClass('other'), 'controller-silent'],
    ['an Application of another project', project('other'), 'controller-missing'],
    ['a Pod that the ResourceClaim is not reserved for', resourceClaim('other'), 'controller-silent'],
  ],
});
