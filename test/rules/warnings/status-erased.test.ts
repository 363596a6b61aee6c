import { statusEntry, withFields } from '../builders.ts';
import { onHistory, seen } from '../replay.ts';
import { ruleTable } from '../table.ts';
import { bare } from '../writes.ts';

/** `types` maps each condition to its writer. With `atomic`, that manager owns the whole list. */
function withConditions(types, atomic = undefined, status = 'True') {
  const claims = (manager) =>
    Object.fromEntries(
      Object.keys(types)
        .filter((type) => !atomic && types[type] === manager)
        .map((type) => [`k:{"type":"${type}"}`, { '.': {}, 'f:type': {} }]),
    );
  const managedFields = [...new Set(atomic ? [atomic] : Object.values(types))].map((manager) =>
    statusEntry(manager, 9, { 'f:status': { 'f:conditions': claims(manager) } }),
  );
  return bare({
    metadata: { managedFields },
    status: { conditions: Object.keys(types).map((type) => ({ type, status })) },
  });
}
/** Each write is a manager with the revision that it made. */
const writes = (first, ...rest) => [
  seen(0, first, 'listed'),
  ...rest.map(([manager, object], turn) => seen(60 * turn, object, 'modified', manager)),
];
const replaces = (author, manager) =>
  onHistory(writes(withConditions({ BackedUp: author }), [manager, withConditions({ Ready: manager })]));

const both = withConditions({ Ready: 'manager', BackedUp: 'archiver' });
const onlyReady = withConditions({ Ready: 'manager' });
const atomic = (manager, types, status?) => [
  manager,
  withConditions(Object.fromEntries(types.map((type) => [type, manager])), manager, status),
];
const [, addedTo] = atomic('archiver', ['Ready', 'BackedUp']);
const takenOver = withFields(addedTo, {
  metadata: { managedFields: [statusEntry('manager', 9), ...addedTo.metadata.managedFields] },
});
const ERASED = {
  severity: 'warning',
  confidence: 'likely',
  message: 'condition BackedUp of "archiver" was erased by "manager"',
};
const nodes = (manager, name) =>
  bare({
    metadata: { managedFields: [statusEntry(manager, 9, { 'f:status': { 'f:nodes': {} } })] },
    status: { nodes: [{ name }] },
  });

ruleTable('status-erased', {
  finds: [
    [
      'as a hint, a first status that replaces the conditions',
      replaces('archiver', 'manager'),
      { severity: 'hint' },
    ],
    [
      'two writers that replace each other in an atomic list',
      onHistory(
        writes(
          atomic('manager', ['Ready'])[1],
          atomic('archiver', ['BackedUp']),
          atomic('manager', ['Ready']),
        ),
      ),
      ERASED,
    ],
    [
      'a writer that is left with a claim on the status alone',
      onHistory(
        writes(atomic('manager', ['Ready'])[1], ['archiver', takenOver], atomic('manager', ['Ready'])),
      ),
      ERASED,
    ],
    [
      'an entry of an atomic list that was seen being added',
      onHistory(
        writes(
          atomic('manager', ['Ready'])[1],
          atomic('archiver', ['Ready', 'BackedUp']),
          atomic('manager', ['Ready'], 'False'),
        ),
      ),
      ERASED,
    ],
    [
      'an entry of another list',
      onHistory(
        writes(
          nodes('west', 'west'),
          ['agent-east', nodes('agent-east', 'east')],
          ['west', nodes('west', 'west')],
        ),
      ),
      { field: 'status.nodes', severity: 'warning' },
    ],
    ['a write that leaves only its own condition', onHistory(writes(both, ['manager', onlyReady])), ERASED],
    [
      'as a hint, a write that removes one condition of others and keeps another',
      onHistory(
        writes(withConditions({ Ready: 'manager', BackedUp: 'archiver', Scanned: 'scanner' }), [
          'manager',
          both,
        ]),
      ),
      { severity: 'hint' },
    ],
    [
      'the second such write, also once the condition is back',
      onHistory(
        writes(both, ['manager', onlyReady], ['archiver', both], ['manager', onlyReady], ['archiver', both]),
        1500,
      ),
      ERASED,
    ],
    ['as a hint, a person', replaces('archiver', 'kubectl-patch'), { severity: 'hint' }],
    [
      'as a hint, two parts of one product',
      replaces('kueue-admission', 'kueue-job-controller'),
      { severity: 'hint' },
    ],
  ],
  ignores: [
    ['a controller that removes its own condition', onHistory(writes(both, ['archiver', onlyReady]))],
    [
      'the same in an atomic list that another controller wrote last',
      onHistory(
        writes(
          atomic('manager', ['Ready'])[1],
          atomic('archiver', ['Ready', 'BackedUp']),
          atomic('manager', ['BackedUp']),
        ),
      ),
    ],
    ['a removal with no known writer', onHistory(writes(both, [undefined, onlyReady]))],
    ['a controller that now runs under go run', replaces('manager', 'main')],
    ['a new debugging session', replaces('__debug_bin12', '__debug_bin34')],
    ['a new version', replaces('acme-v1', 'acme-v2')],
    ['a condition that a person had set', replaces('kubectl-edit', 'manager')],
  ],
});
