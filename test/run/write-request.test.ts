import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { proxiedWrites, writeTargetOf } from '../../src/capture/proxy/write-request.ts';
import { Kinds } from '../../src/store/audit/kinds.ts';

function read(line) {
  const [method, path] = line.split(' ');
  const target = writeTargetOf({ method, path, headers: {}, body: undefined });
  return (
    target && [
      target.resource.group,
      target.namespace,
      target.resource.plural,
      target.name,
      target.subresource,
    ]
  );
}

test.each([
  ['POST /api/v1/namespaces', ['', '', 'namespaces', '', '']],
  ['PUT /api/v1/namespaces/shop?fieldManager=a/b', ['', '', 'namespaces', 'shop', '']],
  ['PUT /api/v1/namespaces/shop/finalize', ['', '', 'namespaces', 'shop', 'finalize']],
  ['PATCH /api/v1/namespaces/status/pods/status/status', ['', 'status', 'pods', 'status', 'status']],
  ['DELETE /apis/a.io/v1/namespaces/shop/widgets/', ['a.io', 'shop', 'widgets', '', '']],
  [
    'PATCH /apis/rbac.authorization.k8s.io/v1/clusterroles/a%3Ab',
    ['rbac.authorization.k8s.io', '', 'clusterroles', 'a:b', ''],
  ],
  ['PATCH /apis/a.io/v1/namespaces/shop/events/x', ['a.io', 'shop', 'events', 'x', '']],
  ['GET /api/v1/namespaces/shop/pods/a', undefined],
  ['POST /api/v1/namespaces/shop/events', undefined],
  ['PUT /apis/coordination.k8s.io/v1/namespaces/shop/leases/a', undefined],
  ['POST /api/v1/namespaces/shop/serviceaccounts/a/token', undefined],
  ['POST /api/v1/namespaces/shop/services/a/proxy/login', undefined],
  ['POST /apis/authentication.k8s.io/v1/tokenreviews', undefined],
])('%s', (line, expected) => expect(read(line)).toEqual(expected));

test('a refused write is kept, whatever bytes it and its answer have', () => {
  const types = fc.constantFrom(
    'application/json',
    'application/vnd.kubernetes.protobuf',
    'application/apply-patch+yaml',
  );
  const message = fc.record({
    headers: fc.record({ 'content-type': types }),
    body: fc.uint8Array().map((bytes) => Buffer.from([107, 56, 115, 0, ...bytes])),
  });
  fc.assert(
    fc.property(message, message, (sent, answer) => {
      const request = { ...sent, method: 'PATCH', path: '/api/v1/namespaces/a/pods/b' };
      const context = { kinds: new Kinds(), time: 1000 };
      expect(
        proxiedWrites(request, writeTargetOf(request), { ...answer, status: 400 }, context),
      ).toMatchObject([{ name: 'b', refusal: { code: 400 } }]);
    }),
    { numRuns: 300 },
  );
});
