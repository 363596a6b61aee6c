import { definition, event, status, widget } from '../../store/audit/log.ts';
import { statusEntry } from '../builders.ts';
import { onAuditLog, onHistory, refusedThroughProxy, seen, times } from '../replay.ts';
import { mentions, ruleTable } from '../table.ts';

const created = [0, event('create', widget(1))];
const notFound = (seconds, more = {}) => [
  seconds,
  event('update', { ...status(404, 'NotFound'), ...more }, { ref: { subresource: 'status' } }),
];
const retries = times(10, (turn) => notFound(1 + turn / 10));
const deleted = (seconds) => [
  seconds,
  event('delete', status(200, '', { name: 'a', kind: 'widgets', uid: 'uid-a' })),
];
const throughProxy = (event) =>
  onHistory([
    seen(0, widget(1), 'listed'),
    seen(0.5, widget(1), event),
    times(10, (turn) =>
      refusedThroughProxy(1 + turn, widget(1), { manager: 'main', subresource: 'status' }, [
        404,
        'NotFound',
        'not found',
      ]),
    ),
  ]);

ruleTable('status-subresource-missing', {
  finds: [
    [
      'one 404, when the log has the CRD',
      onAuditLog([0, definition(false)], created, notFound(1)),
      { confidence: 'confirmed' },
    ],
    [
      'one 404 for an object that is written later',
      onAuditLog(created, notFound(1), [5, event('patch', widget(2))]),
      { confidence: 'likely', evidence: mentions('still existed') },
    ],
    [
      'once, a client that keeps getting it',
      onAuditLog(created, ...retries, notFound(3)),
      { confidence: 'likely', evidence: mentions('11 times') },
    ],
    [
      'a client of the proxy that keeps getting it',
      throughProxy('modified'),
      { confidence: 'likely', evidence: mentions('Linger forwarded') },
    ],
  ],
  ignores: [
    ['a CRD that has the subresource', onAuditLog([0, definition(true)], created, ...retries)],
    ['an object that was deleted', onAuditLog(created, deleted(0.5), ...retries)],
    ['a deletion that is logged just after the 404', onAuditLog(created, notFound(1), deleted(1.01))],
    ['a deletion that is not in the log', onAuditLog(created, notFound(1), notFound(1.1))],
    [
      'a namesake that is created later',
      onAuditLog(created, notFound(1), [5, event('create', widget(2, { uid: 'uid-b' }))]),
    ],
    [
      'an object that has had a status write',
      onAuditLog([0, event('patch', widget(1, { managedFields: [statusEntry('manager', 9)] }))], ...retries),
    ],
    [
      'a namespace that is gone',
      onAuditLog([0, definition(false)], created, notFound(1, { message: 'namespaces "shop" not found' })),
    ],
    ['retries through the proxy after the object is gone', throughProxy('deleted')],
  ],
});
