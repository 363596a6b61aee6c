// The Go operator's own envtest suite, under `linger run`.
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { GO_ENV } from '../../scripts/setup/operators.js';
import { linger } from '../lab/cli.ts';
import { run } from '../lab/processes.ts';
import { newRecording } from '../run/puppet.ts';

const cwd = join(import.meta.dirname, 'controller-runtime');

test('two correct packages run at once, and what only Kubernetes could delete is not stuck', async () => {
  const file = newRecording();
  const flags = ['--stuck-after', '0'];
  // Only the Go code names the folder of the binaries.
  const command = ['go', 'test', '-p', '2', './...'];
  const { code, stdout, stderr } = await linger(['run', '--out', file, ...flags, '--', ...command], {
    cwd,
    env: GO_ENV,
  });
  expect(code, stdout + stderr).toBe(0);
  expect(stderr).toMatch(/No warning in \d+ writes to 9 objects of envtest in integration\/manager\./);
  expect(stderr).toContain('No warning in 7 writes to 5 objects of envtest in integration/reconcile.');
  for (const left of ['Database held/orders', 'Namespace held', 'PersistentVolumeClaim held/orders'])
    expect(stderr).toMatch(new RegExp(`not counted as stuck: .*${left}`));

  for (const each of [file, file.replace('.linger', '-2.linger')]) {
    const history = await linger(['history', each, ...flags]);
    expect(history.stderr).toContain('envtest has no namespace controller');
    expect(history.code).toBe(0);
  }
});

// TestMain reads the flags before `go test` notes what a result depends on, so only Linger keeps it from using its cache.
test.for([
  ['--finalizer-to-status', ['finalizer-sent-to-status']],
  ['--update-whole-object --status-with-update', ['default-overwrite', 'status-sent-to-object']],
] as const)('a suite that passes with %s fails under linger run', async ([OPERATOR_FLAGS, rules]) => {
  const file = newRecording();
  const BIN = dirname((await run('sh', ['-c', 'command -v kube-apiserver'])).stdout.trim());
  const asMakefile = 'KUBEBUILDER_ASSETS="$BIN" go test ./integration/reconcile';
  const { code, stdout, stderr } = await linger(['run', '--out', file, '--', 'sh', '-c', asMakefile], {
    cwd,
    env: { ...GO_ENV, BIN, OPERATOR_FLAGS },
  });
  expect(stdout).toMatch(/^ok .*s$/m);
  expect(code, stderr).toBe(1);

  const { findings } = (await linger(['history', file, '-o', 'json'])).json;
  const warnings = findings.filter(({ severity }) => severity === 'warning');
  expect(warnings).toMatchObject(rules.map((rule) => ({ rule, confidence: 'confirmed' })));
  const summary = stderr.slice(stderr.indexOf(`linger: ${rules.length} warning`));
  for (const { message } of warnings) expect(summary.replace(/\s+/g, ' ')).toContain(message);
});
