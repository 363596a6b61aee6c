import { expect } from 'vitest';
import {
  deleted,
  entry,
  FINALIZER,
  heldBy,
  ownsFinalizers,
  statusEntry,
  stuck,
  widget,
} from '../builders.ts';
import { onHistory, seen, times } from '../replay.ts';
import { ruleTable } from '../table.ts';
import { bare, onWrite, PROXIED } from '../writes.ts';

const REPLACE = { manager: 'kubectl-replace' };
const unowned = bare({ metadata: { finalizers: [FINALIZER] } });
const heldByTwo = (second, manager = 'archiver') =>
  stuck({
    metadata: {
      ...heldBy([FINALIZER], 'manager', entry(manager, ownsFinalizers(second))).metadata,
      finalizers: [FINALIZER, second],
    },
  });
const two = heldByTwo('archive.test/keep');
const vanishes = (object, more = {}) => onWrite(object, object, {}, { event: 'deleted', ...more });
/** The proxy has the object as the last write left it. */
const emptiedThroughProxy = (object, writer = { manager: 'main' }) =>
  onWrite(object, deleted(bare()), writer, {
    event: 'deleted',
    request: { verb: 'update', writer, proxied: PROXIED },
  });

/** The finalizer goes every 10 minutes, and is back after `absent` seconds. The findings are those of a live view. */
const rounds = (count, manager, absent = 0.1) =>
  onHistory(
    [
      seen(0, widget(), 'listed'),
      ...times(count, (round) => [
        seen(600 * round, bare(), 'modified', manager),
        seen(600 * round + absent, widget()),
      ]),
    ],
    600 * count,
  );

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
    [
      'the last write to a terminating object, which drops the finalizers of two controllers',
      vanishes(two),
      { confidence: 'likely', message: expect.stringContaining('were dropped by one write') },
    ],
    [
      'a slow fight, although the finalizer is back',
      rounds(3, 'argocd-controller', 30),
      {
        confidence: 'likely',
        message: expect.stringContaining('keeps being dropped by "argocd-controller"'),
      },
    ],
    ['the same with no known writer', rounds(3, undefined), { confidence: 'possible', finalizer: FINALIZER }],
    [
      'the last write through the proxy, which drops the finalizers of two controllers',
      emptiedThroughProxy(two),
      { confidence: 'confirmed', manager: 'main' },
    ],
    [
      'less surely, a local process that may be the owner under another name',
      onWrite(widget(heldBy(['archive.test/keep'], 'manager')), bare(), { manager: 'main' }),
      { confidence: 'possible' },
    ],
  ],
  ignores: [
    ['two rounds', rounds(2, undefined)],
    ['an object that goes in and out of use', rounds(5, undefined, 120)],
    ['an owner that removes and adds its own finalizer', rounds(5, 'manager')],
    ['the last finalizer of a terminating object', vanishes(stuck())],
    ['two finalizers of one controller', vanishes(heldByTwo('acme.test/dns'))],
    ['a second finalizer from the manifest', vanishes(heldByTwo('archive.test/keep', 'helm'))],
    ['two controllers that finish one after the other', onWrite(two, stuck(), {}, { event: 'deleted' })],
    [
      'an audit log, which may lack the write before',
      vanishes(two, { request: { verb: 'patch', writer: {} } }),
    ],
    ['an object that went during a gap', vanishes(two, { inferred: true })],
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
    ['the last finalizer, removed through the proxy', emptiedThroughProxy(stuck())],
    [
      'two finalizers of one controller, removed through the proxy',
      emptiedThroughProxy(heldByTwo('acme.test/dns')),
    ],
    ['the owner of the finalizer under go run', onWrite(widget(), bare(), { manager: 'main' })],
  ],
});
