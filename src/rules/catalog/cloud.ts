// The finalizers of controllers that manage cloud resources.
import { entriesOf, restartDeletes, workload } from './rows.ts';

export const CLOUD = [
  ...entriesOf(
    restartDeletes(workload('The Crossplane provider for this kind', ['*provider-*'])),
    {
      names: ['finalizer.managedresource.crossplane.io'],
      waitsFor: 'The provider to delete the external resource that this object manages.',
      ifForced: 'The external resource stays in your cloud account, and nothing manages it.',
      saferWay:
        'The condition Synced has the error. Check for the annotation crossplane.io/paused and for working credentials. To keep the external resource, set deletionPolicy to Orphan.',
    },
    {
      names: ['in-use.crossplane.io'],
      waitsFor: 'No managed resource to use this configuration; status.users counts them.',
      ifForced: 'Those resources lose their credentials, so they cannot be deleted either.',
      saferWay: 'Delete the managed resources before their ProviderConfig.',
    },
  ),
  ...entriesOf(
    restartDeletes(workload('Crossplane', ['crossplane'], { leases: ['crossplane-leader-election-core'] })),
    {
      names: ['finalizer.apiextensions.crossplane.io'],
      waitsFor: 'The composite resource behind this claim to be deleted.',
      ifForced: 'Everything that the claim provisioned keeps running, with no claim.',
      saferWay: 'Check for the annotation crossplane.io/paused, then ask why the composite is stuck.',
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
      waitsFor: 'The resource in spec.by to be gone, if the Usage is part of a composition.',
      ifForced:
        'The resource in spec.of is no longer protected, and can be deleted while it is still in use.',
      saferWay: 'Delete the resource in spec.by, or ask why it is stuck.',
      source: 'crossplane/crossplane:internal/controller/protection/usage/reconciler.go',
    },
    {
      names: ['composite.apiextensions.crossplane.io'],
      waitsFor: 'Its connection secrets to be removed. The garbage collector deletes its composed resources.',
      ifForced: 'Credentials that it put in an outside store may remain there.',
      saferWay: 'Check for the annotation crossplane.io/paused, and that Crossplane is running.',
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
      waitsFor:
        'A deletion in stages: worker Machines, then the control plane, then networks and other infrastructure.',
      ifForced:
        'The deletion stops halfway, and every server and network of that cluster may be left running.',
      saferWay: 'Make sure that spec.paused is off, then follow its children down to the one that is stuck.',
    },
    {
      names: ['machinepool.cluster.x-k8s.io'],
      kinds: ['MachinePool'],
      waitsFor: 'Its infrastructure and bootstrap objects to be gone, and then its Nodes to be deleted.',
      ifForced:
        'The garbage collector still deletes its infrastructure object, and so its servers. Their Nodes may remain.',
      saferWay: 'Check that its Cluster is not paused, then ask why its infrastructure object is stuck.',
      source: 'kubernetes-sigs/cluster-api:core/reconcilers/machinepool/machinepool_controller.go',
    },
    {
      names: ['machine.cluster.x-k8s.io'],
      kinds: ['Machine'],
      waitsFor: 'Lifecycle hooks to finish, Pods to be evicted, and the server and its Node to be deleted.',
      ifForced: 'Pods are not evicted, and the server or its Node can remain after the Machine is gone.',
      saferWay:
        'Look for annotations that contain hook.machine.cluster.x-k8s.io. If eviction is what hangs, limit it with nodeDrainTimeout or exclude the node from draining.',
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
      ifForced: 'Worker nodes can lose their API server before their Pods have been evicted.',
      saferWay: 'Ask why the Machines that are left are stuck.',
    },
  ),
  ...entriesOf(
    workload('Karpenter', ['karpenter'], { offCluster: true, leases: ['karpenter-leader-election'] }),
    {
      names: ['karpenter.sh/termination'],
      kinds: ['Node', 'NodeClaim'],
      waitsFor: 'Pods to be evicted and the server to be shut down.',
      ifForced: 'Pods are not evicted gracefully, and you may keep paying for the server.',
      saferWay:
        'Eviction usually hangs on a PodDisruptionBudget, or on a Pod annotated karpenter.sh/do-not-disrupt.',
    },
    {
      names: ['karpenter.k8s.aws/termination'],
      kinds: ['EC2NodeClass'],
      waitsFor: 'No NodeClaim to refer to it, and for what it created in IAM and EC2 to be removed.',
      ifForced:
        'AWS keeps the launch templates and the IAM profile, and running nodes refer to a class that no longer exists.',
      saferWay: 'While Karpenter is still running, remove the NodePools that refer to this class.',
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
        'Its Events have the AWS error: usually a missing permission, deletion protection, or a security group that another one refers to.',
    },
    {
      names: ['group.ingress.k8s.aws/*'],
      kinds: ['Ingress'],
      waitsFor: 'Its routes to be removed from the load balancer that the IngressGroup shares.',
      ifForced: 'Its routes stay. If no other Ingress is in the group, so does the whole load balancer.',
      saferWay: 'One invalid Ingress blocks the entire group, so check the Events of the others too.',
    },
    {
      names: ['elbv2.k8s.aws/resources'],
      kinds: ['TargetGroupBinding'],
      waitsFor: 'Its Pods to be removed from the target group, and their firewall rules to be deleted.',
      ifForced: 'AWS keeps sending traffic to addresses that no longer exist, and the firewall rules stay.',
      saferWay: 'Its Events say what failed. Both the controller and its webhook must be running.',
    },
  ),
  ...entriesOf(
    { owner: 'GKE’s load balancer controllers, which Google runs', controller: { offCluster: true } },
    {
      names: ['networking.gke.io/ingress-finalizer', 'networking.gke.io/ingress-finalizer-V2'],
      kinds: ['Ingress'],
      waitsFor: 'Google Cloud to delete its HTTP load balancer.',
      ifForced: 'The project keeps the forwarding rules and backend services.',
      saferWay: 'Read Google Cloud’s error in its Events.',
    },
    {
      names: ['networking.gke.io/neg-finalizer'],
      kinds: ['ServiceNetworkEndpointGroup'],
      waitsFor: 'Google Cloud to delete its network endpoint groups.',
      ifForced: 'The groups stay, and the VPC cannot be removed while they do.',
      saferWay:
        'A group cannot be deleted while a backend service uses it. Remove it from those backend services.',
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
      ifForced: 'You keep paying for the load balancer.',
      saferWay: 'Read Google Cloud’s error in its Events.',
    },
  ),
  ...entriesOf(restartDeletes(workload('The ACK controller for this AWS service', ['ack-*'])), {
    names: ['finalizers.*.services.k8s.aws/*'],
    waitsFor:
      'AWS to destroy the real resource. ACK also takes this name as the sign that it manages the object.',
    ifForced: 'The real resource stays in your AWS account, and nothing manages it.',
    saferWay:
      'Its conditions have the AWS error, often a permission or something that still uses it. To keep the resource, annotate services.k8s.aws/deletion-policy: retain.',
  }),
  ...entriesOf(restartDeletes(workload('Config Connector', ['cnrm-controller-manager*'])), {
    names: ['cnrm.cloud.google.com/finalizer'],
    waitsFor: 'Google Cloud to destroy the real resource.',
    ifForced: 'The real resource stays in your project, and nothing manages it.',
    saferWay:
      'A condition with the reason DeleteFailed has the error. To keep the resource, annotate cnrm.cloud.google.com/deletion-policy: abandon.',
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
