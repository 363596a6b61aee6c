// The packaged extension in a real editor, on the large cluster.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { scratchFolder, waitFor } from '../lab/processes.ts';
import { startEditor } from '../lab/start-editor.ts';
import { STUCK, type BenchCluster } from './dataset.ts';
import { report, seconds, shown } from './measure.ts';
import { churn } from './watching.ts';

export async function benchEditor(cluster: BenchCluster): Promise<void> {
  const log = join(scratchFolder('probe'), 'stalls');
  const editor = await startEditor({
    kubeconfig: cluster.kubeconfig,
    extensions: [join(import.meta.dirname, 'fixtures/probe')],
    env: { PROBE_LOG: log },
  });
  /** Since the last call. */
  const longestStall = (): string => {
    const stalls = readFileSync(log, 'utf8')
      .split('\n')
      .map((line) => line.split(' ').map(Number));
    writeFileSync(log, '');
    const longest = (column: number): number => Math.max(10, ...stalls.map((stall) => stall[column] ?? 0));
    return `at most ${longest(1)} ms of its own work, ${longest(0)} ms on the clock`;
  };
  try {
    await waitFor('the probe', () => existsSync(log));
    // Lets the editor's own start-up end.
    await sleep(15_000);
    longestStall();
    const began = performance.now();
    await editor.openView();
    await shown(editor.row(`Stuck (${STUCK})`));
    report('View clicked → every stuck object listed, in the editor', seconds(performance.now() - began));
    report('Longest stall of the extension host until then', longestStall());
    await editor.command('Linger: Show Namespace Timeline…');
    await editor.pick('team-1');
    await editor.webview().getByRole('treegrid').waitFor();
    await churn(cluster, 4500);
    report(
      'Longest stall while all is stored, with 150 changes a second and a timeline open',
      longestStall(),
    );
    await editor.screenshot('bench');
    await editor.command('Developer: Show Running Extensions');
    const activation = editor.page
      .locator('.runtime-extensions-editor .extension')
      .filter({ hasText: 'Linger' })
      .locator('.activation-time');
    report('Activation, as VS Code reports it', await activation.innerText());
  } finally {
    await editor.stop();
  }
}
