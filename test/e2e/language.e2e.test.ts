import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { useCluster } from '../lab/cluster.ts';
import { useEditor } from '../lab/editor.ts';
import { FIXTURES, WIDGET_CRD } from '../lint/yaml/widget.ts';

const cluster = useCluster();
const editor = useEditor(() => ({
  kubeconfig: cluster.kubeconfig,
  settings: { 'files.autoSave': 'afterDelay', 'files.autoSaveDelay': 100, 'editor.minimap.enabled': false },
}));
const MENU = { apiVersion: 'example.com/v1', kind: 'Widget', name: 'menu' };

beforeAll(async () => {
  cpSync(join(FIXTURES, 'shop'), editor.folder, { recursive: true });
  writeFileSync(join(editor.folder, 'crd.yaml'), WIDGET_CRD);
  await cluster.installCrd(parse(WIDGET_CRD));
});

const contacted = () => readFileSync(cluster.auditLog, 'utf8').includes('"userAgent":"linger/');
const saved = (name) => readFileSync(join(editor.folder, name), 'utf8');
const shown = async (selector) =>
  (await editor.page.locator(`${selector}:visible`).allInnerTexts()).join('\n').replaceAll('\u00a0', ' ');

const warnings = () => editor.page.locator('.squiggly-warning').count();

async function goTo(line, column) {
  await editor.page.keyboard.press('Control+g');
  await editor.input.fill(`:${line}:${column}`);
  await editor.input.press('Enter');
  await editor.quickInput.waitFor({ state: 'hidden' });
  await editor.page.locator('.editor-instance .monaco-editor.focused').waitFor();
}

/** A hover is not updated while it shows, so first wait for a sign that the language server knows the answer. */
async function expectHover(line, column, ...sentences) {
  await goTo(line, column);
  await editor.command('Show or Focus Hover');
  for (const words of sentences) await expect.poll(() => shown('.monaco-hover')).toContain(words);
  await editor.screenshot(`language-hover-${line}-${column}`);
  await editor.page.keyboard.press('Escape');
  await expect.poll(() => shown('.monaco-hover')).toBe('');
}

async function acceptSuggestion(label) {
  await editor.page.locator('.suggest-widget .monaco-list-row.focused').filter({ hasText: label }).waitFor();
  await editor.screenshot(`language-complete-${label}`);
  await editor.page.keyboard.press('Enter');
}

async function quickFix(line, column, title) {
  await editor.page.locator('.squiggly-warning').first().waitFor();
  await goTo(line, column);
  await editor.command('Quick Fix...');
  await chooseFix(line, title);
}

/** For fixes in quick succession: half a second after one "Quick Fix...", VS Code can cancel the request of the next. */
async function lightBulbFix(line, column, title) {
  const bulb = editor.page.locator('.lightBulbWidget:visible');
  await goTo(line, column);
  await bulb.click();
  await chooseFix(line, title);
  await bulb.waitFor({ state: 'hidden' });
}

async function chooseFix(line, title) {
  const action = editor.page.locator('.action-widget .monaco-list-row').filter({ hasText: title });
  await action.waitFor();
  await editor.screenshot(`language-fix-${line}`);
  // The menu ignores the pointer until it has moved.
  await action.hover({ force: true });
  await action.click({ force: true });
}

test('shows defaults, hovers and a quick fix in a manifest, with no cluster contact', async () => {
  await editor.openFile('widget.yaml');
  await expect.poll(() => shown('.view-lines')).toContain('+ mode: Safe');
  expect(await shown('.view-lines')).toContain('+ protocol: TCP');
  await expect.poll(warnings).toBe(2);
  await expectHover(10, 5, 'Load the widget before it is shown.', 'Schema from the workspace: crd.yaml');
  await expectHover(10, 14, 'widget_types.go');
  await expectHover(7, 10, 'Waits for');
  await quickFix(11, 5, 'Change to replicas');
  await expect.poll(() => saved('widget.yaml')).toContain('\n  replicas: 2\n');
  expect(contacted()).toBe(false);
});

test('completes a key and its value', async () => {
  await goTo(14, 1);
  await editor.page.keyboard.type('      pro');
  await acceptSuggestion('protocol');
  await acceptSuggestion('TCP');
  await expect.poll(() => saved('widget.yaml')).toContain('    - path: /\n      protocol: TCP');
});

test('offers both fixes for a Go field', async () => {
  const types = 'api/v1/widget_types.go';
  await editor.openFile(types);
  await lightBulbFix(6, 4, /pointer/i);
  await expect.poll(() => saved(types)).toContain('Preload *bool `json:"preload,omitempty"`');
  await lightBulbFix(9, 4, /omitempty/);
  await expect.poll(() => saved(types)).toContain('Replicas int32 `json:"replicas"`');
  await editor.openFile('widget.yaml');
  await expect.poll(warnings).toBe(0);
});

test("once connected, uses the cluster's schema and previews an apply", async () => {
  const applied = saved('widget.yaml').replace('image: menu:1', 'image: menu:1\n  mode: Fast');
  await cluster.kubectl(['apply', '-f', '-'], {
    input: applied.replace('foregroundDeletion', 'example.com/cleanup'),
  });
  const before = await cluster.get(MENU);
  rmSync(join(editor.folder, 'crd.yaml'));
  await expect.poll(() => shown('.view-lines')).not.toContain('+ mode: Safe');
  await expectHover(2, 3, 'Linger has no schema');
  await editor.openView();
  await expect.poll(() => shown('.codelens-decoration')).toContain('Open Timeline');
  await expect.poll(() => shown('.view-lines')).toContain('+ mode: Safe');
  await editor.page.locator('.view-line').first().click();
  await expectHover(10, 5, 'Schema from the cluster');
  await editor.page.locator('.codelens-decoration a').filter({ hasText: 'Preview Apply' }).click();
  await expect.poll(() => shown('.monaco-diff-editor')).toContain('RESET TO DEFAULT');
  expect(await shown('.monaco-diff-editor')).toContain('FINALIZER REMOVED');
  await editor.screenshot('language-preview');
  expect(await cluster.get(MENU)).toEqual(before);
  expect(contacted()).toBe(true);
});

test("starts a new manifest with one of the cluster's kinds", async () => {
  writeFileSync(join(editor.folder, 'new.yaml'), '');
  await editor.openFile('new.yaml');
  await editor.page.locator('.tab.active').filter({ hasText: 'new.yaml' }).waitFor();
  await goTo(1, 1);
  // VS Code suggests nothing for the first key in a file, if the cursor was further down in the file before.
  await editor.page.keyboard.type('ki');
  await acceptSuggestion('kind');
  await editor.page.keyboard.type('StatefulS');
  await acceptSuggestion('StatefulSet');
  await expect.poll(() => saved('new.yaml')).toBe('apiVersion: apps/v1\nkind: StatefulSet');
});

test('links an overwrite that was seen to its Go field', async () => {
  const object = await cluster.get(MENU);
  delete object.spec.preload;
  object.metadata.finalizers.push('example.com/other');
  await cluster.put(object, { manager: 'manager' });
  await editor.expand('Warnings');
  await editor.contextAction(/preload.*false → true/, 'Go to Field in Source');
  await editor.page.locator('.tab.active').filter({ hasText: 'widget_types.go' }).waitFor();
  await expect.poll(() => editor.statusBar.innerText()).toContain('Ln 6');
});

const CONTROLLER = `package controller

import "sigs.k8s.io/controller-runtime/pkg/client"

func (r *Reconciler) holdGadget(ctx context.Context, gadget *v1.Gadget) error {
	controllerutil.AddFinalizer(gadget, finalizer)
	return r.Status().Update(ctx, gadget)
}

func (r *Reconciler) holdWidget(ctx context.Context, key client.ObjectKey) error {
	widget := &v1.Widget{}
	if err := r.Get(ctx, key, widget); err != nil {
		return err
	}
	controllerutil.AddFinalizer(widget, finalizer)
	return r.Status().Update(ctx, widget)
}
`;

test('links a finalizer that was sent to /status to the Go code of its kind', async () => {
  const goToCode = async () => {
    await editor.page.locator('.tab').filter({ hasText: 'menu' }).last().click();
    await editor.webview().getByRole('button', { name: 'Go to the Go code' }).first().click();
  };
  const object = await cluster.get(MENU);
  object.metadata.finalizers.push('example.com/lost');
  await cluster.put(object, { manager: 'manager', subresource: 'status' });
  await editor.command('View: Close All Editors');
  writeFileSync(join(editor.folder, 'controller.go'), CONTROLLER);
  await editor.openFile('controller.go');
  await expect.poll(warnings).toBe(2);
  await editor.command('Linger: Open Timeline…');
  await editor.pick('menu', 'Widget menu');
  await editor.webview().getByRole('button', { name: 'Go to the Go code' }).first().waitFor();
  await editor.screenshot('language-code-link');
  await editor.contextAction(/example.com\/lost/, 'Go to Code in Source');
  await editor.page.locator('.tab.active').filter({ hasText: 'controller.go' }).waitFor();
  await expect.poll(() => editor.statusBar.innerText()).toContain('Ln 15');

  await lightBulbFix(15, 4, /with a patch/);
  await expect.poll(() => saved('controller.go')).toContain('r.Patch(ctx, widget, ');
  await expect.poll(warnings).toBe(1);
  await editor.screenshot('language-code-fixed');
  await goToCode();
  await editor.notified('go-finalizer-status-write reports no code for Widget');

  writeFileSync(
    join(editor.folder, 'controller.go'),
    CONTROLLER.replaceAll('v1.Widget', 'unstructured.Unstructured'),
  );
  await editor.openFile('controller.go');
  await expect.poll(warnings).toBe(2);
  await goToCode();
  await expect.poll(() => editor.input.getAttribute('placeholder')).toContain('cannot tell');
  await editor.screenshot('language-code-pick');
  await editor.pick('controller.go:15');
  await editor.page.locator('.tab.active').filter({ hasText: 'controller.go' }).waitFor();
});
