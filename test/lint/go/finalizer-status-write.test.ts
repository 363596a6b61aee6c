import { expect, test } from 'vitest';
import { check, workspaceOf } from './check.ts';

const RULE = 'go-finalizer-status-write';
const ADD = 'controllerutil.AddFinalizer(w, name)';
const REMOVE = 'controllerutil.RemoveFinalizer(w, name)';
const STATUS = 'r.Status().Update(ctx, w)';
const UPDATE = 'r.Update(ctx, w)';
const MISSING = '!controllerutil.ContainsFinalizer(w, name)';
const WANT = '// want warning\n';

const helper = (name, body) => `func (r *R) ${name}(ctx context.Context, w *Widget) error {\n${body}\n}\n`;
const controller = (body, rest = '') => `package controller
import "sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
func (r *R) Reconcile(ctx context.Context, req Request) error {
  w := &Widget{}
  r.Get(ctx, req.NamespacedName, w)
  ${body}
}
${rest}`;

test.each([
  ['an addition', `${ADD} ${WANT} return ${STATUS}`],
  ['a removal', `${REMOVE} ${WANT} return r.Client.Status().Patch(ctx, w, client.MergeFrom(base))`],
  ['an address', `controllerutil.AddFinalizer(&w, name) ${WANT} r.Status().Update(ctx, &w)`],
  ['append', `w.ObjectMeta.Finalizers = append(w.ObjectMeta.Finalizers, name) ${WANT} ${STATUS}`],
  ['a filtered list', `w.Finalizers = without(w.Finalizers, name) ${WANT} ${STATUS}`],
  ['SetFinalizers', `w.SetFinalizers(nil) ${WANT} ${STATUS}`],
  ['a method of the object', `w.AddFinalizer(widgetFinalizer) ${WANT} ${STATUS}`],
  ['SubResource', `${ADD} ${WANT} r.SubResource("status").Update(ctx, w)`],
  ['UpdateStatus', `${ADD} ${WANT} w, err = c.Widgets(ns).UpdateStatus(ctx, w, metav1.UpdateOptions{})`],
  ['a status writer in a variable', `sw := r.Status()\n${ADD} ${WANT} sw.Update(ctx, w)`],
  ['a change in a condition', `if ${ADD} { ${WANT} if err := ${STATUS}; err != nil { return err } }`],
  ['a write before the change', `${UPDATE}\n${ADD} ${WANT} ${STATUS}`],
  [
    'a write of something else',
    `${ADD} ${WANT} d := r.deploymentFor(w)\nr.Create(ctx, d)\n${STATUS}`,
    helper('deploymentFor', 'return nil').replace('ctx context.Context, ', ''),
  ],
  [
    'logs and events between',
    `${ADD} ${WANT} log.Info("added", "w", w)\nr.Recorder.Event(w, a, b, c)\nw.SetReady()\n${STATUS}`,
  ],
  ['one bad branch of two', `if gone {\n${REMOVE} ${WANT} return ${STATUS}\n}\n${ADD}\nreturn ${UPDATE}`],
  [
    'a write on another branch',
    `if fresh {\n${ADD} ${WANT} ${STATUS}\n}\nif gone {\n${REMOVE}\n${UPDATE}\n}`,
  ],
  ['a write on one path only', `${ADD} ${WANT} if w.Spec.Paused { return ${UPDATE} }\nreturn ${STATUS}`],
  [
    'a guarded addition, with the writes in later branches',
    `if ${MISSING} {\n${ADD} ${WANT} }\nn := count(old.Spec, w.Spec)\nif n > 0 { return ${UPDATE} }\nif stale { return ${STATUS} }`,
  ],
  [
    'a guarded removal',
    `if slices.Contains(w.Finalizers, name) {\n${REMOVE} ${WANT} }\nif resized { return ${UPDATE} }\n${STATUS}`,
  ],
  ['a switch', `switch phase {\ncase 1:\n${ADD} ${WANT} case 2:\n${UPDATE}\n}\n${STATUS}`],
  ['a loop', `for _, w := range all {\n${REMOVE} ${WANT} if skip { continue }\n${STATUS}\n}`],
  ['a retry', `return retry.RetryOnConflict(b, func() error {\n${ADD} ${WANT} return ${STATUS}\n})`],
  ['a deferred status write', `defer func() { ${STATUS} }()\n${ADD} ${WANT} return nil`],
  ['a patch deferred too late', `if gone {\n${REMOVE} ${WANT} return ${STATUS}\n}\ndefer h.Patch(ctx, w)`],
  ['a helper that writes status', `${ADD} ${WANT} return r.save(ctx, w)`, helper('save', `return ${STATUS}`)],
  ['a caller that does not write', 'return r.add(ctx, w)', helper('add', `${ADD} ${WANT} return ${STATUS}`)],
  [
    'a namesake of another type, whose caller writes',
    'return r.add(ctx, w)',
    helper('add', `${ADD} ${WANT} return ${STATUS}`) +
      helper('run', `r.add(ctx, w)\nreturn ${UPDATE}`).replace('*R', '*Other'),
  ],
  ['a status write if it changed', `if ${ADD} { ${WANT} return ${STATUS} }\nreturn ${UPDATE}`],
  ['a status write unless it did not', `if ok := ${ADD}; !ok { ${WANT} return ${UPDATE} }\nreturn ${STATUS}`],
  ['new with a value or a type', `a, b := new("a"), new([]int)\n${ADD} ${WANT} ${STATUS}`],
  ['a full write after the status write', `${ADD} // want hint\n${STATUS}\n${UPDATE}`],
])('reports %s', (_name, body, rest) => {
  expect(check(RULE, { 'c.go': controller(body, rest) })).toHaveLength(1);
});

const INNER = helper('add', `${ADD}\nreturn ${STATUS}`);

test.each([
  ['Update first', `${ADD}\nif err := ${UPDATE}; err != nil { return err }\n${STATUS}`],
  ['Patch first', `${REMOVE}\nr.Patch(ctx, w, patch)\n${STATUS}`],
  ['no write at all', `${ADD}\nreturn nil`],
  ['a status write before', `${STATUS}\n${ADD}\nreturn nil`],
  ['the status of something else', `${ADD}\nr.Status().Update(ctx, other)`],
  ['a return between', `if fresh {\n${ADD}\nreturn nil\n}\n${STATUS}`],
  ['the other arm', `if fresh {\n${ADD}\n} else {\n${STATUS}\n}`],
  [
    'a helper that writes',
    `${ADD}\nr.save(ctx, w)\n${STATUS}`,
    helper('save', 'return r.put(ctx, w)') + helper('put', `return ${UPDATE}`),
  ],
  [
    'a helper that calls itself',
    `${ADD}\nr.save(ctx, w)\n${STATUS}`,
    helper('save', 'return r.save(ctx, w)'),
  ],
  ['a helper from elsewhere', `${ADD}\nkube.Store(ctx, r.Client, w)\n${STATUS}`],
  ['a helper given a struct', `${ADD}\nstore(ctx, Options{Object: w})\n${STATUS}`],
  ['a helper given the list', `${ADD}\nstore(ctx, w.GetFinalizers())\n${STATUS}`],
  [
    'an own UpdateStatus that writes all',
    `${ADD}\nr.UpdateStatus(ctx, w)`,
    helper('UpdateStatus', `${UPDATE}\nreturn ${STATUS}`),
  ],
  ['an AddFinalizer that writes', `r.finalizer.AddFinalizer(ctx, w)\n${STATUS}`],
  ['a deferred patch', `defer func() { err = h.Patch(ctx, w) }()\n${ADD}\n${STATUS}`],
  [
    'a deferred helper',
    `defer func() { r.end(ctx, w) }()\n${ADD}\n${STATUS}`,
    helper('end', `return ${UPDATE}`),
  ],
  [
    'a scope that is closed',
    `s, err := scope.NewWidgetScope(Params{Widget: w})\ndefer s.Close()\n${ADD}\n${STATUS}`,
  ],
  ['a patch deferred in the caller', 'defer func() { h.Patch(ctx, w) }()\nreturn r.add(ctx, w)', INNER],
  [
    'a patch deferred two callers up',
    'defer h.Patch(ctx, w)\nreturn r.mid(ctx, w)',
    INNER + helper('mid', 'return r.add(ctx, w)'),
  ],
  ['a caller that writes', `r.add(ctx, w)\nreturn ${UPDATE}`, INNER],
  ['a function handed on', 'return run(ctx, w, []phase{r.add})', INNER],
  [
    'CreateOrUpdate',
    `controllerutil.CreateOrUpdate(ctx, r, w, func() error {\n${ADD}\nreturn nil\n})\n${STATUS}`,
  ],
  ['any closure passed on', `mutate := func() { ${ADD} }\nr.change(mutate)\n${STATUS}`],
  ['a local closure that writes', `save := func() error { return ${UPDATE} }\n${ADD}\nsave()\n${STATUS}`],
  ['a write in a retry', `${ADD}\nretry.RetryOnConflict(b, func() error { return ${UPDATE} })\n${STATUS}`],
  ['an object being built', `w = &Widget{}\n${ADD}\nr.Create(ctx, w)\n${STATUS}`],
  ['a write if it changed', `if ${ADD} { ${UPDATE} }\n${STATUS}`],
  ['a write if the result says so', `added := ${ADD}\nif added { return ${UPDATE} }\n${STATUS}`],
  ['a write behind a flag', `if fresh {\n${ADD}\nsave = true\n}\nif save { ${UPDATE} }\n${STATUS}`],
  ['a guard that counts', `if ${MISSING} {\n${ADD}\nn++\n}\nif n > 0 { return ${UPDATE} }\n${STATUS}`],
  [
    'a guard with a second condition',
    `if live && ${MISSING} {\n${ADD}\n}\nif live { return ${UPDATE} }\n${STATUS}`,
  ],
  [
    'a write if a comparison of the whole object says so',
    `if ${MISSING} {\n${ADD}\n}\nsame := reflect.DeepEqual(old, w)\nif !same { return ${UPDATE} }\n${STATUS}`,
  ],
  ['a write if it differs', `${ADD}\nif !reflect.DeepEqual(old, w) { ${UPDATE} }\n${STATUS}`],
  [
    'an error that is reported in status',
    `${ADD}\nif err := prepare(); err != nil {\n${STATUS}\nreturn err\n}\n${UPDATE}`,
  ],
  ['a status write if nothing changed', `if !${ADD} { return ${STATUS} }`],
  ['a write of a copy', `${ADD}\nc := w.DeepCopy()\nr.Update(ctx, c)\n${STATUS}`],
  ['a copy kept in step', `w.Finalizers = latest.Finalizers\n${STATUS}`],
  [
    'a cleared copy for server-side apply',
    `c := w.DeepCopy()\nc.Finalizers = nil\nr.Status().Patch(ctx, c, client.Apply)`,
  ],
  ['a variable used again', `${ADD}\nw = next()\n${STATUS}`],
  ['a change made again', `${ADD}\n${STATUS}\n${ADD}\n${UPDATE}`],
  ['the finalizers in the spec of a Namespace', `w.Spec.Finalizers = nil\n${STATUS}`],
  ['a comment', `// linger:ignore ${RULE}\n${ADD}\n${STATUS}`],
])('stays silent on %s', (_name, body, rest) => {
  expect(check(RULE, { 'c.go': controller(body, rest) })).toEqual([]);
});

test('follows an import alias, a helper in another package and a caller in another file', () => {
  check(RULE, {
    '/w/controller/a.go': `package controller
      import (
        cu "sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
        "example.com/op/internal/kube"
      )
      func lost(w *Widget) {
        cu.AddFinalizer(w, name) ${WANT}
        kube.Report(c, w)
      }
      func kept(w *Widget) {
        cu.AddFinalizer(w, name)
        kube.Report(c, w)
      }
      `,
    '/w/controller/b.go': 'package controller\nfunc run() {\ndefer h.Patch(ctx, x)\nkept(x)\n}\n',
    '/w/internal/kube/a.go': 'package kube\nfunc Report(c C, o Object) { c.Status().Update(ctx, o) }\n',
  });
});

test('points at the change and at the status write', () => {
  const text = controller(`${ADD}\n${STATUS}`);
  const [{ span, related }] = workspaceOf({ 'c.go': text }).lint('c.go');
  expect([span, related.span].map(({ start, end }) => text.slice(start, end))).toEqual([ADD, STATUS]);
});

test('leaves a half-typed function alone, and still checks the others', () => {
  const text = controller(
    `${ADD}\nr.Update(ctx, ,)\n${STATUS}`,
    helper('drop', `${REMOVE}\nreturn ${STATUS}`),
  );
  const findings = workspaceOf({ 'c.go': text }).lint('c.go');
  expect(findings.map(({ span }) => text.slice(span.start, span.end))).toEqual([REMOVE]);
});
