// `npm run bench [-- PART...]` prints the rows of the table in docs/performance.md.
import { cpus, totalmem } from 'node:os';
import { cleanUp } from '../lab/processes.ts';
import { benchAudit } from './audit.ts';
import { startBenchCluster } from './dataset.ts';
import { benchDistant } from './distant.ts';
import { benchDump } from './dump.ts';
import { benchEditor } from './editor.ts';
import { benchFirstAnswer, warmUp } from './first-answer.ts';
import { benchLanguage } from './language.ts';
import { report } from './measure.ts';
import { benchReplay, capture } from './replay.ts';
import { benchRun } from './run.ts';
import { benchTimeline } from './timeline.ts';
import { benchGuest, benchWatching } from './watching.ts';

const PARTS = [
  'scan',
  'rivals',
  'watch',
  'editor',
  'guest',
  'replay',
  'distant',
  'timeline',
  'language',
  'audit',
  'dump',
  'run',
];
const parts = process.argv.length > 2 ? process.argv.slice(2) : PARTS;
const wanted = (...names: string[]): boolean => names.some((name) => parts.includes(name));
if (process.platform !== 'linux' || parts.some((part) => !PARTS.includes(part))) {
  console.error(`The benchmark needs Linux. Its parts are: ${PARTS.join(', ')}.`);
  process.exit(2);
}

console.log(
  `${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, Node ${process.version}\n`,
);
report('What', 'Measured');
report('---', '---');
if (wanted('scan', 'rivals', 'watch', 'editor', 'guest', 'replay')) {
  const cluster = await startBenchCluster();
  let pattern;
  try {
    await warmUp(cluster);
    if (wanted('scan', 'rivals')) await benchFirstAnswer(cluster, wanted('rivals'));
    if (wanted('watch')) await benchWatching(cluster);
    if (wanted('editor')) await benchEditor(cluster);
    pattern = await capture(cluster);
    if (wanted('guest')) await benchGuest(cluster);
  } finally {
    await cluster.stop();
  }
  if (wanted('replay')) await benchReplay(pattern);
}
if (wanted('distant')) await benchDistant();
if (wanted('timeline')) await benchTimeline();
if (wanted('language')) report('YAML hints', JSON.stringify(await benchLanguage()));
if (wanted('audit')) report('Audit log', JSON.stringify(await benchAudit()));
if (wanted('dump')) await benchDump();
if (wanted('run')) await benchRun();
await cleanUp();
process.exit();
