import { FINALIZER, heldBy, widget } from '../builders.ts';
import { offersWrites, ruleTable } from '../table.ts';
import { onObject } from '../writes.ts';

ruleTable('finalizer-duplicate', {
  finds: [
    [
      'a finalizer that is listed twice',
      onObject(widget(heldBy([FINALIZER, 'other', FINALIZER]))),
      { message: `finalizer ${FINALIZER} is listed 2 times`, fixes: offersWrites('remove-finalizer') },
    ],
  ],
  ignores: [['two different finalizers', onObject(widget(heldBy([FINALIZER, 'other'])))]],
});
