import { mkdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { chromium, type Browser, type FrameLocator, type Locator, type Page } from 'playwright-core';
import { findBrowser } from '../../scripts/setup/browser.js';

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

/** Logs in to code-server and waits for the workbench. */
export async function logIn(page: Page, url: string, password: string): Promise<void> {
  await page.context().clearCookies();
  await page.goto(url);
  await page.locator('input[type=password]').fill(password);
  await page.keyboard.press('Enter');
  await page.locator('.monaco-workbench .activitybar').waitFor();
}

/** What a user can see and do in VS Code, for a page that shows it. */
export function workbenchOf(page: Page) {
  const quickInput = page.locator('.quick-input-widget');
  const sidebar = page.locator('.part.sidebar');
  const dialog = page.locator('.monaco-dialog-box');
  const rows = sidebar.getByRole('treeitem');
  const row = (text: string | RegExp): Locator => rows.filter({ hasText: text }).first();

  /** Types into the open quick pick and takes the first entry that shows `text`. */
  async function pick(text: string, typed = text): Promise<void> {
    await quickInput.locator('.quick-input-box input').fill(typed);
    await quickInput.locator('.monaco-list-row').filter({ hasText: text }).first().click();
  }

  /** The list is a snapshot, and a late command or a stolen focus spoils it, so this opens it again until it works. */
  async function pickAfterKey(key: string, text: string, typed: string): Promise<void> {
    const entries = quickInput.locator('.monaco-list-row').filter({ hasText: text });
    const exact = entries.filter({ has: page.getByText(text, { exact: true }) });
    for (let attempt = 0; ; attempt++) {
      try {
        await page.keyboard.press(key);
        await quickInput.locator('.quick-input-box input').fill(typed, { timeout: 5000 });
        await entries.first().waitFor({ timeout: 5000 });
        break;
      } catch (error) {
        if (attempt === 12) throw error;
        await page.keyboard.press('Escape');
      }
    }
    await ((await exact.count()) > 0 ? exact : entries).first().click();
  }

  return {
    page,
    sidebar,
    quickInput,
    /** The modal dialog. */
    dialog,
    notifications: page.locator('.notification-toast'),
    /** Waits for a notification. One whose toast VS Code has dropped or hidden is found behind the bell. */
    async notified(text: string | RegExp): Promise<void> {
      const item = page.locator('.notification-list-item:visible').filter({ hasText: text }).first();
      const bell = page.locator('#status\\.notifications');
      const shown = await item.waitFor({ timeout: 10_000 }).then(
        () => true,
        () => false,
      );
      if (shown) return;
      await bell.click();
      await item.waitFor().finally(() => bell.click());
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

    async contextAction(text: string | RegExp, action: string | RegExp): Promise<void> {
      await row(text).click({ button: 'right' });
      // A menu ignores clicks for a moment after it opens; it takes keys at once.
      await page.getByRole('menuitem', { name: action }).first().hover();
      await page.keyboard.press('Enter');
    },

    /** Runs a command from the palette by its title, such as `Linger: Open Timeline`. */
    command: (title: string): Promise<void> => pickAfterKey('F1', title, `>${title}`),

    /** Opens a file of the workspace by its base name. */
    async openFile(name: string): Promise<void> {
      await pickAfterKey('F1', name, name);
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
