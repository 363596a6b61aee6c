// kubectl is the oracle: both call a server that answers with who it saw, and the answers must be the same.
import { once } from 'node:events';
import http from 'node:http';
import { createSecureServer } from 'node:http2';
import net from 'node:net';
import { delimiter, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { connect } from '../../src/kube/client.ts';
import { useCluster } from '../lab/cluster.ts';
import { freePorts, run } from '../lab/processes.ts';
import { certificate } from './certificate.ts';
import { config, useFiles } from './configs.ts';

const { folder, write, plugin } = useFiles();
const base64 = (text: string) => Buffer.from(text).toString('base64');
const own = certificate('witness.test');
const alice = certificate('alice');

async function listen(server: net.Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterAll(() => void server.close());
  return server.address().port;
}

let compressed = false;
function witness(request, response) {
  const seen = {
    path: request.url.split('?')[0],
    certificate: request.socket.getPeerCertificate?.().subject?.CN,
  };
  for (let i = 0; i < request.rawHeaders.length; i += 2) {
    const name = request.rawHeaders[i].toLowerCase();
    if (/^(authorization|impersonate)/.test(name)) (seen[name] ??= []).push(request.rawHeaders[i + 1]);
  }
  const gzip = (compressed = request.headers['accept-encoding'] === 'gzip');
  response.writeHead(200, {
    'content-type': 'application/json',
    ...(gzip && { 'content-encoding': 'gzip' }),
  });
  response.end(gzip ? gzipSync(JSON.stringify(seen)) : JSON.stringify(seen));
}

const port = await listen(
  createSecureServer({ ...own, allowHTTP1: true, requestCert: true, rejectUnauthorized: false }, witness),
);
const plainPort = await listen(http.createServer(witness));
const server = `https://127.0.0.1:${port}`;
const trusted = { server, 'certificate-authority-data': base64(own.cert) };
const withToken = (token: string, name = 'one') => config(trusted, { token }, name);
const bearer = (token: string) => ({ authorization: [`Bearer ${token}`] });

/** Both proxies lead to the witness, whatever they are asked for. */
const tunnels: string[] = [];
function tunnel(socket: net.Socket, asked: string, reply: string | Buffer) {
  tunnels.push(asked);
  socket.write(reply);
  const peer = net.connect(port, '127.0.0.1').on('error', () => socket.destroy());
  socket
    .on('error', () => peer.destroy())
    .pipe(peer)
    .pipe(socket);
}
const proxyPort = await listen(
  http.createServer().on('connect', ({ url, headers }, socket) => {
    tunnel(socket, `${url} ${headers['proxy-authorization'] ?? ''}`.trim(), 'HTTP/1.1 200 OK\r\n\r\n');
  }),
);
const socksPort = await listen(
  net.createServer(async (socket) => {
    await once(socket, 'data');
    socket.write(Buffer.of(5, 0));
    const [asked] = await once(socket, 'data');
    tunnel(socket, asked.subarray(5, -2).toString(), Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
  }),
);

beforeEach(() => {
  for (const name of ['https_proxy', 'http_proxy', 'no_proxy'])
    vi.stubEnv(name, '').stubEnv(name.toUpperCase(), '');
  vi.stubEnv('KUBERC', 'off');
  tunnels.length = 0;
});
afterEach(() => void vi.unstubAllEnvs());

/** Each file goes in a folder of its own; undefined is one that is missing. */
let files = 0;
function setFiles(...contents: unknown[]): string[] {
  const paths = contents.map((content) =>
    content === undefined ? join(folder, 'missing') : write(`${++files}/config`, content),
  );
  vi.stubEnv('KUBECONFIG', paths.join(delimiter));
  return paths;
}

const kubectl = () => run('kubectl', [`--cache-dir=${join(folder, 'cache')}`, 'get', '--raw', '/who']);

function open() {
  const client = connect({});
  onTestFinished(() => client.close());
  return client;
}

const ask = async () => (await open().request({ path: '/who' })).body;

async function expectBoth(seen: object) {
  const { stdout, stderr } = await kubectl();
  expect(stdout && JSON.parse(stdout), stderr).toEqual({ path: '/who', ...seen });
  expect(await ask()).toEqual({ path: '/who', ...seen });
}

describe('merging', () => {
  const { 'current-context': current, ...headless } = withToken('a');
  const broken = { ...withToken('a'), clusters: [{ name: 'bad', cluster: {} }, ...headless.clusters] };
  test.each([
    ['the same name in two files', [withToken('a'), withToken('b')]],
    ['current-context in two files', [withToken('a'), withToken('b', 'two')]],
    ['current-context in a later file only', [headless, { 'current-context': current }]],
    ['an empty current-context first', [{ 'current-context': '' }, withToken('a')]],
    ['entries that are not merged field by field', [withToken('a'), config(trusted, { as: 'someone' })]],
    ['a missing, an empty and a comment file', [undefined, '', '# none\n', withToken('a')]],
    ['a broken entry', [broken]],
    ['sections that are null', ['clusters: null\nusers: ~\ncontexts:\n', withToken('a')]],
  ])('%s', async (_name, contents) => {
    setFiles(...contents);
    await expectBoth(bearer('a'));
  });

  test('one file listed twice, and empty places in the list', async () => {
    const [path] = setFiles(withToken('a'));
    vi.stubEnv('KUBECONFIG', ['', path, '', path].join(delimiter));
    await expectBoth(bearer('a'));
  });

  test('paths are relative to the file that holds the entry', async () => {
    const { clusters, users, ...rest } = config(
      { server, 'certificate-authority': 'ca' },
      { 'client-certificate': 'tls/cert', 'client-key': 'tls/key' },
    );
    setFiles(rest, { clusters }, { users });
    write(`${files - 1}/ca`, own.cert);
    write(`${files}/tls/cert`, alice.cert);
    write(`${files}/tls/key`, alice.key);
    await expectBoth({ certificate: 'alice' });
  });
});

describe('encodings', () => {
  const text = stringify(withToken('a', 'żółw'), { lineWidth: 0 });
  const utf16 = () => Buffer.from(`\ufeff${text}`, 'utf16le');
  test.each([
    ['a UTF-8 mark and CRLF', `\ufeff${text.replaceAll('\n', '\r\n')}`],
    ['CR alone', text.replaceAll('\n', '\r')],
    ['UTF-16 LE', utf16()],
    ['UTF-16 BE', utf16().swap16()],
    ['JSON with tabs', JSON.stringify(withToken('a'), null, '\t')],
    ['a repeated key', `current-context: other\n${text}`],
    ['a second document', `---\n${text}---\ncurrent-context: other\n`],
    ['an anchor and a merge key', `base: &base { token: a }\n${text.replace('token: a', '<<: *base')}`],
  ])('%s', async (_name, content) => {
    setFiles(content);
    await expectBoth(bearer('a'));
  });
});

describe('clusters and users', () => {
  const tokenFile = write('token', 'filed\n');
  const certified = { 'client-certificate-data': base64(alice.cert), 'client-key-data': base64(alice.key) };
  const idToken = `e30.${Buffer.from('{"exp":9999999999}').toString('base64url')}.x`;
  const oidc = { name: 'oidc', config: { 'idp-issuer-url': server, 'client-id': 'c', 'id-token': idToken } };
  const impersonation = {
    as: 'zoë',
    'as-uid': '7',
    'as-groups': ['a', 'b, c'],
    'as-user-extra': { 'x.io/scope': ['1', '2'] },
  };
  test.each([
    ['tokenFile', trusted, { tokenFile: '../token' }, bearer('filed')],
    ['tokenFile beside a token', trusted, { tokenFile, token: 'a' }, bearer('filed')],
    [
      'a password',
      trusted,
      { username: 'u', password: 'p:ż' },
      { authorization: [`Basic ${base64('u:p:ż')}`] },
    ],
    [
      'a client certificate and a token',
      trusted,
      { ...certified, token: 'a' },
      { certificate: 'alice', ...bearer('a') },
    ],
    ['the oidc provider', trusted, { 'auth-provider': oidc }, bearer(idToken)],
    ['a token before a plugin', trusted, { ...plugin(['fail']).user, token: 'a' }, bearer('a')],
    [
      'a certificate before a plugin',
      trusted,
      { ...plugin(['fail']).user, ...certified },
      { certificate: 'alice' },
    ],
    ['a plugin that reads its input', trusted, plugin([{ token: 'a' }]).user, bearer('a')],
    [
      'a certificate from a plugin',
      trusted,
      plugin([{ clientCertificateData: alice.cert, clientKeyData: alice.key }]).user,
      { certificate: 'alice' },
    ],
    ['insecure-skip-tls-verify', { server, 'insecure-skip-tls-verify': true }, { token: 'a' }, bearer('a')],
    ['tls-server-name', { ...trusted, 'tls-server-name': 'witness.test' }, { token: 'a' }, bearer('a')],
    ['a trailing slash', { ...trusted, server: `${server}/` }, { token: 'a' }, bearer('a')],
    ['plain HTTP, which gets no token', { server: `http://127.0.0.1:${plainPort}` }, { token: 'a' }, {}],
    ['no scheme', { server: `127.0.0.1:${plainPort}` }, {}, {}],
    [
      'impersonation',
      trusted,
      { token: 'a', ...impersonation },
      {
        ...bearer('a'),
        'impersonate-user': [Buffer.from('zoë').toString('latin1')],
        'impersonate-uid': ['7'],
        'impersonate-group': ['a', 'b, c'],
        'impersonate-extra-x.io%2fscope': ['1', '2'],
      },
    ],
  ])('%s', async (_name, cluster, user, seen) => {
    setFiles(config(cluster, user));
    await expectBoth(seen);
  });

  test('a path prefix is kept', async () => {
    setFiles(config({ ...trusted, server: `${server}/k8s/c-1/` }, {}));
    expect(await ask()).toEqual({ path: '/k8s/c-1/who' });
  });

  test('a plugin beside the kubeconfig is told the same about the cluster', async () => {
    const { user, runs } = plugin([{ token: 'a' }], { command: './login', provideClusterInfo: true });
    const extension = { audience: 'x', retries: 3, fast: true };
    setFiles(
      config({ ...trusted, extensions: [{ name: 'client.authentication.k8s.io/exec', extension }] }, user),
    );
    write(`${files}/login`, `#!/bin/sh\nexec "${process.execPath}" "$@"\n`, 0o700);
    await expectBoth(bearer('a'));
    expect(runs()).toEqual([runs()[0], runs()[0]]);
  });

  test.each([
    [
      'another authority',
      { server, 'certificate-authority-data': base64(alice.cert) },
      {},
      /certificate of .* is not trusted/,
    ],
    ['no authority', { server }, {}, /is not trusted/],
    ['another name', { ...trusted, 'tls-server-name': 'other.test' }, {}, /is not trusted.*other\.test/],
    ['an authority and insecure', { ...trusted, 'insecure-skip-tls-verify': true }, {}, /Remove one/],
    ['a missing file', trusted, { tokenFile: 'none' }, /Cannot read a file.*none/],
    [
      "another's key",
      trusted,
      { ...certified, 'client-key-data': base64(own.key) },
      /certificate or key.*cannot be used/,
    ],
    ['a line break in the token', trusted, { token: 'hunter2\nx' }, /line break/],
    ['TLS to a plain port', { server: `https://127.0.0.1:${plainPort}` }, {}, /TLS with .* failed/],
    [
      'a missing plugin',
      trusted,
      plugin([], { command: 'no-such-plugin', installHint: 'Get it\nhere.' }).user,
      /not found.* Get it here\./,
    ],
    ['a failing plugin', trusted, plugin(['fail']).user, /exit code 3.*The session has expired/],
    ['a garbled plugin', trusted, plugin(['garble']).user, /printed no token/],
    ['the gcp provider', trusted, { 'auth-provider': { name: 'gcp' } }, /gke-gcloud-auth-plugin/],
  ])('both refuse %s', async (_name, cluster, user, message) => {
    setFiles(config(cluster, { ...(Object.keys(user).length === 0 && { token: 'hunter2' }), ...user }));
    expect((await kubectl()).code).toBe(1);
    await expect(ask()).rejects.toThrow(message);
    await expect(ask()).rejects.not.toThrow('hunter2');
  });

  test('a closed port is unreachable', async () => {
    setFiles(config({ server: `https://127.0.0.1:${(await freePorts(1))[0]}` }, {}));
    await expect(ask()).rejects.toMatchObject({
      problem: 'unreachable',
      message: expect.stringMatching(/ECONNREFUSED.*running/),
    });
  });
});

describe('proxies', () => {
  const proxy = `127.0.0.1:${proxyPort}`;
  const named = { ...trusted, server: 'https://witness.test' };
  test.each([
    [
      'proxy-url with a password',
      { ...named, 'proxy-url': `http://u:p%40@${proxy}` },
      {},
      `witness.test:443 Basic ${base64('u:p@')}`,
    ],
    [
      'proxy-url with SOCKS',
      { ...named, 'proxy-url': `socks5://127.0.0.1:${socksPort}` },
      {},
      'witness.test',
    ],
    [
      'proxy-url in spite of NO_PROXY',
      { ...trusted, 'proxy-url': `http://${proxy}` },
      { NO_PROXY: '*' },
      `127.0.0.1:${port}`,
    ],
    ['HTTPS_PROXY', named, { HTTPS_PROXY: `http://${proxy}` }, 'witness.test:443'],
    ['https_proxy with no scheme', named, { https_proxy: proxy }, 'witness.test:443'],
    [
      'a NO_PROXY that does not match',
      named,
      { HTTPS_PROXY: proxy, NO_PROXY: 'ness.test,.witness.test,witness.test:1' },
      'witness.test:443',
    ],
    ['loopback, which is never proxied', trusted, { HTTPS_PROXY: proxy }, undefined],
  ])('%s', async (_name, cluster, env, asked) => {
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    setFiles(config(cluster, { token: 'a' }));
    await expectBoth(bearer('a'));
    expect(tunnels).toEqual(asked ? [asked, asked] : []);
  });
});

test('a distant server is asked for gzip, unless the kubeconfig says not to', async () => {
  for (const disabled of [false, true]) {
    const cluster = {
      ...trusted,
      server: 'https://witness.test',
      'proxy-url': `http://127.0.0.1:${proxyPort}`,
    };
    setFiles(config({ ...cluster, 'disable-compression': disabled }, { token: 'a' }));
    expect(await ask()).toEqual({ path: '/who', ...bearer('a') });
    expect(compressed).toBe(!disabled);
  }
});

describe('on the real API server', () => {
  const bob = certificate('bob');
  const cluster = useCluster({
    audit: false,
    apiServerFlags: [`--client-ca-file=${write('clients', alice.cert + bob.cert)}`],
  });
  const real = (user: object) =>
    config({ server: cluster.server, 'certificate-authority': cluster.caFile }, user);
  const path = '/api/v1/namespaces/default';
  const outcome = (client) =>
    client.request({ path }).then(
      ({ status }) => status,
      ({ message }) => message,
    );
  const fifty = async (client) =>
    new Set(await Promise.all(Array.from({ length: 50 }, () => outcome(client))));

  test('a client certificate and impersonation name the user', async () => {
    setFiles(real({ 'client-certificate-data': base64(alice.cert), 'client-key-data': base64(alice.key) }));
    expect(await outcome(open())).toMatch('User "alice" cannot get');
    setFiles(real({ token: cluster.token, as: 'zoë' }));
    expect(await outcome(open())).toMatch('User "zoë" cannot get');
    setFiles(real({ token: cluster.token, as: 'zoë', 'as-groups': ['x', 'system:masters'] }));
    expect(await outcome(open())).toBe(200);
  });

  test.each([
    ['a good token runs the plugin once', ['good'], 1, 200],
    ['a stale token runs it once more', ['stale', 'good'], 2, 200],
    [
      'tokens that never work stop at two runs',
      ['bad', 'worse', 'worst'],
      2,
      expect.stringContaining('(401). Log in again'),
    ],
  ])('for 50 requests at once, %s', async (_name, tokens, count, result) => {
    const { user, runs } = plugin(
      tokens.map((token) => ({ token: token === 'good' ? cluster.token : token })),
    );
    setFiles(real(user));
    const client = open();
    expect(runs()).toHaveLength(0);
    expect([...(await fifty(client)), ...(await fifty(client))]).toEqual([result, result]);
    expect(runs()).toHaveLength(count);
  });

  test("a plugin's new certificate gets a new connection", async () => {
    const statuses = [certificate('stranger'), bob].map(({ cert, key }) => ({
      clientCertificateData: cert,
      clientKeyData: key,
    }));
    setFiles(real(plugin(statuses).user));
    expect(await outcome(open())).toMatch('User "bob" cannot get');
  });

  test('a 401 takes up a new token from its file or the kubeconfig', async () => {
    setFiles(real({ tokenFile: write('rotating', 'old') }));
    const filed = open();
    setFiles(real({ token: 'old' }));
    const inline = open();
    expect([await outcome(filed), await outcome(inline)]).toEqual(
      Array(2).fill(expect.stringContaining('401')),
    );
    write('rotating', cluster.token);
    write(`${files}/config`, real({ token: cluster.token }));
    expect([await outcome(filed), await outcome(inline)]).toEqual([200, 200]);
  });

  test('neither the address nor the token of another server is taken up', async () => {
    setFiles(real({ token: 'old' }));
    const client = open();
    write(`${files}/config`, withToken(cluster.token));
    expect(await outcome(client)).toMatch('401');
  });
});
