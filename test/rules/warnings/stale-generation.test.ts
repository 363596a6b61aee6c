import { DEFAULT_SETTINGS } from '../../../src/model/settings.ts';
import { ago, conditions, deleted, entry, NOW, statusEntry, withFields } from '../builders.ts';
import { ruleTable } from '../table.ts';
import { bare, onObject, SCHEMA } from '../writes.ts';

/** The spec changed `specAge` seconds ago, and the status was written `statusAge` seconds ago. */
const behind = (specAge, statusAge, fields = {}) =>
  withFields(
    bare({
      metadata: {
        generation: 2,
        managedFields: [
          entry('kubectl', { 'f:spec': {} }, { time: ago(specAge) }),
          statusEntry('manager', statusAge),
        ],
      },
      status: { observedGeneration: 1 },
    }),
    fields,
  );

ruleTable('stale-generation', {
  finds: [
    [
      'a status that was written since, and is still behind',
      onObject(behind(10, 5)),
      { confidence: 'likely', message: 'observedGeneration stays at 1 while generation is 2' },
    ],
    [
      'a status that has not been written for a long time',
      onObject(behind(600, 900)),
      { confidence: 'possible' },
    ],
    [
      'the generation in a condition',
      onObject(
        behind(600, 900, {
          status: { conditions: [{ type: 'Ready', status: 'True', observedGeneration: 1 }] },
        }),
      ),
      {},
    ],
  ],
  ignores: [
    ['a status that has caught up', onObject(behind(600, 5, { status: { observedGeneration: 2 } }))],
    [
      'a wait that was spent at a breakpoint',
      onObject(behind(600, 900), {
        settings: { ...DEFAULT_SETTINGS, pauses: [{ from: NOW - 590_000, to: NOW - 10_000 }] },
      }),
    ],
    ['a spec that has just changed', onObject(behind(10, 900))],
    [
      'a controller that says that it is working',
      onObject(
        behind(10, 5, { status: { observedGeneration: 1, ...conditions(['Reconciling', 'True']).status } }),
      ),
    ],
    ['the generation that a delete adds', onObject(deleted(behind(600, 900)))],
    ['a suspended object', onObject(behind(600, 900, { spec: { suspend: true } }))],
    ['a hash in place of a number', onObject(behind(600, 900, { status: { observedGeneration: '5d9c7b' } }))],
    [
      'a kind whose status writes increase the generation',
      onObject(behind(600, 900), { schema: { ...SCHEMA, statusSubresource: false } }),
    ],
  ],
});
