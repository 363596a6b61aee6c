import { describe, expect, test } from 'vitest';
import { linesAbout } from '../../src/text/log-lines.ts';
import { splitLog } from '../../src/text/log-records.ts';
import { logged, NOW } from '../rules/builders.ts';

const UID = '0b5e7c1e-6f0a-4d0c-9a53-2f6f0c1d7e11';
const WIDGET = { apiVersion: 'acme.test/v1', kind: 'Widget', namespace: 'shop', name: 'cart', uid: UID };
const CLUSTER_WIDE = { ...WIDGET, namespace: '' };
const about = (text, ref = WIDGET) => linesAbout(splitLog(logged(text)), ref, NOW - 600_000);

const fields = (more = {}) => {
  const { controllerKind = 'Widget', name = 'cart', namespace = 'shop' } = more;
  const subject = { controllerKind, [controllerKind]: { name, namespace }, namespace, name };
  return { controllerGroup: 'acme.test', ...subject, error: 'bucket is locked', ...more };
};
const zapJson = (more) => JSON.stringify({ level: 'error', msg: 'Reconciler error', ...fields(more) });
const kopf = (level, text) => `[2030-01-01 11:59:30,123] kopf.objects         [${level.padEnd(8)}] ${text}`;
const klog = (text) => `E0101 11:59:30.123456       1 controller.go:329] ${text}`;
const javaId = (name = 'cart', namespace = 'shop') =>
  `ExecutionScope{ resource id: ResourceID{name='${name}', namespace='${namespace}'}, version: 38510}`;
const logback = (id) =>
  `11:59:30.744 [ReconcilerExecutor-56] ERROR i.j.o.p.e.EventProcessor - Error during event processing ${id}`;

describe('an error about the object', () => {
  test.each([
    ['zap JSON', zapJson(), 'bucket is locked', true],
    [
      'zap console, with its stack',
      `2030-01-01T11:59:30Z\t\x1b[31mERROR\x1b[0m\tReconciler error\t${JSON.stringify(fields())}\nsigs.k8s.io/controller-runtime/pkg/internal/controller.(*Controller).Start\n\t/go/pkg/mod/controller.go:329`,
      'bucket is locked',
      true,
    ],
    [
      'an old controller-runtime',
      '2030-01-01T11:59:30.1Z\tERROR\tcontroller-runtime.controller\tReconciler error\t{"controller": "widget", "request": "shop/cart", "error": "bucket is locked"}',
      'bucket is locked',
      true,
    ],
    [
      'an error at debug level, as Crossplane logs it',
      '2030-01-01T11:59:30Z\tDEBUG\tprovider\tCannot delete external resource\t{"request": {"name":"cart","namespace":"shop"}, "error": "bucket is locked"}',
      'Cannot delete external resource: bucket is locked',
      false,
    ],
    [
      'structured klog',
      klog('"Reconciler error" err="bucket \\"b\\" is locked" controllerKind="Widget" Widget="shop/cart"'),
      'bucket "b" is locked',
      true,
    ],
    [
      'structured klog with an error of several lines',
      klog('"Reconciler error" err=<\n\tcannot delete:\n\tbucket is locked\n > Widget="shop/cart"'),
      'cannot delete: bucket is locked',
      true,
    ],
    ['klog text', klog("error syncing 'shop/cart': locked"), "error syncing 'shop/cart': locked", false],
    [
      'logfmt',
      'time="2030-01-01T11:59:30Z" level=error msg="Cleanup failed" error="bucket is locked" widget=shop/cart',
      'Cleanup failed: bucket is locked',
      true,
    ],
    [
      'capnslog, as Rook uses it',
      '2030-01-01 11:59:30.123456 E | controller: failed to reconcile Widget "shop/cart". locked',
      'controller: failed to reconcile Widget "shop/cart". locked',
      true,
    ],
    [
      'kopf, with the last exception of its traceback',
      `${kopf('ERROR', "[shop/cart] Handler 'delete' failed with an exception. Will retry.")}\nTraceback (most recent call last):\n  File "op.py", line 3, in delete\nKeyError: 'id'\n\nDuring handling of the above exception, another exception occurred:\n\nTraceback (most recent call last):\n  File "op.py", line 5, in delete\nRuntimeError: bucket is locked`,
      "[shop/cart] Handler 'delete' failed with an exception. Will retry: RuntimeError: bucket is locked",
      false,
    ],
    [
      'kopf as JSON',
      JSON.stringify({ message: 'Handler failed', severity: 'error', object: WIDGET }),
      'Handler failed',
      true,
    ],
    [
      'logback, with the root cause of its stack trace',
      `${logback(javaId())}\nio.javaoperatorsdk.operator.OperatorException: wrapped\n${'\tat a.B.c(B.java:1)\n'.repeat(900)}Caused by: java.io.IOException: bucket is locked\n\t... 9 more`,
      `Error during event processing ${javaId()}: java.io.IOException: bucket is locked`,
      false,
    ],
    [
      'the Java Operator SDK, without its own long sentence',
      `${logback(javaId()).replace('Error during', 'Uncaught error during')}\njava.io.IOException: locked`,
      'java.io.IOException: locked',
      false,
    ],
    [
      'log4j, as Strimzi uses it',
      '2030-01-01 11:59:30 ERROR AbstractOperator:284 - Reconciliation #4(timer) Widget(shop/cart): locked',
      'Reconciliation #4(timer) Widget(shop/cart): locked',
      true,
    ],
    ['its UID alone', klog(`cannot release ${UID}`), `cannot release ${UID}`, true],
  ])('in %s', (_format, log, text, namesKind) => {
    expect(about(log)).toEqual([{ time: NOW - 30_000, text, isError: true, namesKind }]);
  });

  test.each([
    zapJson({ namespace: '' }),
    klog('cannot delete widget "cart": locked'),
    kopf('ERROR', '[cart] Handler failed'),
    logback(javaId('cart', 'null')),
  ])('that has no namespace: %s', (log) => {
    expect(about(log, CLUSTER_WIDE)).toMatchObject([{ isError: true }]);
    expect(about(log)).toEqual([]);
  });
});

test.each([
  ['another namespace', zapJson({ namespace: 'shop2' })],
  ['another kind', zapJson({ controllerKind: 'Gadget' })],
  ['the same kind in another group', zapJson({ controllerGroup: 'other.test' })],
  [
    'a namesake that a controller for something else reconciles',
    JSON.stringify({ level: 'error', controller: 'secret-sync', name: 'cart', namespace: 'shop' }),
  ],
  ['a longer name', zapJson({ name: 'cart-2' })],
  ['an object that only refers to it', zapJson({ name: 'other', error: 'Widget shop/cart is not ready' })],
  ['a namesake with another UID', JSON.stringify({ severity: 'error', object: { ...WIDGET, uid: 'old' } })],
  ['longer names in text', klog('shop/cart-2, shop/cart.v2, shop/carts, myshop/cart and a-shop/cart failed')],
  ['an image or a path', klog('cannot pull registry.invalid/shop/cart or shop/cart:v2')],
  ['its Secret', klog('cannot read secret "shop/cart"')],
  ['its Pod', klog('"Eviction failed" pod="shop/cart"')],
  ['another kind in text', klog('KafkaUser(shop/cart): failed')],
  ['its name as a word', klog('the cart of the shop failed')],
  ['another object in kopf', kopf('ERROR', '[shop/till] cannot reach shop/cart')],
  ['another namespace in Java', logback(javaId('cart', 'shop2'))],
])('%s is not the object', (_what, log) => {
  expect(about(log)).toEqual([]);
});

test.each([
  ['info', 'bucket is already gone', false],
  ['info', 'looked up the bucket', false],
  ['error', 'failed to send the metric, continuing', false],
  ['info', 'failed to delete the bucket', true],
  ['warn', 'retrying', true],
])('at level %s, "%s" with an error field is an error: %s', (level, msg, isError) => {
  expect(about(zapJson({ level, msg }))).toMatchObject([{ isError }]);
});

test('a line from before the deletion does not count, so neither does an earlier namesake', () => {
  expect(linesAbout(splitLog(logged(zapJson(), 601)), WIDGET, NOW - 600_000)).toEqual([]);
});

test('the error of the next record is not given to a line about the object', () => {
  const log = `${kopf('INFO', '[shop/cart] Deleting, 0 errors')}\n${kopf('ERROR', '[shop/till] Failed')}\nValueError: no`;
  expect(about(log)).toMatchObject([{ text: '[shop/cart] Deleting, 0 errors', isError: false }]);
});

test('only the last lines are kept, each masked, short and free of control characters', () => {
  const error = (number) => `${number} \x07 password=hunter2 ${'long '.repeat(500)}`;
  const lines = about(Array.from({ length: 80 }, (_, n) => zapJson({ error: error(n) })).join('\n'));
  expect(lines).toHaveLength(50);
  expect(lines.at(-1).text).toMatch(/^79 \\u0007 password=\(masked\) long .*…$/);
  expect(lines.at(-1).text).toHaveLength(1000);
});
