import { readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { expect, test } from 'vitest';
import { writeBackup } from '../../src/store/backups.ts';
import { privateFolder } from '../../src/store/home.ts';

const reason = { context: 'lab', server: 'https://lab', before: 'Delete' };

test('any name gives a new, portable file in the cluster’s folder', async () => {
  const object = { apiVersion: 'v1', kind: 'Role', metadata: { name: `..\\../a:b*${'é'.repeat(250)}` } };
  const paths = await Promise.all([1, 2].map(() => writeBackup('cluster', object, reason)));
  expect(new Set(paths).size).toBe(2);
  for (const path of paths) {
    expect(dirname(path)).toBe(privateFolder('backups', 'cluster'));
    expect(basename(path)).toMatch(/^[\w.-]{1,140}$/);
    expect(JSON.parse(readFileSync(path, 'utf8')).items).toEqual([object]);
  }
});

test('a Secret’s data is left out even if the caller had it', async () => {
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'key' },
    data: { key: 'aHVudGVyMg==' },
  };
  expect(readFileSync(await writeBackup('cluster', secret, reason), 'utf8')).not.toContain(secret.data.key);
});
