import { expect, test } from 'vitest';
import { Link } from '../../src/kube/link.ts';

test.each([
  ['a server on this machine', { loopback: true }, [40, 2, 90], false],
  ['a tunnel', { loopback: true }, [160, 151], true],
  ['a loopback address that has not answered yet', { loopback: true }, [], true],
  ['a server nearby', { loopback: false }, [2], true],
  ['disable-compression', { loopback: false, compress: false }, [160], false],
])('gzip for %s', (_name, endpoint, waits, expected) => {
  const link = new Link();
  for (const waitedMs of waits) link.answered(waitedMs);
  expect(link.gainsFromGzip({ compress: true, ...endpoint })).toBe(expected);
});

test.each([
  ['a distant server', [150], [170, 155], 150],
  ['a slow server nearby', [1], [300], 1],
  ['a ping that this process was too busy to see', [200], [3], 3],
  ['HTTP/1.1, which has no ping', [], [300], undefined],
])('the round trip of %s', (_name, pings, waits, expected) => {
  const link = new Link();
  for (const milliseconds of pings) link.pinged(milliseconds);
  for (const waitedMs of waits) link.answered(waitedMs);
  expect(link.roundTripMs).toBe(expected);
});
