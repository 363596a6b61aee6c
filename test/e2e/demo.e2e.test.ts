import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { test } from 'vitest';
import { adopt, run, scratchFolder, waitFor } from '../lab/processes.ts';
import { launchBrowser, logIn, workbenchOf } from '../lab/workbench.ts';

function processes() {
  return execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,stat=,args='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => /(\d+) +(\d+) +(\S+) +(.*)/.exec(line))
    .filter((match) => !match[3].startsWith('Z'))
    .map(([, pid, parent, , args]) => ({ pid: Number(pid), parent: Number(parent), args }));
}

function descendants(pid, all = processes()) {
  return all
    .filter(({ parent }) => parent === pid)
    .flatMap((child) => [child, ...descendants(child.pid, all)]);
}

/** Starts the demo as a terminal would, in a process group of its own, and waits until it is ready. */
async function startDemo({ expect, onTestFinished }, args, env = {}) {
  const temp = scratchFolder('t');
  const child = spawn(process.execPath, [join(import.meta.dirname, '../lab/demo.ts'), ...args], {
    detached: true,
    env: { ...process.env, TMPDIR: temp, ...env },
  });
  onTestFinished(adopt(child.pid));
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  await waitFor('the demo', () => {
    if (child.exitCode !== null) throw new Error(output);
    return output.includes('Ctrl-C');
  });

  /** Returns the command lines of what was running, once all of it is gone, with the demo's files. */
  async function stop(signal) {
    const started = [...descendants(child.pid), ...processes().filter(({ args }) => args.includes(temp))];
    process.kill(-child.pid, signal);
    const [code] = await once(child, 'exit');
    await expect
      .poll(() => processes().filter(({ pid }) => started.some((other) => other.pid === pid)))
      .toEqual([]);
    expect(readdirSync(temp).filter((name) => name.startsWith('linger-'))).toEqual([]);
    return { code, started: started.map(({ args }) => args).join('\n') };
  }
  return { output, stop };
}

// Each demo mostly waits for its scenes, so the two run side by side.
test.concurrent(
  'the printed address and password show stuck objects and what was sent, the commands of the README work, and Ctrl-C leaves nothing',
  { timeout: 400_000 },
  async ({ expect, onTestFinished }) => {
    const { output, stop } = await startDemo({ expect, onTestFinished }, ['--browser']);
    const [, url, password] = /Open +(\S+)\s+Password +(\S+)/.exec(output);
    expect((await fetch(url, { redirect: 'manual' })).headers.get('location')).toContain('login');

    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    page.setDefaultTimeout(120_000);
    await logIn(page, url, password);
    const editor = workbenchOf(page);
    await editor.openView();
    for (const name of ['shop', 'nightly-report', 'invoices', 'web-0']) await editor.row(name).waitFor();

    await editor.webview().getByRole('link', { name: 'make-run.linger' }).click();
    await editor.webview().getByRole('link', { name: 'default/banner' }).click();
    const side = (name) =>
      editor
        .webview()
        .locator('.beside section')
        .filter({ hasText: new RegExp(`^${name}`) })
        .innerText();
    expect(await side('Stored')).toContain('preload: true');
    expect(await side('Sent')).toMatch(/^(?!.*preload).*moduleUri/s);

    const [, enter] = /^ +(\. .*)$/m.exec(output);
    for (const [command, answer] of [
      ['linger why ns shop', 'widget-operator is scaled to 0'],
      ['linger why mesh/edge', 'CertificateMissing'],
      ['linger why ns mail --if-deleted', 'would hang'],
      ['linger run -- sample-operator', '1 warning in'],
      ['linger run --fault conflict -- sample-operator', 'with 3 injected faults'],
      ['kubectl get relays -n mail', 'outbound'],
    ]) {
      expect((await run('sh', ['-c', `${enter} && ${command} 2>&1`])).stdout).toContain(answer);
    }

    const { code, started } = await stop('SIGINT');
    expect(code).toBe(0);
    for (const program of ['etcd', 'kube-apiserver', 'kube-controller-manager', 'extensionHost']) {
      expect(started).toContain(program);
    }
  },
);

test.concurrent(
  'a desktop `code` gets a profile of its own, and ends even if the demo is killed',
  async ({ expect, onTestFinished }) => {
    // Like the real command, this leaves a detached process behind, whose id is in code.lock.
    const bin = join(scratchFolder('desktop'), 'bin');
    mkdirSync(bin);
    const standIn = `#!/usr/bin/env node
    const fs = require('fs'), args = process.argv.slice(2);
    fs.appendFileSync(__dirname + '/calls', args.join(' ') + ' ' + process.env.KUBECONFIG + '\\n');
    if (!args.includes('--install-extension')) {
      const idle = ['-e', 'setTimeout(() => {}, 300000)', 'window', args[1]];
      const { pid } = require('child_process').spawn(process.execPath, idle, { detached: true, stdio: 'ignore' });
      fs.writeFileSync(args[1] + '/code.lock', String(pid));
      process.exit();
    }`;
    writeFileSync(join(bin, 'code'), standIn, { mode: 0o755 });
    const { output, stop } = await startDemo({ expect, onTestFinished }, [], {
      PATH: bin + delimiter + process.env.PATH,
      DISPLAY: 'none',
      WSL_DISTRO_NAME: '',
    });

    expect(output).toContain('VS Code is open');
    const [install, open] = readFileSync(join(bin, 'calls'), 'utf8').split('\n');
    expect(install).toMatch(/^--user-data-dir (\S+) --extensions-dir \1\S+ .*--install-extension .+\.vsix/);
    expect(open).toMatch(/^--user-data-dir (\S+)\/code .* \1\/linger-demo \1\/cluster\/admin\.kubeconfig$/);
    expect((await stop('SIGKILL')).started).toContain(' window ');
  },
);
