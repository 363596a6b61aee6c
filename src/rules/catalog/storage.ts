// The finalizers of CSI drivers, storage systems and databases.
import { entriesOf, restartDeletes, workload } from './rows.ts';

const CSI = ['*csi*controller*', '*csi*provisioner*'];

export const STORAGE = [
  ...entriesOf(
    workload('The CSI driver’s controller (its csi-provisioner container)', CSI, { offCluster: true }),
    {
      names: ['external-provisioner.volume.kubernetes.io/finalizer'],
      kinds: ['PersistentVolume'],
      waitsFor: 'The storage system to confirm that the volume is destroyed.',
      ifForced: 'The volume stays at the provider, and nothing in Kubernetes refers to it.',
      saferWay:
        'Check that the volume is no longer attached, and that the driver runs and can log in to the storage system.',
      source: 'kubernetes-sigs/sig-storage-lib-external-provisioner:controller/controller.go',
    },
    {
      names: ['provisioner.storage.kubernetes.io/cloning-protection'],
      kinds: ['PersistentVolumeClaim'],
      waitsFor: 'Every claim that is being cloned from this one to leave Pending.',
      ifForced: 'Those clones have nothing to copy from.',
      saferWay: 'Find the claim whose dataSource is this one, and either get it bound or remove it.',
      source: 'kubernetes-csi/external-provisioner:pkg/controller/clone_controller.go',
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
        'Check status.detachError for an error from the driver. If necessary, detach the disk with the provider’s own tools.',
      source: 'kubernetes-csi/external-attacher:pkg/controller/csi_handler.go',
    },
    {
      names: ['external-attacher/*'],
      kinds: ['PersistentVolume'],
      waitsFor: 'No VolumeAttachment to refer to this volume.',
      ifForced: 'Its VolumeAttachment is stuck permanently, because detaching needs this object.',
      saferWay: 'Fix what blocks the VolumeAttachment. This finalizer is then removed.',
      source: 'kubernetes-csi/external-attacher:pkg/controller/csi_handler.go',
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
      source: 'kubernetes-csi/external-snapshotter:pkg/common-controller/snapshot_controller.go',
    },
    {
      names: ['snapshot.storage.kubernetes.io/volumesnapshot-as-source-protection'],
      kinds: ['VolumeSnapshot'],
      waitsFor: 'Each claim that takes its data from this snapshot to be provisioned.',
      ifForced: 'Those claims never get their data.',
      saferWay: 'Find the claim whose dataSource is this snapshot, and either get it bound or remove it.',
      source: 'kubernetes-csi/external-snapshotter:pkg/common-controller/snapshot_controller.go',
    },
    {
      names: ['snapshot.storage.kubernetes.io/volumesnapshot-bound-protection'],
      kinds: ['VolumeSnapshot'],
      waitsFor: 'Its VolumeSnapshotContent to be gone, if that has the deletionPolicy Delete.',
      ifForced: 'The VolumeSnapshotContent and its data may remain. If their deletion has begun, it goes on.',
      saferWay: 'Ask why the VolumeSnapshotContent is stuck.',
      source: 'kubernetes-csi/external-snapshotter:pkg/common-controller/snapshot_controller.go',
    },
    {
      names: ['snapshot.storage.kubernetes.io/volumesnapshotcontent-bound-protection'],
      kinds: ['VolumeSnapshotContent'],
      waitsFor: 'The storage system to delete the snapshot.',
      ifForced: 'The snapshot keeps taking space at the provider, and Kubernetes no longer tracks that.',
      saferWay:
        'Check that the driver runs, and that any Secret that it uses for the deletion exists. To keep the data, set deletionPolicy to Retain.',
      source: 'kubernetes-csi/external-snapshotter:pkg/sidecar-controller/snapshot_controller.go',
    },
    {
      names: ['snapshot.storage.kubernetes.io/volumesnapshot-in-group-protection'],
      kinds: ['VolumeSnapshot'],
      waitsFor: 'The VolumeGroupSnapshot that it is part of to be deleted.',
      ifForced: 'The group can no longer be restored as a whole.',
      saferWay:
        'If no snapshot of the group is needed, delete the VolumeGroupSnapshot. That deletes all of them.',
      source: 'kubernetes-csi/external-snapshotter:pkg/common-controller/snapshot_controller.go',
    },
    {
      names: [
        'groupsnapshot.storage.kubernetes.io/volumegroupsnapshot-bound-protection',
        'groupsnapshot.storage.kubernetes.io/volumegroupsnapshotcontent-bound-protection',
      ],
      kinds: ['VolumeGroupSnapshot', 'VolumeGroupSnapshotContent'],
      waitsFor: 'The storage system to delete the whole set of snapshots.',
      ifForced: 'They may keep taking space at the provider, where Kubernetes no longer tracks them.',
      saferWay:
        'Check that the CSI driver runs, and that no claim is being restored from one of the snapshots.',
      source: 'kubernetes-csi/external-snapshotter:pkg/common-controller/groupsnapshot_controller_helper.go',
    },
  ),
  ...entriesOf(
    restartDeletes(workload('The Rook operator', ['rook-ceph-operator'])),
    {
      names: ['cephcluster.ceph.rook.io'],
      kinds: ['CephCluster'],
      destructive: true,
      waitsFor:
        'The pools, file systems and other Ceph objects that depend on it, and by default its PersistentVolumes, to be gone.',
      ifForced:
        'The garbage collector deletes the Ceph daemons, and the claims of any monitors and OSDs that run on claims. That can erase all data in the cluster.',
      saferWay:
        'Deleted by accident? Follow "Restoring CRDs After Deletion" in Rook’s manual, and keep the finalizer until it says to remove it. Otherwise check its conditions for what depends on it.',
      source: 'rook/rook:pkg/operator/ceph/cluster/controller.go',
    },
    {
      names: ['*.ceph.rook.io'],
      waitsFor:
        'The objects that depend on this one to be gone, and then for Ceph to delete its own resources.',
      ifForced:
        'Rook does not delete the pool or other Ceph resource. The garbage collector deletes any daemons that this object owns, so clients may lose access.',
      saferWay:
        'Check its conditions for objects that still depend on it. Once those are gone, Rook deletes the Ceph resource, by default with its data.',
      source: 'rook/rook:pkg/operator/ceph/pool/controller.go',
    },
    {
      names: ['ceph.rook.io/disaster-protection'],
      kinds: ['Secret', 'ConfigMap'],
      destructive: true,
      waitsFor: 'The CephCluster itself to be deleted.',
      ifForced: 'You lose the monitor keys or addresses, which Rook needs to reach the Ceph data again.',
      saferWay:
        'Deleted by accident? Save rook-ceph-mon and rook-ceph-mon-endpoints yourself, then use Rook’s disaster recovery steps.',
      source: 'rook/rook:pkg/operator/ceph/cluster/controller.go',
    },
  ),
  ...entriesOf(
    restartDeletes(workload('Longhorn’s manager', ['longhorn-manager'])),
    {
      names: ['longhorn.io'],
      kinds: ['Volume'],
      destructive: true,
      waitsFor: 'Longhorn to delete the volume’s engines and replicas, its PersistentVolume and its claim.',
      ifForced:
        'The garbage collector still deletes its replicas and snapshots, and so its data. Its PersistentVolume and claim may remain.',
      saferWay:
        'Check that longhorn-manager and its webhook run. Do not run Longhorn’s uninstall Job to free one object: it deletes every volume.',
      source: 'longhorn/longhorn-manager:controller/volume_controller.go',
    },
    {
      names: ['longhorn.io'],
      waitsFor:
        'Longhorn to clean up behind this object, such as by stopping an engine, or erasing a replica or a backup.',
      ifForced: 'Files and processes may remain on the nodes.',
      saferWay:
        'Check that longhorn-manager and its webhook run. Do not run Longhorn’s uninstall Job to free one object: it deletes every volume.',
      source: 'longhorn/longhorn-manager:controller/uninstall_controller.go',
    },
  ),
  ...entriesOf(
    restartDeletes(
      workload(
        'CloudNativePG: the Cluster’s primary Pod, or the operator once the Cluster is gone',
        ['cnpg-controller-manager', '*cloudnative-pg'],
        { leases: ['db9c8771.cnpg.io'] },
      ),
    ),
    {
      names: ['cnpg.io/deleteDatabase'],
      kinds: ['Database'],
      waitsFor: 'PostgreSQL to drop the database, if databaseReclaimPolicy is delete.',
      ifForced: 'PostgreSQL keeps the database and its data.',
      saferWay:
        'Check that the Cluster’s primary Pod runs, and read its log. To keep the database, set databaseReclaimPolicy to retain.',
      source: 'cloudnative-pg/cloudnative-pg:internal/management/controller/database_controller.go',
    },
  ),
  ...entriesOf(
    workload('The CloudNativePG operator', ['cnpg-controller-manager', '*cloudnative-pg'], {
      leases: ['db9c8771.cnpg.io'],
    }),
    {
      names: ['cnpg.io/cleanupPlugin'],
      kinds: ['Service'],
      waitsFor:
        'The operator to forget the plugin behind this Service. Newer releases only remove the finalizer.',
      ifForced: 'An older operator may keep calling the plugin until it restarts.',
      saferWay: 'Check that the operator runs. Delete its plugins before the operator.',
      source: 'cloudnative-pg/cloudnative-pg:internal/controller/plugin_controller.go',
    },
  ),
];
