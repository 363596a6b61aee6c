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
      saferWay: 'Get the operator running again. Delete its plugins before the operator.',
      source: 'cloudnative-pg/cloudnative-pg:internal/controller/plugin_controller.go',
    },
  ),
];
