// Runs before every test file, so that no test can reach the user's own kubeconfig, cluster or stored history.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll } from 'vitest';

const scratch = mkdtempSync(join(tmpdir(), 'linger-test-'));
process.env.KUBECONFIG = join(scratch, 'no-kubeconfig');
process.env.LINGER_HOME = join(scratch, 'linger');
// In a Pod, these would lead the CLI and kubectl to the cluster that runs the tests.
for (const name of ['KUBERNETES_SERVICE_HOST', 'KUBERNETES_SERVICE_PORT', 'POD_NAMESPACE'])
  delete process.env[name];
process.env.LINGER_SERVICE_ACCOUNT_DIR = join(scratch, 'no-service-account');
// These would choose another API server for envtest.
for (const name of ['KUBEBUILDER_ASSETS', 'TEST_ASSET_KUBE_APISERVER', 'TEST_ASSET_ETCD'])
  delete process.env[name];
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

fc.configureGlobal({ seed: 20_261_225 });

// The API server, etcd and kubectl then collect garbage less often, which saves about a tenth of their CPU time.
process.env.GOGC ??= '400';
