import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from 'vitest';

/** A scratch folder for the calling file, and a way to write text, bytes or JSON into it. */
export function useFiles() {
  const folder = mkdtempSync(join(tmpdir(), 'linger-kube-'));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  let count = 0;

  function write(name: string, content: unknown, mode = 0o600): string {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    const plain = typeof content === 'string' || Buffer.isBuffer(content);
    writeFileSync(path, plain ? content : JSON.stringify(content), { mode });
    return path;
  }

  /** A user who logs in with fixtures/plugin.js, and what each run of it was told. */
  function plugin(statuses: unknown[], more: object = {}) {
    const log = join(folder, `plugin-${++count}.log`);
    const exec = {
      apiVersion: 'client.authentication.k8s.io/v1',
      interactiveMode: 'Never',
      command: process.execPath,
      args: [join(import.meta.dirname, 'fixtures', 'plugin.js'), JSON.stringify(statuses)],
      env: [{ name: 'LOG', value: log }],
      ...more,
    };
    const runs = () =>
      (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : []).map((line) => JSON.parse(line));
    return { user: { exec }, runs };
  }

  return { folder, write, plugin };
}

/** A kubeconfig with one context. */
export function config(cluster: object, user: object, name = 'one') {
  return {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    clusters: [{ name, cluster }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name } }],
  };
}
