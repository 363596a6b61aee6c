import { expect, test } from 'vitest';
import { KindWatch } from '../../src/watch/kind-watch.ts';
import { ago, GROUP, make, NOW } from '../rules/builders.ts';

const TYPE = { group: GROUP, version: 'v1', kind: 'Widget', plural: 'widgets', namespaced: true };
const created = (name, secondsAgo) =>
  make(`${GROUP}/v1`, 'Widget', `shop/${name}`, { metadata: { creationTimestamp: ago(secondsAgo) } });

/** How many seconds ago the gap starts, after a watch whose last event arrived 5 s ago is followed by this list. */
function gapAfterRelist(known, listed) {
  const entries = [];
  const source = {
    now: () => NOW,
    record: (entry) => entries.push(entry),
    index: { ofKind: () => [] },
    history: {
      latest: (uid) => entries.findLast(({ object }) => object?.metadata.uid === uid),
      objects: () => [],
      coverage: { gapsSinceLastWatch: () => [] },
    },
  };
  const options = { namespace: '', needsFullObject: () => true, onRevision() {}, onPage() {}, onState() {} };
  const watch = new KindWatch(source, TYPE, options);
  for (const [items, gap] of [[known], [listed, { since: NOW - 5000, reason: 'expired' }]]) {
    watch.onListStart(gap);
    watch.onPage(items, false);
    watch.onListEnd();
  }
  return entries.filter(({ type }) => type === 'gap').map(({ from }) => (NOW - from) / 1000);
}

test.for([
  ['at the last event, if the new objects came after it', [], [created('a', 3)], 5],
  [
    'at a creation that was missed while the last event was on its way',
    [],
    [created('a', 6), created('b', 8)],
    8,
  ],
  ['at the last event, if the creation was seen', [created('a', 8)], [created('a', 8)], 5],
  ['at the last event, if an old object came back from a backup of etcd', [], [created('a', 3600)], 5],
])('a gap starts %s', ([, known, listed, secondsAgo]) => {
  expect(gapAfterRelist(known, listed)).toEqual([secondsAgo]);
});
