import { expect, test } from 'vitest';
import { linger } from '../lab/cli.ts';

function onNode(version, alsoRun = '') {
  const claim = `Object.defineProperty(process.versions, 'node', { value: '${version}' }); ${alsoRun}`;
  return linger(['--help'], {
    env: { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(claim)}` },
  });
}

test.each(['18.20.8', '20.20.2', '22.18.0'])('Node %s is refused in one line', async (version) => {
  expect(await onNode(version)).toMatchObject({
    code: 2,
    stdout: '',
    stderr: `linger needs Node.js 22.19 or newer, and this is ${version}. Get it from https://nodejs.org.\n`,
  });
});

test.each(['22.19.0', '24.0.0'])('Node %s runs it, with no runtime warning', async (version) => {
  const warn = `process.once('beforeExit', () => process.emitWarning('noise', 'ExperimentalWarning'))`;
  expect(await onNode(version, warn)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Usage: linger'),
    stderr: '',
  });
});
