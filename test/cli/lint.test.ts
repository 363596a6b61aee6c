import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { linger } from '../lab/cli.ts';
import { FIXTURES, widget, WIDGET_CRD } from '../lint/yaml/widget.ts';

function lint(files, args, input?) {
  const cwd = mkdtempSync(join(tmpdir(), 'linger-lint-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const [name, content] of Object.entries({ 'crds/widget.yaml': WIDGET_CRD, ...files })) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), content);
  }
  return linger(['lint', ...args], { cwd, input });
}

test('reports YAML and Go findings as JSON, with the Go field linked', async () => {
  const { code, json } = await linger(['lint', 'shop', '--crd', 'crds', '-o', 'json'], { cwd: FIXTURES });
  const [types, manifest] = [join('shop', 'api/v1/widget_types.go'), join('shop', 'widget.yaml')];
  expect(code).toBe(1);
  expect(json.findings).toMatchObject([
    { rule: 'go-omitempty-default', file: types, line: 6 },
    { rule: 'go-omitempty-default', file: types, line: 9 },
    {
      rule: 'default-at-risk',
      file: manifest,
      line: 10,
      severity: 'warning',
      related: { file: types, line: 6 },
    },
    {
      rule: 'yaml-unknown-field',
      file: manifest,
      line: 11,
      column: 3,
      field: 'spec.replcias',
      confidence: 'confirmed',
    },
  ]);
});

test('writes SARIF', async () => {
  const { json } = await lint({ 'my dir/a.yaml': widget('x: 1') }, [
    'my dir',
    '--crd',
    'crds',
    '-o',
    'sarif',
  ]);
  const physicalLocation = {
    artifactLocation: { uri: 'my%20dir/a.yaml' },
    region: { startLine: 7, startColumn: 3, endColumn: 4 },
  };
  expect(json).toMatchObject({
    version: '2.1.0',
    runs: [
      {
        tool: {
          driver: {
            rules: [
              {
                id: 'yaml-unknown-field',
                shortDescription: { text: expect.stringContaining('does not declare') },
                help: { text: expect.stringContaining('quick fix') },
              },
            ],
          },
        },
        results: [{ ruleId: 'yaml-unknown-field', level: 'warning', locations: [{ physicalLocation }] }],
      },
    ],
  });
});

test('uses the CRDs among the paths, skips vendored folders, and passes on hints', async () => {
  const bad = widget('x: 1');
  const files = {
    'a.yml': widget('preload: false'),
    'vendor/a.yaml': bad,
    'node_modules/a.yaml': bad,
    '.git/a.yaml': bad,
  };
  const { code, stdout } = await lint(files, ['.', 'a.yml']);
  expect(stdout).toContain('a.yml:7:12: hint: spec.preload: false goes back to its default, true');
  expect(stdout).toContain('Checked 1 custom resource in 2 YAML files and 0 Go files: 4 hints.');
  expect(code).toBe(0);
});

test('says what had no schema', async () => {
  const { code, stdout } = await lint({ 'a.yaml': `${widget()}---\n${widget()}` }, ['a.yaml']);
  expect(stdout).toContain('Not checked: 2 custom resources with no schema (Widget example.com/v1).');
  expect(code).toBe(0);
});

test('reads what lies around a single file', async () => {
  const files = {
    'overlay/kustomization.yaml': 'patches: [{path: a/size.yaml}]',
    'overlay/a/size.yaml': widget().replace('image: a', 'replicas: 2'),
    'api/a.go':
      'package api\ntype S struct {\n// +kubebuilder:default=true\nOn Switch `json:"on,omitempty"`\n}\n',
    'api/b.go': 'package api\ntype Switch bool\n',
  };
  const { json } = await lint(files, ['overlay/a/size.yaml', 'api/a.go', '--crd', 'crds', '-o', 'json']);
  expect(json.findings).toMatchObject([{ rule: 'go-omitempty-default', line: 4 }]);
});

test('reads UTF-16, other line ends and standard input', async () => {
  const text = widget('x: 1');
  const utf16 = () => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');
  const files = {
    'a/le.yaml': utf16(),
    'a/be.yaml': utf16().swap16(),
    'a/bom.yaml': `\ufeff${text}`,
    'a/cr.yaml': text.replaceAll('\n', '\r'),
  };
  const { json } = await lint(files, ['a', '-', '--crd', 'crds', '-o', 'json'], text);
  expect(json.findings).toMatchObject(Array(5).fill({ line: 7, column: 3, field: 'spec.x' }));
});

const laughs = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);
test.for([
  ['a missing path', {}, ['b.yaml'], 'b.yaml: There is no such file'],
  ['a missing CRD path', {}, ['--crd', 'nowhere'], 'nowhere: There is no such file'],
  ['a folder with nothing to read', { 'b/a.txt': '' }, ['b'], 'b: This folder has no files'],
  [
    'a file that is not text',
    { 'b.yaml': Buffer.from([1, 2, 0, 0, 3]) },
    ['b.yaml'],
    'b.yaml: It cannot be read: it has NUL bytes, so it is either not text',
  ],
  [
    'UTF-16 with no mark',
    { 'b.yaml': Buffer.from(widget('x: 1'), 'utf16le') },
    ['b.yaml'],
    'UTF-16 with no byte order mark',
  ],
  ['a huge file', { 'b.yaml': Buffer.alloc(11 * 2 ** 20, '#') }, ['b.yaml'], 'larger than 10 MB'],
  ['an alias bomb', { 'b.yaml': widget('a0: &a0 x', ...laughs) }, ['b.yaml'], 'Aliases expand'],
  ['a broken CRD', { 'b.yaml': `${WIDGET_CRD}a: b: c` }, ['--crd', 'b.yaml'], 'This CRD cannot be read'],
])('fails on %s, and still checks the rest', async ([, files, args, words]) => {
  const { code, stdout, stderr } = await lint({ 'a.yaml': widget('x: 1'), ...files }, [
    'a.yaml',
    ...args,
    '--crd',
    'crds',
  ]);
  expect(stderr).toContain(words);
  expect(stdout).toContain('[yaml-unknown-field]');
  expect(code).toBe(2);
});

test('fails when --crd holds no CRD', async () => {
  const { code, stderr } = await lint({ 'a.yaml': widget() }, ['a.yaml', '--crd', 'a.yaml']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('There is no CRD')]);
});
