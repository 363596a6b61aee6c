import { expect, test } from 'vitest';
import { useEditor } from '../lab/editor.ts';

const editor = useEditor();
const page = () => editor.webview();
const heading = (name) => page().getByRole('heading', { name, exact: true });

test("the extension's own page has no picture or link that cannot load, and leads to the manual", async () => {
  await editor.command('Extensions: Show Installed Extensions');
  await editor.page.locator('.extension-list-item').filter({ hasText: 'Linger' }).first().click();
  await heading('A namespace is stuck').waitFor();
  const text = await page().locator('body').innerText();
  expect(text).toContain('Linger: Open Manual has this page');
  expect(text).not.toContain('npm ');
  expect(await page().locator('img, a:not(#scroll-to-top)').count()).toBe(0);
  await editor.screenshot('extension-page');
});

test('the manual opens with its pictures, and its links lead to its pages', async () => {
  const loaded = () =>
    page()
      .locator('img')
      .evaluateAll((images: HTMLImageElement[]) => images.map(({ naturalWidth }) => naturalWidth > 0));
  await editor.command('View: Close All Editors');
  await editor.command('Linger: Open Manual');
  await expect.poll(loaded).toEqual([true, true]);
  await editor.screenshot('manual');
  await page().getByRole('link', { name: 'Timeline', exact: true }).click();
  await expect.poll(loaded).toEqual([true]);
});

test("a rule's page links to the other pages", async () => {
  await editor.command('View: Close All Editors');
  await editor.command('Linger: Explain Rule');
  await editor.pick('controller-down');
  await page().getByRole('link', { name: 'reads in full' }).click();
  await editor.page.locator('.tab.active').filter({ hasText: 'history.md' }).waitFor();
  await heading('What is stored').waitFor();
});
