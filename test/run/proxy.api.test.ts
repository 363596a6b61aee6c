// The proxy of `linger run`, between real clients and the real API server.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:https';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { certificate } from '../kube/certificate.ts';
import { linger } from '../lab/cli.ts';
import { useCluster } from '../lab/cluster.ts';
import { kubeconfigText } from '../lab/control-plane.ts';
import { startFaultProxy } from '../lab/fault-proxy.ts';
import { open, send } from '../lab/http.ts';
import { OPERATOR, startPuppet } from './puppet.ts';

const cluster = useCluster({ audit: false });
const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
const POD_PATH = '/api/v1/namespaces/default/pods/shell';

async function front() {
  const proxy = await startFaultProxy(cluster);
  onTestFinished(() => proxy.stop());
  return proxy;
}

/** Resolves with the status, and with the socket if the protocol was switched. */
function upgrade({ server, ca, token }, path) {
  const headers = {
    authorization: `Bearer ${token}`,
    connection: 'Upgrade',
    upgrade: 'SPDY/3.1',
    'x-stream-protocol-version': ['v4.channel.k8s.io', 'channel.k8s.io'],
  };
  return new Promise((resolve, reject) =>
    request(server + path, { method: 'POST', ca, headers, agent: false })
      .on('upgrade', ({ statusCode, headers }, socket) => resolve({ statusCode, headers, socket }))
      .on('response', ({ statusCode }) => resolve({ statusCode }))
      .on('error', reject)
      .end(),
  );
}

// A kubelet's stand-in, which switches protocols and then echoes.
beforeAll(async () => {
  const kubelet = createServer(certificate('kubelet')).on('upgrade', ({ headersDistinct }, socket) => {
    const offered = headersDistinct['x-stream-protocol-version'];
    const head = ['Connection: Upgrade', 'Upgrade: SPDY/3.1', `X-Stream-Protocol-Version: ${offered[0]}`];
    socket.on('error', () => {}).write(`HTTP/1.1 101 Switching Protocols\r\n${head.join('\r\n')}\r\n\r\n`);
    socket.pipe(socket);
  });
  await once(kubelet.listen(0, '127.0.0.1'), 'listening');
  const status = {
    addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
    daemonEndpoints: { kubeletEndpoint: { Port: kubelet.address().port } },
  };
  await cluster.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'worker' }, status });
  const spec = { nodeName: 'worker', containers: [{ name: 'main', image: 'example.com/shell' }] };
  await cluster.create({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'shell' }, spec });
  return () => kubelet.close().closeAllConnections();
});

test("only this run's token is taken, and the cluster is not contacted before that", async () => {
  const proxy = await front();
  const run = await startPuppet(cluster, [], { kubeconfig: proxy.kubeconfig });
  for (const token of ['', cluster.token, run.endpoint.token.replace(/.$/, 'x')]) {
    expect((await send(run.endpoint, 'GET', '/version', { token })).status).toBe(401);
    expect(await upgrade({ ...run.endpoint, token }, `${POD_PATH}/portforward`)).toEqual({ statusCode: 401 });
  }
  expect(proxy.connections).toBe(0);
  expect((await send(run.endpoint, 'GET', '/version')).status).toBe(200);
  expect(proxy.requests[0].headers).toMatchObject({
    authorization: `Bearer ${cluster.token}`,
    'user-agent': 'lab',
  });
  await run.end();
  await expect(send(run.endpoint, 'GET', '/version')).rejects.toThrow();
});

test('a watch opens before its first event, streams the same bytes, and ends with its client', async () => {
  const proxy = await front();
  const run = await startPuppet(cluster, [], { kubeconfig: proxy.kubeconfig });
  const path = '/api/v1/namespaces/default/configmaps?watch=1&resourceVersion=0&labelSelector=streamed';
  const headers = { accept: 'application/vnd.kubernetes.protobuf' };
  const watches = await Promise.all([run.endpoint, cluster].map((to) => open(to, 'GET', path, { headers })));
  const received = watches.map((watch) => {
    const chunks = [];
    watch.on('data', (chunk) => chunks.push(chunk)).on('error', () => {});
    return () => Buffer.concat(chunks).toString('latin1');
  });
  await cluster.create({
    ...CONFIG_MAP,
    metadata: { name: 'streamed', labels: { streamed: 'yes' } },
    data: { z: 'end' },
  });
  await expect.poll(() => received.every((text) => text().includes('end'))).toBe(true);
  expect(received[0]()).toBe(received[1]());
  expect(watches[0].headers['content-type']).toBe(watches[1].headers['content-type']);
  for (const watch of watches) watch.destroy();
  await expect
    .poll(() => proxy.seen('watch', ({ query }) => query.has('labelSelector')))
    .toMatchObject([{ open: false }]);
});

test('exec and port-forward switch protocols, and a refusal of one is passed on', async () => {
  const run = await startPuppet(cluster);
  for (const path of ['exec?command=sh&stdout=true', 'portforward']) {
    const { statusCode, headers, socket } = await upgrade(run.endpoint, `${POD_PATH}/${path}`);
    expect([statusCode, headers['x-stream-protocol-version']]).toEqual([101, 'v4.channel.k8s.io']);
    const bytes = Buffer.from([0, 128, 255, 13, 10]);
    socket.write(bytes);
    expect(await once(socket, 'data')).toEqual([bytes]);
    socket.destroy();
  }
  expect(await upgrade(run.endpoint, `${POD_PATH}-missing/portforward`)).toEqual({ statusCode: 404 });
});

test('a refused upgrade leaves no connection open', async () => {
  const identity = certificate('server');
  let connection;
  const server = createServer(identity).on('upgrade', (_request, socket) => {
    connection = socket.on('error', () => {}).resume();
    socket.write('HTTP/1.1 403 Forbidden\r\nContent-Length: 2\r\n\r\nno');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const kubeconfig = join(cluster.folder, 'refusing.kubeconfig');
  const address = `https://127.0.0.1:${server.address().port}`;
  writeFileSync(kubeconfig, kubeconfigText({ server: address, ca: identity.cert, token: 'any' }, 'me'));
  const run = await startPuppet(cluster, ['--request-timeout=1s'], { kubeconfig });
  expect(await upgrade(run.endpoint, `${POD_PATH}/exec`)).toEqual({ statusCode: 403 });
  await expect.poll(() => connection.readableEnded || connection.destroyed).toBe(true);
});

test('the command has the rights of --as, and cannot trade them for others', async () => {
  const whoAmI = async (run, ...flags) => {
    const { stdout, stderr } = await run.api.kubectl(['get', 'configmaps', ...flags]);
    return stdout + stderr;
  };
  const run = await startPuppet(cluster, ['--as', 'robot']);
  expect(await whoAmI(run)).toContain('User "robot" cannot list');
  expect(await whoAmI(run, '--as=admin', '--as-group=system:masters')).toContain('this run already does');
  const asAdmin = await startPuppet(cluster);
  expect(await whoAmI(asAdmin, '--as=a', '--as-group=b', '--as-group=system:masters')).not.toContain(
    'cannot list',
  );
});

test('a token that has been replaced is read again, and the command sees no 401', async () => {
  const [tokenFile, kubeconfig] = ['token', 'renewed.kubeconfig'].map((name) => join(cluster.folder, name));
  const config = JSON.parse(readFileSync(cluster.kubeconfig, 'utf8'));
  const script = `read -r token < "$0"; echo ${cluster.token} > "$0"
    printf '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"%s"}}' "$token"`;
  config.users[0].user = {
    exec: {
      apiVersion: 'client.authentication.k8s.io/v1',
      command: 'sh',
      args: ['-c', script, tokenFile],
      interactiveMode: 'Never',
    },
  };
  writeFileSync(kubeconfig, JSON.stringify(config));
  writeFileSync(tokenFile, 'expired\n');
  const run = await startPuppet(cluster, [], { kubeconfig });
  expect((await send(run.endpoint, 'GET', '/api/v1/namespaces/default')).status).toBe(200);
});

test('while the cluster is down the command gets the reason, and afterwards its writes are recorded', async () => {
  const proxy = await front();
  const run = await startPuppet(cluster, [], { kubeconfig: proxy.kubeconfig });
  proxy.down();
  const { status, body } = await send(run.endpoint, 'GET', '/version');
  expect([status, body.message]).toEqual([
    503,
    expect.stringContaining(`linger run: Cannot reach ${proxy.server}`),
  ]);
  await run.waitForStderr('linger: Cannot reach');
  proxy.restore();
  await run.api.create({ ...CONFIG_MAP, metadata: { name: 'later' } }, OPERATOR);
  expect((await run.end()).rows('later')).toMatchObject([{ type: 'created', detail: { verb: 'create' } }]);
});

test('a run that ends while the cluster is down is no all-clear, nor is its recording', async () => {
  const proxy = await front();
  const run = await startPuppet(cluster, [], { kubeconfig: proxy.kubeconfig });
  await run.api.create({ ...CONFIG_MAP, metadata: { name: 'earlier' } }, OPERATOR);
  await run.waitForStderr('Recording');
  proxy.down();
  const { code, stderr } = await run.end();
  expect([code, stderr]).toEqual([2, expect.stringMatching(/No warning so far[^]*ends with a gap/)]);
  expect((await linger(['history', run.file])).code).toBe(2);
});

test('with no kubeconfig, a request gets that reason, and the run is no success', async () => {
  const { code, stderr } = await linger(['run', '--', 'sh', '-c', 'kubectl get --raw /version; true']);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/ServiceUnavailable.*There is no kubeconfig/)]);
});

test('a command that only reads is done before Linger has listed the cluster, and succeeds', async () => {
  const result = await linger(['run', '--', 'kubectl', 'get', '--raw', '/version'], {
    kubeconfig: cluster.kubeconfig,
  });
  expect(result).toMatchObject({ code: 0, stderr: expect.stringContaining('sent no write') });
});

test('a request past the limit is refused', async () => {
  const run = await startPuppet(cluster);
  const { status, body } = await send(run.endpoint, 'POST', '/version', { body: 'x'.repeat(65 << 20) });
  expect([status, body.message]).toEqual([400, expect.stringContaining('more than 64 MB')]);
});
