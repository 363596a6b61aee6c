import type { Finding } from '../../model/findings.ts';
import { at, listAt, textAt } from '../../model/json.ts';
import type { KubeObject } from '../../model/objects.ts';
import type { FinalizerContext } from '../cause-context.ts';
import { isFinished } from '../controller/workloads.ts';
import { quote } from '../shared/finding-parts.ts';
import { inUse, type Protection } from '../shared/in-use.ts';

const SNAPSHOTS = 'snapshot.storage.k8s.io';

function isFilledFrom(claim: KubeObject, { kind, metadata }: KubeObject): boolean {
  const source = at(claim, 'spec', 'dataSource') ?? at(claim, 'spec', 'dataSourceRef');
  const pending = textAt(claim, 'status', 'phase') === 'Pending';
  return pending && textAt(source, 'kind') === kind && textAt(source, 'name') === metadata.name;
}

const PROTECTIONS: Protection[] = [
  {
    finalizer: 'kubernetes.io/pvc-protection',
    on: 'PersistentVolumeClaim',
    by: 'Pod',
    // A Pod counts from when it is scheduled until it is deleted, even after it has finished.
    uses: (pod, { metadata: { name } }) =>
      Boolean(textAt(pod, 'spec', 'nodeName')) &&
      listAt(pod, 'spec', 'volumes').some(
        (volume) =>
          textAt(volume, 'persistentVolumeClaim', 'claimName') === name ||
          (at(volume, 'ephemeral') !== undefined &&
            `${pod.metadata.name}-${textAt(volume, 'name') ?? ''}` === name),
      ),
    remark: (pod) =>
      `is ${textAt(pod, 'status', 'phase') ?? 'Pending'}${isFinished(pod) ? ': a finished Pod holds its claims until it is deleted' : ''}`,
    isSpent: isFinished,
  },
  {
    finalizer: 'kubernetes.io/pv-protection',
    on: 'PersistentVolume',
    by: 'PersistentVolumeClaim',
    within: (volume) => textAt(volume, 'spec', 'claimRef', 'namespace') ?? 'default',
    uses: ({ metadata }, volume) =>
      textAt(volume, 'spec', 'claimRef', 'name') === metadata.name &&
      (textAt(volume, 'spec', 'claimRef', 'uid') ?? metadata.uid) === metadata.uid,
    remark: () => 'is bound to it',
  },
  {
    finalizer: 'external-attacher/*',
    on: 'PersistentVolume',
    by: 'VolumeAttachment.storage.k8s.io',
    uses: (attachment, { metadata }) =>
      textAt(attachment, 'spec', 'source', 'persistentVolumeName') === metadata.name,
    remark: (attachment) => {
      const error = textAt(attachment, 'status', 'detachError', 'message');
      return error
        ? `cannot detach: ${quote(error)}`
        : `is on Node ${textAt(attachment, 'spec', 'nodeName') ?? ''}`;
    },
  },
  {
    finalizer: 'provisioner.storage.kubernetes.io/cloning-protection',
    on: 'PersistentVolumeClaim',
    by: 'PersistentVolumeClaim',
    uses: isFilledFrom,
    remark: () => 'is a clone that is still Pending',
  },
  {
    finalizer: 'snapshot.storage.kubernetes.io/pvc-as-source-protection',
    on: 'PersistentVolumeClaim',
    by: `VolumeSnapshot.${SNAPSHOTS}`,
    uses: (snapshot, { metadata }) =>
      textAt(snapshot, 'spec', 'source', 'persistentVolumeClaimName') === metadata.name &&
      at(snapshot, 'status', 'readyToUse') !== true,
    remark: () => 'is not ready yet',
  },
  {
    finalizer: 'snapshot.storage.kubernetes.io/volumesnapshot-as-source-protection',
    on: 'VolumeSnapshot',
    by: 'PersistentVolumeClaim',
    uses: isFilledFrom,
    remark: () => 'is still being restored from it',
  },
  {
    finalizer: 'snapshot.storage.kubernetes.io/volumesnapshot-bound-protection',
    on: 'VolumeSnapshot',
    by: `VolumeSnapshotContent.${SNAPSHOTS}`,
    within: () => '',
    uses: (content, { metadata }) =>
      textAt(content, 'spec', 'volumeSnapshotRef', 'uid') === metadata.uid &&
      Boolean(content.metadata.deletionTimestamp),
  },
  ...['PersistentVolume', 'PersistentVolumeClaim'].map((by): Protection => ({
    finalizer: 'kubernetes.io/vac-protection',
    on: 'VolumeAttributesClass',
    by,
    uses: (user, { metadata }) => textAt(user, 'spec', 'volumeAttributesClassName') === metadata.name,
  })),
];

export function volumeInUse(hold: FinalizerContext): Promise<Finding[]> {
  return inUse(hold, 'volume-in-use', PROTECTIONS);
}
