// Bundles each runtime into dist/. `node scripts/build.js [NAME...]` builds only the named bundles.
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { noticesFor } from './notices.js';

const outdir = process.env.LINGER_DIST ?? 'dist';
const debug = Boolean(process.env.LINGER_DEBUG_BUILD);
const node = (entry, name) => ({
  entryPoints: [entry],
  outfile: `${outdir}/${name}.cjs`,
  platform: 'node',
  target: 'node22',
  external: ['vscode'],
  // Code finds its sibling files through import.meta, which CommonJS lacks.
  define: { 'import.meta.dirname': '__dirname', 'import.meta.filename': '__filename' },
});
const bundles = {
  extension: node('src/extension.ts', 'extension'),
  // Apart from the extension, whose activation would otherwise have to parse the protocol library.
  'language-client': node('src/editor/language/client.ts', 'language-client'),
  engine: node('src/engine/main.ts', 'engine'),
  language: node('src/language/main.ts', 'language'),
  commands: node('src/cli/main.ts', 'commands'),
  // The launcher must parse on a Node that is too old for the rest.
  cli: {
    entryPoints: ['src/cli/launch.ts'],
    outfile: `${outdir}/cli.js`,
    platform: 'node',
    format: 'esm',
    target: 'node14',
  },
  webview: {
    entryPoints: ['src/webview/main.tsx'],
    outfile: `${outdir}/webview.js`,
    target: 'es2022',
    loader: { '.ttf': 'file' },
  },
};

const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(bundles);
mkdirSync(outdir, { recursive: true });
const results = await Promise.all(
  wanted.map((name) =>
    build({
      bundle: true,
      // Names stay, for stack traces. `keepNames` would do that too, but slows every closure.
      minifySyntax: !debug,
      minifyWhitespace: !debug,
      sourcemap: debug && 'inline',
      metafile: true,
      logLevel: 'warning',
      ...bundles[name],
    }),
  ),
).catch((error) => {
  // esbuild has already printed its own errors.
  if (!error.errors) throw error;
  process.exit(1);
});
const grammars = ['tree-sitter.wasm', 'tree-sitter-go.wasm'];
const grammarFolder = 'node_modules/@vscode/tree-sitter-wasm/wasm';
for (const file of grammars) copyFileSync(`${grammarFolder}/${file}`, `${outdir}/${file}`);

if (Object.keys(bundles).every((name) => wanted.includes(name))) {
  const bundled = results
    .flatMap(({ metafile }) => Object.values(metafile.outputs))
    .flatMap(({ inputs }) => Object.keys(inputs));
  writeFileSync(`${outdir}/THIRD-PARTY-NOTICES.txt`, noticesFor([...bundled, `${grammarFolder}/`]));
}
