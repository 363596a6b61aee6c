import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { findProgram } from '../../scripts/setup/programs.js';
import { freePorts, run, startDaemon, waitFor } from './processes.ts';

export const vsixPath = resolve(process.env.LINGER_VSIX ?? join(import.meta.dirname, '../../linger.vsix'));

/** An editor's own settings and extensions, apart from the user's. */
export interface Profile {
  folder: string;
  /** Makes VS Code or code-server use this profile. */
  flags: string[];
  /** Overrides settings in a running code-server. `undefined` takes an override back. */
  setSettings(settings: Record<string, unknown>): void;
}

const QUIET_SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.colorTheme': 'Dark Modern',
  'window.dialogStyle': 'custom',
  'chat.disableAIFeatures': true,
  'extensions.ignoreRecommendations': true,
  'extensions.autoCheckUpdates': false,
  'git.enabled': false,
  'remote.autoForwardPorts': false,
  'telemetry.telemetryLevel': 'off',
  'update.mode': 'none',
};

function mergeSettings(folder: string, settings: Record<string, unknown>): void {
  const file = join(folder, 'settings.json');
  const before = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {};
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, JSON.stringify({ ...before, ...settings }, null, 2));
}

export function createProfile(folder: string, settings: Record<string, unknown>): Profile {
  mergeSettings(join(folder, 'User'), { ...QUIET_SETTINGS, ...settings });
  // code-server is a remote window: machine-scoped settings count only in this file, and only it is watched.
  const setSettings: Profile['setSettings'] = (changes) => mergeSettings(join(folder, 'Machine'), changes);
  setSettings(settings);
  return {
    folder,
    flags: ['--user-data-dir', folder, '--extensions-dir', join(folder, 'extensions')],
    setSettings,
  };
}

/** The environment, less what would make a new editor hand its work to the one whose terminal this is. */
export function editorEnv(extra?: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const inherited = /^(VSCODE_|CODE_SERVER_|ELECTRON_|(HASHED_)?PASSWORD$|PORT$)/;
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !inherited.test(name))),
    ...extra,
  };
}

/** conda-forge's wrapper splits paths at spaces and takes any `node` on PATH, so go around it. */
function codeServerCommand(): string[] {
  const found = findProgram('code-server');
  if (!found) throw new Error('code-server is not on PATH. `npm test` installs it.');
  const bin = dirname(realpathSync(found));
  const direct = [join(bin, 'node'), join(bin, '../share/code-server/out/node/entry.js')];
  return direct.every((path) => existsSync(path)) ? direct : [found];
}

function serverEnv(profile: Profile, extra?: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return editorEnv({ EXTENSIONS_GALLERY: '{}', XDG_DATA_HOME: profile.folder, ...extra });
}

/** Installs the packaged extension with code-server's own installer. */
export async function installLinger(profile: Profile): Promise<void> {
  const config = join(profile.folder, 'config.yaml');
  const [command, ...args] = [...codeServerCommand(), '--config', config, ...profile.flags];
  const { code, stdout, stderr } = await run(command, [...args, '--install-extension', vsixPath], {
    env: serverEnv(profile),
  });
  if (code !== 0) throw new Error(`Could not install ${vsixPath}:\n${stdout}${stderr}`);
}

export interface CodeServer {
  url: string;
  password: string;
  exited: Promise<unknown>;
  stop(): Promise<void>;
}

export interface CodeServerOptions {
  /** The folder that its address opens. */
  workspace?: string;
  env?: NodeJS.ProcessEnv;
  port?: number;
  /** Leaves Workspace Trust on, so that the folder opens in Restricted Mode. */
  untrusted?: boolean;
}

/** Serves VS Code on loopback. It offers a terminal, so it always asks for a password. */
export async function startCodeServer(profile: Profile, options: CodeServerOptions): Promise<CodeServer> {
  const port = options.port ?? (await freePorts(1))[0];
  const password = randomBytes(12).toString('hex');
  const config = join(profile.folder, 'config.yaml');
  const settings = { 'bind-addr': `127.0.0.1:${port}`, auth: 'password', password, cert: false };
  writeFileSync(config, JSON.stringify(settings), { mode: 0o600 });
  const [command, ...args] = [...codeServerCommand(), '--config', config, ...profile.flags];
  const env = serverEnv(profile, options.env);

  const daemon = startDaemon(
    command,
    [
      ...args,
      '--disable-telemetry',
      '--disable-update-check',
      '--disable-proxy',
      '--disable-getting-started-override',
      ...(options.untrusted ? [] : ['--disable-workspace-trust']),
      ...(options.workspace ? [options.workspace] : []),
    ],
    { env, log: join(profile.folder, 'code-server.log') },
  );
  const url = `http://127.0.0.1:${port}/`;
  await waitFor('code-server', () => {
    daemon.assertRunning();
    return fetch(`${url}healthz`).then(
      (response) => response.ok,
      () => false,
    );
  });
  return { url, password, exited: daemon.exited, stop: () => daemon.stop() };
}
