import { expect } from 'vitest';
import { raiseAllAtRisk } from '../../../src/rules/warnings/default-at-risk.ts';
import { entry, FINALIZER, heldBy } from '../builders.ts';
import { mentions, ruleTable } from '../table.ts';
import { bare, onObject, onWrite } from '../writes.ts';

const off = bare({ spec: { preload: false } });
const overwrite = onWrite(off, bare({ spec: { preload: true } }), { manager: 'manager' });
const afterOverwrite = (spec) => () => raiseAllAtRisk([...overwrite(), ...onObject(bare({ spec }))()]);
const kept = bare({ ...heldBy([FINALIZER]), spec: { preload: false } });
const writtenBy = (manager) =>
  bare({
    metadata: { managedFields: [entry(manager, { 'f:spec': { 'f:preload': {} } })] },
    spec: { preload: false },
  });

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
    ['a value from a manifest', onObject(writtenBy('helm')), { fixes: mentions('pointer') }],
    [
      'a value that a controller has kept, with no advice to make a pointer',
      onObject(kept),
      { fixes: expect.toSatisfy(([{ text }, ...more]) => !text.includes('pointer') && more.length === 0) },
    ],
    [
      'the same with that advice, once the field was overwritten elsewhere',
      () => raiseAllAtRisk([...overwrite(), ...onObject(kept)()]),
      { rule: 'default-overwrite' },
      { severity: 'warning', fixes: mentions('pointer') },
    ],
  ],
  ignores: [
    ['a value that a controller wrote', onObject(writtenBy('manager'))],
    ['a field with no default', onObject(bare({ spec: { plain: false } }))],
    ['a value that is not zero', onObject(bare({ spec: { replicas: 3 } }))],
    ['the status', onObject(bare({ status: { ready: false } }))],
    ['a kind with no known schema', onObject(off, { schema: undefined })],
  ],
});
