// `npm start`: a real control plane, the sample operator's scenes, and VS Code with Linger installed.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { findDesktop } from '../../scripts/setup/desktop.js';
import { shellCommand } from '../../src/text/escape.ts';
import { createProfile, installLinger, startCodeServer } from './code-server.ts';
import { startControlPlane } from './control-plane.ts';
import { createDemoShell } from './demo-shell.ts';
import { openDesktop } from './desktop.ts';
import {
  openStage,
  operatorBesideItsObjects,
  playAllScenes,
  recordLocalRun,
  WORKSPACE,
} from './operator/scenes.ts';
import { cleanUp, scratchFolder } from './processes.ts';

async function main(): Promise<void> {
  const { values } = parseArgs({ options: { browser: { type: 'boolean' }, port: { type: 'string' } } });
  const port = values.port === undefined ? undefined : Number(values.port);
  if (port !== undefined && !(Number.isInteger(port) && port > 0 && port < 65_536)) {
    throw new Error('--port takes a number from 1 to 65535.');
  }
  const folder = scratchFolder('demo');
  const workspace = join(folder, 'linger-demo');
  cpSync(WORKSPACE, workspace, { recursive: true });

  console.log('\nStarting etcd, kube-apiserver and kube-controller-manager on 127.0.0.1…');
  const plane = await startControlPlane({
    controllerManager: true,
    context: 'linger-demo',
    folder: join(folder, 'cluster'),
  });
  const { env, enter } = createDemoShell(folder, plane.kubeconfig);
  const profile = createProfile(join(folder, 'code'), {
    'linger.kubeconfig': plane.kubeconfig,
    'linger.stuckAfterSeconds': 5,
    'workbench.startupEditor': 'readme',
  });

  console.log('Starting the sample operator, and getting things stuck…');
  const stage = openStage(plane);
  const scenes = recordLocalRun(stage, workspace).then(() =>
    Promise.all([playAllScenes(stage), operatorBesideItsObjects(stage)]),
  );
  const desktop = values.browser ? undefined : findDesktop();
  if (desktop) {
    await scenes;
    await openDesktop(desktop, profile, { workspace, env });
    console.log('\nVS Code is open.');
  } else {
    const [server] = await Promise.all([
      installLinger(profile).then(() => startCodeServer(profile, { workspace, env, port })),
      scenes,
    ]);
    console.log(`\n  Open      ${server.url}\n  Password  ${server.password}\n`);
  }
  console.log(`Click Linger in the activity bar. The README's commands work in that window's terminal.
To point another terminal at the demo, until you close it:

  ${enter} && ${shellCommand(['cd', workspace])}

Ctrl-C stops the demo and removes all of it.`);
}

let stopping = false;
async function stop(code: number): Promise<void> {
  if (stopping) return;
  stopping = true;
  await cleanUp();
  process.exit(code);
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stop(0));
main().catch((error) => {
  if (!stopping) console.error(`\nThe demo could not start: ${error.message}`);
  return stop(1);
});
