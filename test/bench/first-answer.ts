// How long it takes to find the stuck objects, beside the floor, kubectl and informers.
import { join } from 'node:path';
import { cliPath } from '../lab/cli.ts';
import { waitFor } from '../lab/processes.ts';
import { KINDS, NAMESPACES, STUCK, typeAt, type BenchCluster } from './dataset.ts';
import { check, megabytes, percentile, report, seconds, start, startEngine, timed } from './measure.ts';

const RUNS = 5;
export const resourceAt = (index: number): string => `${typeAt(index).plural}.${typeAt(index).group}`;
const resources = Array.from({ length: KINDS }, (_, index) => resourceAt(index));
const script = (name: string): string => join(import.meta.dirname, name);

async function floor({ kubeconfig }: BenchCluster) {
  const run = await timed(process.execPath, [script('floor.js')], kubeconfig);
  check(Number(run.stdout) === STUCK, `the floor found ${run.stdout} ${run.stderr}`);
  return run;
}

async function scan({ kubeconfig }: BenchCluster, ...scope: string[]) {
  const run = await timed(process.execPath, [cliPath, 'scan', ...scope, '-o', 'json'], kubeconfig);
  const { terminating, findings } = JSON.parse(run.stdout);
  check(scope[0] !== '-A' || terminating.length === STUCK, `scan found ${terminating.length}`);
  check(findings.length >= terminating.length && terminating.length > 0, 'scan gave no causes');
  return run;
}

/** From starting the engine to a tree that counts every stuck object. */
async function view({ kubeconfig }: BenchCluster) {
  const engine = await startEngine(kubeconfig);
  let first = 0;
  const ms = await new Promise<number>((resolve) => {
    const listener = engine.child.on('changed', async () => {
      const { counts } = await engine.child.engine.tree({ source: 'bench', expanded: {}, pages: {} });
      const found = counts.stuck + counts.terminating;
      if (found > 0) first ||= performance.now() - engine.began;
      if (found < STUCK) return;
      listener.dispose();
      resolve(performance.now() - engine.began);
    });
  });
  const peak = megabytes(engine.pid);
  await engine.stop();
  return { ms, first, peak };
}

/** The first list of a kind fills the server's cache, as its controller would have done long before. */
export function warmUp(cluster: BenchCluster): Promise<unknown> {
  return waitFor('the server to warm up', () => floor(cluster).catch(() => false));
}

export async function benchFirstAnswer(cluster: BenchCluster, rivals: boolean): Promise<void> {
  const runs = [];
  for (let run = 0; run < RUNS; run++) {
    runs.push({
      floor: await floor(cluster),
      scan: await scan(cluster, '-A'),
      tenth: await scan(cluster, '-n', NAMESPACES[0]),
      view: await view(cluster),
    });
  }
  const median = (name: string, field = 'ms'): number =>
    percentile(
      runs.map((run) => run[name][field]),
      0.5,
    );
  const figure = (name: string): string => `${seconds(median(name))}, ${median(name, 'peak')} MB`;
  const ratio = (name: string): string => `${(median(name) / median('floor')).toFixed(2)}× the floor`;
  report('Floor', figure('floor'));
  report('`linger scan -A`', `${figure('scan')}; ${ratio('scan')}`);
  report('`linger scan -n`, a tenth of the objects', figure('tenth'));
  report(
    'Engine started → every stuck object in the tree',
    `${figure('view')}; ${ratio('view')}; the first after ${seconds(median('view', 'first'))}`,
  );
  if (!rivals) return;

  const cache = `--cache-dir=${join(cluster.folder, 'kubectl-cache')}`;
  const kubectl = await timed(
    'kubectl',
    [cache, 'get', resources.join(), '-A', '-o', 'custom-columns=:metadata.deletionTimestamp'],
    cluster.kubeconfig,
  );
  check(kubectl.stdout.match(/Z$/gm)?.length === STUCK, `kubectl failed: ${kubectl.stderr}`);
  report(
    'One `kubectl get` of all kinds',
    `${seconds(kubectl.ms)}, ${kubectl.peak} MB; ${(kubectl.ms / median('scan')).toFixed(1)}× scan`,
  );

  const began = performance.now();
  const informers = start(process.execPath, [script('informers.js'), ...resources], cluster.kubeconfig);
  await waitFor('the informers', () => informers.output.stdout.includes('\n'));
  check(informers.output.stdout.includes(`${STUCK}\n`), 'the informers missed objects');
  report('client-node informers', `${seconds(performance.now() - began)}, ${megabytes(informers.pid)} MB`);
  await informers.stop();
}
