import { mkdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { chromium, type Browser, type FrameLocator, type Locator, type Page } from 'playwright-core';
import { findBrowser } from '../../scripts/setup/browser.js';
import { waitFor } from './processes.ts';

const SCREENSHOTS = join(import.meta.dirname, '../../.lab/screenshots');

export const THEMES = {
  dark: { name: 'Dark Modern', className: 'vs-dark' },
  light: { name: 'Light Modern', className: 'vs' },
  'high-contrast': { name: 'Default High Contrast', className: 'hc-black' },
  'high-contrast-light': { name: 'Default High Contrast Light', className: 'hc-light' },
};

export function launchBrowser(): Promise<Browser> {
  const executablePath = findBrowser();
  if (!executablePath) throw new Error('Found no Chrome or Chromium. Install one, or set LINGER_BROWSER.');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

/**
 * The palette lists the commands that are enabled when it opens. Linger's need the extension's manifest, and the
 * context key for workspace trust, which VS Code sets when it is idle after the window has been restored.
 */
async function commandsEnabled(page: Page): Promise<void> {
  const timeout = 180_000;
  await page.locator('.activitybar [aria-label^="Linger"]').first().waitFor({ timeout });
  const restored = 'code/didCreateWorkbenchContributions/3';
  await page.waitForFunction((mark) => performance.getEntriesByName(mark).length > 0, restored, { timeout });
}

/** Logs in to code-server and waits for the workbench. */
export async function logIn(page: Page, url: string, password: string): Promise<void> {
  // Compressing the workbench's script takes code-server longer than sending it over loopback.
  await page.setExtraHTTPHeaders({ 'accept-encoding': 'identity' });
  await page.goto(url);
  await page.locator('input[type=password]').fill(password);
  await page.keyboard.press('Enter');
  await commandsEnabled(page);
}

/** What a user can see and do in VS Code, for a page that shows it. */
export function workbenchOf(page: Page) {
  const quickInput = page.locator('.quick-input-widget');
  const sidebar = page.locator('.part.sidebar');
  const dialog = page.locator('.monaco-dialog-box');
  const rows = sidebar.getByRole('treeitem');
  const row = (text: string | RegExp): Locator => rows.filter({ hasText: text }).first();

  const entries = quickInput.locator('.monaco-list-row');
  const input = quickInput.locator('.quick-input-box input');
  const notifications = page.locator('.notifications-center');
  const bell = page.locator('#status\\.notifications');

  /** One event, since a list that is redrawn between a press and its release would move another row under the pointer. */
  const choose = (entry: Locator): Promise<void> => entry.first().dispatchEvent('click');

  /** Real keys go to the frame that has the focus, which can still be a webview just after a quick pick has opened. */
  async function type(text: string): Promise<void> {
    await input.waitFor();
    await input.evaluate((box: HTMLInputElement, value) => {
      box.value = value;
      box.dispatchEvent(new Event('input', { bubbles: true }));
    }, text);
  }

  /** Types into the open quick pick and takes the first entry that shows `text`. */
  async function pick(text: string, typed = text): Promise<void> {
    await type(typed);
    await choose(entries.filter({ hasText: text }).filter({ visible: true }));
  }

  async function pickFromPalette(label: string, typed: string): Promise<void> {
    // The key goes to the workbench itself: a webview that has the focus drops keys while it loads.
    await page.locator('.monaco-workbench').dispatchEvent('keydown', { key: 'F1', code: 'F1', keyCode: 112 });
    await type(typed);
    const matching = entries.filter({ hasText: label }).filter({ visible: true });
    await matching.first().waitFor();
    const exact = matching.filter({ has: page.getByText(label, { exact: true }) });
    await choose((await exact.count()) > 0 ? exact : matching);
    // The next quick pick uses the same text box.
    await waitFor(
      'the palette to close',
      async () => (await input.isHidden()) || (await input.inputValue()) !== typed,
    );
  }

  /** Opens the notification center, which keeps what a toast shows only for a time, and waits for a notification. */
  async function notification(text: string | RegExp): Promise<Locator> {
    const item = notifications.locator('.notification-list-item').filter({ hasText: text, visible: true });
    // The center closes by itself when it becomes empty, as it does when a progress notification ends.
    await waitFor(
      `the notification ${text}`,
      async () => {
        await bell.evaluate((element) => {
          if (!document.querySelector('.notifications-center.visible')) element.querySelector('a')?.click();
        });
        return item.count();
      },
      60_000,
    );
    return item;
  }

  /** Also closes the center. It draws only the notifications that fit, so old ones would hide a new one. */
  const clearNotifications = (): Promise<void> =>
    notifications.locator('.codicon-notifications-clear-all').dispatchEvent('click');

  async function openContextMenu(text: string | RegExp, action: string | RegExp): Promise<void> {
    await row(text).click({ button: 'right' });
    await page.getByRole('menuitem', { name: action }).first().hover();
  }

  return {
    page,
    sidebar,
    quickInput,
    /** The modal dialog. */
    dialog,
    /** The rows of the quick pick, and its text box. */
    entries,
    input,
    choose,
    notification,
    clearNotifications,
    /** Waits for a notification. */
    async notified(text: string | RegExp): Promise<void> {
      await notification(text);
      await clearNotifications();
    },
    statusBar: page.locator('.part.statusbar'),
    /** The side bar's tree rows. Only those in view exist. */
    rows,
    row,
    rowTexts: async (): Promise<string[]> =>
      (await rows.allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim()),
    pick,

    /** Shows an activity bar entry's view. */
    async openView(name = 'Linger'): Promise<void> {
      const tab = page
        .locator('.activitybar [role=tab]')
        .filter({ has: page.locator(`[aria-label^="${name}"]`) });
      if ((await tab.getAttribute('aria-selected')) !== 'true') await tab.click();
      await sidebar.locator('.title-label').filter({ hasText: name }).waitFor();
    },

    async expand(text: string | RegExp): Promise<void> {
      if ((await row(text).getAttribute('aria-expanded')) === 'false') {
        await row(text).locator('.monaco-tl-twistie').click();
      }
    },

    /** Clicks one of the buttons that a row shows under the pointer. */
    async inlineAction(text: string | RegExp, action: string | RegExp): Promise<void> {
      await row(text).hover();
      await row(text).getByRole('button', { name: action }).click();
    },

    /** Opens a row's context menu and points at an entry, which Enter then runs. */
    openContextMenu,

    async contextAction(text: string | RegExp, action: string | RegExp): Promise<void> {
      await openContextMenu(text, action);
      // A menu ignores clicks for a moment after it opens, but it takes keys at once.
      await page.keyboard.press('Enter');
    },

    /** Runs a command from the palette by its title, such as `Linger: Open Timeline`. */
    command: (title: string): Promise<void> => pickFromPalette(title, `>${title}`),

    /** Takes an absolute path: a search by name uses a cached list, which a new file is not in yet. */
    async openPath(path: string): Promise<void> {
      const name = basename(path);
      await pickFromPalette(name, path);
      await page.locator('.tab.active').filter({ hasText: name }).waitFor();
    },

    /** The page inside the webview that is showing. */
    webview: (): FrameLocator =>
      page.locator('iframe.webview:visible').last().contentFrame().frameLocator('#active-frame'),

    /** Presses a button of the modal dialog, and returns what the dialog said. */
    async answerDialog(button: string | RegExp): Promise<string> {
      const text = await dialog.innerText();
      await dialog.locator('.dialog-buttons').getByRole('button', { name: button }).click();
      return text;
    },

    clipboard: (): Promise<string> => page.evaluate(() => navigator.clipboard.readText()),
    resize: (width: number, height: number): Promise<void> => page.setViewportSize({ width, height }),

    async resizeSidebar(width: number): Promise<void> {
      const box = (await sidebar.boundingBox())!;
      const y = box.y + box.height / 2;
      await page.mouse.move(box.x + box.width, y);
      await page.mouse.down();
      await page.mouse.move(box.x + width, y, { steps: 4 });
      await page.mouse.up();
      // Off the sash, which stays lit under the pointer.
      await page.mouse.move(0, 0);
    },

    /** Saves `.lab/screenshots/NAME.png`, or to `name` if that ends in `.png`. Returns the path. */
    async screenshot(name: string): Promise<string> {
      const path = name.endsWith('.png')
        ? resolve(name)
        : join(SCREENSHOTS, `${name.replace(/[^\w-]+/g, '-')}.png`);
      mkdirSync(dirname(path), { recursive: true });
      await page.screenshot({ path });
      return path;
    },
  };
}
