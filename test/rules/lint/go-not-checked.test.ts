import { ruleTable } from '../table.ts';
import { onGo } from './lint-text.ts';

const large = (comment) => onGo(`// ${comment}\n${'// filler\n'.repeat(150_000)}`);

ruleTable('go-not-checked', {
  finds: [
    [
      'a file over 1 MB that mentions a finalizer',
      large('controllerutil.AddFinalizer(w, name)'),
      { severity: 'warning' },
    ],
  ],
  ignores: [['a file over 1 MB with nothing to check', large('generated')]],
});
