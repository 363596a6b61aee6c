// Packs what is already built into linger.vsix. LINGER_DIST and LINGER_VSIX name other places.
import { cpSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createVSIX, listFiles, PackageManager } from '@vscode/vsce';
import { extensionPage } from './extension-page.js';

const MAX_BYTES = 3_000_000;
const packagePath = resolve(process.env.LINGER_VSIX ?? 'linger.vsix');

// vsce reads one folder, so a build that lives elsewhere is put together with the rest first.
const stage = mkdtempSync(join(tmpdir(), 'linger-package-'));
try {
  const files = await listFiles({ packageManager: PackageManager.None });
  for (const file of [...files.filter((path) => !path.startsWith('dist/')), '.vscodeignore']) {
    cpSync(file, join(stage, file));
  }
  cpSync(process.env.LINGER_DIST ?? 'dist', join(stage, 'dist'), { recursive: true });
  const readme = readFileSync('README.md', 'utf8');
  writeFileSync(join(stage, 'README.md'), extensionPage(readme));
  // vsce renames the licence.
  writeFileSync(join(stage, 'manual.md'), readme.replace('](LICENSE)', '](LICENSE.txt)'));
  const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
  const shipped = { ...manifest, scripts: undefined, devDependencies: undefined };
  writeFileSync(join(stage, 'package.json'), JSON.stringify(shipped, null, 2));
  await createVSIX({
    cwd: stage,
    packagePath,
    dependencies: false,
    allowMissingRepository: true,
    allowUnusedFilesPattern: true,
  });
} finally {
  rmSync(stage, { recursive: true, force: true });
}

const { size } = statSync(packagePath);
if (size > MAX_BYTES) throw new Error(`${packagePath} is ${size} bytes, over the limit of ${MAX_BYTES}.`);
