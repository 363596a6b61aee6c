import { existsSync, globSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { RULES } from '../../src/rules/list.ts';
import { RULE_GROUPS } from '../../src/rules/rule.ts';

const root = join(import.meta.dirname, '../..');
const read = (path) => readFileSync(join(root, path), 'utf8');
const ruleFiles = globSync('src/rules/{causes,warnings,lint}/**/*.ts', { cwd: root });
const fileOf = (id) => ruleFiles.find((path) => basename(path) === `${id}.ts`);

test('each rule has one file, named for its id, and each such file is in the list', () => {
  expect(ruleFiles.map((path) => basename(path, '.ts')).sort()).toEqual(RULES.map(({ id }) => id).sort());
});

test('no other file of the rules or the warning tracker spells out a rule id', () => {
  const sources = globSync('src/{rules,watch}/**/*.ts', { cwd: root }).map((path) => [path, read(path)]);
  for (const { id } of RULES)
    expect(sources.filter(([, text]) => text.includes(`'${id}'`)).map(([path]) => path)).toEqual([
      fileOf(id),
    ]);
});

test('each rule has a table test', () => {
  const untested = RULES.filter(({ id }) => {
    const path = `test/rules/${basename(dirname(fileOf(id)))}/${id}.test.ts`;
    return !existsSync(join(root, path)) || !read(path).includes(`ruleTable('${id}'`);
  });
  expect(untested.map(({ id }) => id)).toEqual([]);
});

// The introductions are written in the manual. To update the entries: npx vitest run test/rules/list.test.ts -u
test('the entries of the manual are those of the rules', async () => {
  const [head, ...sections] = read('docs/rules.md').split(/^## /m);
  const generated = Object.entries(RULE_GROUPS).map(([group, title]) => {
    const written = sections.find((section) => section.startsWith(`${title}\n`)) ?? title;
    const entries = RULES.filter((rule) => rule.group === group).map(({ id, summary, explanation, fix }) =>
      [`### ${id}`, summary, ...explanation, `**What to do:** ${fix}`].join('\n\n'),
    );
    return [`## ${written.split(/^### /m)[0].trim()}`, ...entries].join('\n\n');
  });
  await expect(`${head}${generated.join('\n\n')}\n`).toMatchFileSnapshot(join(root, 'docs/rules.md'));
});
