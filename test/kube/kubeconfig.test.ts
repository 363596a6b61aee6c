import { renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { connect } from '../../src/kube/client.ts';
import { proxyFromEnvironment } from '../../src/kube/endpoint.ts';
import { loadKubeconfig, watchKubeconfig } from '../../src/kube/kubeconfig.ts';
import { config, useFiles } from './configs.ts';

const { folder, write } = useFiles();
const server = 'https://127.0.0.1:1';

test('lists contexts, and no credentials', () => {
  const path = write('config', config({ server }, { token: 'hunter2' }));
  expect(loadKubeconfig(path)).toEqual({
    files: [path],
    current: 'one',
    contexts: [{ name: 'one', server, namespace: 'default' }],
  });
});

test('names that look like numbers stay as they were typed', () => {
  const path = write('config', 'current-context: 010\ncontexts:\n- name: 010\n  context: { namespace: 1e3 }');
  expect(loadKubeconfig(path)).toMatchObject({
    current: '010',
    contexts: [{ name: '010', namespace: '1e3' }],
  });
});

test.each([
  ['broken YAML', 'users:\n- token: "hunter2\n- x: [', /line \d+ is not valid YAML/],
  ['an unknown alias', 'token: *hunter2', /not valid YAML/],
  ['other text', 'hunter2', /other than a kubeconfig/],
  ['UTF-16 with no mark', Buffer.from('token: hunter2', 'utf16le'), /UTF-16 with no byte order mark/],
  ['a manifest', 'kind: Pod', /kind is "Pod", not "Config"/],
  ['an empty file', '', /No current context.*Add a context/],
  [
    'an unknown context',
    { ...config({ server }, {}), 'current-context': 'gone' },
    /no context "gone".*one of: one/,
  ],
  ['a cluster with no server', config({ server: {} }, {}), /no cluster with a server address/],
  ['a bad address', config({ server: 'ftp://u:hunter2@x' }, {}), /is not a URL/],
  ['a bad proxy', config({ server, 'proxy-url': 'http://u:hunter2/x@x' }, {}), /proxy address/],
])('%s is refused by name, and quotes no secret', (_name, content, message) => {
  const open = () => connect({ kubeconfig: write('config', content) });
  expect(open).toThrow(
    expect.objectContaining({ problem: 'bad-kubeconfig', message: expect.stringMatching(message) }),
  );
  expect(open).not.toThrow('hunter2');
});

test('a missing file is no kubeconfig; a folder is a bad one', () => {
  expect(() => loadKubeconfig()).toThrow(expect.objectContaining({ problem: 'no-kubeconfig' }));
  expect(() => loadKubeconfig(folder)).toThrow(expect.objectContaining({ problem: 'bad-kubeconfig' }));
});

test('the fingerprint follows the address and the CA, not the name', () => {
  const of = (address: string, ca: string, name = 'one') =>
    connect({
      kubeconfig: write(
        'config',
        config({ server: address, 'certificate-authority-data': btoa(ca) }, {}, name),
      ),
    }).fingerprint;
  expect(of(`${server}/`, 'a\r\n', 'two')).toBe(of(server, 'a'));
  expect(new Set([of(server, 'a'), of(server, 'b'), of(`${server}2`, 'a')]).size).toBe(3);
});

test.each([
  ['api.example.com', 'other, EXAMPLE.com', false],
  ['example.com', 'example.com', false],
  ['example.com', '.example.com', true],
  ['api.example.com', '*.example.com', false],
  ['myexample.com', 'example.com', true],
  ['example.com', 'example.com:443', false],
  ['example.com:6443', 'example.com:443', true],
  ['example.com', '*', false],
  ['10.1.2.3', '10.0.0.0/8', false],
  ['11.1.2.3', '10.0.0.0/8,11.0.0.0/99,2.3', true],
  ['10.1.2.3:6443', '10.1.2.3', false],
  ['[fd00::1]', 'fd00::/8', false],
  ['[fd00::1]', '[fd00:0::1]:443', false],
  ['localhost', '', false],
  ['[::1]', '', false],
])('%s with NO_PROXY "%s" uses the proxy: %s', (host, NO_PROXY, used) => {
  const env = { HTTPS_PROXY: 'secure', HTTP_PROXY: 'plain', NO_PROXY };
  expect(proxyFromEnvironment(new URL(`https://${host}`), env)).toBe(used ? 'secure' : undefined);
});

describe('watching', () => {
  async function expectNoticed(path: string, edits: (() => unknown)[]) {
    const changed = vi.fn();
    onTestFinished(watchKubeconfig(path, changed));
    for (const [index, edit] of edits.entries()) {
      edit();
      await expect.poll(() => changed.mock.calls.length, { timeout: 30_000 }).toBe(index + 1);
    }
  }

  test('follows a file from before its folder exists, through replacement and deletion', async () => {
    const path = join(folder, 'a/b/config');
    await expectNoticed(path, [
      () => write('a/b/config', '1'),
      () => renameSync(write('a/b/new', '2'), path),
      () => write('a/b/config', '3'),
      () => rmSync(join(folder, 'a'), { recursive: true }),
      () => write('a/b/config', '4'),
    ]);
  });

  test('follows a link to its target', async () => {
    symlinkSync(write('real/config', '1'), join(folder, 'link'));
    await expectNoticed(join(folder, 'link'), [() => write('real/config', '2')]);
  });
});
