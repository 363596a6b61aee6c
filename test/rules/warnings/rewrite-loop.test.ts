import { expect } from 'vitest';
import { lease, make } from '../builders.ts';
import { onHistory, seen, times } from '../replay.ts';
import { mentions, ruleTable } from '../table.ts';
import { alternating, timeAt } from '../writes.ts';

const child = make('apps/v1', 'Deployment', 'shop/child');
const rewrites = (count, fieldsAt, { pause = 1, managerAt = () => 'manager', base = child } = {}) =>
  onHistory(
    times(count + 1, (turn) =>
      seen(turn * pause, { ...base, ...fieldsAt(turn) }, turn ? 'modified' : 'listed', managerAt(turn)),
    ),
  );
const rotated = (turn) => ['A', 'B', 'C'].map((_, index, names) => ({ name: names[(index + turn) % 3] }));
const template = (container) => ({
  spec: { template: { spec: { containers: [{ name: 'app', ...container }] } } },
});
const env = (turn) => template({ env: rotated(turn) });
const restarted = (turn, image = 'app') => ({
  spec: {
    template: {
      ...template({ image }).spec.template,
      metadata: { annotations: { updatedAt: timeAt(turn) } },
    },
  },
});
const size = (turn) => ({ spec: { replicas: turn % 2 ? 1 : 5 } });
const says = (text, severity = 'warning') => ({ severity, message: expect.stringContaining(text) });
const unknown = { managerAt: () => undefined };

ruleTable('rewrite-loop', {
  finds: [
    [
      'env in the order of a map, whose writer Kubernetes does not record',
      rewrites(20, env, unknown),
      {
        ...says('only the order in spec.template.spec.containers[app].env changes, 63 writes'),
        evidence: mentions('rollout'),
      },
    ],
    ['the same once in ten minutes', rewrites(5, env, { ...unknown, pause: 600 }), says('again and again')],
    [
      'as a hint, the slow reordering of another list',
      rewrites(5, (turn) => ({ spec: { ports: rotated(turn) } }), { pause: 600 }),
      says('spec.ports', 'hint'),
    ],
    [
      'lines of text in another order',
      rewrites(20, (turn) => ({ data: { config: turn % 2 ? 'a = 1\nb = 2\n' : 'b = 2\na = 1\n' } })),
      says('only the order in data.config'),
    ],
    [
      'a timestamp, with a status that follows it',
      rewrites(20, (turn) => ({ spec: { syncedAt: timeAt(turn) }, status: { seenAt: timeAt(turn) } })),
      says('only the timestamp spec.syncedAt'),
    ],
    [
      'a timestamp in the Pod template every 30 s',
      rewrites(5, restarted, { pause: 30 }),
      says('only the timestamp spec.template'),
    ],
    [
      'as a hint, the same every 20 minutes',
      rewrites(5, restarted, { pause: 1200 }),
      says('only the timestamp', 'hint'),
    ],
    ['two values in turn', rewrites(20, size), says('spec.replicas keeps returning to earlier values')],
    [
      'as a hint, a new value each time for five minutes',
      rewrites(330, (turn) => template({ image: `app:${turn}` })),
      says('keeps getting new values', 'hint'),
    ],
  ],
  ignores: [
    [
      'a person who restarts it often',
      rewrites(9, restarted, { pause: 30, managerAt: () => 'kubectl-rollout' }),
    ],
    [
      'a timestamp that comes with a new image',
      rewrites(9, (turn) => restarted(turn, `app:${turn}`), { pause: 30 }),
    ],
    ['four new orders', rewrites(4, env)],
    ['a new order each hour', rewrites(9, env, { pause: 3600 })],
    [
      'a new order that comes with a new image',
      rewrites(9, (turn) => template({ env: rotated(turn), image: `app:${turn}` })),
    ],
    ['rollouts for four minutes', rewrites(240, (turn) => template({ image: `app:${turn}` }))],
    ['an autoscaler', rewrites(40, size, { pause: 15, managerAt: () => 'keda' })],
    ['Kubernetes itself', rewrites(40, size, { managerAt: () => 'kube-controller-manager' })],
    [
      'endpoints',
      rewrites(40, (turn) => ({ endpoints: rotated(turn) }), {
        ...unknown,
        base: { ...child, kind: 'EndpointSlice' },
      }),
    ],
    [
      'a test that switches a field back and forth',
      rewrites(40, size, { managerAt: () => 'controller.test' }),
    ],
    ['a script', rewrites(40, size, { managerAt: () => 'kubectl-scale' })],
    [
      'a leader Lease',
      rewrites(40, (turn) => ({ spec: { acquireTime: timeAt(turn) } }), { base: lease('a', 0) }),
    ],
    ['a fight', rewrites(40, size, { managerAt: alternating }), 'field-fight'],
  ],
});
