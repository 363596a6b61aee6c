import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { FIXTURES, HEAD, widget, WIDGET_CRD, WIDGET_TYPES } from '../lint/yaml/widget.ts';
import { startServer, STATE } from './client.ts';

const folder = mkdtempSync(join(tmpdir(), 'linger-hints-'));
const clusterSchema = vi.fn();
const poll = (read) => expect.poll(read, { timeout: 30_000 });
let server;

beforeAll(async () => {
  cpSync(join(FIXTURES, 'shop'), folder, { recursive: true });
  writeFileSync(join(folder, 'crd.yaml'), WIDGET_CRD);
  server = await startServer(folder, clusterSchema);
  await vi.waitUntil(async () => (await problems(widget('x: 1'))).length === 1, 30_000);
});
beforeEach(() => server.notify('linger/state', STATE));
afterAll(async () => {
  await server.stop();
  rmSync(folder, { recursive: true });
});

/** Asks at the `‸` in a text. */
async function askAt(method, marked) {
  const lines = marked.slice(0, marked.indexOf('‸')).split('\n');
  await server.type('a.yaml', marked.replace('‸', ''));
  const position = { line: lines.length - 1, character: lines.at(-1).length };
  return server.ask(method, 'a.yaml', { position, line: position.line });
}
const hover = async (marked) => (await askAt('textDocument/hover', marked))?.contents.value;
const complete = async (marked) =>
  (await askAt('textDocument/completion', marked)).map(({ textEdit }) => textEdit.newText);
async function diagnostics(text, name = 'a.yaml') {
  await server.type(name, text);
  return (await server.ask('textDocument/diagnostic', name)).items;
}
const problems = async (text, name?) => (await diagnostics(text, name)).map(({ code }) => code);

describe('hover', () => {
  test('gives the description, type, default, allowed values and origin', async () => {
    expect(await hover(widget('mo‸de: Fast'))).toBe(
      '**spec.mode** · string\n\nHow to start.\n\n**Default:** Safe  \n**Allowed:** Fast, Safe, "off"\n\n_Schema from the workspace: crd.yaml_',
    );
  });

  test('works in a broken document', async () => {
    expect(await hover(widget('pre‸load: true', 'rou', 'env: {'))).toContain('Load the widget');
  });

  test('explains a finalizer, on a built-in kind too', async () => {
    const text =
      'apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata:\n  finalizers: [kubernetes.io/pvc-‸protection]';
    expect(await hover(text)).toContain('**If forced');
  });

  test("keeps a CRD's text from becoming a link", async () => {
    await server.type('crd.yaml', WIDGET_CRD.replace('How to start.', '"[a](command:b) <img>"'));
    expect(await hover(widget('mo‸de: Fast'))).toContain('\\[a\\]\\(command:b\\) \\<img\\>');
    await server.close('crd.yaml');
    await poll(() => hover(widget('mo‸de: Fast'))).toContain('How to start.');
  });
});

describe('completion', () => {
  const list = (text) => `apiVersion: v1\nitems:\n- ${text.trimEnd().replaceAll('\n', '\n  ')}\nkind: List\n`;
  test.for([
    ['values', widget('mode: ‸'), ['Fast', 'Safe', '"off"']],
    ['values right after the colon', widget('preload:‸'), [' true', ' false']],
    ['the first key of an item', widget('routes:', '- ‸'), ['path: ', 'protocol: ', 'retry:\n      ']],
    [
      'keys that are not there yet',
      widget('routes:', '  - path: /', '    re‸', '    protocol: TCP'),
      ['retry:\n        '],
    ],
    ['a key that has its colon', widget('routes:', '- retry:', '    en‸a: true'), ['enabled']],
    ['a new item', widget('routes:', '  ‸'), ['- path: ', '- protocol: ', '- retry:\n        ']],
    ['in braces', widget('routes: [{path: /, ‸}]'), ['protocol: ', 'retry: ']],
    ['a value in braces', widget('routes: [', '  {path: /, protocol: U‸'), ['TCP', 'UDP']],
    ['the root, with CRLF', `${HEAD}‸\nstatus: {}\n`.replaceAll('\n', '\r\n'), ['spec:\n  ']],
    ['the second document', `a: [\n---\n${widget('preload: t‸')}`, ['true', 'false']],
    ['an item of a List', list(widget('preload: ‸')), ['true', 'false']],
    ['nothing in a block of text', widget('note: |', '  ‸'), []],
    ['nothing in a comment', widget('# ‸'), []],
  ])('%s', async ([, text, expected]) => {
    expect(await complete(text)).toEqual(expected);
  });

  const VERSIONS = ['example.com/v1', 'example.com/v1beta1'];
  test.for([
    ['both keys in an empty file', '‸', ['apiVersion: ', 'kind: ']],
    ['both keys in a new document', `${widget()}---\nk‸`, ['apiVersion: ', 'kind: ']],
    ['the key that is missing', 'apiVersion: example.com/v1\n‸\nmetadata: {}', ['kind: ']],
    ['an apiVersion, and the next key', 'apiVersion: ex‸', VERSIONS.map((each) => `${each}\nkind: `)],
    ['an apiVersion in a List', list('apiVersion: ‸'), VERSIONS.map((each) => `${each}\n  kind: `)],
    ['the versions of a kind', 'apiVersion: ‸\nkind: Widget\ndata: {}', VERSIONS],
    ['the kinds of a version', 'apiVersion: example.com/v1\nkind: ‸', ['Widget']],
    ['no kind of another group', 'apiVersion: other.io/v1\nkind: ‸', []],
    ['no version of an unknown kind', 'apiVersion: ‸\nkind: Kustomization', []],
    ['no key in other YAML', 'services: {}\n‸', []],
    ['no key after a version that nothing serves', 'apiVersion: v2\n‸', []],
    ['no key after an unknown kind', 'kind: pipeline\n‸', []],
    ['no kind in other YAML', 'kind: ‸\nsteps: []', []],
    ['no kind further down', 'spec:\n  kind: ‸', []],
  ])('%s', async ([, text, expected]) => {
    expect(await complete(text)).toEqual(expected);
  });

  test('a kind of the workspace or the cluster brings its preferred version', async () => {
    await server.notify('linger/state', { ...STATE, cluster: { source: 'types', name: 'dev' } });
    const items = await askAt('textDocument/completion', list('kind: ‸'));
    expect(items.map(({ label, additionalTextEdits: [edit] }) => [label, edit.newText]).sort()).toEqual([
      ['HorizontalPodAutoscaler', 'apiVersion: autoscaling/v2\n  '],
      ['Widget', 'apiVersion: example.com/v1\n  '],
    ]);
    expect(items[0].additionalTextEdits[0].range.start).toEqual({ line: 2, character: 2 });
    expect(await complete('apiVersion: ‸\nkind: HorizontalPodAutoscaler')).toEqual([
      'autoscaling/v2',
      'autoscaling/v1',
    ]);
  });
});

test('inlay hints show the defaults that will be filled in', async () => {
  await server.type('a.yaml', widget('mode: Fast', 'replicas:', 'routes:', '- path: /') + 'status: {}\n');
  const range = { start: { line: 0, character: 0 }, end: { line: 99, character: 0 } };
  const hints = await server.ask('textDocument/inlayHint', 'a.yaml', { range });
  expect(hints.map(({ position, label }) => `${position.line + 1} ${label}`).sort()).toEqual([
    '10 + protocol: TCP',
    '5 + preload: true',
    '8 → 1',
  ]);
});

test('a zero links to its Go field, and follows unsaved edits of it', async () => {
  const types = 'api/v1/widget_types.go';
  const location = { uri: server.uriOf(types), range: { start: { line: 5 } } };
  expect(await diagnostics(widget('preload: false'))).toMatchObject([
    { severity: 2, relatedInformation: [{ location }] },
  ]);
  expect(await server.ask('linger/goField', '', { kind: 'Widget', path: ['spec', 'preload'] })).toMatchObject(
    location,
  );
  expect(await server.ask('linger/goField', '', { kind: 'Other', path: ['spec'] })).toBeNull();
  expect(await problems(WIDGET_TYPES.replace(' bool', ' *bool'), types)).toEqual(['go-omitempty-default']);
  expect(await problems(widget('preload: false'))).toEqual([]);
  await server.close(types);
  await poll(() => problems(widget('preload: false'))).toEqual(['default-at-risk']);
});

test('finds the Go code of a kind, and fixes it in the file of its type', async () => {
  const [types, controller] = ['api/v1/widget_types.go', 'api/v1/controller.go'];
  const write = 'c.Status().Update(ctx, w)';
  await server.type(types, WIDGET_TYPES.replace('`json:"spec"`', '$&\nStatus State `json:"status"`'));
  await server.type(controller, `package v1\nfunc report(w *Widget) {\n${write}\n}`);
  const rule = 'go-status-subresource-missing';
  const found = await server.ask('linger/goCode', '', { rule, kind: 'Widget' });
  expect(found).toMatchObject([{ code: write, where: `${controller}:3`, isOfKind: true }]);
  expect(await server.ask('linger/goCode', '', { rule, kind: 'Gadget' })).toEqual([]);

  const [fix] = await server.ask('textDocument/codeAction', controller, {
    range: found[0].location.range,
    context: { diagnostics: [], triggerKind: 1 },
  });
  const start = { line: 11, character: 0 };
  expect(fix.edit.changes).toEqual({
    [server.uriOf(types)]: [
      { range: { start, end: start }, newText: '// +kubebuilder:subresource:status\n' },
    ],
  });
  await Promise.all([types, controller].map(server.close));
});

const changed = (...names) =>
  server.notify('workspace/didChangeWatchedFiles', {
    changes: names.map((name) => ({ uri: server.uriOf(name), type: 2 })),
  });

test('reads a CRD in JSON, and one that git ignores only if there is no other copy', async () => {
  const text = widget('x: 1').replace('Widget', 'Cog');
  const crd = JSON.stringify(parse(WIDGET_CRD.replaceAll('Widget', 'Cog')));
  mkdirSync(join(folder, 'out'));
  writeFileSync(join(folder, '.gitignore'), 'out/');
  writeFileSync(join(folder, 'out/cog.json'), crd);
  await changed('out/cog.json');
  await poll(() => problems(text)).toEqual(['yaml-unknown-field']);
  writeFileSync(join(folder, 'with-x.json'), crd.replace('"preload"', '"x"'));
  await changed('with-x.json');
  await poll(() => problems(text, 'out/open.yaml')).toEqual(['yaml-invalid-value']);
  writeFileSync(join(folder, '.gitignore'), 'with-x.*');
  await changed('.gitignore');
  await poll(() => problems(text)).toEqual(['yaml-unknown-field']);
  rmSync(join(folder, 'out/cog.json'));
  await changed('out/cog.json');
  await poll(() => problems(text)).toEqual(['yaml-invalid-value']);
});

test('follows folders that come and go, but not vendored ones', async () => {
  const text = widget('x: 1').replace('Widget', 'Sprocket');
  const add = (name) => {
    mkdirSync(join(folder, name, 'deep'), { recursive: true });
    writeFileSync(join(folder, name, 'deep/crd.yml'), WIDGET_CRD.replaceAll('Widget', 'Sprocket'));
  };
  ['crds', 'vendor'].forEach(add);
  await changed('crds', 'vendor');
  await poll(() => problems(text)).toEqual(['yaml-unknown-field']);
  rmSync(join(folder, 'crds'), { recursive: true });
  await changed('crds');
  await poll(() => problems(text)).toEqual([]);
});

test('asks for a schema only while connected, once, and uses the overwrites seen', async () => {
  const text = `${HEAD.replace('Widget', 'Remote')}‸warm: false\n`;
  const plain = text.replace('‸', '');
  const schema = { type: 'object', properties: { warm: { type: 'boolean', default: true } } };
  clusterSchema.mockReturnValue(JSON.stringify({ apiVersion: 'example.com/v1', kind: 'Remote', schema }));
  expect(await problems(plain)).toEqual([]);
  expect(clusterSchema).not.toHaveBeenCalled();

  const cluster = { source: '1', name: 'dev' };
  await server.notify('linger/state', { ...STATE, cluster });
  await poll(() => hover(text)).toContain('Schema from the cluster dev');
  expect(await diagnostics(plain)).toMatchObject([{ code: 'default-at-risk', severity: 4 }]);
  await server.notify('linger/state', {
    ...STATE,
    cluster,
    overwrites: [{ kind: 'Remote.example.com', path: ['warm'] }],
  });
  expect(await diagnostics(plain)).toMatchObject([{ code: 'default-at-risk', severity: 2 }]);
  expect(clusterSchema).toHaveBeenCalledTimes(1);

  clusterSchema.mockRejectedValue(new Error('It timed out.'));
  await server.notify('linger/state', { ...STATE, cluster: { source: '2', name: 'slow' } });
  await poll(() => diagnostics(plain)).toMatchObject([
    { code: 'yaml-not-checked', message: expect.stringContaining('It timed out.') },
  ]);
});

test("auto leaves to Red Hat's extension only what that reports", async () => {
  const text = `${widget('preload: false', 'x: 1')}---\n${widget('a: b: c')}`;
  const modeline = `# yaml-language-server: $schema=widget.json\n${text}`;
  const withState = async (state, given = text) => {
    await server.notify('linger/state', { ...STATE, ...state });
    return (await problems(given)).sort();
  };
  const redHat = { associated: [] };
  const all = ['default-at-risk', 'yaml-syntax', 'yaml-unknown-field'];
  expect(await withState({}, modeline)).toEqual(all);
  expect(await withState({ redHat })).toEqual(['default-at-risk', 'yaml-unknown-field']);
  expect(await withState({ redHat }, modeline)).toEqual(['default-at-risk']);
  expect(await withState({ redHat: { associated: [server.uriOf('a.yaml')] } })).toEqual(['default-at-risk']);
  expect(await withState({ redHat, schemaHints: 'on' }, modeline)).toEqual(all);
  expect(await withState({ schemaHints: 'off' })).toEqual(['default-at-risk']);
});

test('Preview Apply gets the object at the cursor as kubectl would send it', async () => {
  const second = widget('preload: off', 'replicas: 9007199254740993‸');
  expect((await askAt('linger/manifestAt', `${widget()}---\n${second}`)).json).toContain(
    '"preload":false,"replicas":9007199254740993',
  );
  expect((await askAt('linger/manifestAt', widget('port: {{ .port }}‸'))).refusal).toContain('template');
  expect((await askAt('linger/manifestAt', widget('a: b: c‸'))).refusal).toContain('cannot be read');
  await server.type('01-assert.yaml', widget());
  expect((await server.ask('linger/manifestAt', '01-assert.yaml', { line: 0 })).refusal).toContain('assert');
});
