import { deleted, make } from '../builders.ts';
import { why } from '../memory-facts.ts';
import { mentions, ruleTable } from '../table.ts';

const SNAPSHOTS = 'snapshot.storage.k8s.io/v1';
const held = (apiVersion, kind, path, finalizer, fields = {}) =>
  deleted(make(apiVersion, kind, path, { metadata: { finalizers: [finalizer] }, ...fields }));
const claim = (finalizer = 'kubernetes.io/pvc-protection') =>
  held('v1', 'PersistentVolumeClaim', 'shop/job-data', finalizer);
const pod = (phase, nodeName = 'worker', volume = { persistentVolumeClaim: { claimName: 'job-data' } }) =>
  make('v1', 'Pod', 'shop/job', {
    spec: { nodeName, volumes: [{ name: 'data', ...volume }] },
    status: { phase },
  });
const volume = (finalizer, uid = undefined) =>
  held('v1', 'PersistentVolume', 'disk', finalizer, {
    spec: { claimRef: { namespace: 'shop', name: 'job-data', uid } },
  });
const liveClaim = (spec, phase = 'Pending', name = 'copy') =>
  make('v1', 'PersistentVolumeClaim', `shop/${name}`, { spec, status: { phase } });
const clone = (phase) =>
  liveClaim({ dataSource: { kind: 'PersistentVolumeClaim', name: 'job-data' } }, phase);
const cloned = claim('provisioner.storage.kubernetes.io/cloning-protection');
const source = claim('snapshot.storage.kubernetes.io/pvc-as-source-protection');
const snapshotOfClaim = (readyToUse) =>
  make(SNAPSHOTS, 'VolumeSnapshot', 'shop/nightly', {
    spec: { source: { persistentVolumeClaimName: 'job-data' } },
    status: { readyToUse },
  });
const snapshot = (purpose) =>
  held(
    SNAPSHOTS,
    'VolumeSnapshot',
    'shop/weekly',
    `snapshot.storage.kubernetes.io/volumesnapshot-${purpose}-protection`,
  );
const content = make(SNAPSHOTS, 'VolumeSnapshotContent', 'content', {
  spec: { volumeSnapshotRef: { uid: snapshot('bound').metadata.uid } },
});
const attachment = make('storage.k8s.io/v1', 'VolumeAttachment', 'attached', {
  spec: { source: { persistentVolumeName: 'disk' } },
  status: { detachError: { message: 'rpc error' } },
});
const fast = { volumeAttributesClassName: 'fast' };
const usedBy = (label) => ({ message: `In use by ${label}` });

ruleTable('volume-in-use', {
  finds: [
    [
      'a running Pod',
      why(claim(), [pod('Running')]),
      { ...usedBy('Pod shop/job'), fixes: mentions('once it is no longer needed') },
    ],
    [
      'a finished Pod',
      why(claim(), [pod('Succeeded')]),
      { fixes: mentions('Delete the finished Pod shop/job') },
    ],
    [
      'a Pod with an ephemeral volume',
      why(claim(), [pod('Running', 'worker', { ephemeral: {} })]),
      usedBy('Pod shop/job'),
    ],
    [
      'the claim of a volume, and follows it',
      why(volume('kubernetes.io/pv-protection'), [claim(), pod('Running')]),
      usedBy('PersistentVolumeClaim shop/job-data'),
      usedBy('Pod shop/job'),
    ],
    [
      'an attachment that cannot detach',
      why(volume('external-attacher/disk-csi'), [attachment]),
      { evidence: mentions('cannot detach: "rpc error"') },
    ],
    ['a clone in progress', why(cloned, [clone('Pending')]), usedBy('PersistentVolumeClaim shop/copy')],
    ['a snapshot in progress', why(source, [snapshotOfClaim(false)]), usedBy('VolumeSnapshot shop/nightly')],
    [
      'a restore in progress',
      why(snapshot('as-source'), [liveClaim({ dataSource: { kind: 'VolumeSnapshot', name: 'weekly' } })]),
      usedBy('PersistentVolumeClaim shop/copy'),
    ],
    [
      'the terminating content of a snapshot',
      why(snapshot('bound'), [deleted(content)]),
      usedBy('VolumeSnapshotContent content'),
      { rule: 'controller-silent' },
    ],
    [
      'the volumes and claims of a VolumeAttributesClass',
      why(held('storage.k8s.io/v1', 'VolumeAttributesClass', 'fast', 'kubernetes.io/vac-protection'), [
        liveClaim(fast),
        make('v1', 'PersistentVolume', 'disk', { spec: fast }),
      ]),
      usedBy('PersistentVolume disk'),
      usedBy('PersistentVolumeClaim shop/copy'),
    ],
  ],
  ignores: [
    ['a Pod that is not scheduled', why(claim(), [pod('Pending', '')]), 'controller-silent'],
    [
      'a Pod with another claim',
      why(claim(), [pod('Running', 'worker', { persistentVolumeClaim: { claimName: 'other' } })]),
      'controller-silent',
    ],
    [
      'a new claim with the name of the bound one',
      why(volume('kubernetes.io/pv-protection', 'old'), [liveClaim({}, 'Pending', 'job-data')]),
      'controller-silent',
    ],
    ['a clone that is complete', why(cloned, [clone('Bound')]), 'controller-silent'],
    ['a snapshot that is ready', why(source, [snapshotOfClaim(true)]), 'controller-silent'],
    ['content that is not being deleted', why(snapshot('bound'), [content]), 'controller-silent'],
  ],
});
