import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';

const root = join(import.meta.dirname, '../..');
const matches = (path, pattern) =>
  [...readFileSync(join(root, path), 'utf8').matchAll(pattern)].map(([, id]) => id);

test('the manual has one entry for each rule, and no other', () => {
  const ids = globSync('src/**/*.ts', { cwd: root }).flatMap((path) =>
    matches(path, /(?:rule: (?:\w+ \? )?|(?:RULE|rule) = |inUse\(hold, )'([a-z-]+)'/g),
  );
  expect(matches('docs/rules.md', /^### (.*)/gm).sort()).toEqual([...new Set(ids)].sort());
});
