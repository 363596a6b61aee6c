import { raiseAllAtRisk } from '../../../src/rules/warnings/default-at-risk.ts';
import { ruleTable } from '../table.ts';
import { bare, onObject, onWrite } from '../writes.ts';

const off = bare({ spec: { preload: false } });
const overwrite = onWrite(off, bare({ spec: { preload: true } }), { manager: 'manager' });
const afterOverwrite = (spec) => () => raiseAllAtRisk([...overwrite(), ...onObject(bare({ spec }))()]);

ruleTable('default-at-risk', {
  finds: [
    [
      'false where the default is true',
      onObject(off),
      { severity: 'hint', message: 'spec.preload is false; a write that leaves it out resets it to true' },
    ],
    [
      'a field of a list item',
      onObject(bare({ spec: { ports: [{}, { open: false }] } })),
      { field: 'spec.ports[1].open' },
    ],
    [
      'as a warning, only the field that was overwritten on another object',
      afterOverwrite({ preload: false, replicas: 0 }),
      { rule: 'default-overwrite' },
      { field: 'spec.preload', severity: 'warning' },
      { field: 'spec.replicas', severity: 'hint' },
    ],
  ],
  ignores: [
    ['a field with no default', onObject(bare({ spec: { plain: false } }))],
    ['a value that is not zero', onObject(bare({ spec: { replicas: 3 } }))],
    ['the status', onObject(bare({ status: { ready: false } }))],
    ['a kind with no known schema', onObject(off, { schema: undefined })],
  ],
});
