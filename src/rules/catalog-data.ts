// Well-known finalizers. Workload names are those of a default install, so they are hints and never proof.
import type { CatalogEntry, ControllerHints } from './catalog-entry.ts';

type Owner = Pick<CatalogEntry, 'owner' | 'controller' | 'restartDeletes'>;
type Row = Omit<CatalogEntry, 'name' | keyof Owner> & { names: string[] };

function entriesOf(owner: Owner, ...rows: Row[]): CatalogEntry[] {
  return rows.flatMap(({ names, ...row }) => names.map((name) => ({ name, ...owner, ...row })));
}

const builtIn = (owner: string): Owner => ({ owner, controller: { builtIn: true } });
const workload = (owner: string, workloads: string[], hints?: ControllerHints): Owner => ({
  owner,
  controller: { workloads, ...hints },
});
const restartDeletes = (owner: Owner): Owner => ({ ...owner, restartDeletes: true });

const KUBERNETES = [
  ...entriesOf(builtIn('The namespace controller in kube-controller-manager'), {
    names: ['kubernetes'],
    kinds: ['Namespace'],
    waitsFor: 'The namespace to be empty. Kubernetes can check that only while every API group answers.',
    ifForced:
      'The remaining objects stay in etcd without a namespace, and reappear in a new namespace with the same name.',
    saferWay: 'Its status.conditions say which object or APIService blocks it. Fix that first.',
  }),
  ...entriesOf(
    builtIn('The garbage collector in kube-controller-manager'),
    {
      names: ['foregroundDeletion'],
      waitsFor: 'Each dependent whose owner reference sets blockOwnerDeletion to be gone.',
      ifForced: 'This object is deleted before its dependents, which are deleted afterwards in any order.',
      saferWay:
        'Follow the dependents down to the one that is stuck, or repeat the delete with --cascade=background.',
    },
    {
      names: ['orphan'],
      destructive: true,
      waitsFor:
        'This object to be removed from the ownerReferences of its dependents, so that they are kept.',
      ifForced: 'The garbage collector deletes the dependents that should have been kept.',
      saferWay:
        'Remove this owner from each dependent’s ownerReferences yourself. If that fails, the error names what blocks it.',
    },
  ),
  ...entriesOf(builtIn('kube-apiserver'), {
    names: ['customresourcecleanup.apiextensions.k8s.io'],
    kinds: ['CustomResourceDefinition'],
    waitsFor: 'The last object of this kind to be gone.',
    ifForced: 'Its objects stay hidden in etcd, and reappear when the CRD is installed again.',
    saferWay:
      'Fix what blocks the remaining objects. If they cannot be listed, repair the conversion webhook.',
  }),
  ...entriesOf(
    builtIn('kube-controller-manager'),
    {
      names: ['kubernetes.io/pvc-protection'],
      kinds: ['PersistentVolumeClaim'],
      destructive: true,
      waitsFor: 'No Pod on a node to refer to this claim any more. A completed Pod still counts.',
      ifForced: 'The disk may be wiped or deleted while a Pod is writing to it.',
      saferWay: 'Delete each Pod that mounts the claim, or the Job that owns the Pod.',
    },
    {
      names: ['kubernetes.io/pv-protection'],
      kinds: ['PersistentVolume'],
      waitsFor: 'Its claim to release it.',
      ifForced: 'The claim is left in the phase Lost, and the disk may never be deleted.',
      saferWay: 'Delete the PersistentVolumeClaim first. The volume is then deleted too.',
    },
    {
      names: ['kubernetes.io/vac-protection'],
      kinds: ['VolumeAttributesClass'],
      waitsFor: 'No volume or claim to name this class.',
      ifForced: 'Volumes and claims keep the name of a class that no longer exists.',
      saferWay: 'Give those claims a different volumeAttributesClassName.',
    },
    {
      names: ['kubernetes.io/pv-controller'],
      kinds: ['PersistentVolume'],
      waitsFor: 'An in-tree plugin to destroy the disk, as the reclaim policy asks.',
      ifForced: 'The disk stays at the provider, and nothing in Kubernetes refers to it.',
      saferWay:
        'The volume’s Events say why the disk cannot be deleted. To keep it, set the reclaim policy to Retain.',
    },
    {
      names: ['batch.kubernetes.io/job-tracking'],
      kinds: ['Pod'],
      waitsFor: 'The Job to record how this Pod ended.',
      ifForced:
        'A running Job may miscount and run the work twice. There is no harm once the Job has ended or been deleted.',
      saferWay: 'The usual cause is a mutating webhook that also runs on Pod updates. Limit it to CREATE.',
    },
    {
      names: ['networking.k8s.io/service-cidr-finalizer'],
      kinds: ['ServiceCIDR'],
      waitsFor: 'No Service address to depend on this range alone, plus a 10 s delay.',
      ifForced: 'Some Services are left with a cluster IP that belongs to no ServiceCIDR.',
      saferWay:
        'Create another ServiceCIDR that holds those addresses, or remove the Services that have them.',
    },
    {
      names: ['resource.kubernetes.io/delete-protection'],
      kinds: ['ResourceClaim'],
      waitsFor: 'The allocated devices to be released.',
      ifForced: 'The scheduler may give a second Pod a device that the first still uses.',
      saferWay: 'status.reservedFor lists the Pods that hold the claim: remove those.',
    },
  ),
  ...entriesOf(
    workload('The cloud provider’s cloud-controller-manager', ['*cloud-controller-manager*'], {
      offCluster: true,
    }),
    {
      names: ['service.kubernetes.io/load-balancer-cleanup'],
      kinds: ['Service'],
      waitsFor: 'The provider to delete this Service’s load balancer.',
      ifForced: 'You keep paying for a load balancer and an IP, and the firewall stays open.',
      saferWay: 'Read the provider’s error in its Events.',
    },
  ),
  ...entriesOf(
    { owner: 'The Gateway implementation that spec.controllerName names' },
    {
      names: ['gateway-exists-finalizer.gateway.networking.k8s.io'],
      kinds: ['GatewayClass'],
      waitsFor: 'No Gateway to use this class.',
      ifForced:
        'Nothing manages the remaining Gateways, so their proxies and load balancers may never be removed.',
      saferWay: 'Remove each Gateway whose gatewayClassName is this class.',
    },
  ),
];

const CSI = ['*csi*controller*', '*csi*provisioner*'];
const STORAGE = [
  ...entriesOf(
    workload('The CSI driver’s controller (its csi-provisioner container)', CSI, { offCluster: true }),
    {
      names: ['external-provisioner.volume.kubernetes.io/finalizer'],
      kinds: ['PersistentVolume'],
      waitsFor: 'The storage system to confirm that the volume is destroyed.',
      ifForced: 'The volume stays at the provider, and nothing in Kubernetes refers to it.',
      saferWay:
        'Check that the volume is no longer attached, and that the driver runs and can log in to the storage system.',
    },
    {
      names: ['provisioner.storage.kubernetes.io/cloning-protection'],
      kinds: ['PersistentVolumeClaim'],
      waitsFor: 'Every claim that is being cloned from this one to leave Pending.',
      ifForced: 'Those clones have nothing to copy from.',
      saferWay: 'Find the claim whose dataSource is this one, and either get it bound or remove it.',
    },
  ),
  ...entriesOf(
    workload('The CSI driver’s controller (its csi-attacher container)', [...CSI, '*csi*attacher*'], {
      offCluster: true,
      leases: ['external-attacher-leader-*'],
    }),
    {
      names: ['external-attacher/*'],
      kinds: ['VolumeAttachment'],
      waitsFor: 'The disk to be detached from its node.',
      ifForced: 'The node keeps the disk, though Kubernetes will now try to attach it elsewhere.',
      saferWay:
        'status.detachError has the driver’s error. If necessary, detach the disk with the provider’s own tools.',
    },
    {
      names: ['external-attacher/*'],
      kinds: ['PersistentVolume'],
      waitsFor: 'No VolumeAttachment to refer to this volume.',
      ifForced: 'Its VolumeAttachment is stuck permanently, because detaching needs this object.',
      saferWay: 'Fix what blocks the VolumeAttachment. This finalizer is then removed.',
    },
  ),
  ...entriesOf(
    workload('The CSI snapshot-controller, with the driver’s csi-snapshotter', ['*snapshot-controller*'], {
      offCluster: true,
      leases: ['snapshot-controller-leader'],
    }),
    {
      names: ['snapshot.storage.kubernetes.io/pvc-as-source-protection'],
      kinds: ['PersistentVolumeClaim'],
      waitsFor: 'Each VolumeSnapshot of this claim to be ready.',
      ifForced: 'A snapshot in progress may become unusable.',
      saferWay: 'Find the VolumeSnapshot that is not readyToUse, and let it complete or remove it.',
    },
    {
      names: ['snapshot.storage.kubernetes.io/volumesnapshot-as-source-protection'],
      kinds: ['VolumeSnapshot'],
      waitsFor: 'Each claim that takes its data from this snapshot to be provisioned.',
      ifForced: 'Those claims never get their data.',
      saferWay: 'Find the claim whose dataSource is this snapshot, and either get it bound or remove it.',
    },
    {
      names: ['snapshot.storage.kubernetes.io/volumesnapshot-bound-protection'],
      kinds: ['VolumeSnapshot'],
      waitsFor: 'Its VolumeSnapshotContent to be gone.',
      ifForced: 'Nothing cleans up the VolumeSnapshotContent or the data behind it.',
      saferWay: 'Ask why the VolumeSnapshotContent is stuck.',
    },
    {
      names: ['snapshot.storage.kubernetes.io/volumesnapshotcontent-bound-protection'],
      kinds: ['VolumeSnapshotContent'],
      waitsFor: 'The storage system to delete the snapshot.',
      ifForced: 'The snapshot keeps taking space at the provider, and Kubernetes no longer tracks that.',
      saferWay:
        'The driver must be running, and the Secret that it uses for the deletion must exist. To keep the data, set deletionPolicy to Retain.',
    },
    {
      names: ['snapshot.storage.kubernetes.io/volumesnapshot-in-group-protection'],
      kinds: ['VolumeSnapshot'],
      waitsFor: 'The VolumeGroupSnapshot that it is part of to be deleted.',
      ifForced: 'The group can no longer be restored as a whole.',
      saferWay: 'Delete the VolumeGroupSnapshot. Its snapshots are deleted with it.',
    },
    {
      names: [
        'groupsnapshot.storage.kubernetes.io/volumegroupsnapshot-bound-protection',
        'groupsnapshot.storage.kubernetes.io/volumegroupsnapshotcontent-bound-protection',
      ],
      kinds: ['VolumeGroupSnapshot', 'VolumeGroupSnapshotContent'],
      waitsFor: 'The storage system to delete the whole set of snapshots.',
      ifForced: 'They keep taking space at the provider, and Kubernetes no longer tracks that.',
      saferWay: 'Get the CSI driver running again.',
    },
  ),
  ...entriesOf(
    restartDeletes(workload('The Rook operator', ['rook-ceph-operator'])),
    {
      names: ['*.ceph.rook.io'],
      waitsFor:
        'The objects that depend on this one to be gone, and then for Ceph to delete its own resources.',
      ifForced:
        'Ceph keeps the pools and the disks keep their data, but users of the storage may lose access.',
      saferWay: 'Its conditions list what still depends on it: remove those objects.',
    },
    {
      names: ['ceph.rook.io/disaster-protection'],
      kinds: ['Secret', 'ConfigMap'],
      destructive: true,
      waitsFor: 'The CephCluster itself to be deleted.',
      ifForced:
        'You lose the monitor keys or addresses, without which the Ceph data cannot be reached again.',
      saferWay:
        'Deleted by accident? Save rook-ceph-mon and rook-ceph-mon-endpoints yourself, then use Rook’s disaster recovery steps.',
    },
  ),
  ...entriesOf(restartDeletes(workload('Longhorn’s manager', ['longhorn-manager'])), {
    names: ['longhorn.io'],
    waitsFor: 'Engine processes to exit and replica files to be erased.',
    ifForced: 'Unused replica files and running processes remain on the nodes.',
    saferWay: 'Longhorn has an uninstall Job that must run while its namespace still exists.',
  }),
];

const DELIVERY = [
  ...entriesOf(
    restartDeletes(workload('Argo CD’s application controller', ['*argocd-application-controller'])),
    {
      names: ['resources-finalizer.argocd.argoproj.io', 'resources-finalizer.argocd.argoproj.io/*'],
      kinds: ['Application'],
      waitsFor: 'Everything that the Application deployed to be deleted.',
      ifForced:
        'What it deployed keeps running, and Argo CD no longer manages it. If you want that, removing the finalizer is the method that Argo CD expects.',
      saferWay:
        'Look at the condition DeletionError. Its project and target cluster must still exist, and a deployed object may itself be stuck.',
    },
    {
      names: ['resources-finalizer.argocd.argoproj.io', 'resources-finalizer.argocd.argoproj.io/*'],
      kinds: ['AppProject'],
      waitsFor: 'No Application to belong to this project.',
      ifForced: 'Its Applications can neither sync nor be deleted cleanly.',
      saferWay: 'Remove its Applications, or put them in another project.',
    },
    {
      names: ['post-delete-finalizer.argocd.argoproj.io', 'post-delete-finalizer.argocd.argoproj.io/*'],
      kinds: ['Application'],
      waitsFor: 'The PostDelete hooks to finish and be deleted.',
      ifForced: 'A hook may never run, or its objects may stay.',
      saferWay:
        'Fix the failing hook. If the destination cluster no longer exists, you can remove the finalizer.',
    },
  ),
  ...entriesOf(
    restartDeletes(
      workload('Flux’s kustomize-controller', ['kustomize-controller'], {
        leases: ['kustomize-controller-leader-election'],
      }),
    ),
    {
      names: ['finalizers.fluxcd.io'],
      kinds: ['Kustomization'],
      waitsFor: 'The objects that it applied to be pruned.',
      ifForced: 'Those objects remain, and Flux no longer manages them.',
      saferWay:
        'It prunes as its own ServiceAccount or through its kubeconfig Secret, so those must exist. To keep the objects, set spec.deletionPolicy to Orphan.',
    },
  ),
  ...entriesOf(restartDeletes(workload('Flux’s helm-controller', ['helm-controller'])), {
    names: ['finalizers.fluxcd.io'],
    kinds: ['HelmRelease'],
    waitsFor: 'Helm to uninstall the chart.',
    ifForced: 'The release stays installed, and Flux no longer manages it.',
    saferWay:
      'It uninstalls as its own ServiceAccount or through its kubeconfig Secret, so those must exist.',
  }),
  ...entriesOf(workload('Flux’s source-controller', ['source-controller']), {
    names: ['finalizers.fluxcd.io'],
    kinds: ['GitRepository', 'OCIRepository', 'HelmRepository', 'HelmChart', 'Bucket'],
    waitsFor: 'Its cached download to be erased.',
    ifForced: 'At worst a file stays in the controller’s cache.',
    saferWay: 'Get source-controller running again.',
  }),
  ...entriesOf(
    { owner: 'The Flux controller for this kind' },
    {
      names: ['finalizers.fluxcd.io'],
      waitsFor: 'That controller to delete what it keeps for this object.',
      ifForced: 'What it created for this object remains, and Flux no longer manages it.',
      saferWay: 'Get the Flux controllers running again.',
    },
  ),
  ...entriesOf(
    workload('Tekton Chains', ['tekton-chains-controller']),
    {
      names: ['chains.tekton.dev'],
      kinds: ['TaskRun'],
      waitsFor: 'Chains to sign this TaskRun.',
      ifForced: 'This TaskRun gets no signature and no attestation.',
      saferWay: 'Newer Chains releases use another finalizer name: run one that still recognises this one.',
    },
    {
      names: ['chains.tekton.dev/pipelinerun'],
      kinds: ['PipelineRun'],
      waitsFor: 'Chains to sign this PipelineRun.',
      ifForced: 'This PipelineRun gets no attestation.',
      saferWay:
        'Chains gets stuck when one of the run’s TaskRuns no longer exists, or when Tekton’s webhook refuses its update. Check both.',
    },
  ),
  ...entriesOf(workload('Operator Lifecycle Manager', ['olm-operator']), {
    names: ['operators.coreos.com/csv-cleanup'],
    kinds: ['ClusterServiceVersion'],
    waitsFor: 'The operator’s ClusterRoles, bindings and webhooks to be removed.',
    ifForced: 'A webhook with no server behind it may be left, which then makes unrelated writes fail.',
    saferWay: 'Keep OLM installed until its last operator is gone.',
  }),
  ...entriesOf(workload('Velero', ['velero']), {
    names: ['restores.velero.io/external-resources-finalizer'],
    kinds: ['Restore'],
    waitsFor: 'This Restore’s logs and results to be erased from the bucket.',
    ifForced: 'A few small files remain in the bucket.',
    saferWay: 'Delete the Restores before Velero. The command "velero uninstall" does it in that order.',
  }),
];

const CLOUD = [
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
      workload('Cluster API’s kubeadm control plane provider', [
        'capi-kubeadm-control-plane-controller-manager',
      ]),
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
];

const ADD_ONS = [
  ...entriesOf(
    workload('cert-manager', ['cert-manager', '*-cert-manager'], { leases: ['cert-manager-controller'] }),
    {
      names: ['acme.cert-manager.io/finalizer', 'finalizer.acme.cert-manager.io'],
      kinds: ['Challenge'],
      waitsFor: 'The proof of domain ownership (a DNS entry or a solver Pod) to be removed.',
      ifForced: 'An _acme-challenge entry may stay in DNS, which rarely matters.',
      saferWay:
        'cert-manager and its webhook must be running, and the Issuer must still be able to log in to the DNS provider.',
    },
  ),
  ...entriesOf(
    workload('Rancher, Fleet, k3s or another controller built on Wrangler', ['rancher', 'fleet-controller'], {
      offCluster: true,
    }),
    {
      names: ['wrangler.cattle.io/*'],
      waitsFor: 'The cleanup routine named after the slash.',
      ifForced:
        'That depends on the routine: anything from a role binding to a whole managed cluster may be left.',
      saferWay:
        'Get its controller running again. If Rancher was removed permanently, run Rancher’s own cleanup tool.',
    },
  ),
  ...entriesOf(
    workload('Rancher, which may manage this cluster from elsewhere', ['rancher', 'cattle-cluster-agent'], {
      offCluster: true,
    }),
    {
      names: ['controller.cattle.io/namespace-auth'],
      kinds: ['Namespace'],
      waitsFor: 'The namespace to be removed from its Rancher project’s roles.',
      ifForced: 'Some roles still name the namespace. Without Rancher, that matters little.',
      saferWay:
        'Connect the cluster to Rancher again. If it has left Rancher, removing this one finalizer is fine.',
    },
  ),
  ...entriesOf(workload('KEDA', ['keda-operator'], { leases: ['operator.keda.sh'] }), {
    names: ['finalizer.keda.sh'],
    waitsFor: 'KEDA to stop scaling the target and, if configured, restore its original number of replicas.',
    ifForced: 'The target keeps its current number of replicas, which can be 0.',
    saferWay: 'Get keda-operator running again, and look at the target’s size when it is done.',
  }),
  ...entriesOf(restartDeletes(workload('Istio’s discontinued in-cluster operator', ['istio-operator*'])), {
    names: ['istio-finalizer.install.istio.io'],
    kinds: ['IstioOperator'],
    waitsFor: 'The operator to remove Istio from the cluster.',
    ifForced: 'Istio stays installed. When you are migrating to Helm, that is the goal.',
    saferWay:
      'If you start the operator again, it removes Istio, so do that only if you want that. It skips objects of another revision, and those annotated install.istio.io/ignoreReconcile.',
  }),
  ...entriesOf(restartDeletes(workload('Strimzi’s Topic Operator', ['*-entity-operator'])), {
    names: ['strimzi.io/topic-operator'],
    kinds: ['KafkaTopic'],
    waitsFor: 'The brokers to delete the topic.',
    ifForced: 'The brokers keep the topic and its messages. With no brokers left, nothing is lost.',
    saferWay: 'Its status has the error. Delete the KafkaTopics before Kafka.',
  }),
  ...entriesOf(
    workload('KubeVirt', ['virt-controller']),
    {
      names: ['foregroundDeleteVirtualMachine'],
      kinds: ['VirtualMachineInstance'],
      waitsFor: 'The virtual machine to stop, and its virt-launcher Pod to be gone.',
      ifForced: 'Kubernetes forgets a virtual machine that may still be running and using its disks.',
      saferWay:
        'Look at its virt-launcher Pod, and at virt-handler on that node. Every update of it fails while virt-api is down.',
    },
    {
      names: ['kubevirt.io/virtualMachineControllerFinalize'],
      kinds: ['VirtualMachine', 'VirtualMachineInstance'],
      waitsFor: 'The VirtualMachineInstance to be shut down while its owner still exists.',
      ifForced: 'A VirtualMachine created later under this name may adopt the remaining instance.',
      saferWay: 'Ask why the VirtualMachineInstance is stuck.',
    },
  ),
  ...entriesOf(workload('Kueue', ['kueue-controller-manager']), {
    names: ['kueue.x-k8s.io/resource-in-use'],
    waitsFor: 'No queue, Workload or Job to rely on it.',
    ifForced: 'Kueue’s count of used quota no longer matches what runs.',
    saferWay: 'Let the admitted Workloads end, and remove what refers to this object.',
  }),
  ...entriesOf(
    { owner: 'Knative Serving' },
    {
      names: ['routes.serving.knative.dev'],
      kinds: ['Route'],
      waitsFor: 'Its Revisions to be marked as no longer receiving traffic.',
      ifForced: 'Knative may keep old Revisions forever, because it thinks that they serve traffic.',
      saferWay: 'Get the Deployments "controller" and "webhook" in knative-serving running again.',
    },
  ),
  ...entriesOf(restartDeletes(workload('External Secrets Operator', ['*external-secrets'])), {
    names: ['pushsecret.externalsecrets.io/finalizer'],
    kinds: ['PushSecret'],
    waitsFor: 'The copies that it wrote to the vault to be erased.',
    ifForced: 'The vault keeps those copies.',
    saferWay: 'Its SecretStore must exist and work. To keep the copies, change spec.deletionPolicy to None.',
  }),
  ...entriesOf(
    { owner: 'An operator written with Kopf; they all use this name' },
    {
      names: ['kopf.zalando.org/KopfFinalizerMarker'],
      waitsFor: 'That operator’s on.delete functions to succeed.',
      ifForced: 'Those functions never run. Only the operator’s code can tell what that leaves.',
      saferWay:
        'The object’s annotations and managedFields hint at which operator it is: get that one running.',
    },
  ),
  ...entriesOf(workload('The OpenTelemetry Operator', ['*opentelemetry-operator*']), {
    names: ['opentelemetrycollector.opentelemetry.io/finalizer'],
    kinds: ['OpenTelemetryCollector'],
    waitsFor: 'The collector’s ClusterRoles and ClusterRoleBindings to be removed.',
    ifForced: 'Any such roles are left over. Many collectors have none.',
    saferWay: 'Move to a newer release of the operator.',
  }),
];

export const CATALOG: readonly CatalogEntry[] = [
  ...KUBERNETES,
  ...STORAGE,
  ...DELIVERY,
  ...CLOUD,
  ...ADD_ONS,
];
