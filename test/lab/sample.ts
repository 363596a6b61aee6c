// Records the demo's scenes into media/sample.linger.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import type { Json } from './api.ts';
import { spawnLinger } from './cli.ts';
import { startControlPlane } from './control-plane.ts';
import { openStage, playAllScenes, replayHealthyLife } from './operator/scenes.ts';
import { cleanUp } from './processes.ts';

const SAMPLE = join(import.meta.dirname, '../../media/sample.linger');
const NOISE = 'flowschemas,prioritylevelconfigurations,priorityclasses,ipaddresses,servicecidrs';

const plane = await startControlPlane({ controllerManager: true, audit: false, context: 'demo' });
const file = join(plane.folder, 'demo.linger');
const recorder = spawnLinger(['record', file, '-A', '--exclude', NOISE], { kubeconfig: plane.kubeconfig });
await recorder.waitForStderr(/^Recording/);
const stage = openStage(plane, { repeat: false });
await playAllScenes(stage);
// Long enough for the deletions to count as stuck.
await Promise.all([replayHealthyLife(stage), stage.pause(DEFAULT_SETTINGS.stuckAfterSeconds + 5)]);
await recorder.stop();
await stage.close();

// The control plane's own objects tell no story, and name the machine.
const isOfControlPlane = ({ name = '', namespace = '', labels = {} }: Json): boolean =>
  [name, namespace].some((text) => /^(kube-|apiserver-)/.test(text)) ||
  labels['kubernetes.io/bootstrapping'] ||
  labels['kube-aggregator.kubernetes.io/automanaged'];
const dropped = new Set<string>();
const lines = gunzipSync(readFileSync(file))
  .toString()
  .trimEnd()
  .split('\n')
  .flatMap((text) => {
    const line = JSON.parse(text);
    const about = line.object?.metadata ?? line.object ?? line.value?.metadata ?? { uid: line.uid };
    if (isOfControlPlane(about)) dropped.add(about.uid);
    if (line.value?.items)
      line.value.items = line.value.items.filter((item: Json) => !isOfControlPlane(item.metadata ?? item));
    return dropped.has(about.uid) ? [] : JSON.stringify(line);
  });
writeFileSync(SAMPLE, gzipSync(`${lines.join('\n')}\n`, { level: 9 }));
console.log(`Wrote ${lines.length} entries to media/sample.linger.`);
await plane.stop();
await cleanUp();
