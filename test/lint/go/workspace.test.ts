import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { go, workspaceOf } from './check.ts';

const widget = (version, group, spec) =>
  go(`// +groupName=${group}
package ${version}
import "example.com/op/api/common"
type Widget struct {
  metav1.TypeMeta 'json:",inline"'
  Spec Spec 'json:"spec,omitempty"'
}
type Spec struct {
${spec}
}
`);

describe('field', () => {
  const files = {
    'file:///w/api/other/v1/a.go': widget('v1', 'other.io', `Foreign bool 'json:"on"'`),
    'file:///w/api/v2/a.go': widget('v2', 'example.com', `Newer *bool 'json:"on,omitempty"'`),
    'file:///w/api/v1/a.go': widget(
      'v1',
      'example.com',
      `*common.Base 'json:",inline"'
      On bool 'json:"on,omitempty"'
      Kept int 'json:"kept"'
      Ports []common.Port 'json:"ports,omitempty"'
      ByName map[string]*common.Port 'json:"byName"'
      Main common.Port 'json:"main,omitempty"'
      Flags map[string]bool 'json:"flags,omitempty"'`,
    ),
    'file:///w/api/common/a.go': go(`package common
      type Base struct {
        *Base
        Shadowed bool 'json:"on"'
        Paused bool 'json:"paused,omitzero"'
      }
      type Port struct { Weight *int 'json:"weight,omitempty"' }
      `),
  };
  const workspace = workspaceOf(files);
  const find = (apiVersion, path, kind = 'Widget') => {
    const found = workspace.field({ apiVersion, kind }, path);
    if (!found) return undefined;
    const name = files[found.file].slice(found.span.start, found.span.end);
    return `${name}${found.pointer ? ' pointer' : ''}${found.hazard ? ' hazard' : ''}`;
  };

  test.each([
    [['spec', 'on'], 'On hazard'],
    [['spec', 'kept'], 'Kept'],
    [['spec', 'paused'], 'Paused hazard'],
    [['spec', 'main'], 'Main'],
    [['spec', 'ports'], 'Ports hazard'],
    [['spec', 'ports', 0, 'weight'], 'Weight pointer'],
    [['spec', 'byName', 'http', 'weight'], 'Weight pointer'],
    [['spec', 'flags', 'a'], 'Flags'],
    [['spec', 'missing'], undefined],
    [['spec', 'on', 'deeper'], undefined],
    [[], undefined],
  ])('%j is %s', (path, expected) => {
    expect(find('example.com/v1', path)).toBe(expected);
  });

  test('picks the package by group and version', () => {
    expect(find('example.com/v2', ['spec', 'on'])).toBe('Newer pointer');
    expect(find('other.io/v1', ['spec', 'on'])).toBe('Foreign');
    expect(find('third.io/v1', ['spec', 'on'])).toBeUndefined();
    expect(find('example.com/v1', ['spec', 'on'], 'Gadget')).toBeUndefined();
    expect(find(undefined, ['weight'], 'Port')).toBe('Weight pointer');
  });
});

describe('flagged', () => {
  const lost = (type) =>
    `package a\nfunc f(w ${type}) {\ncontrollerutil.AddFinalizer(w, name)\nc.Status().Update(ctx, w)\n}`;
  const workspace = workspaceOf({
    'widget.go': lost('*v1.Widget'),
    'widget_test.go': lost('*v1.Widget'),
    'gadget.go': lost('*v1.Gadget'),
    'any.go': lost('client.Object'),
  });

  test.each([
    ['go-finalizer-status-write', 'Widget', ['widget.go']],
    ['go-finalizer-status-write', 'Sprocket', ['any.go']],
    ['go-finalizer-not-saved', 'Widget', []],
  ])('%s for a %s is in %j', (rule, kind, files) => {
    expect(workspace.flagged(rule, kind).map(({ file }) => file)).toEqual(files);
  });
});

const SAMPLE = go(`package v1
import "example.com/op/shared"
type Spec struct {
  // +kubebuilder:default=true
  On shared.Toggle 'json:"on,omitempty"'
}
func (r *R) run(w *Widget) error {
  defer func() { log.Info("done") }()
  if controllerutil.AddFinalizer(w, "a") {
    switch { case r.ready: return r.Status().Update(ctx, w) }
  }
  return nil
}
`);

test('follows changes to other files', () => {
  const workspace = workspaceOf({ '/w/v1/a.go': SAMPLE });
  const reported = () => workspace.lint('/w/v1/a.go').some(({ rule }) => rule === 'go-omitempty-default');
  expect(reported()).toBe(false);
  workspace.set('/w/shared/a.go', 'package shared\ntype Toggle bool');
  expect(reported()).toBe(true);
  workspace.set('/w/shared/a.go', 'package shared\ntype Toggle *bool');
  expect(reported()).toBe(false);
  workspace.set('/w/shared/a.go', 'package shared\ntype Toggle bool');
  workspace.delete('/w/shared/a.go');
  expect(reported()).toBe(false);
});

test('a broken file gives findings within its text, and never throws', async () => {
  const offset = fc.nat(SAMPLE.length);
  await fc.assert(
    fc.property(offset, fc.nat(30), fc.string({ maxLength: 4 }), (start, length, junk) => {
      const text = SAMPLE.slice(0, start) + junk + SAMPLE.slice(start + length);
      const workspace = workspaceOf({ 'a.go': text });
      workspace.field({ kind: 'Spec' }, ['on']);
      for (const { span } of workspace.lint('a.go')) expect(span.end).toBeLessThanOrEqual(text.length);
    }),
  );
});

test.each([
  ['larger than 1 MB', `// ${'x'.repeat(1_000_000)}`],
  ['nests more than 500 levels', `var x = ${'('.repeat(20_000)}1${')'.repeat(20_000)}`],
  ['nests more than 500 levels deep', `var x = ${'1 + '.repeat(20_000)}1`],
  ['more than 100 times', `func f() {\n${'w.SetFinalizers(nil)\n'.repeat(101)}}`],
])('says that a file was not checked: %s', (reason, tail) => {
  const workspace = workspaceOf({ 'big.go': SAMPLE + tail, 'a.go': SAMPLE });
  expect(workspace.lint('big.go')).toMatchObject([
    { rule: 'go-not-checked', message: expect.stringContaining(reason) },
  ]);
  expect(workspace.lint('a.go')).toMatchObject([{ rule: 'go-finalizer-status-write' }]);
});

test('handles nesting just within the limit, and many branches in a row', () => {
  const body = `${'f('.repeat(240)}${')'.repeat(240)}\n${'if a { b() }\n'.repeat(3000)}`;
  const text = `package a\nfunc g() {\nw.SetFinalizers(nil)\n${body}r.Status().Update(ctx, w)\n}`;
  expect(workspaceOf({ 'a.go': text }).lint('a.go')).toMatchObject([{ rule: 'go-finalizer-status-write' }]);
});
