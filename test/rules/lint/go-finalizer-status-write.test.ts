import { ruleTable } from '../table.ts';
import { onGo } from './lint-text.ts';

const reconcile = (write) =>
  onGo(
    `func (r *R) Reconcile(ctx context.Context) error {\nw := &Widget{}\ncontrollerutil.AddFinalizer(w, name)\nreturn ${write}(ctx, w)\n}`,
  );

ruleTable('go-finalizer-status-write', {
  finds: [
    ['a finalizer that only a status write follows', reconcile('r.Status().Update'), { severity: 'warning' }],
  ],
  ignores: [['an update of the object', reconcile('r.Update')]],
});
