// What watching all of the cluster costs: at rest, under writes, and for the API server.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { cliPath } from '../lab/cli.ts';
import { startFaultProxy } from '../lab/fault-proxy.ts';
import { scratchFolder, waitFor } from '../lab/processes.ts';
import { KINDS, objectAt, OBJECTS, statusAt, type BenchCluster } from './dataset.ts';
import { resourceAt } from './first-answer.ts';
import { check, cpuMs, megabytes, report, seconds, start, startEngine } from './measure.ts';

const RATE = 150;
const CHANGES = RATE * 40;
const WRITERS = 8;
const IDLE_MS = 60_000;
const PER_KIND = OBJECTS / KINDS;

let revision = Date.now() % 1e6;

/** A status write to the next object of one kind. */
function writeStatus(cluster: BenchCluster, turn: number): Promise<unknown> {
  const object = objectAt((turn % PER_KIND) * KINDS);
  return cluster.patch(
    object,
    { status: statusAt(revision++) },
    { manager: 'manager', subresource: 'status' },
  );
}

function flood(cluster: BenchCluster, changes: number): Promise<unknown> {
  return pLimit(WRITERS).map(Array.from({ length: changes }), (_, turn) => writeStatus(cluster, turn));
}

/** Writes at a steady rate. */
export async function churn(cluster: BenchCluster, changes: number): Promise<void> {
  const began = performance.now();
  const writes = [];
  for (let turn = 0; turn < changes; turn++) {
    await sleep(began + (turn * 1000) / RATE - performance.now());
    writes.push(writeStatus(cluster, turn));
    await writes.at(-PER_KIND / 2);
  }
  await Promise.all(writes);
}

/** It prints to a file, since a pipe to this busy process would hold it up. */
async function startKubectlWatch(cluster: BenchCluster) {
  const file = join(scratchFolder('kubectl'), 'watch.json');
  const args = [
    `--cache-dir=${join(cluster.folder, 'kubectl-cache')}`,
    'get',
    resourceAt(0),
    '-A',
    '-w',
    '-o',
    'json',
  ];
  const kubectl = start('sh', ['-c', 'exec kubectl "$@" > "$0"', file, ...args], cluster.kubeconfig);
  await waitFor('kubectl', () => statSync(file, { throwIfNoEntry: false })?.size);
  return kubectl;
}

export function stored(file: string): { rows: number; bytes: number } {
  const db = new DatabaseSync(file, { readOnly: true });
  const sql = `SELECT (SELECT max(id) FROM rows) AS rows, (page_count - freelist_count) * page_size AS bytes
               FROM pragma_page_count, pragma_freelist_count, pragma_page_size`;
  const totals = db.prepare(sql).get();
  db.close();
  return totals as never;
}

export async function benchWatching(cluster: BenchCluster): Promise<void> {
  const { kubeconfig } = cluster;
  let stopping = false;
  const engine = await startEngine(kubeconfig);
  report('Engine started → every full object stored, every watch live', seconds(await engine.live()));

  const file = join(scratchFolder('recording'), 'all.linger');
  const recorder = start(process.execPath, [cliPath, 'record', file, '-A'], kubeconfig);
  await waitFor('the recorder', () => recorder.output.stderr.includes('Recording'));
  const informer = start(
    process.execPath,
    [join(import.meta.dirname, 'informers.js'), resourceAt(0)],
    kubeconfig,
  );
  await waitFor('the informer', () => informer.output.stdout);
  await churn(cluster, PER_KIND * 4);
  const kubectl = await startKubectlWatch(cluster);
  // On a busy machine the server drops a slow watcher, and kubectl does not watch again.
  const dropped = new Set<number>();
  void kubectl.closed.then(() => dropped.add(kubectl.pid));
  for (const [name, { closed, output }] of Object.entries({ recorder, informer })) {
    void closed.then(() => check(stopping, `${name} ended early. ${output.stderr}`));
  }
  await sleep(2000);

  const watchers = {
    'the engine': engine,
    '`linger record`': recorder,
    '`kubectl get -w -o json`': kubectl,
    'a client-node informer': informer,
  };
  async function reportCpu(load: string, write: () => Promise<unknown>): Promise<void> {
    const before = Object.values(watchers).map(({ pid }) => (dropped.has(pid) ? 0 : cpuMs(pid)));
    const began = performance.now();
    await write();
    const rate = Math.round((CHANGES * 1000) / (performance.now() - began));
    await sleep(1000);
    Object.entries(watchers).forEach(([name, { pid }], index) => {
      report(
        `CPU per change, ${load} (${rate} a second): ${name}`,
        dropped.has(pid)
          ? 'void: the server ended its watch'
          : `${((cpuMs(pid) - before[index]) / CHANGES).toFixed(2)} ms`,
      );
    });
  }
  const before = { ...stored(engine.historyFile()), recording: statSync(file).size };
  await reportCpu('steady', () => churn(cluster, CHANGES));
  await reportCpu(`${WRITERS} writers flat out`, () => flood(cluster, CHANGES));
  const after = stored(engine.historyFile());
  check(
    after.rows - before.rows === 2 * CHANGES,
    `${after.rows - before.rows} of ${2 * CHANGES} changes were stored`,
  );
  const each = (bytes: number): string => `${Math.round(bytes / (2 * CHANGES))} bytes`;
  report(
    'Disk per status-only change',
    `${each(after.bytes - before.bytes)} in the history, ${each(statSync(file).size - before.recording)} in a recording`,
  );
  report(
    'Peak memory, recording everything',
    `${megabytes(engine.pid)} MB the engine, ${megabytes(recorder.pid)} MB \`linger record\``,
  );
  stopping = true;
  await Promise.all([recorder.stop(), kubectl.stop(), informer.stop()]);

  const idle = cpuMs(engine.pid);
  await sleep(IDLE_MS);
  report(
    'Idle, all kinds watched',
    `${(((cpuMs(engine.pid) - idle) / IDLE_MS) * 100).toFixed(2)}% of a core`,
  );
  await engine.stop();
}

export async function benchGuest(cluster: BenchCluster): Promise<void> {
  const proxy = await startFaultProxy(cluster);
  let mostLists = 0;
  const sampler = setInterval(
    () => (mostLists = Math.max(mostLists, proxy.seen('list').filter(({ open }) => open).length)),
    10,
  );
  const engine = await startEngine(proxy.kubeconfig);
  await engine.live();
  const watches = proxy.seen('watch').filter(({ open }) => open).length;
  const unpaged = proxy.seen('other', ({ path }) => /^\/apis\/[^/]+\/v1\/\w+$/.test(path)).length;
  report(
    'Connecting',
    `${proxy.seen('list').length} list pages, at most ${mostLists} at once, ${unpaged} unpaged; ${watches} watches on ${proxy.connections} connections`,
  );

  // The explanations follow the lists, after a pause of up to 10 s.
  await sleep(15_000);
  const requests = proxy.requests.length;
  await sleep(30_000);
  const idle = proxy.requests.slice(requests).map(({ kind, path }) => `${kind} ${path.split('/').at(-1)}`);
  report('Requests in 30 idle seconds', [idle.length, ...new Set(idle)].join(', '));

  async function outage(what: string, end: () => Promise<unknown>): Promise<void> {
    const lists = proxy.seen('list').length;
    mostLists = 0;
    await end();
    const began = Date.now();
    await waitFor(
      'the watches',
      () =>
        proxy.seen('watch').filter(({ open, time }) => open && time < Date.now() - 1000).length >= watches &&
        engine.status.state === 'live',
    );
    const opened = proxy
      .seen('watch')
      .filter(({ open }) => open)
      .map(({ time }) => time);
    const spread = `reopened over ${seconds(Math.max(...opened) - Math.min(...opened))}, the last after ${seconds(Math.max(...opened) - began)}`;
    report(
      what,
      `watches ${spread}; ${proxy.seen('list').length - lists} list pages, at most ${mostLists} at once`,
    );
  }
  await outage(
    'After 10 s without a network',
    async () => (proxy.down(), await sleep(10_000), proxy.restore()),
  );
  await outage(
    'After a restart of the API server',
    async () => (proxy.down(), await cluster.restartApiServer(), proxy.restore()),
  );
  clearInterval(sampler);
  await engine.stop();
  await proxy.stop();
}
