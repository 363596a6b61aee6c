import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The folder of the package that a bundled file came from. */
const packageOf = (file) => /^(.*node_modules\/(?:@[^/]+\/)?[^/]+)\//.exec(file)?.[1];

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|copying|notice|thirdpartynotices)/i.test(file))
    .map((file) => readFileSync(join(folder, file), 'utf8').trim());
  // For what a package ships without its licence text.
  const extra = join('scripts/licences', `${name.replace('/', '+')}.txt`);
  if (existsSync(extra)) texts.push(readFileSync(extra, 'utf8').trim());
  if (texts.length === 0)
    throw new Error(`${name} is bundled but has no licence file. Put its text in ${extra}.`);
  return `${'='.repeat(80)}\n${name} ${version}${license ? ` (${license})` : ''}\n\n${texts.join('\n\n')}\n`;
}

/** The licences of every package that one of these files comes from. */
export function noticesFor(files) {
  const folders = new Set(files.map(packageOf).filter(Boolean));
  const notices = new Set([...folders].map(noticeOf));
  return ['Linger includes the following software.\n', ...[...notices].sort()].join('\n');
}
