import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser } from 'playwright-core';
import { createProfile, startCodeServer, vsixPath, type CodeServer } from './code-server.ts';
import { removeScratchFolder, scratchFolder } from './processes.ts';
import { launchBrowser, logIn, THEMES, workbenchOf } from './workbench.ts';

export interface EditorOptions {
  /** Becomes KUBECONFIG. By default that names a file that is not there. */
  kubeconfig?: string;
  /** The folder to open. By default, a new empty one. */
  folder?: string;
  /** User settings. */
  settings?: Record<string, unknown>;
  env?: NodeJS.ProcessEnv;
  /** More VSIX files to install. */
  extensions?: string[];
  /** Opens the folder in Restricted Mode. */
  untrusted?: boolean;
  /** Device pixels per CSS pixel. Default 1. */
  scale?: number;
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
    ...options.settings,
  });
  const serverOptions = {
    workspace: folder,
    untrusted: options.untrusted,
    env: { KUBECONFIG: options.kubeconfig ?? join(root, 'no-kubeconfig'), LINGER_HOME: home, ...options.env },
  };
  let server: CodeServer | undefined;
  let browser: Browser | undefined;

  async function stop(): Promise<void> {
    await browser?.close();
    await server?.stop();
    removeScratchFolder(root);
  }

  try {
    server = await startCodeServer(profile, {
      ...serverOptions,
      install: [vsixPath, ...(options.extensions ?? [])],
    });
    const { url } = server;
    browser = await launchBrowser();
    const page = await browser.newPage({
      viewport: { width: 1440, height: 900 },
      deviceScaleFactor: options.scale,
      permissions: ['clipboard-read', 'clipboard-write'],
    });
    page.setDefaultTimeout(60_000);
    await logIn(page, url, server.password);

    return {
      ...workbenchOf(page),
      /** The open folder. */
      folder,
      /** LINGER_HOME, where history is stored. */
      home,
      /** The editor's user data. Its `logs` folder holds the output channels. */
      userData: profile.folder,
      /** Overrides settings. The editor notices a moment later. */
      setSettings: profile.setSettings,
      stop,

      async setTheme(theme: keyof typeof THEMES): Promise<void> {
        profile.setSettings({ 'workbench.colorTheme': THEMES[theme].name });
        await page.locator(`.monaco-workbench.${THEMES[theme].className}`).waitFor();
      },

      /** Closes the window, kills code-server, and opens it again with the same data. */
      async restart(): Promise<void> {
        await page.goto('about:blank');
        await server?.stop();
        // The browser keeps the workbench's state by origin.
        server = await startCodeServer(profile, { ...serverOptions, port: Number(new URL(url).port) });
        await logIn(page, url, server.password);
      },
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
