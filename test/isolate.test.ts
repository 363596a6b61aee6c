import { expect, test } from 'vitest';
import { useFiles } from './kube/configs.ts';
import { linger } from './lab/cli.ts';

// The suite starts in a Pod. The address is a closed port on loopback.
const { folder, write } = useFiles();
write('token', 'a');
const pod = {
  KUBERNETES_SERVICE_HOST: '127.0.0.1',
  KUBERNETES_SERVICE_PORT: '1',
  LINGER_SERVICE_ACCOUNT_DIR: folder,
};
Object.assign(process.env, pod);
await import('./isolate.ts?in-a-pod');

test("a test cannot reach the cluster of the suite's own Pod", async () => {
  expect((await linger(['scan'], { env: pod })).stderr).toContain('Cannot reach https://127.0.0.1:1');
  expect((await linger(['scan'])).stderr).toContain('There is no kubeconfig');
  expect(Object.keys(process.env).filter((name) => name in pod)).toEqual(['LINGER_SERVICE_ACCOUNT_DIR']);
  expect(process.env.LINGER_SERVICE_ACCOUNT_DIR).not.toBe(folder);
});
