// The time that the proxy of `linger run` adds to a request, and its memory over a long run.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { apiOf } from '../lab/api.ts';
import { cliPath } from '../lab/cli.ts';
import { startControlPlane } from '../lab/control-plane.ts';
import { open } from '../lab/http.ts';
import { waitFor } from '../lab/processes.ts';
import { endpointIn } from '../run/endpoint.ts';
import { check, megabytes, percentile, report, start } from './measure.ts';

const SAMPLES = 2000;
const WRITERS = 4;
const ROUNDS = 6;
const WRITES_PER_ROUND = 10_000;
/** About 2.5 KB. */
const SPEC = Object.fromEntries(
  Array.from({ length: 40 }, (_, n) => [`setting${n}`, `the value of setting ${n}`]),
);

export async function benchRun(): Promise<void> {
  const plane = await startControlPlane({ audit: false });
  const direct = apiOf(plane);
  const type = await direct.installCrd({ kind: 'Widget' });
  const widgets = [];
  for (let n = 0; n < 100; n++)
    widgets.push(await direct.create({ ...type, metadata: { name: `w${n}` }, spec: SPEC }));
  const command = ['sh', '-c', 'echo "$KUBECONFIG"; exec sleep 3600'];
  const args = [cliPath, 'run', '--out', join(plane.folder, 'run.linger'), '--', ...command];
  const run = start(process.execPath, args, plane.kubeconfig);
  const endpoint = endpointIn(await waitFor('the kubeconfig', () => /^(.*)\n/.exec(run.output.stdout)?.[1]));
  const proxied = apiOf({ ...plane, ...endpoint });
  await proxied.get(widgets[0]);
  await waitFor('the recording', () => run.output.stderr.includes('Recording'));

  let turn = 0;
  const requests = {
    read: (api) => api.get(widgets[turn++ % widgets.length]),
    write: (api) =>
      api.patch(widgets[turn++ % widgets.length], { status: { turn } }, { subresource: 'status' }),
  };
  for (const [name, request] of Object.entries(requests)) {
    const times = new Map([direct, proxied].map((api) => [api, []]));
    // The first half lets V8 compile. The pause keeps the work on one request out of the time of the next.
    for (let sample = -SAMPLES / 2; sample < SAMPLES; sample++)
      for (const [api, taken] of times) {
        const began = performance.now();
        await request(api);
        if (sample >= 0) taken.push(performance.now() - began);
        await sleep(3);
      }
    const at = (share) => [...times.values()].map((taken) => percentile(taken, share));
    const added = (share) =>
      `${(at(share)[1] - at(share)[0]).toFixed(2)} ms on ${at(share)[0].toFixed(2)} ms`;
    report(`\`linger run\` adds to a ${name}`, `median ${added(0.5)}; p95 ${added(0.95)}`);
  }

  const watch = await open(endpoint, 'GET', `/apis/${type.apiVersion}/widgets?watch=1&resourceVersion=0`);
  watch.on('error', () => {}).resume();
  const sizes = [];
  for (let round = 0; round < ROUNDS; round++) {
    const writer = async () => {
      for (let n = 0; n < WRITES_PER_ROUND / WRITERS; n++) await requests.write(proxied);
    };
    await Promise.all(Array.from({ length: WRITERS }, writer));
    sizes.push(megabytes(run.pid, 'VmRSS'));
  }
  report(`Its memory after each ${WRITES_PER_ROUND} writes, with a watch`, `${sizes.join(', ')} MB`);
  await run.stop();
  const total = (SAMPLES * 1.5 + ROUNDS * WRITES_PER_ROUND).toLocaleString('en');
  check(
    run.output.stderr.includes(` in ${total} writes`),
    `not all writes were recorded: ${run.output.stderr}`,
  );
  check(!/the result of \d/.test(run.output.stderr), 'some writes were not matched with a revision');
  await plane.stop();
}
