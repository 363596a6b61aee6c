// The finalizers of controllers that manage cloud resources.
import { entriesOf, restartDeletes, workload } from './rows.ts';

export const CLOUD = [
  ...entriesOf(
    restartDeletes(workload('The Crossplane provider for this kind', ['*provider-*'])),
    {
      names: ['finalizer.managedresource.crossplane.io'],
      waitsFor: 'The provider to delete the external resource that this object manages.',
      ifForced:
        'Unless its deletion has begun, the external resource stays in your cloud account, and nothing manages it.',
      saferWay:
        'Check the condition Synced, the annotation crossplane.io/paused and the credentials. To keep the external resource, set spec.managementPolicies to ["Observe"]. Only cluster-scoped kinds also take deletionPolicy: Orphan, which is ignored if managementPolicies lists Delete.',
      source: 'crossplane/crossplane-runtime:pkg/reconciler/managed/policies.go',
    },
    {
      names: ['in-use.crossplane.io'],
      restartDeletes: false,
      waitsFor: 'No managed resource to use this configuration; status.users counts them.',
      ifForced: 'Those resources lose their credentials, so they cannot be deleted either.',
      saferWay:
        'Point those managed resources at another ProviderConfig. Deleting them also frees it, but by default deletes their cloud resources.',
      source: 'crossplane/crossplane-runtime:pkg/reconciler/providerconfig/reconciler.go',
    },
  ),
  ...entriesOf(
    restartDeletes(workload('Crossplane', ['crossplane'], { leases: ['crossplane-leader-election-core'] })),
    {
      names: ['finalizer.apiextensions.crossplane.io'],
      waitsFor:
        'Crossplane to delete the composite resource behind this claim. With compositeDeletePolicy Foreground, that must be gone first.',
      ifForced:
        'If the composite is not terminating yet, everything that the claim provisioned keeps running. Otherwise its deletion goes on.',
      saferWay:
        'Check for the annotation crossplane.io/paused and that Crossplane runs, then ask why the composite is stuck.',
      source: 'crossplane/crossplane:internal/controller/apiextensions/claim/reconciler.go',
    },
    {
      names: ['defined.apiextensions.crossplane.io'],
      kinds: ['CompositeResourceDefinition'],
      destructive: true,
      waitsFor: 'Every composite resource of this kind to be gone, and then its CRD.',
      ifForced:
        'The garbage collector deletes its CRD, and so every composite resource of this kind, with the cloud resources behind them.',
      saferWay:
        'Ask why the composite resources that are left are stuck. Crossplane deletes all of them too, so first protect the cloud resources that you need.',
      source: 'crossplane/crossplane:internal/controller/apiextensions/definition/reconciler.go',
    },
    {
      names: ['revision.pkg.crossplane.io'],
      kinds: ['ProviderRevision', 'ConfigurationRevision', 'FunctionRevision'],
      waitsFor: 'Crossplane to remove this package from its Lock.',
      ifForced:
        'The Lock may keep an entry for it. The garbage collector deletes its Deployment, and each of its CRDs that has no other owner, with all objects of those kinds.',
      saferWay:
        'Check for the annotation crossplane.io/paused, and that Crossplane is running. Delete a provider’s managed resources before the provider.',
      source: 'crossplane/crossplane:internal/controller/pkg/revision/reconciler.go',
    },
    {
      names: ['usage.apiextensions.crossplane.io'],
      kinds: ['Usage', 'ClusterUsage'],
      restartDeletes: false,
      waitsFor: 'The resource in spec.by to be gone, if the Usage is part of a composition.',
      ifForced:
        'The resource in spec.of is no longer protected, and can be deleted while it is still in use.',
      saferWay: 'Delete the resource in spec.by, or ask why it is stuck.',
      source: 'crossplane/crossplane:internal/controller/protection/usage/reconciler.go',
    },
    {
      names: ['composite.apiextensions.crossplane.io'],
      destructive: true,
      waitsFor: 'Crossplane to see the deletion. It leaves the composed resources to the garbage collector.',
      ifForced:
        'The garbage collector deletes its composed resources, and by default their providers then delete the cloud resources.',
      saferWay:
        'Check for the annotation crossplane.io/paused, and that Crossplane runs. That deletes the cloud resources too: to keep one, first set its spec.managementPolicies to ["Observe"].',
      source: 'crossplane/crossplane:internal/controller/apiextensions/composite/reconciler.go',
    },
  ),
  ...entriesOf(
    restartDeletes(
      workload('Cluster API’s core controller', ['capi-controller-manager'], {
        leases: ['controller-leader-election-capi'],
      }),
    ),
    {
      names: ['cluster.cluster.x-k8s.io'],
      kinds: ['Cluster'],
      destructive: true,
      waitsFor:
        'A deletion in stages: worker Machines, then the control plane, then networks and other infrastructure.',
      ifForced:
        'The garbage collector deletes its Machines, control plane and infrastructure objects in no order. Servers may be destroyed, or left running with their objects stuck.',
      saferWay: 'Make sure that spec.paused is off, then follow its children down to the one that is stuck.',
      source: 'kubernetes-sigs/cluster-api:core/reconcilers/cluster/cluster_controller.go',
    },
    {
      names: ['machinepool.cluster.x-k8s.io'],
      kinds: ['MachinePool'],
      destructive: true,
      waitsFor: 'Its infrastructure and bootstrap objects to be gone, and then its Nodes to be deleted.',
      ifForced:
        'The garbage collector still deletes its infrastructure object, which may destroy its servers. Their Nodes may remain.',
      saferWay: 'Check that its Cluster is not paused, then ask why its infrastructure object is stuck.',
      source: 'kubernetes-sigs/cluster-api:core/reconcilers/machinepool/machinepool_controller.go',
    },
    {
      names: ['machine.cluster.x-k8s.io'],
      kinds: ['Machine'],
      destructive: true,
      waitsFor: 'Lifecycle hooks to finish, Pods to be evicted, and the server and its Node to be deleted.',
      ifForced:
        'The garbage collector deletes its infrastructure object, so the server may be destroyed before its Pods are evicted. Its Node may remain.',
      saferWay:
        'Look for annotations that contain hook.machine.cluster.x-k8s.io. If eviction is what hangs, set a node drain timeout, or annotate machine.cluster.x-k8s.io/exclude-node-draining.',
      source: 'kubernetes-sigs/cluster-api:core/reconcilers/machine/machine_controller.go',
    },
  ),
  ...entriesOf(
    restartDeletes(
      workload(
        'Cluster API’s kubeadm control plane provider',
        ['capi-kubeadm-control-plane-controller-manager'],
        { leases: ['kubeadm-control-plane-manager-leader-election-capi'] },
      ),
    ),
    {
      names: ['kubeadm.controlplane.cluster.x-k8s.io'],
      kinds: ['KubeadmControlPlane'],
      waitsFor: 'Every Machine to be deleted, with those of the control plane last.',
      ifForced:
        'The garbage collector deletes the control plane’s Machines at once, so worker nodes can lose their API server before their Pods are evicted.',
      saferWay: 'Ask why the Machines that are left are stuck.',
      source:
        'kubernetes-sigs/cluster-api:controlplane/kubeadm/reconcilers/kubeadmcontrolplane/kubeadmcontrolplane_controller.go',
    },
  ),
  ...entriesOf(
    workload('Karpenter', ['karpenter'], { offCluster: true, leases: ['karpenter-leader-election'] }),
    {
      names: ['karpenter.sh/termination'],
      kinds: ['NodeClaim'],
      restartDeletes: true,
      waitsFor: 'Its Node to be gone, and the server to be shut down.',
      ifForced:
        'The garbage collector deletes its Node. The server may keep running, and you keep paying for it.',
      saferWay:
        'Ask why its Node is stuck. If there is none, check Karpenter’s log for an error from the provider.',
      source: 'kubernetes-sigs/karpenter:pkg/controllers/nodeclaim/lifecycle/controller.go',
    },
    {
      names: ['karpenter.sh/termination'],
      kinds: ['Node'],
      restartDeletes: true,
      waitsFor: 'Pods to be evicted, volumes to be detached and the server to be shut down.',
      ifForced:
        'Pods are not evicted gracefully. Karpenter may then shut the server down under them or, if it does not run, leave it running.',
      saferWay:
        'Check for a PodDisruptionBudget that allows no eviction, and for a Pod annotated karpenter.sh/do-not-disrupt.',
      source: 'kubernetes-sigs/karpenter:pkg/controllers/node/termination/controller.go',
    },
    {
      names: ['karpenter.k8s.aws/termination'],
      kinds: ['EC2NodeClass'],
      waitsFor: 'No NodeClaim to refer to it, and for what it created in IAM and EC2 to be removed.',
      ifForced:
        'AWS keeps the launch templates and the IAM profile, and running nodes refer to a class that no longer exists.',
      saferWay: 'Point its NodePools at another class, or delete them, which also shuts their nodes down.',
      source: 'aws/karpenter-provider-aws:pkg/controllers/nodeclass/controller.go',
    },
  ),
  ...entriesOf(
    workload('The AWS Load Balancer Controller', ['*aws-load-balancer-controller'], {
      leases: ['aws-load-balancer-controller-leader'],
    }),
    {
      names: [
        'ingress.k8s.aws/resources',
        'service.k8s.aws/resources',
        'gateway.k8s.aws/alb',
        'gateway.k8s.aws/nlb',
      ],
      kinds: ['Ingress', 'Service', 'Gateway'],
      waitsFor: 'AWS to delete its load balancer, with the target and security groups.',
      ifForced: 'You keep paying for the load balancer, and the VPC keeps the groups.',
      saferWay:
        'Check its Events and the controller’s log for an AWS error, and its annotations for deletion protection.',
      source: 'kubernetes-sigs/aws-load-balancer-controller:controllers/ingress/group_controller.go',
    },
    {
      names: ['group.ingress.k8s.aws/*'],
      kinds: ['Ingress'],
      waitsFor: 'Its routes to be removed from the load balancer that the IngressGroup shares.',
      ifForced:
        'Its routes stay until the controller next updates the group. If no other Ingress is in the group, the whole load balancer stays.',
      saferWay: 'Check the Events of every Ingress in the group: one invalid Ingress can block them all.',
      source: 'kubernetes-sigs/aws-load-balancer-controller:controllers/ingress/group_controller.go',
    },
    {
      names: ['elbv2.k8s.aws/resources'],
      kinds: ['TargetGroupBinding'],
      waitsFor: 'Its Pods to be removed from the target group, and their firewall rules to be deleted.',
      ifForced: 'The target group may keep addresses that no longer exist, and the firewall rules may stay.',
      saferWay: 'Check its Events for a failed cleanup, and that the controller and its webhook run.',
      source:
        'kubernetes-sigs/aws-load-balancer-controller:controllers/elbv2/targetgroupbinding_controller.go',
    },
  ),
  ...entriesOf(
    { owner: 'GKE’s load balancer controllers, which Google runs', controller: { offCluster: true } },
    {
      names: ['networking.gke.io/ingress-finalizer', 'networking.gke.io/ingress-finalizer-V2'],
      kinds: ['Ingress'],
      waitsFor: 'Google Cloud to delete its HTTP load balancer.',
      ifForced: 'The project may keep the forwarding rules and backend services.',
      saferWay: 'Check its Events for an error from Google Cloud.',
      source: 'kubernetes/ingress-gce:pkg/controller/controller.go',
    },
    {
      names: ['networking.gke.io/neg-finalizer'],
      kinds: ['ServiceNetworkEndpointGroup'],
      waitsFor: 'Google Cloud to delete its network endpoint groups.',
      ifForced: 'The groups may stay in the project.',
      saferWay: 'Check whether a backend service still uses one of the groups.',
      source: 'kubernetes/ingress-gce:pkg/neg/manager.go',
    },
    {
      names: [
        'gke.networking.io/l4-ilb-v1',
        'gke.networking.io/l4-ilb-v2',
        'gke.networking.io/l4-netlb-v1',
        'gke.networking.io/l4-netlb-v2',
        'gke.networking.io/l4-netlb-v3',
      ],
      kinds: ['Service'],
      waitsFor:
        'Google Cloud to delete its passthrough load balancer. GKE also reads this name to pick the controller.',
      ifForced: 'The load balancer may stay, and you keep paying for it.',
      saferWay: 'Check its Events for an error from Google Cloud.',
      source: 'kubernetes/ingress-gce:pkg/utils/common/finalizer.go',
    },
  ),
  ...entriesOf(restartDeletes(workload('The ACK controller for this AWS service', ['ack-*'])), {
    names: ['finalizers.*.services.k8s.aws/*'],
    waitsFor:
      'AWS to destroy the real resource. ACK also takes this name as the sign that it manages the object.',
    ifForced:
      'Unless its deletion has begun, the real resource stays in your AWS account, and nothing manages it.',
    saferWay:
      'Check its conditions for an AWS error. To keep the resource, annotate services.k8s.aws/deletion-policy: retain.',
    source: 'aws-controllers-k8s/runtime:pkg/runtime/reconciler.go',
  }),
  ...entriesOf(restartDeletes(workload('Config Connector', ['cnrm-controller-manager*'])), {
    names: ['cnrm.cloud.google.com/finalizer'],
    waitsFor: 'Google Cloud to destroy the real resource.',
    ifForced:
      'Unless its deletion has begun, the real resource stays in your project, and nothing manages it.',
    saferWay:
      'Check its conditions for the reason DeleteFailed. To keep the resource, annotate cnrm.cloud.google.com/deletion-policy: abandon.',
    source: 'GoogleCloudPlatform/k8s-config-connector:pkg/controller/tf/controller.go',
  }),
  ...entriesOf(workload('Config Connector’s deletion defender', ['cnrm-deletiondefender']), {
    names: ['cnrm.cloud.google.com/deletion-defender'],
    destructive: true,
    waitsFor:
      'A check that somebody meant this deletion, and that it is not a side effect of removing Config Connector.',
    ifForced:
      'Config Connector may destroy the real database, bucket or network, though nobody asked for that.',
    saferWay:
      'Annotate cnrm.cloud.google.com/deletion-policy: abandon before anything else, and get the defender running again.',
    source: 'GoogleCloudPlatform/k8s-config-connector:pkg/controller/deletiondefender/controller.go',
  }),
  ...entriesOf(
    restartDeletes(
      workload('Cluster API’s AWS provider', ['capa-controller-manager'], {
        leases: ['controller-leader-elect-capa'],
      }),
    ),
    {
      names: ['awscluster.infrastructure.cluster.x-k8s.io'],
      kinds: ['AWSCluster'],
      waitsFor:
        'The cluster’s AWSMachines to be gone, and AWS to delete its load balancers, security groups and network.',
      ifForced: 'Those stay in your AWS account, and nothing manages them.',
      saferWay:
        'Check its conditions and the provider’s log for an AWS error, and ask why any AWSMachine is left.',
      source: 'kubernetes-sigs/cluster-api-provider-aws:controllers/awscluster_controller.go',
    },
    {
      names: ['awsmachine.infrastructure.cluster.x-k8s.io'],
      kinds: ['AWSMachine'],
      waitsFor: 'Its EC2 instance to be terminated.',
      ifForced: 'The instance may keep running, and nothing manages it.',
      saferWay: 'Check its Events for FailedTerminate, and that the provider’s AWS credentials work.',
      source: 'kubernetes-sigs/cluster-api-provider-aws:controllers/awsmachine_controller.go',
    },
    {
      names: ['awsmanagedcontrolplane.controlplane.cluster.x-k8s.io'],
      kinds: ['AWSManagedControlPlane'],
      waitsFor: 'The cluster’s machines to be gone, and AWS to delete the EKS cluster and its network.',
      ifForced: 'The EKS cluster keeps running, and nothing manages it.',
      saferWay:
        'Check its conditions and the provider’s log for an AWS error, and ask why any machine is left.',
      source:
        'kubernetes-sigs/cluster-api-provider-aws:controlplane/eks/controllers/awsmanagedcontrolplane_controller.go',
    },
  ),
];
