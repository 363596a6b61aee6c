import type { Finding } from '../../model/findings.ts';
import { at, textAt } from '../../model/json.ts';
import type { KubeObject } from '../../model/objects.ts';
import { hasFinished, usesClaim } from '../../model/pods.ts';
import type { FinalizerContext } from '../cause-context.ts';
import type { Rule } from '../rule.ts';
import { quote } from '../shared/finding-parts.ts';
import { inUse, type Protection } from '../shared/in-use.ts';

const ID = 'volume-in-use';

export const volumeInUse: Rule = {
  id: ID,
  group: 'waiting',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'A claim, volume or snapshot is still in use.',
  explanation: [
    'A finalizer protects a storage object while another object uses it.',
    'A PersistentVolumeClaim is in use by a scheduled Pod (even one that has finished), by a clone in progress or by a snapshot in progress. A PersistentVolume is in use by its claim or by a VolumeAttachment. A VolumeSnapshot is in use by a restore, and waits for its VolumeSnapshotContent. A VolumeAttributesClass is in use by the volumes and claims that name it.',
  ],
  fix: 'Delete the Pod or other object that uses the volume. If you remove the finalizer while a Pod is running, you can lose data.',
  causes: { finalizerBlocker: check },
};

const SNAPSHOTS = 'snapshot.storage.k8s.io';

function isPendingCopyOf(claim: KubeObject, { kind, metadata }: KubeObject): boolean {
  const source = at(claim, 'spec', 'dataSource') ?? at(claim, 'spec', 'dataSourceRef');
  const pending = textAt(claim, 'status', 'phase') === 'Pending';
  return pending && textAt(source, 'kind') === kind && textAt(source, 'name') === metadata.name;
}

const PROTECTIONS: Protection[] = [
  {
    finalizer: 'kubernetes.io/pvc-protection',
    kind: 'PersistentVolumeClaim',
    usedBy: 'Pod',
    uses: usesClaim,
    describe: (pod) =>
      `is ${textAt(pod, 'status', 'phase') ?? 'Pending'}${hasFinished(pod) ? ': a finished Pod still uses its claims until it is deleted' : ''}`,
    isFinished: hasFinished,
  },
  {
    finalizer: 'kubernetes.io/pv-protection',
    kind: 'PersistentVolume',
    usedBy: 'PersistentVolumeClaim',
    namespace: (volume) => textAt(volume, 'spec', 'claimRef', 'namespace') ?? 'default',
    uses: ({ metadata }, volume) =>
      textAt(volume, 'spec', 'claimRef', 'name') === metadata.name &&
      (textAt(volume, 'spec', 'claimRef', 'uid') ?? metadata.uid) === metadata.uid,
    describe: () => 'is bound to it',
  },
  {
    finalizer: 'external-attacher/*',
    kind: 'PersistentVolume',
    usedBy: 'VolumeAttachment.storage.k8s.io',
    endsByItself: true,
    uses: (attachment, { metadata }) =>
      textAt(attachment, 'spec', 'source', 'persistentVolumeName') === metadata.name,
    describe: (attachment) => {
      const error = textAt(attachment, 'status', 'detachError', 'message');
      return error
        ? `cannot detach: ${quote(error)}`
        : `is on Node ${textAt(attachment, 'spec', 'nodeName') ?? ''}`;
    },
  },
  {
    finalizer: 'provisioner.storage.kubernetes.io/cloning-protection',
    kind: 'PersistentVolumeClaim',
    usedBy: 'PersistentVolumeClaim',
    uses: isPendingCopyOf,
    describe: () => 'is a clone that is still Pending',
    endsByItself: true,
  },
  {
    finalizer: 'snapshot.storage.kubernetes.io/pvc-as-source-protection',
    kind: 'PersistentVolumeClaim',
    usedBy: `VolumeSnapshot.${SNAPSHOTS}`,
    uses: (snapshot, { metadata }) =>
      textAt(snapshot, 'spec', 'source', 'persistentVolumeClaimName') === metadata.name &&
      at(snapshot, 'status', 'readyToUse') !== true,
    describe: () => 'is not ready yet',
    endsByItself: true,
  },
  {
    finalizer: 'snapshot.storage.kubernetes.io/volumesnapshot-as-source-protection',
    kind: 'VolumeSnapshot',
    usedBy: 'PersistentVolumeClaim',
    uses: isPendingCopyOf,
    describe: () => 'is still being restored from it',
    endsByItself: true,
  },
  {
    finalizer: 'snapshot.storage.kubernetes.io/volumesnapshot-bound-protection',
    kind: 'VolumeSnapshot',
    usedBy: `VolumeSnapshotContent.${SNAPSHOTS}`,
    namespace: () => '',
    uses: (content, { metadata }) =>
      textAt(content, 'spec', 'volumeSnapshotRef', 'uid') === metadata.uid &&
      Boolean(content.metadata.deletionTimestamp),
  },
  ...['PersistentVolume', 'PersistentVolumeClaim'].map((usedBy): Protection => ({
    finalizer: 'kubernetes.io/vac-protection',
    kind: 'VolumeAttributesClass',
    usedBy,
    uses: (user, { metadata }) => textAt(user, 'spec', 'volumeAttributesClassName') === metadata.name,
  })),
];

function check(context: FinalizerContext): Promise<Finding[]> {
  return inUse(context, ID, PROTECTIONS);
}
