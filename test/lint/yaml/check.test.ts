import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LintWorkspace } from '../../../src/lint/workspace.ts';
import { checkYaml } from '../../../src/lint/yaml/check.ts';
import { cursorAt } from '../../../src/lint/yaml/cursor.ts';
import { readDocuments } from '../../../src/lint/yaml/documents.ts';
import { HEAD, widget, WIDGET_CRD, WIDGET_TYPES } from './widget.ts';

function workspaceOf(files = {}) {
  const workspace = new LintWorkspace();
  for (const [name, text] of Object.entries({ '/crd.yaml': WIDGET_CRD, ...files })) workspace.set(name, text);
  return workspace;
}
const shared = workspaceOf();

function check(text, { file = '/a.yaml', workspace = shared, ...facts } = {}) {
  return checkYaml(text, readDocuments(text), { ...workspace.factsFor(file, text), ...facts });
}

/** Each finding as its rule and the text that it marks. */
const marks = (text, options?) =>
  check(text, options).findings.map(({ rule, span }) => `${rule} ${text.slice(span.start, span.end)}`);

describe('findings', () => {
  const indented = (text) => text.trimEnd().replaceAll('\n', '\n  ');
  test.for([
    ['a valid object', widget('port: 50%', 'note: null', 'config: {any: [thing]}', 'env: {A: b}'), []],
    ['an unknown field', widget('colour: red'), ['yaml-unknown-field colour']],
    ['a missing field', `${HEAD}spec:\n  mode: Fast\n`, ['yaml-missing-field spec']],
    ['a missing spec', HEAD, ['yaml-missing-field kind']],
    ['a missing kind', widget().replace('kind: Widget\n', ''), ['yaml-missing-field example.com/v1']],
    ['an empty kind', widget().replace('Widget', ''), ['yaml-missing-field example.com/v1']],
    ['settings that name an apiVersion', 'apiVersion: example.com/v1\nreplicas: 1', []],
    ['an empty value', `${HEAD}spec:\n  image:\n`, ['yaml-missing-field image']],
    ['a list item', widget('routes:', '- protocol: UDP'), ['yaml-missing-field protocol']],
    [
      'keys that clash once defaulted',
      widget('routes:', '- path: /', '- {protocol: TCP, path: /}'),
      ['yaml-invalid-value protocol'],
    ],
    ['an embedded resource', widget('template: {kind: Pod}'), ['yaml-missing-field template']],
    [
      'a merged field, where it is written',
      widget('config: &c {bad: 1}', '<<: *c'),
      ['yaml-unknown-field bad'],
    ],
    [
      'a prototype name',
      widget('__proto__: 1', 'constructor: 1'),
      ['yaml-unknown-field __proto__', 'yaml-unknown-field constructor'],
    ],
    ['another version', widget().replace('/v1', '/v1beta1'), ['yaml-unknown-field image']],
    [
      'an unserved version',
      widget().replace('/v1', '/v1alpha1'),
      ['yaml-invalid-value example.com/v1alpha1'],
    ],
    ['a kind in another case', widget().replace('Widget', 'widget'), ['yaml-invalid-value widget']],
    [
      'a List',
      `apiVersion: v1\nkind: List\nitems:\n- ${indented(widget('x: 1'))}\n`,
      ['yaml-unknown-field x'],
    ],
    [
      'a typed list',
      'apiVersion: example.com/v1\nkind: WidgetList\nitems:\n- {metadata: {name: a}, spec: {image: 1}}',
      ['yaml-invalid-value 1'],
    ],
    [
      'the document after a broken one',
      `${widget('a: b: c')}--- # next\n${widget('x: 1')}`,
      ['yaml-syntax b', 'yaml-unknown-field x'],
    ],
    [
      'a byte order mark and CRLF',
      `\ufeff---\n${widget('x: 1')}`.replaceAll('\n', '\r\n'),
      ['yaml-unknown-field x'],
    ],
    ['a directive', `%YAML 1.1\n---\n${widget('x: 1')}...\n`, ['yaml-unknown-field x']],
    ['a quote that goes on at the margin', `${widget('note: "a')}b"\n  x: 1\n`, ['yaml-unknown-field x']],
    [
      'JSON with tabs',
      JSON.stringify(
        { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'a' }, spec: { image: 1 } },
        null,
        '\t',
      ),
      ['yaml-invalid-value 1'],
    ],
    ['a silenced line', widget('x: 1 # linger:ignore yaml-unknown-field', 'z: 1'), ['yaml-unknown-field z']],
    ['placeholders', widget('replicas: ${COUNT}', 'mode: "{{ .mode }}"', 'port: $(PORT)'), []],
    ['Chainsaw expressions', widget('replicas: ($count)', 'mode: (cel;a.b)', '(env != null): true'), []],
    ['text after an expression', widget('replicas: ($count)-1'), ['yaml-invalid-value ($count)-1']],
    ['blanks to fill in', widget('replicas: <how many>', 'routes:', '- path: <prefix>/a'), []],
    ['markup in a block', widget('env: |', '  <a>', '  b'), ['yaml-invalid-value |\n    <a>\n    b\n']],
    ['a name that a script replaces', widget('replicas: {MAJOR}0', 'x: 1'), ['yaml-unknown-field x']],
    ['a list in place of a mapping, once', widget('env:', '- name: A'), ['yaml-invalid-value env']],
  ])('%s', ([, text, expected]) => {
    expect(marks(text)).toEqual(expected);
  });

  test.for([
    ['prelaod: true', 'preload: true', 'Did you mean preload?'],
    ['mode: off', 'mode: "off"', 'kubectl reads off that way'],
    ['mode: fast', 'mode: Fast', 'must be one of Fast, Safe, off'],
    ['note: 1.10', 'note: "1.10"', 'must be a string, not 1.1'],
    ['replicas: "3"', 'replicas: 3', 'must be an integer, not "3"'],
  ])('fixes %s', ([line, fixed, words]) => {
    const text = widget(line);
    const [{ message, fixes }] = check(text).findings;
    const [edit] = fixes[0].edits;
    expect(message).toContain(words);
    expect(text.slice(0, edit.start) + edit.text + text.slice(edit.end)).toBe(widget(fixed));
  });
});

test('what the server accepts but Go cannot read is a hint', () => {
  const workspace = workspaceOf({ '/crd.yaml': WIDGET_CRD.replace(/scale:.*/, '') });
  expect(check(widget('replicas: 2147483648'), { workspace }).findings).toMatchObject([
    { severity: 'hint', field: 'spec.replicas' },
  ]);
});

describe('templates and patches', () => {
  test('a Helm template keeps its true findings only', () => {
    const text = `{{- /* a
comment */ -}}
{{- if .Values.on }}
apiVersion: example.com/v1
kind: Widget
metadata:
  name: {{ include "name" . }}-a
  labels:
    {{- include "labels" . | nindent 4 }}
spec:
  {{- toYaml .Values.spec | nindent 2 }}
  replicas: {{ .Values.replicas | default 1 }}
  {{ .Values.key }}: 1
  routes:
  {{- if .Values.a }}
  - path: /
  {{- else }}
  - path: /
  {{- end }}
  prelaod: true
{{- end }}
`;
    expect(marks(text)).toEqual(['yaml-unknown-field prelaod']);
  });

  const gadget = 'apiVersion: example.com/v1beta1\nkind: Widget\nmetadata: {name: b}\nspec:\n  picture: a\n';
  const map = 'apiVersion: v1\nkind: ConfigMap\ndata: {a: b}\n';
  test.for([
    ['if and else', `{{- if .a }}\n${map}{{- else }}\n${widget('x: 1')}{{- end }}\n`, 1],
    [
      'the first branch',
      `{{- if .a }}\n${widget('x: 1')}{{- else if .b }}\n${gadget}{{ else }}\n${map}{{ end }}`,
      2,
    ],
    ['two ifs', `{{ if .a }}\n${widget('x: 1')}{{ end }}\n{{ if not .a }}\n${gadget}{{ end }}\n`, 2],
    ['an if before ---', `{{ if .a }}\n---\n${widget('x: 1')}{{ else }}\n${gadget}---\n{{ end }}\n`, 2],
    ['Jinja', `{% if a %}\n${widget('x: 1')}{% else %}\n${map}{% endif %}\n`, 1],
  ])('the objects of %s are kept apart', ([, text, checked]) => {
    expect(marks(text)).toEqual(['yaml-unknown-field x']);
    expect(check(text)).toMatchObject({ checked, unrendered: 0 });
  });

  test('a body that two types share is counted, and not checked as one of them', () => {
    const types = '{{ if .old }}\napiVersion: example.com/v1beta1\n{{ else }}\n';
    const text =
      types + widget('{{- if .old }}', 'picture: a', '{{- end }}').replace('kind', '{{ end }}\nkind');
    expect(check(text)).toMatchObject({ findings: [], checked: 0, unrendered: 1 });
  });

  test('a template that cannot be read is counted', () => {
    expect(check(widget('env: {{ toYaml .env }}', '  A: b'))).toMatchObject({ findings: [], unrendered: 1 });
  });

  const patch = `${HEAD}spec:\n  mode: null\n  routes:\n  - protocol: UDP\n  x: 1\n`;
  test.for([
    ['/overlay/size.yaml', { '/overlay/kustomization.yaml': 'patches:\n- path: ./size.yaml' }],
    ['/overlay/a/size.yaml', { '/overlay/kustomization.yml': 'patchesStrategicMerge: [a/size.yaml]' }],
    ['/widget_patch.yaml', {}],
    ['/patches/size.yaml', {}],
    ['/docs/tls-snippet.yaml', {}],
    ['/docs/snippets/tls.yaml', {}],
  ])('%s holds part of an object', ([file, files]) => {
    expect(marks(patch, { file, workspace: workspaceOf(files) })).toEqual(['yaml-unknown-field x']);
  });

  test('dispatch.yaml does not', () => {
    expect(marks(patch, { file: '/dispatch.yaml' })).toContain('yaml-missing-field spec');
  });
});

describe('kuttl and Chainsaw tests', () => {
  const part = `${HEAD}spec:\n  preload: false\n  x: 1\n`;
  const unknown = 'yaml-unknown-field x';
  const FINDINGS = {
    assert: [unknown],
    step: ['default-at-risk false', unknown],
    refused: [],
    manifest: ['yaml-missing-field spec', 'default-at-risk false', unknown],
  };
  const kuttl = (line) => ({ '/t/00-step.yaml': `apiVersion: kuttl.dev/v1beta1\nkind: TestStep\n${line}` });
  const chainsaw = (operation, block = 'try') => ({
    '/t/chainsaw-test.yaml': `apiVersion: chainsaw.kyverno.io/v1alpha1\nkind: Test\nspec:\n  steps:\n  - ${block}:\n    - ${operation}`,
  });

  test.for([
    ['/t/01-assert.yaml', 'assert', {}],
    ['/t/01-errors-gone.yaml', 'assert', {}],
    ['/t/01-install-assert.yaml', 'assert', {}],
    ['/t/01-scale/assert.yaml', 'assert', {}],
    ['/t/01-scale.yaml', 'step', { '/t/00-assert.yaml': '' }],
    ['/t/01-scale/a.yaml', 'step', { '/t/00-errors.yaml': '' }],
    ['/t/01-scale.yaml', 'step', kuttl('')],
    ['/files/a.yaml', 'assert', kuttl('error: [../files]')],
    ['/files/a.yaml', 'step', kuttl('apply: [../files/a.yaml]')],
    ['/t/ready.yaml', 'assert', chainsaw('assert: {file: ./ready.yaml}')],
    ['/gone/a.yaml', 'assert', chainsaw('error: {file: ../gone/*.yaml}', 'finally')],
    ['/files/a.yaml', 'step', chainsaw('patch: {file: ../files/a.yaml}')],
    ['/t/a.yaml', 'step', chainsaw('apply: {file: ($name)}')],
    ['/t/a.yaml', 'refused', chainsaw('create: {file: a.yaml, expect: [{check: {($error != null): true}}]}')],
    ['/files/a.yaml', 'manifest', chainsaw('create: {file: ../files/a.yaml}')],
    ['/files-2/a.yaml', 'manifest', kuttl('assert: [../files]')],
    ['/deploy/01-widget.yaml', 'manifest', { '/t/00-assert.yaml': '', '/deploy/00-namespace.yaml': '' }],
    ['/deploy/50-error-pages.yaml', 'manifest', {}],
    ['/samples/errors-dashboard.yaml', 'manifest', {}],
    ['/samples/saml-assertion.yaml', 'manifest', {}],
    ['/samples/assert-policy.yaml', 'manifest', { '/t/00-assert.yaml': '' }],
    ['/t/errors.yaml', 'assert', {}],
    ['/t/errors-dashboard.yaml', 'assert', kuttl('')],
    ['/t/widget-assert.yaml', 'assert', chainsaw('assert: {file: ($name)}')],
  ])('%s is checked as: %s (%#)', ([file, role, files]) => {
    expect(marks(part, { file, workspace: workspaceOf(files) })).toEqual(FINDINGS[role]);
  });

  test('an assert may use the directives of Chainsaw, and a misspelt field is still found', () => {
    const text = `${HEAD}spec:\n  ~.routes: {path: /}\n  image->name: a\nstatus:\n  phaze: Ready\n`;
    expect(check(text, { file: '/01-assert.yaml' }).findings).toMatchObject([
      { message: 'Widget has no field status.phaze: no object can match this. Did you mean phase?' },
    ]);
  });

  test('a file is a manifest again once its test is gone', () => {
    const workspace = workspaceOf(kuttl(''));
    expect(workspace.set('/t/00-step.yaml', undefined)).toBe(true);
    expect(marks(part, { file: '/t/01-a.yaml', workspace })).toEqual(FINDINGS.manifest);
  });
});

describe('default-at-risk', () => {
  const risks = async (types, options = {}, text = widget('preload: off', 'replicas: 2')) => {
    const workspace = workspaceOf(types && { '/api/v1/types.go': types });
    await workspace.loadGo();
    return check(text, { workspace, ...options }).findings.map((each) => [
      each.field,
      each.severity,
      each.related?.file,
    ]);
  };

  test('is a hint, until the Go type or the cluster says more', async () => {
    expect(await risks(undefined)).toEqual([['spec.preload', 'hint', undefined]]);
    expect(await risks(undefined, { overwritten: () => true })).toEqual([
      ['spec.preload', 'warning', undefined],
    ]);
    expect(await risks(WIDGET_TYPES)).toEqual([['spec.preload', 'warning', '/api/v1/types.go']]);
    expect(await risks(WIDGET_TYPES.replace(' bool', ' *bool'))).toEqual([]);
    expect(await risks(WIDGET_TYPES.replace('preload,omitempty', 'preload'))).toEqual([]);
  });

  test('marks the default in a CRD', async () => {
    expect(await risks(WIDGET_TYPES.replace(' int32', ' *int32'), {}, WIDGET_CRD)).toEqual([
      ['spec.preload', 'hint', '/api/v1/types.go'],
      ['status.replicas', 'hint', undefined],
    ]);
  });
});

describe('CRDs', () => {
  const renamed = WIDGET_CRD.replace('note:', 'remark:');

  test('the nearest copy wins, and edits are followed', () => {
    const workspace = workspaceOf({ '/b/crds/w.yaml': renamed });
    const found = (file) => marks(widget('remark: a'), { file, workspace });
    expect(found('/b/samples/a.yaml')).toEqual([]);
    workspace.set('/b/crds/w.yaml', undefined);
    expect(found('/b/samples/a.yaml')).toEqual(['yaml-unknown-field remark']);
  });

  test('a field that another copy has is a hint, unless the copy was chosen', () => {
    const workspace = workspaceOf({ '/b/old.yaml': renamed });
    const severities = () =>
      check(widget('note: a', 'x: 1'), { file: '/b/a.yaml', workspace }).findings.map(
        ({ severity }) => severity,
      );
    expect(severities()).toEqual(['hint', 'warning']);
    workspace.set('/chosen.yaml', renamed, true);
    expect(severities()).toEqual(['warning', 'warning']);
  });

  test.for([
    ['widgets', 'CREATE', 'hint'],
    ["'*'", "'*'", 'hint'],
    ['gadgets', 'CREATE', 'error'],
    ['widgets', 'UPDATE', 'error'],
  ])('with a mutating webhook on %s for %s, a missing field is a %s', ([plural, operation, severity]) => {
    const webhook = `apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
webhooks:
- rules: [{apiGroups: [example.com], resources: [${plural}], operations: [${operation}]}]`;
    const workspace = workspaceOf({ '/webhook.yaml': webhook });
    expect(check(`${HEAD}spec:\n  mode: fast\n`, { workspace }).findings).toMatchObject([
      { field: 'spec.image', severity },
      { field: 'spec.mode', severity: 'error' },
    ]);
  });

  test('keywords of the wrong type are passed over', () => {
    const odd = WIDGET_CRD.replace('[image, mode]', '7')
      .replace('pattern: ^/', 'pattern: "(", enum: 3')
      .replace('{ type: boolean }', '[]');
    expect(
      marks(widget('routes: [{path: a, retry: {enabled: 1}}]'), {
        workspace: workspaceOf({ '/crd.yaml': odd }),
      }),
    ).toEqual([]);
  });

  test('only custom resources count as having no schema', () => {
    const text = ['apps/v1', 'kustomize.config.k8s.io/v1beta1', 'kuttl.dev/v1beta1', 'other.io/v1'].map(
      (each) => `apiVersion: ${each}\nkind: A\n`,
    );
    expect(check(text.join('---\n')).noSchema.map(({ apiVersion }) => apiVersion)).toEqual(['other.io/v1']);
  });
});

describe('bad input', () => {
  const laughs = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);
  test.for([
    ['an alias bomb', widget('a0: &a0 x', ...laughs), 'Aliases expand'],
    ['deep nesting', widget(`config: ${'['.repeat(300)}${']'.repeat(300)}`), 'nested'],
    ['very deep nesting', widget(`config: ${'['.repeat(20_000)}`), 'nested'],
  ])('refuses %s', ([, text, words]) => {
    expect(check(text).refused).toMatchObject([{ message: expect.stringContaining(words) }]);
  });

  test.for([
    'config: &a {b: *a}',
    'config: *nowhere',
    'replicas: .inf',
    'config: {~: 1}',
    'config: {<<: 1}',
    'note: "a',
  ])('reports %s', (line) => {
    expect(check(widget(line)).findings).toMatchObject([{ rule: 'yaml-syntax' }]);
  });

  test('a damaged manifest or CRD never throws, and marks stay inside the text', async () => {
    const sample = widget(
      'routes:',
      '- path: /',
      '  retry: &r {enabled: no}',
      'config: *r',
      'note: |',
      '  a',
    );
    const piece = fc.constantFrom(
      ...'{ } [ ] : - " \' # & * ! | ? , {{ }} << --- \t \n \r null 0'.split(' '),
      ' ',
      '',
    );
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(6), piece), { maxLength: 4 });
    const damaged = (text, changes) =>
      changes.reduce(
        (all, [at, cut, add]) => all.slice(0, at % all.length) + add + all.slice((at % all.length) + cut),
        text,
      );
    await fc.assert(
      fc.property(edits, fc.nat(sample.length - 30), (changes, offset) => {
        const text = damaged(sample, changes);
        for (const { span } of check(text).findings)
          expect([0 <= span.start, span.start <= span.end, span.end <= text.length]).not.toContain(false);
        expect(cursorAt(text, offset)?.start ?? 0).toBeLessThanOrEqual(offset);
      }),
      { numRuns: 1000 },
    );
    await fc.assert(
      fc.property(edits, (changes) => {
        const report = check(sample, {
          workspace: workspaceOf({ '/crd.yaml': damaged(WIDGET_CRD, changes) }),
        });
        expect(report.checked + report.noSchema.length).toBe(1);
      }),
    );
  });
});
