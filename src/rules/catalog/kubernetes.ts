// The finalizers of Kubernetes itself.
import { builtIn, entriesOf, workload } from './rows.ts';

export const KUBERNETES = [
  ...entriesOf(builtIn('The namespace controller in kube-controller-manager'), {
    names: ['kubernetes'],
    kinds: ['Namespace'],
    waitsFor: 'The namespace to be empty. Kubernetes can check that only while every API group answers.',
    ifForced:
      'The remaining objects stay in etcd without a namespace, and reappear in a new namespace with the same name.',
    saferWay: 'Check its status.conditions for the object or APIService that blocks it, and fix that first.',
    source: 'kubernetes/kubernetes:pkg/registry/core/namespace/storage/storage.go',
  }),
  ...entriesOf(
    builtIn('The garbage collector in kube-controller-manager'),
    {
      names: ['foregroundDeletion'],
      waitsFor: 'Each dependent whose owner reference sets blockOwnerDeletion to be gone.',
      ifForced: 'This object is deleted before its dependents, which are deleted afterwards in any order.',
      saferWay:
        'Follow the dependents down to the one that is stuck, or repeat the delete with --cascade=background.',
      source: 'kubernetes/kubernetes:pkg/controller/garbagecollector/garbagecollector.go',
    },
    {
      names: ['orphan'],
      destructive: true,
      waitsFor:
        'This object to be removed from the ownerReferences of its dependents, so that they are kept.',
      ifForced: 'The garbage collector deletes the dependents that should have been kept.',
      saferWay:
        'Remove this owner from each dependent’s ownerReferences yourself. If that fails, read the error.',
      source: 'kubernetes/kubernetes:pkg/controller/garbagecollector/garbagecollector.go',
    },
  ),
  ...entriesOf(builtIn('kube-apiserver'), {
    names: ['customresourcecleanup.apiextensions.k8s.io'],
    kinds: ['CustomResourceDefinition'],
    waitsFor: 'The last object of this kind to be gone.',
    ifForced: 'Its objects stay hidden in etcd, and reappear when the CRD is installed again.',
    saferWay:
      'Fix what blocks the remaining objects. If they cannot be listed, repair the conversion webhook.',
    source: 'kubernetes/apiextensions-apiserver:pkg/controller/finalizer/crd_finalizer.go',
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
      source: 'kubernetes/kubernetes:pkg/controller/volume/pvcprotection/pvc_protection_controller.go',
    },
    {
      names: ['kubernetes.io/pv-protection'],
      kinds: ['PersistentVolume'],
      waitsFor: 'Its claim to release it.',
      ifForced: 'The claim is left in the phase Lost, and the disk may never be deleted.',
      saferWay:
        'If the data is no longer needed, delete the PersistentVolumeClaim. To keep the disk, first set the reclaim policy to Retain.',
      source: 'kubernetes/kubernetes:pkg/controller/volume/pvprotection/pv_protection_controller.go',
    },
    {
      names: ['kubernetes.io/vac-protection'],
      kinds: ['VolumeAttributesClass'],
      waitsFor: 'No volume or claim to name this class.',
      ifForced: 'Volumes and claims keep the name of a class that no longer exists.',
      saferWay: 'Give those claims a different volumeAttributesClassName.',
      source: 'kubernetes/kubernetes:pkg/controller/volume/vacprotection/vac_protection_controller.go',
    },
    {
      names: ['kubernetes.io/pv-controller'],
      kinds: ['PersistentVolume'],
      waitsFor: 'An in-tree plugin to destroy the disk, as the reclaim policy asks.',
      ifForced: 'The disk may stay at the provider, with nothing in Kubernetes that refers to it.',
      saferWay: 'Check the volume’s Events for an error. To keep the disk, set the reclaim policy to Retain.',
      source: 'kubernetes/kubernetes:staging/src/k8s.io/component-helpers/storage/volume/pv_helpers.go',
    },
    {
      names: ['batch.kubernetes.io/job-tracking'],
      kinds: ['Pod'],
      waitsFor: 'The Job to record how this Pod ended.',
      ifForced: 'A Job that still runs may miscount, and run the work twice.',
      saferWay: 'Check whether a webhook changes or refuses Pod updates. If one does, limit it to CREATE.',
      source: 'kubernetes/api:batch/v1/types.go',
    },
    {
      names: ['networking.k8s.io/service-cidr-finalizer'],
      kinds: ['ServiceCIDR'],
      waitsFor: 'No Service address to depend on this range alone, plus a 10 s delay.',
      ifForced: 'Some Services are left with a cluster IP that belongs to no ServiceCIDR.',
      saferWay:
        'Create another ServiceCIDR that holds those addresses, or remove the Services that have them.',
      source: 'kubernetes/kubernetes:pkg/controller/servicecidrs/servicecidrs_controller.go',
    },
    {
      names: ['resource.kubernetes.io/delete-protection'],
      kinds: ['ResourceClaim'],
      waitsFor: 'The allocated devices to be released.',
      ifForced: 'The scheduler may give a second Pod a device that the first still uses.',
      saferWay: 'Check status.reservedFor for Pods that still hold the claim.',
      source: 'kubernetes/api:resource/v1/types.go',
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
      ifForced: 'The load balancer may stay, with its IP and firewall rules, and you keep paying for it.',
      saferWay: 'Check its Events for an error from the provider.',
      source: 'kubernetes/cloud-provider:controllers/service/controller.go',
    },
  ),
  ...entriesOf(
    { owner: 'The Gateway implementation that spec.controllerName names' },
    {
      names: ['gateway-exists-finalizer.gateway.networking.k8s.io'],
      kinds: ['GatewayClass'],
      waitsFor: 'No Gateway to use this class.',
      ifForced:
        'The remaining Gateways lose their class, so their proxies and load balancers may never be removed.',
      saferWay: 'Remove each Gateway whose gatewayClassName is this class.',
      source: 'kubernetes-sigs/gateway-api:apis/v1/gatewayclass_types.go',
    },
  ),
];
