import { deleted, FINALIZER, heldBy, statusEntry, stuck, widget } from '../builders.ts';
import { ruleTable } from '../table.ts';
import { bare, onWrite } from '../writes.ts';

const REPLACE = { manager: 'kubectl-replace' };
const unowned = bare({ metadata: { finalizers: [FINALIZER] } });

ruleTable('finalizer-wiped', {
  finds: [
    [
      'another client that drops a finalizer',
      onWrite(widget(), bare(), REPLACE),
      { confidence: 'likely', finalizer: FINALIZER, manager: 'kubectl-replace' },
    ],
    [
      'the same in an audit log',
      onWrite(widget(), bare(), REPLACE, { request: { verb: 'update', writer: REPLACE } }),
      { confidence: 'confirmed' },
    ],
    [
      'a deploy tool that drops a finalizer with no owner',
      onWrite(unowned, bare(), REPLACE),
      { confidence: 'possible' },
    ],
  ],
  ignores: [
    ['the owner of the finalizer', onWrite(widget(), bare(), { manager: 'manager' })],
    ['a write with no known writer', onWrite(widget(), bare(), {})],
    ['a terminating object', onWrite(stuck(), deleted(bare()), REPLACE)],
    ['a change during a gap', onWrite(widget(), bare(), REPLACE, { event: 'listed' })],
    [
      'a controller that removes a finalizer from the manifest',
      onWrite(widget(heldBy([FINALIZER], 'helm', statusEntry('manager', 30))), bare(), {
        manager: 'manager',
      }),
    ],
  ],
});
