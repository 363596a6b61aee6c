import { expect, test } from 'vitest';
import { ruleTable } from '../table.ts';
import { afterFix, helper, lint, reconciler } from './go-code.ts';

const SET = 'w.Status.Phase = "Ready"';
const UPDATE = 'r.Update(ctx, w)';
const STATUS = 'r.Status().Update(ctx, w)';
const on = (body, rest?, kind?) => lint(reconciler(body, rest, kind));
const FOUND = { at: UPDATE };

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

test.each([
  'w.Spec.Size = 2',
  'w.Labels["a"] = "b"',
  'w.SetLabels(labels)',
  'controllerutil.AddFinalizer(w, name)',
  'applyDefaults(&w.Spec)',
])('offers no fix if the Update also saves %s', (other) => {
  expect(afterFix(reconciler(`${other}\n${SET}\n${UPDATE}`))).toBeUndefined();
});
