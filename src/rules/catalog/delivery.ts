// The finalizers of tools that deploy, build and back up.
import { entriesOf, restartDeletes, workload } from './rows.ts';

export const DELIVERY = [
  ...entriesOf(
    restartDeletes(workload('Argo CD’s application controller', ['*argocd-application-controller'])),
    {
      names: ['resources-finalizer.argocd.argoproj.io', 'resources-finalizer.argocd.argoproj.io/*'],
      kinds: ['Application'],
      waitsFor:
        'What the Application deployed to be deleted, except CRDs and objects that are marked to be kept.',
      ifForced: 'What Argo CD has not deleted yet keeps running, and Argo CD no longer manages it.',
      saferWay:
        'Check for the condition DeletionError, and that its project exists. A deployed object may itself be stuck, or wait for its deletion to be confirmed.',
      source: 'argoproj/argo-cd:controller/appcontroller.go',
    },
    {
      names: ['resources-finalizer.argocd.argoproj.io', 'resources-finalizer.argocd.argoproj.io/*'],
      kinds: ['AppProject'],
      restartDeletes: false,
      waitsFor: 'No Application to belong to this project.',
      ifForced: 'Its Applications can neither sync nor be deleted cleanly.',
      saferWay: 'Move its Applications to another project, or delete those that are no longer needed.',
      source: 'argoproj/argo-cd:controller/appcontroller.go',
    },
    {
      names: ['pre-delete-finalizer.argocd.argoproj.io', 'pre-delete-finalizer.argocd.argoproj.io/*'],
      kinds: ['Application'],
      waitsFor: 'The PreDelete hooks to finish and be deleted.',
      ifForced:
        'A hook may never run. If the Application has its resources finalizer, Argo CD then deletes what it deployed.',
      saferWay: 'Check for the condition DeletionError, and for a hook that fails or never ends.',
      source: 'argoproj/argo-cd:controller/appcontroller.go',
    },
    {
      names: ['post-delete-finalizer.argocd.argoproj.io', 'post-delete-finalizer.argocd.argoproj.io/*'],
      kinds: ['Application'],
      waitsFor: 'The PostDelete hooks to finish and be deleted.',
      ifForced: 'A hook may never run, or its objects may stay.',
      saferWay: 'Check for the condition DeletionError, and for a hook that fails or never ends.',
      source: 'argoproj/argo-cd:controller/appcontroller.go',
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
      waitsFor:
        'The objects that it applied to be deleted, if spec.prune or spec.deletionPolicy asks for that.',
      ifForced: 'Those that Flux has not deleted yet remain, and Flux no longer manages them.',
      saferWay:
        'Check its Events for a failed prune. To keep the objects, set spec.suspend to true: Flux then removes the finalizer and deletes nothing.',
      source: 'fluxcd/kustomize-controller:internal/controller/kustomization_controller.go',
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
      ifForced: 'What Helm has not uninstalled yet remains, and Flux no longer manages it.',
      saferWay:
        'Check its conditions for UninstallFailed. To keep the release, set spec.suspend to true: Flux then removes the finalizer and uninstalls nothing.',
      source: 'fluxcd/helm-controller:internal/controller/helmrelease_controller.go',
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
      ifForced: 'A file may stay in the controller’s cache.',
      saferWay: 'Check that source-controller runs.',
      source: 'fluxcd/source-controller:internal/controller/gitrepository_controller.go',
    },
  ),
  ...entriesOf(
    { owner: 'The Flux controller for this kind' },
    {
      names: ['finalizers.fluxcd.io'],
      waitsFor: 'That controller to delete what it keeps for this object.',
      ifForced: 'What it created for this object may remain.',
      saferWay: 'Check that the Flux controller for this kind runs.',
      source: 'fluxcd/source-controller:internal/controller/gitrepository_controller.go',
    },
  ),
  ...entriesOf(
    workload('Tekton Chains', ['tekton-chains-controller']),
    {
      names: ['chains.tekton.dev', 'chains.tekton.dev/taskrun'],
      kinds: ['TaskRun'],
      waitsFor: 'Chains to sign this TaskRun.',
      ifForced: 'This TaskRun may get no signature and no attestation.',
      saferWay:
        'Check that Chains runs, and read its log. If the finalizer is the older name, chains.tekton.dev, try the newest release.',
      source: 'tektoncd/chains:pkg/reconciler/taskrun/taskrun.go',
    },
    {
      names: ['chains.tekton.dev/pipelinerun'],
      kinds: ['PipelineRun'],
      waitsFor: 'Chains to sign this PipelineRun.',
      ifForced: 'This PipelineRun may get no attestation.',
      saferWay: 'Check that Chains runs, and read its log. It signs the run’s TaskRuns first.',
      source: 'tektoncd/chains:pkg/reconciler/pipelinerun/pipelinerun.go',
    },
  ),
  ...entriesOf(workload('Operator Lifecycle Manager', ['olm-operator']), {
    names: ['operators.coreos.com/csv-cleanup'],
    kinds: ['ClusterServiceVersion'],
    waitsFor: 'The operator’s ClusterRoles, bindings and webhooks to be removed.',
    ifForced: 'A webhook with no server behind it may be left, which then makes unrelated writes fail.',
    saferWay: 'Keep OLM installed until its last operator is gone.',
    source: 'operator-framework/operator-lifecycle-manager:pkg/controller/operators/olm/operator.go',
  }),
  ...entriesOf(workload('Velero', ['velero']), {
    names: ['restores.velero.io/external-resources-finalizer'],
    kinds: ['Restore'],
    waitsFor: 'This Restore’s logs and results to be erased from the bucket.',
    ifForced: 'A few small files remain in the bucket.',
    saferWay: 'Check that Velero runs, and that the backup’s storage location is available.',
    source: 'vmware-tanzu/velero:pkg/controller/restore_controller.go',
  }),
  ...entriesOf(
    restartDeletes(workload('Argo CD’s ApplicationSet controller', ['*argocd-applicationset-controller'])),
    {
      names: ['resources-finalizer.argocd.argoproj.io'],
      kinds: ['ApplicationSet'],
      destructive: true,
      waitsFor:
        'Its Applications to be released, if its policy forbids deleting them, or to be deleted in turn, if deletionOrder is Reverse.',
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
