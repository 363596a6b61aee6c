import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';

test('a bundle loads the parser from the files beside it, and says so when they are gone', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'linger go #'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const outfile = join(folder, 'parser.cjs');
  await build({
    stdin: {
      contents: `import { loadGoParser } from './src/lint/go/parser.ts';
        loadGoParser().then((go) => go.parse('package a').children[0].type, (error) => error.message).then(console.log);`,
      resolveDir: process.cwd(),
    },
    outfile,
    bundle: true,
    minify: true,
    keepNames: true,
    platform: 'node',
    define: { 'import.meta.dirname': '__dirname', 'import.meta.filename': '__filename' },
  });
  const run = () => execFileSync(process.execPath, [outfile], { encoding: 'utf8' }).trim();
  expect(run()).toMatch(/^Cannot load the Go parser \(.+\)\. Reinstall Linger\.$/);
  for (const file of ['tree-sitter.wasm', 'tree-sitter-go.wasm'])
    copyFileSync(join('node_modules/@vscode/tree-sitter-wasm/wasm', file), join(folder, file));
  expect(run()).toBe('package_clause');
});
