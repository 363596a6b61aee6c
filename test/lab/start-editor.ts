import { createHash } from 'node:crypto';
import {
  cpSync,
  existsSync,
  globSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import type { Browser } from 'playwright-core';
import { createProfile, installLinger, startCodeServer, vsixPath, type CodeServer } from './code-server.ts';
import { removeScratchFolder, scratchFolder } from './processes.ts';
import { installSlowLink } from './slow-link.ts';
import { launchBrowser, logIn, THEMES, workbenchOf } from './workbench.ts';

export interface EditorOptions {
  /** Becomes KUBECONFIG. By default that names a file that is not there. */
  kubeconfig?: string;
  /** The folder to open. By default, a new empty one. */
  folder?: string;
  /** User settings. */
  settings?: Record<string, unknown>;
  env?: NodeJS.ProcessEnv;
  /** Folders of more extensions to install. */
  extensions?: string[];
  /** Opens the folder in Restricted Mode. */
  untrusted?: boolean;
  /** Lets a test delay the extension host's messages, with `whileHeld`. */
  slowLink?: boolean;
  /** Device pixels per CSS pixel. Default 1. */
  scale?: number;
}

const CACHE = join(import.meta.dirname, '../../.lab/editor-cache');

/** The folder of the installed extension. The installer takes seconds, so it runs once for each VSIX. */
async function installedLinger(): Promise<string> {
  const installed = join(
    CACHE,
    `linger-${createHash('sha256').update(readFileSync(vsixPath)).digest('hex')}`,
  );
  if (existsSync(installed)) return installed;
  mkdirSync(CACHE, { recursive: true });
  for (const old of globSync(join(CACHE, 'linger-*')))
    if (old !== installed) rmSync(old, { recursive: true, force: true });
  const staging = mkdtempSync(join(CACHE, 'installing-'));
  try {
    await installLinger(createProfile(staging, {}));
    renameSync(globSync(join(staging, 'extensions/kube-linger.*'))[0], installed);
  } catch (error) {
    // Another test file may have installed the same VSIX meanwhile.
    if (!existsSync(installed)) throw error;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  return installed;
}

export type Editor = Awaited<ReturnType<typeof startEditor>>;

/** The packaged extension in a clean code-server, open in a headless browser. */
export async function startEditor(options: EditorOptions = {}) {
  const root = scratchFolder('editor');
  const folder = options.folder ?? join(root, 'workspace');
  mkdirSync(folder, { recursive: true });
  const home = options.env?.LINGER_HOME ?? join(root, 'linger');
  const profile = createProfile(join(root, 'profile'), {
    'security.workspace.trust.startupPrompt': 'never',
    'workbench.reduceMotion': 'on',
    'editor.cursorBlinking': 'solid',
    // A webview takes the focus when it has loaded, which would close a quick pick that a test has opened since.
    'workbench.quickOpen.closeOnFocusLost': false,
    ...options.settings,
  });
  let server: CodeServer | undefined;
  let browser: Browser | undefined;

  async function stop(): Promise<void> {
    await browser?.close();
    await server?.stop();
    removeScratchFolder(root);
  }

  try {
    for (const extension of [await installedLinger(), ...(options.extensions ?? [])])
      cpSync(extension, join(profile.folder, 'extensions', basename(extension)), { recursive: true });
    server = await startCodeServer(profile, {
      workspace: folder,
      untrusted: options.untrusted,
      env: {
        KUBECONFIG: options.kubeconfig ?? join(root, 'no-kubeconfig'),
        LINGER_HOME: home,
        ...options.env,
      },
    });
    browser = await launchBrowser();
    const page = await browser.newPage({
      viewport: { width: 1440, height: 900 },
      deviceScaleFactor: options.scale,
      permissions: ['clipboard-read', 'clipboard-write'],
    });
    page.setDefaultTimeout(60_000);
    const whileHeld = options.slowLink ? await installSlowLink(page) : undefined;
    await logIn(page, server.url, server.password);

    const workbench = workbenchOf(page);
    return {
      ...workbench,
      /** Opens a file by its path in the open folder. */
      openFile: (path: string): Promise<void> => workbench.openPath(join(folder, path)),
      /** The open folder. */
      folder,
      /** LINGER_HOME, where history is stored. */
      home,
      /** The editor's user data. Its `logs` folder holds the output channels. */
      userData: profile.folder,
      /** Overrides settings. The editor notices a moment later. */
      setSettings: profile.setSettings,
      /** Needs the option `slowLink`. */
      whileHeld,
      stop,

      async setTheme(theme: keyof typeof THEMES): Promise<void> {
        profile.setSettings({ 'workbench.colorTheme': THEMES[theme].name });
        await page.locator(`.monaco-workbench.${THEMES[theme].className}`).waitFor();
      },
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
