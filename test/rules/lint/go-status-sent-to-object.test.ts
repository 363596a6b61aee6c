import { expect, test } from 'vitest';
import { ruleTable } from '../table.ts';
import { afterFix, helper, lint, reconciler } from './go-code.ts';

const SET = 'w.Status.Phase = "Ready"';
const UPDATE = 'r.Update(ctx, w)';
const STATUS = 'r.Status().Update(ctx, w)';
const on = (body, rest?, kind?) => lint(reconciler(body, rest, kind));
const FOUND = { at: UPDATE };
const RESET = { at: UPDATE, severity: 'hint', message: expect.stringContaining('resets the status') };
const SAVE = 'r.updateStatus(ctx, w)';
const saving = (body, rest = '') => on(`${SET}\n${SAVE}`, `${helper('updateStatus', body)}\n${rest}`);

ruleTable('go-status-sent-to-object', {
  finds: [
    ['an Update, once for several changes', on(`${SET}\nw.Status.Size = 2\n${UPDATE}`), FOUND],
    ['a Patch', on(`${SET}\nr.Client.Patch(ctx, w, patch)`), { at: 'r.Client.Patch(ctx, w, patch)' }],
    ['a condition', on(`meta.SetStatusCondition(&w.Status.Conditions, ready)\n${UPDATE}`), FOUND],
    [
      'a status write on another branch',
      on(`if failed {\n${SET}\nreturn done, ${UPDATE}\n}\n${STATUS}`),
      FOUND,
    ],
    ['a write that depends on a condition', on(`${SET}\nif differs {\n${UPDATE}\n}`), FOUND],
    [
      'a helper',
      on('r.finish(ctx, w)\nr.report(ctx, w)', helper('finish', `${SET}\nreturn ${UPDATE}`)),
      FOUND,
    ],
    ['a helper with a misleading name', saving(`return ${UPDATE}`), { at: SAVE }],
    [
      'a helper of a helper',
      saving('return r.store(ctx, w)', helper('store', `return ${UPDATE}`)),
      { at: SAVE },
    ],
    ['a helper that sets the status too, once', saving(`${SET}\nreturn ${UPDATE}`), FOUND],
    [
      'a helper that only logs',
      on(`${SET}\nr.logStatus(ctx, w)\n${UPDATE}`, helper('logStatus', 'log.Info("a", w)')),
      FOUND,
    ],
    ['an Update before the status write', on(`${SET}\n${UPDATE}\n${STATUS}`), RESET],
    [
      'the same, with error checks and a merge patch',
      on(
        `p := client.MergeFrom(w.DeepCopy())\n${SET}\nif err := ${UPDATE}; err != nil {\nreturn done, err\n}\nr.Status().Patch(ctx, w, p)`,
      ),
      RESET,
    ],
    [
      'helpers that each call the next one many times',
      on(
        `${SET}\nr.h0(ctx, w)\n${UPDATE}`,
        [0, 1, 2, 3, 4]
          .map((n) => `func (r *R) h${n}(ctx C, w *W) *T {\n${`x := r.h${n + 1}(ctx, w)\n`.repeat(50)}}\n`)
          .join('') + 'func (r *R) h5(ctx C, w *W) *T {}',
      ),
      FOUND,
    ],
    ['a value', on('var v api.Widget\nv.Status = state\nr.Update(ctx, &v)'), { kind: 'Widget' }],
    ['a copy', on('c := w.DeepCopy()\nc.Status = state\nr.Update(ctx, c)'), { kind: 'Widget' }],
    [
      'an object from new',
      on('n := new(api.Widget)\nn.Status = state\nr.Update(ctx, n)'),
      { kind: 'Widget' },
    ],
  ],
  ignores: [
    ['a status write', on(`${SET}\n${STATUS}`)],
    ['both writes', on(`${SET}\n${STATUS}\n${UPDATE}`)],
    ['a helper that writes the status', saving(`return ${STATUS}`)],
    ['a helper that writes both', saving(`${STATUS}\nreturn ${UPDATE}`)],
    ['a helper that passes the object on', saving(`kube.Report(ctx, w)\nreturn ${UPDATE}`)],
    ['a helper that calls itself', saving(`${UPDATE}\nreturn ${SAVE}`)],
    [
      'a helper that saves the status through a newer copy',
      on(
        `${SET}\nr.report(ctx, w)\n${UPDATE}`,
        helper('report', 'latest.Status = w.Status\nreturn r.Status().Update(ctx, latest)'),
      ),
    ],
    ['a scope that is closed', on(`s := scope.New(scope.Params{W: w})\ndefer s.Close()\n${SET}\n${UPDATE}`)],
    ['a status that is set again', on(`${SET}\n${UPDATE}\n${SET}\n${STATUS}`)],
    ['a status that a helper may set again', on(`${SET}\n${UPDATE}\nr.observe(w)\n${STATUS}`)],
    [
      'a status that a closure sets again',
      on(`set := func() {\n${SET}\n}\nset()\n${UPDATE}\nset()\n${STATUS}`),
    ],
    [
      'a status that is set through a pointer',
      on(`st := &w.Status\n${SET}\n${UPDATE}\nst.Phase = p\n${STATUS}`),
    ],
    ['an Update of a copy', on(`${SET}\nr.Update(ctx, w.DeepCopy())\n${STATUS}`)],
    ['an Update that may not run', on(`if a {\n${SET}\n}\nif !a {\n${UPDATE}\n}\n${STATUS}`)],
    ['a status that was saved before', on(`${SET}\n${STATUS}\n${UPDATE}\n${STATUS}`)],
    ['a raw status patch', on(`${SET}\n${UPDATE}\nr.Status().Patch(ctx, w, client.RawPatch(kind, data))`)],
    ['an Update before the change', on(`${UPDATE}\n${SET}`)],
    ['a type with no status subresource', on(`${SET}\n${UPDATE}`, '', 'Gadget')],
    ['a type from elsewhere', on(`${SET}\n${UPDATE}`, '', 'Unknown')],
    ['a name with two types', on(`if other {\nw := &api.Gadget{}\n${SET}\n${UPDATE}\n}`)],
    ['a deferred status write', on(`defer func() { ${STATUS} }()\n${SET}\n${UPDATE}`)],
    ['a patch helper', on(`${SET}\npatcher.Patch(ctx, w, options)`)],
    [
      'a status writer that is passed in',
      on('', `func save(c client.StatusWriter, w *api.Widget) {\n${SET}\nc.Update(ctx, w)\n}`),
    ],
    ['an own Update', on(`${SET}\n${UPDATE}`, helper('Update', `r.Client.Update(ctx, w)\nreturn ${STATUS}`))],
    ['a helper from elsewhere', on(`${SET}\nkube.Report(ctx, w)\n${UPDATE}`)],
    [
      'a status that goes into a newer copy',
      on(`${SET}\nlatest.Status = w.Status\n${UPDATE}\nr.Status().Update(ctx, latest)`),
    ],
    ['a status that is passed on', on(`${SET}\nr.publish(key, w.Status)\n${UPDATE}`)],
    [
      'a caller that writes the status, where the Update is rare',
      on(`r.step(ctx, w)\n${STATUS}`, helper('step', `${SET}\nif fresh {\n${UPDATE}\n}`)),
    ],
    [
      'a status that is put back for the caller',
      on(`r.step(ctx, w)\n${STATUS}`, helper('step', `${SET}\nkept := w.Status\n${UPDATE}\nw.Status = kept`)),
    ],
    ['a test file', lint(reconciler(`${SET}\n${UPDATE}`), 'a_test.go')],
  ],
});

test('writes the status instead', () => {
  expect(afterFix(reconciler(`${SET}\n${UPDATE}`))).toBe(reconciler(`${SET}\n${STATUS}`));
});

test('offers no fix for a helper, which other code may use', () => {
  expect(afterFix(reconciler(`${SET}\n${SAVE}`, helper('updateStatus', `return ${UPDATE}`)))).toBeUndefined();
});

test.each([
  'w.Spec.Size = 2',
  'w.Labels["a"] = "b"',
  'w.SetLabels(labels)',
  'controllerutil.AddFinalizer(w, name)',
  'applyDefaults(&w.Spec)',
])('offers no fix if the Update also saves %s', (other) => {
  expect(afterFix(reconciler(`${other}\n${SET}\n${UPDATE}`))).toBeUndefined();
});
