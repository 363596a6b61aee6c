import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { announce, findProgram, isProgram, root, SetupError, succeeds } from './programs.js';

const NAMES = ['chromium', 'google-chrome', 'google-chrome-stable', 'chromium-browser', 'microsoft-edge'];
const PLACES = [
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  'C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe',
  'C:\\Program Files (x86)\\Microsoft\\Edge\\Application\\msedge.exe',
];

/** LINGER_BROWSER, else an installed Chrome or Chromium, else the one that Playwright downloaded. */
export function findBrowser() {
  if (process.env.LINGER_BROWSER) return process.env.LINGER_BROWSER;
  const installed = NAMES.map((name) => findProgram(name)).find(Boolean) ?? PLACES.find(isProgram);
  if (installed) return installed;
  const downloaded = createRequire(import.meta.url)('playwright-core').chromium.executablePath();
  return isProgram(downloaded) ? downloaded : undefined;
}

function installFromDebian() {
  // Ubuntu's package is a stub for a snap, and only root can install without a prompt.
  const isDebian =
    existsSync('/etc/os-release') && /^ID=debian$/m.test(readFileSync('/etc/os-release', 'utf8'));
  if (!isDebian || process.getuid?.() !== 0) return false;
  announce('Installing Chromium with apt-get');
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  succeeds('apt-get', ['update', '-q'], { env });
  return succeeds('apt-get', ['install', '-qy', '--no-install-recommends', 'chromium', 'fonts-liberation'], {
    env,
  });
}

function installFromPlaywright() {
  announce('Downloading Chromium with Playwright');
  return succeeds('node', [
    join(root, 'node_modules/playwright-core/cli.js'),
    'install',
    '--no-shell',
    'chromium',
  ]);
}

export function ensureBrowser() {
  if (findBrowser() || installFromDebian() || installFromPlaywright()) return;
  throw new SetupError(
    'The editor tests need Chrome or Chromium. Install one (`sudo apt install chromium`, or from https://www.google.com/chrome), or set LINGER_BROWSER to its path.',
  );
}
