// The finalizers of tools that deploy, build and back up.
import { entriesOf, restartDeletes, workload } from './rows.ts';

export const DELIVERY = [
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
  ...entriesOf(
    restartDeletes(
      workload('Flux’s helm-controller', ['helm-controller'], {
        leases: ['helm-controller-leader-election'],
      }),
    ),
    {
      names: ['finalizers.fluxcd.io'],
      kinds: ['HelmRelease'],
      waitsFor: 'Helm to uninstall the chart.',
      ifForced: 'The release stays installed, and Flux no longer manages it.',
      saferWay:
        'It uninstalls as its own ServiceAccount or through its kubeconfig Secret, so those must exist.',
    },
  ),
  ...entriesOf(
    workload('Flux’s source-controller', ['source-controller'], {
      leases: ['source-controller-leader-election'],
    }),
    {
      names: ['finalizers.fluxcd.io'],
      kinds: ['GitRepository', 'OCIRepository', 'HelmRepository', 'HelmChart', 'Bucket'],
      waitsFor: 'Its cached download to be erased.',
      ifForced: 'At worst a file stays in the controller’s cache.',
      saferWay: 'Get source-controller running again.',
    },
  ),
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
  ...entriesOf(
    restartDeletes(workload('Argo CD’s ApplicationSet controller', ['*argocd-applicationset-controller'])),
    {
      names: ['resources-finalizer.argocd.argoproj.io'],
      kinds: ['ApplicationSet'],
      destructive: true,
      waitsFor:
        'Its Applications to be deleted in reverse order or, if its policy forbids deleting them, to be released.',
      ifForced:
        'The garbage collector deletes its Applications at once, also those that its policy would have kept. By default, Argo CD then deletes what they deployed.',
      saferWay:
        'Get the ApplicationSet controller running, or ask why an Application is stuck. To keep an Application, remove this owner from its ownerReferences first.',
      source: 'argoproj/argo-cd:applicationset/controllers/applicationset_controller.go',
    },
  ),
  ...entriesOf(workload('Argo CD’s application controller', ['*argocd-application-controller']), {
    names: ['argocd.argoproj.io/hook-finalizer'],
    waitsFor: 'Argo CD to record how this sync hook ended.',
    ifForced: 'A sync that is still running may miss the result of this hook.',
    saferWay: 'Let the Application’s sync finish, or terminate the sync.',
    source: 'argoproj/argo-cd:gitops-engine/pkg/sync/sync_context.go',
  }),
  ...entriesOf(
    workload('Velero’s node agent', ['node-agent']),
    {
      names: ['velero.io/data-upload-download-finalizer'],
      kinds: ['DataUpload', 'DataDownload'],
      waitsFor: 'The transfer to be cancelled, and its temporary objects to be deleted.',
      ifForced: 'The transfer is not cancelled in order, and temporary Pods, claims or snapshots may remain.',
      saferWay: 'Check that the DaemonSet node-agent runs. The Velero server does not remove this finalizer.',
      source: 'vmware-tanzu/velero:pkg/controller/data_upload_controller.go',
    },
    {
      names: ['velero.io/pod-volume-finalizer'],
      kinds: ['PodVolumeBackup', 'PodVolumeRestore'],
      waitsFor: 'The transfer to be cancelled, and its temporary Pod to be deleted.',
      ifForced: 'The transfer is not cancelled in order.',
      saferWay: 'Check that the DaemonSet node-agent runs. The Velero server does not remove this finalizer.',
      source: 'vmware-tanzu/velero:pkg/controller/pod_volume_backup_controller.go',
    },
  ),
];
