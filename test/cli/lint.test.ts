import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { linger } from '../lab/cli.ts';
import { FIXTURES, widget, WIDGET_CRD } from '../lint/yaml/widget.ts';

function folderOf(files) {
  const cwd = mkdtempSync(join(tmpdir(), 'linger-lint-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const [name, content] of Object.entries({ 'crds/widget.yaml': WIDGET_CRD, ...files })) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), content);
  }
  return cwd;
}
const lint = (files, args, input?) => linger(['lint', ...args], { cwd: folderOf(files), input });
const BAD = widget('x: 1');
const filesOf = ({ findings }) =>
  findings.filter(({ rule }) => rule.startsWith('yaml-')).map(({ file }) => file);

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

describe('SARIF', () => {
  const uriOf = ({ locations }) => locations[0].physicalLocation.artifactLocation.uri;

  test('describes every rule as GitHub asks, whatever was found', async () => {
    const { json } = await lint({ 'my dir/a.yaml': BAD }, ['my dir', '--crd', 'crds', '-o', 'sarif']);
    const [{ tool, results }] = json.runs;
    const physicalLocation = {
      artifactLocation: { uri: 'my%20dir/a.yaml' },
      region: { startLine: 7, startColumn: 3, endColumn: 4 },
    };
    expect(json.version).toBe('2.1.0');
    expect(results).toMatchObject([
      { ruleId: 'yaml-unknown-field', level: 'warning', locations: [{ physicalLocation }] },
    ]);
    expect(tool.driver.rules[results[0].ruleIndex]).toMatchObject({
      id: 'yaml-unknown-field',
      shortDescription: { text: expect.stringContaining('does not declare') },
      help: { text: expect.stringContaining('quick fix') },
    });
    expect(tool.driver.rules.map(({ id }) => id)).toEqual(
      expect.arrayContaining(['default-at-risk', 'go-omitempty-default', 'yaml-syntax']),
    );
    for (const { shortDescription, fullDescription } of tool.driver.rules)
      for (const { text } of [shortDescription, fullDescription]) expect(text).toMatch(/^.{1,1024}$/);
  });

  test.for([
    ['a folder of the repository', 'repo/config', ['.', '../../crds']],
    ['outside it', 'crds', ['../repo', '.']],
  ])(
    'gives paths from the root of the repository, with links resolved, when run in %s',
    async ([, cwd, [path, crds]]) => {
      const folder = folderOf({ 'repo/.git/HEAD': '', 'repo/config/a.yaml': BAD, 'repo/real.txt': BAD });
      symlinkSync('../real.txt', join(folder, 'repo/config/link.yaml'));
      const { json } = await linger(['lint', path, '--crd', crds, '-o', 'sarif'], { cwd: join(folder, cwd) });
      expect(json.runs[0].results.map(uriOf)).toEqual(['config/a.yaml', 'real.txt']);
    },
  );

  test('a file that cannot be read is a result, and the other results stand', async () => {
    const files = { 'in/a.yaml': BAD, 'in/b.yaml': '\0', 'in/c.go': '\0' };
    const { code, json, stderr } = await lint(files, ['in', '--crd', 'crds', '-o', 'sarif']);
    const [{ invocations, results }] = json.runs;
    expect(results.map((each) => `${each.level} ${each.ruleId} ${uriOf(each)}`).sort()).toEqual([
      'error go-not-checked in/c.go',
      'error yaml-not-checked in/b.yaml',
      'warning yaml-unknown-field in/a.yaml',
    ]);
    expect(invocations[0].executionSuccessful).toBe(true);
    expect([code, stderr]).toEqual([2, expect.stringContaining('in/b.yaml: It cannot be read')]);
  });

  test('a run that could check nothing is not successful', async () => {
    const { code, json } = await lint({}, ['nowhere', '-o', 'sarif']);
    expect([code, json.runs[0].invocations[0].executionSuccessful]).toEqual([2, false]);
  });
});

describe('leaving files out', () => {
  const files = { 'config/a.yaml': BAD, 'config/samples/b.yaml': BAD, 'test/testdata/c.yaml': BAD };
  test.for([
    [['.', '--exclude', 'testdata', '--exclude', 'b.*'], ['config/a.yaml']],
    [['.', '--exclude', './config/'], ['test/testdata/c.yaml']],
    [['.', '--exclude', '**/samples/**', '--exclude', 'test/*'], ['config/a.yaml']],
    [['config', '--exclude', 'config/samples'], ['config/a.yaml']],
    [['config', '--exclude', 'samples/*.yaml'], ['config/a.yaml']],
    [
      ['config/a.yaml', 'config/samples/b.yaml', 'test', '--exclude', 'samples', '--exclude', 'test'],
      ['config/a.yaml'],
    ],
  ])('%j', async ([args, expected]) => {
    const { code, json, stderr } = await lint(files, [...args, '--crd', 'crds', '-o', 'json']);
    expect([code, filesOf(json)]).toEqual([1, expected]);
    expect(stderr).toMatch(/^Left out by .gitignore or --exclude: .*\n$/);
  });

  test('a folder outside the working folder is not matched by the names above it', async () => {
    const folder = folderOf({
      'test/app/a.yaml': BAD,
      'test/app/test/b.yaml': BAD,
      'test/app/c.yaml': BAD,
      'test/app/d.yaml': BAD,
    });
    const globs = ['test', '../test/app/c.yaml', join(realpathSync(folder), 'test/app/d.*')];
    const args = ['../test/app', '--crd', '.', '-o', 'json', ...globs.flatMap((glob) => ['--exclude', glob])];
    const { json } = await linger(['lint', ...args], { cwd: join(folder, 'crds') });
    expect(filesOf(json)).toEqual(['../test/app/a.yaml']);
  });

  test('a pattern that matches nothing is named, and changes no exit code', async () => {
    const { code, stderr } = await lint({}, ['.', '--exclude', 'sampels']);
    expect([code, stderr]).toEqual([0, expect.stringContaining('--exclude sampels matches nothing')]);
  });

  test('what git ignores is listed, but is read when it is named', async () => {
    const ignoring = { ...files, '.git/HEAD': '', '.gitignore': 'crds\n/test/*\nsamples/\n' };
    const { json } = await lint(ignoring, ['.', '--crd', 'crds', '-o', 'json']);
    expect([filesOf(json), json.leftOut]).toEqual([
      ['config/a.yaml'],
      ['config/samples', 'crds', 'test/testdata'],
    ]);
    const named = await lint(ignoring, ['test', 'config/samples/b.yaml', '--crd', 'crds', '-o', 'json']);
    expect(filesOf(named.json)).toEqual(['test/testdata/c.yaml', 'config/samples/b.yaml']);
  });
});

describe('a CRD that git ignores', () => {
  const run = async (files, ...args) =>
    (await lint({ 'a.yaml': BAD, ...files }, ['.', '-o', 'json', ...args])).json;
  const movedTo = (path) => ({ 'crds/widget.yaml': '', '.gitignore': '/out', [path]: WIDGET_CRD });

  test.for(['crds/', 'widget.yaml'])('gives a schema and no findings, with the pattern %s', async (line) => {
    const report = await run({ '.gitignore': line, 'crds/widget.yaml': `${WIDGET_CRD}---\n${BAD}` });
    expect([filesOf(report), report.noSchema]).toEqual([['a.yaml'], []]);
  });

  test('loses to a copy that git keeps, even if it is nearer', async () => {
    const stale = WIDGET_CRD.replace('preload:', 'x:');
    const { findings } = await run({ '.gitignore': 'old.yaml', 'in/old.yaml': stale, 'in/b.yaml': BAD });
    const unknown = findings.filter(({ rule }) => rule === 'yaml-unknown-field');
    expect(unknown.map(({ file, severity }) => `${file} ${severity}`)).toEqual([
      'a.yaml warning',
      'in/b.yaml warning',
    ]);
  });

  test('is found in a large folder only near the top, or by its name', async () => {
    const many = Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`out/d${index}/a.txt`, '']));
    expect(filesOf(await run({ ...many, ...movedTo('out/z/y/w.yaml') }))).toEqual([]);
    expect(filesOf(await run({ ...many, ...movedTo('out/zz-crds/y/w.yaml') }))).toEqual(['a.yaml']);
  });

  test.for(['out/.cache/w.yaml', 'out/mod/op@v1.0.0/w.yaml', 'out/vendor/w.yaml'])(
    'gives no schema from %s',
    async (path) => expect((await run(movedTo(path))).noSchema).toHaveLength(1),
  );

  test('gives no schema if it is excluded too', async () => {
    expect((await run(movedTo('out/w.yaml'), '--exclude', 'w.yaml')).noSchema).toHaveLength(1);
  });

  test('causes no failure if it is broken or huge', async () => {
    const files = { ...movedTo('out/w.yaml'), 'out/b.yaml': `${WIDGET_CRD}a: b: c` };
    const report = await run({ ...files, 'out/c.yaml': WIDGET_CRD.padEnd(11 * 2 ** 20) });
    expect([filesOf(report), report.failed]).toEqual([['a.yaml'], []]);
  });
});

describe('JSON in a folder', () => {
  const object = parse(BAD);
  const json = JSON.stringify(object, null, 2);

  test('manifests and CRDs are read', async () => {
    const files = {
      'in/crd.json': JSON.stringify(parse(WIDGET_CRD)),
      'in/a.json': json,
      'in/broken.json': json.slice(0, -1),
      'in/comment.json': `// exported\n${json}`,
      'in/list.json': JSON.stringify({ apiVersion: 'v1', items: [object], kind: 'List' }),
      'in/stream.json': `${json}\n${JSON.stringify(object)}\n`,
      'in/utf16.json': Buffer.from(`\ufeff${json}`, 'utf16le'),
    };
    const { json: report } = await lint(files, ['in', '-o', 'json']);
    expect(filesOf(report)).toEqual(
      ['a', 'broken', 'comment', 'list', 'stream', 'stream', 'utf16'].map((name) => `in/${name}.json`),
    );
    expect(report.checked).toMatchObject({ customResources: 5, jsonFiles: 7 });
  });

  test('other files cause no finding and no failure', async () => {
    const files = {
      'package.json': '{"name": "a", "apiVersion": "58.0", "kind": "module"}',
      'tsconfig.json': '{ // "apiVersion": "v1"\n"a": [1,], }',
      'schema.json': JSON.stringify({ properties: object }),
      'array.json': `[${json}]`,
      'empty.json': '',
      'binary.json': Buffer.from([0, 1, 2, 255]),
      'data.json': JSON.stringify({ rows: Array(120_000).fill(object) }),
      'audit.json': '{"kind":"Event","apiVersion":"audit.k8s.io/v1"}\n'.repeat(250_000),
    };
    const { code, json: report, stderr } = await lint(files, ['.', '-o', 'json']);
    expect([code, stderr, filesOf(report), report.checked.jsonFiles]).toEqual([0, '', [], 0]);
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
    'e2e/01-assert.yaml': '',
    'e2e/01-scale.yaml': widget().replace('image: a', 'replicas: 2'),
  };
  const { json } = await lint(files, [
    'overlay/a/size.yaml',
    'api/a.go',
    'e2e/01-scale.yaml',
    '--crd',
    'crds',
    '-o',
    'json',
  ]);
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
  [
    'a huge List in JSON',
    { 'b/b.json': '{"apiVersion": "v1", "items": ['.padEnd(11 * 2 ** 20) },
    ['b'],
    'b.json: It is larger than 10 MB',
  ],
  ['a folder that is all ignored', { 'b/.gitignore': '*', 'b/b.yaml': '' }, ['b'], 'b: No file is left'],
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
