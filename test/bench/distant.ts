// How long an answer takes when the cluster is far away.
import { join } from 'node:path';
import { cliPath } from '../lab/cli.ts';
import { startTunnel } from '../lab/distance.ts';
import { startFaultProxy, type SeenRequest } from '../lab/fault-proxy.ts';
import { REPORTS, startDistantCluster, STUCK_OBJECTS } from './distant-dataset.ts';
import { check, percentile, report, seconds, timed } from './measure.ts';

const ROUND_TRIP_MS = 150;
const RUNS = 5;

/** The longest chain of requests in which each could have been sent after the answer to the one before. */
function requestsInSequence(requests: SeenRequest[], roundTripMs: number): number {
  const depths = new Map<SeenRequest, number>();
  for (const request of requests) {
    const before = [...depths].filter(
      ([{ endedAt = Infinity }]) => endedAt + 0.9 * roundTripMs <= request.time,
    );
    depths.set(request, 1 + Math.max(0, ...before.map(([, depth]) => depth)));
  }
  return Math.max(...depths.values());
}

export async function benchDistant(): Promise<void> {
  const cluster = await startDistantCluster();
  const tunnel = await startTunnel(cluster, ROUND_TRIP_MS);
  const proxy = await startFaultProxy(cluster, { roundTripMs: ROUND_TRIP_MS });
  const linger = (kubeconfig: string, ...args: string[]) =>
    timed(process.execPath, [cliPath, ...args, '-o', 'json'], kubeconfig);
  try {
    // kubectl keeps discovery on disk. The first run fills that, and the server's caches.
    const cache = `--cache-dir=${join(cluster.folder, 'kubectl-cache')}`;
    const runs = [];
    for (let run = 0; run <= RUNS; run++) {
      const scan = await linger(tunnel.kubeconfig, 'scan', '-A');
      const kubectl = await timed(
        'kubectl',
        [cache, 'get', 'reports', '-A', '-o', 'json'],
        tunnel.kubeconfig,
      );
      const table = await timed('kubectl', [cache, 'get', 'reports', '-A'], tunnel.kubeconfig);
      if (run === 0) continue;
      check(JSON.parse(scan.stdout).terminating.length === STUCK_OBJECTS.length, 'scan missed an object');
      check(JSON.parse(kubectl.stdout).items.length === REPORTS, 'kubectl missed an object');
      runs.push({ scan: scan.ms, kubectl: kubectl.ms, table: table.ms });
    }
    const [scan, kubectl, table] = ['scan', 'kubectl', 'table'].map((name) =>
      percentile(
        runs.map((run) => run[name]),
        0.5,
      ),
    );
    report('`kubectl get` of the one large kind', `${seconds(table)}; with \`-o json\` ${seconds(kubectl)}`);
    report(
      `\`linger scan -A\` at ${ROUND_TRIP_MS} ms`,
      `${seconds(scan)}; ${(scan / table).toFixed(2)}× and ${(scan / kubectl).toFixed(2)}× those`,
    );

    for (const object of STUCK_OBJECTS) {
      proxy.requests.length = 0;
      const { ms, stdout } = await linger(proxy.kubeconfig, 'why', object, '-n', 'team-0');
      const [{ rule }] = JSON.parse(stdout).findings;
      const sequence = requestsInSequence(proxy.requests, ROUND_TRIP_MS);
      report(
        `\`linger why\` that ends in \`${rule}\``,
        `${sequence} requests in sequence, ${proxy.requests.length} in all; ${seconds(ms)}`,
      );
    }
  } finally {
    await Promise.all([proxy.stop(), tunnel.stop()]);
    await cluster.stop();
  }
}
