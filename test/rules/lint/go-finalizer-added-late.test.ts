import { expect, test } from 'vitest';
import { ruleTable } from '../table.ts';
import { afterFix, helper, lint, reconciler } from './go-code.ts';

const ADD = 'controllerutil.AddFinalizer(w, name)';
const MISSING = '!controllerutil.ContainsFinalizer(w, name)';
const SAVED = `if ${ADD} {\nr.Update(ctx, w)\n}`;
const GUARDED = `if ${MISSING} {\n${ADD}\nreturn done, r.Update(ctx, w)\n}`;
const TEST = 'if !w.DeletionTimestamp.IsZero() {\nreturn r.finalize(ctx, w)\n}';
const on = (body, rest?) => lint(reconciler(body, rest));
const FOUND = { at: ADD, severity: 'hint' };

ruleTable('go-finalizer-added-late', {
  finds: [
    ['an addition before the test', on(`${SAVED}\n${TEST}`), FOUND],
    ['a guarded addition that returns', on(`${GUARDED}\n${TEST}`), FOUND],
    [
      'a test through a variable',
      on(`${SAVED}\ngone := w.GetDeletionTimestamp() != nil\nif gone {\n}`),
      FOUND,
    ],
    ['a test in a switch', on(`${SAVED}\nswitch {\ncase w.ObjectMeta.DeletionTimestamp != nil:\n}`), FOUND],
    ['a deferred patch', on(`defer summarize(ctx, w)\n${ADD}\n${TEST}`), FOUND],
    ['a helper that is called first', on(`r.hold(ctx, w)\n${TEST}`, helper('hold', SAVED)), FOUND],
  ],
  ignores: [
    ['a test first', on(`${TEST}\n${SAVED}`)],
    [
      'a test in the same condition',
      on(`if w.DeletionTimestamp.IsZero() && ${ADD} {\nr.Update(ctx, w)\n}\n${TEST}`),
    ],
    [
      'a helper that tests first',
      on(`if stop := r.handleDeletion(ctx, w); stop {\nreturn\n}\n${SAVED}\n${TEST}`),
    ],
    ['a caller that tests first', on(`${TEST}\nr.hold(ctx, w)`, helper('hold', SAVED))],
    ['no test that Linger can see', on(SAVED)],
    ['a test of another object', on(`${SAVED}\n${TEST.replace('!w', '!pod')}`)],
    ['a removal', on(`${SAVED.replace('Add', 'Remove')}\n${TEST}`)],
    ['an object that is created', on(`${ADD}\nr.Create(ctx, w)\n${TEST}`)],
    ['a test file', lint(reconciler(`${SAVED}\n${TEST}`), 'a_test.go')],
  ],
});

test.each([SAVED, GUARDED])('adds the test to the condition of %j', (addition) => {
  const wanted = addition.replace('if ', 'if w.GetDeletionTimestamp().IsZero() && ');
  expect(afterFix(reconciler(`${addition}\n${TEST}`))).toBe(reconciler(`${wanted}\n${TEST}`));
});

test.each([
  ['no condition', `${ADD}\nr.Update(ctx, w)`],
  ['an else branch', `${SAVED} else {\nr.provision(ctx, w)\n}`],
  ['another condition', GUARDED.replace(MISSING, `fresh || ${MISSING}`)],
])('offers no fix with %s', (_name, addition) => {
  expect(afterFix(reconciler(`${addition}\n${TEST}`))).toBeUndefined();
});
