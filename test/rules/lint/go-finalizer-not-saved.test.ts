import { expect, test } from 'vitest';
import { ruleTable } from '../table.ts';
import { afterFix, helper, lint, reconciler } from './go-code.ts';

const DROP = 'controllerutil.RemoveFinalizer(w, name)';
const UPDATE = 'r.Update(ctx, w)';
const patch = (base) => `r.Patch(ctx, w, client.MergeFrom(${base}))`;
const on = (body, rest?) => lint(reconciler(body, rest));
const CLOSE = 'defer s.Close()';
const UNWRITTEN = { at: DROP, message: expect.stringContaining('nothing writes w') };
const EMPTY = { at: DROP, message: expect.stringContaining('Copy w before') };

ruleTable('go-finalizer-not-saved', {
  finds: [
    ['no write', on(`${DROP}\nlog.Info("done", "widget", w)`), UNWRITTEN],
    ['a write before the change', on(`${UPDATE}\n${DROP}`), UNWRITTEN],
    ['a write on another branch', on(`if gone {\n${DROP}\nreturn done, nil\n}\n${UPDATE}`), UNWRITTEN],
    ['a write of another object', on(`${DROP}\nr.Update(ctx, other)`), UNWRITTEN],
    ['a helper whose caller does not write', on('r.release(ctx, w)', helper('release', DROP)), UNWRITTEN],
    ['a scope of another object', on(`s := scope.New(scope.Params{W: other})\n${CLOSE}\n${DROP}`), UNWRITTEN],
    ['a scope that is not used again', on(`s := scope.New(w)\ns.Start()\n${DROP}`), UNWRITTEN],
    ['a key of the object', on(`k := client.ObjectKeyFromObject(w)\n${DROP}\nr.forget(k)`), UNWRITTEN],
    [
      'a helper whose result does not hold the object',
      on(`s := open(w)\n${CLOSE}\n${DROP}`, 'func open(w *api.Widget) *Conn {\nreturn dial(w.Name)\n}'),
      UNWRITTEN,
    ],
    [
      'a helper that returns only a result',
      on(
        `res := clean(w)\n${DROP}\nreturn res, nil`,
        'func clean(w *api.Widget) ctrl.Result {\nreturn cloud.Clean(w)\n}',
      ),
      UNWRITTEN,
    ],
    ['an assignment', on('w.Finalizers = append(w.Finalizers, name)'), {}],
    ['a copy inside the patch', on(`${DROP}\n${patch('w.DeepCopy()')}`), EMPTY],
    ['a late copy in a variable', on(`${DROP}\nold := w.DeepCopy()\n${patch('old')}`), EMPTY],
    [
      'a late patch in a variable',
      on(`${DROP}\np := client.MergeFrom(w.DeepCopy())\nr.Patch(ctx, w, p)`),
      EMPTY,
    ],
    ['a base that is no copy', on(`p := client.MergeFrom(w)\n${DROP}\nr.Patch(ctx, w, p)`), EMPTY],
    [
      'an empty patch in a helper',
      on('', helper('release', `${DROP}\nreturn ${patch('w.DeepCopy()')}`)),
      EMPTY,
    ],
  ],
  ignores: [
    ['an Update', on(`${DROP}\n${UPDATE}`)],
    ['a write on one path', on(`${DROP}\nif due {\n${UPDATE}\n}`)],
    ['a status write', on(`${DROP}\nr.Status().Update(ctx, w)`), 'go-finalizer-status-write'],
    ['an early copy', on(`old := w.DeepCopy()\n${DROP}\n${patch('old')}`)],
    ['an early patch', on(`p := client.MergeFrom(w.DeepCopy())\n${DROP}\nr.Patch(ctx, w, p)`)],
    [
      'a late copy that gets the old list',
      on(`${DROP}\nold := w.DeepCopy()\nold.Finalizers = had\n${patch('old')}`),
    ],
    [
      'a changed copy',
      on(`c := w.DeepCopy()\n${DROP.replace('w', 'c')}\nr.Patch(ctx, c, client.MergeFrom(w))`),
    ],
    ['a raw patch', on(`${DROP}\nr.Patch(ctx, w, client.RawPatch(kind, data))`)],
    ['a deferred patch', on(`defer func() { h.Patch(ctx, w) }()\n${DROP}`)],
    ...[
      's, err := scope.New(scope.Params{W: w})',
      's := newReconciler(w)',
      's := scope.GetScope(w)',
      'p := scope.Params{W: w}\ns := scope.New(p)',
      's := scope.Builder().For(w).Build()',
      'b := scope.For(w)\ns := b.Build()',
      's := &session{inner: scope.New(w)}',
    ].map((made) => [`a scope from ${made}`, on(`${made}\n${CLOSE}\n${DROP}`)]),
    [
      'a scope from a helper that keeps the object',
      on(
        `s := open(w)\n${CLOSE}\n${DROP}`,
        'func open(w *api.Widget) *S {\ns := new(S)\ns.w = w\nreturn s\n}',
      ),
    ],
    ['a field of a scope', on(`s := scope.New(w)\n${DROP}\ns.Session.End()`)],
    ['a function that a call returns', on(`finish := track(w)\ndefer finish()\n${DROP}`)],
    ['a scope that is returned', on(`s := scope.New(w)\n${DROP}\nreturn s, nil`)],
    ['a scope in a field', on(`r.scope = scope.New(w)\n${DROP}`)],
    ['a scope in the caller', on(`s := scope.New(w)\n${CLOSE}\nr.release(ctx, w)`, helper('release', DROP))],
    ['a scope beside a status write', on(`s := scope.New(w)\n${CLOSE}\n${DROP}\nr.Status().Update(ctx, w)`)],
    ['a closure that writes', on(`save := func() { ${UPDATE} }\n${DROP}\nsave()`)],
    ['a helper from elsewhere', on(`${DROP}\nkube.Store(ctx, w)`)],
    ['a caller that writes', on(`r.release(ctx, w)\n${UPDATE}`, helper('release', DROP))],
    ['a helper with no known caller', on('', helper('Release', DROP))],
    ['an object that is returned', on(`${DROP}\nreturn w, nil`)],
    [
      'a named result',
      on('', `func (r *R) load() (w *api.Widget) {\nr.Get(ctx, key, w)\n${DROP}\nreturn\n}`),
    ],
    ['an object in a list', on(`${DROP}\nchanged = append(changed, w)`)],
    ['an object in a field', on(`r.current = w\n${DROP}`)],
    ['an object on a channel', on(`${DROP}\nqueue <- w`)],
    ['an object that was not read', on('c := &api.Widget{}\nc.SetFinalizers(nil)')],
    ['a goto', on(`again:\n${UPDATE}\n${DROP}\ngoto again`)],
    ['a test file', lint(reconciler(DROP), 'a_test.go')],
  ],
});

const COPY = 'beforeFinalizer := w.DeepCopy()';
const SAVE = `if err := r.Patch(ctx, w, client.MergeFromWithOptions(beforeFinalizer, client.MergeFromWithOptimisticLock{})); err != nil {
	return ctrl.Result{}, err
}`;
const STATUS = 'r.Status().Update(ctx, w)';

test.each([
  ['a statement', `${DROP} // done`, `${COPY}\n${DROP} // done\n${SAVE}`],
  [
    'a condition',
    `if ${DROP} {\n\tcount++\n}`,
    `${COPY}\nif ${DROP} {\n\t${SAVE.replaceAll('\n', '\n\t')}\n\tcount++\n}`,
  ],
  ['a status write', `${DROP}\n${STATUS}`, `${COPY}\n${DROP}\n${SAVE}\n${STATUS}`],
  ['an empty patch', `${DROP}\n${patch('w.DeepCopy()')}`, `${COPY}\n${DROP}\n${patch('beforeFinalizer')}`],
])('fixes %s', (_name, body, wanted) => {
  expect(afterFix(reconciler(body))).toBe(reconciler(wanted));
});

test('a fix keeps Windows line endings', () => {
  const windows = (body) => reconciler(body).replaceAll('\n', '\r\n');
  expect(afterFix(windows(`${DROP} // done`))).toBe(windows(`${COPY}\n${DROP} // done\n${SAVE}`));
});

test.each([
  ['the patch would drop an earlier edit', reconciler(`w.Status.Phase = "Gone"\n${DROP}\n${STATUS}`)],
  ['a helper may have edited the object', reconciler(`r.observe(ctx, w)\n${DROP}\n${STATUS}`)],
  ['the error cannot be returned', reconciler(DROP).replace('(ctrl.Result, error)', 'bool')],
  ['the client package is not imported', reconciler(DROP).replace('pkg/client', 'pkg/log')],
  ['the object was read with a reader', reconciler(DROP).replace('r.Get', 'r.APIReader.Get')],
  ['the copy would be out of scope', reconciler(`if gone {\n${DROP}\n}\n${patch('w.DeepCopy()')}`)],
  ['a variable would become unused', reconciler(`${DROP}\nold := w.DeepCopy()\n${patch('old')}`)],
  ['the name of the copy is taken', reconciler(`beforeFinalizer := 1\n${DROP}`)],
  ['the change is in an else-if', reconciler(`if paused {\n} else if ${DROP} {\n}`)],
])('offers no fix if %s', (_name, text) => {
  expect(afterFix(text)).toBeUndefined();
});
