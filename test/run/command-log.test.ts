// Which rows the output of a command makes.
import { randomBytes } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { CommandLog } from '../../src/capture/command-log.ts';
import { INJECTED } from '../../src/model/run.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { BaseSource } from '../../src/watch/base-source.ts';
import { make, ownedBy } from '../rules/builders.ts';

const T0 = new Date(2030, 0, 1, 12).getTime();
const WIDGET = make('acme.test/v1', 'Widget', 'shop/cart');
const GADGET = make('acme.test/v1', 'Gadget', 'shop/cart');
const AGAIN = make('acme.test/v1', 'Widget', 'shop/cart', { metadata: { uid: 'second-uid' } });
const child = (kind) => make('v1', kind, 'shop/cart', { metadata: ownedBy(WIDGET) });

const zap = (error, ts?) =>
  JSON.stringify({ level: 'error', ts, msg: 'Reconciler error', error, ...SUBJECT });
const SUBJECT = { controllerKind: 'Widget', namespace: 'shop', name: 'cart' };
const kopf = (text, time = '12:00:00,000') =>
  `[2030-01-01 ${time}] kopf.objects [ERROR   ] [shop/cart] ${text}`;

/** A command whose clusters already hold these objects. Time passes only in `wait`. */
function command(...clusters) {
  let now = T0;
  let job;
  const clock = { now: () => now, after: (_ms, next) => ((job = next), () => (job = undefined)) };
  class Cluster extends BaseSource {
    status = { state: 'live', run: {} };
    now = () => now;
    write(event, object) {
      this.record({ type: 'revision', event, time: now, object, partial: false, inferred: false });
    }
  }
  const sources = clusters.map((objects) => {
    const source = new Cluster({ id: '', settings: DEFAULT_SETTINGS, emit() {} });
    onTestFinished(() => source.close());
    for (const object of objects) source.write('listed', object);
    return source;
  });
  const log = new CommandLog(sources, clock, (problem) => expect.fail(problem));
  const rows = (source = sources[0]) =>
    [...source.history.allRows(undefined)].filter(({ type }) => type === 'log');
  return {
    log,
    sources,
    rows,
    print: (text, stream = 'stderr') => log.push(stream, Buffer.from(`${text}\n`)),
    wait(seconds) {
      now += seconds * 1000;
      job?.();
    },
    /** Each row as `UID: text`. */
    end: () => (
      log.finish(),
      sources.flatMap(rows).map(({ object, phrases }) => `${object.uid}: ${phrases}`)
    ),
  };
}

test.each([
  ['its kind in a field', [WIDGET, GADGET, child('Pod')], zap('no'), [WIDGET]],
  [
    'no kind, beside its children',
    [WIDGET, child('Pod'), child('Secret')],
    kopf('cannot start pod'),
    [WIDGET],
  ],
  ['its child', [WIDGET, child('Pod')], 'INFO deleting Pod shop/cart', [child('Pod')]],
  ['its kind before its name', [WIDGET, GADGET], 'INFO deleting gadget shop/cart', [GADGET]],
  ['its UID', [WIDGET, AGAIN], 'INFO released second-uid', [AGAIN]],
  ['its namespace', [WIDGET, make('v1', 'Namespace', 'shop')], 'widget cart in namespace shop', [WIDGET]],
  ['no kind, beside another kind', [WIDGET, GADGET], kopf('the gadget is missing'), []],
  ['no kind, beside a built-in kind', [WIDGET, make('v1', 'ConfigMap', 'shop/cart')], kopf('no'), []],
  ['another namespace', [make('acme.test/v1', 'Widget', 'till/cart')], zap('till'), []],
  ['its name as a word', [WIDGET], 'INFO the shop has a cart', []],
])('a line with %s', (_what, objects, line, expected) => {
  const run = command(objects);
  run.print(line);
  run.log.finish();
  expect(run.rows().map(({ object }) => object.uid)).toEqual(expected.map(({ metadata }) => metadata.uid));
});

test('a record is one masked row, across chunks and beside the other stream, and repeats have one shape', () => {
  const run = command([WIDGET]);
  for (const attempt of [1, 2]) {
    const text = `${kopf('Failed.')}\r\nTraceback (most recent call last):\n  File "a.py"\nOSError: é ${attempt} password=hunter2\n`;
    for (const byte of Buffer.from(text)) {
      run.log.push('stderr', Buffer.of(byte));
      run.print('ValueError: of another program', 'stdout');
    }
  }
  run.log.push('stderr', Buffer.from('INFO \x1b[1mshop/cart\x1b[0m has no line end'));
  run.log.finish();
  const [first, second, last] = run.rows();
  expect(first).toMatchObject({
    phrases: ['[shop/cart] Failed: OSError: é 1 password=(masked)'],
    alarming: true,
  });
  expect(last).toMatchObject({ phrases: ['shop/cart has no line end'], alarming: false });
  expect([second.shape === first.shape, last.shape === first.shape]).toEqual([true, false]);
});

test.each([0.5, 5])('a line may come %d s before its object, and after it', (seconds) => {
  const run = command([]);
  run.print(zap('early'));
  run.wait(seconds);
  run.sources[0].write('added', WIDGET);
  run.sources[0].write('deleted', WIDGET);
  run.wait(seconds);
  run.print(zap('late'));
  run.wait(20);
  expect(run.rows().map(({ time }) => (time - T0) / 1000)).toEqual([seconds, 2 * seconds]);
  run.print(zap('too late'));
  expect(run.end()).toEqual(['Widget shop/cart: early', 'Widget shop/cart: late']);
});

test('a line waits until the cluster has been listed', () => {
  const run = command([GADGET]);
  run.sources[0].status.state = 'loading';
  run.print(kopf('no'));
  run.wait(30);
  run.sources[0].write('listed', WIDGET);
  expect(run.end()).toEqual([]);
});

test.each([
  ['zap JSON', (at) => zap(at, (T0 + at * 1000) / 1000)],
  [
    'zap under Ginkgo',
    (at) => `  ${new Date(T0 + at * 1000).toISOString()}\tERROR\t${at}\t${JSON.stringify(SUBJECT)}`,
  ],
  ['klog', (at) => `E0101 12:00:${at}.000000 1 a.go:1] "${at}" widget="shop/cart"`],
  ['t.Log', (at) => `    a_test.go:12: 2030/01/01 12:00:${at} ERROR shop/cart ${at}`],
  ['kopf', (at) => kopf(at, `12:00:${at},000`)],
])('a late line of %s goes to the object that had the name at its time, unless two did', (_format, line) => {
  const run = command([WIDGET]);
  run.wait(20);
  run.sources[0].write('deleted', WIDGET);
  run.sources[0].write('added', AGAIN);
  run.wait(60);
  run.print(['10', '20', '30'].map(line).join('\n'));
  run.log.finish();
  expect(run.rows().map(({ object, time }) => [object.uid, time - T0])).toEqual([
    ['Widget shop/cart', 10_000],
    ['second-uid', 30_000],
  ]);
});

test.each(['09:00:00,000', '15:00:00,000'])('a time outside the run, %s, is not used', (time) => {
  const run = command([WIDGET]);
  run.wait(5);
  run.print(kopf('no', time));
  run.log.finish();
  expect(run.rows()).toMatchObject([{ time: T0 + 5000 }]);
});

test('of two API servers with the same name, a line goes to one only after the other has stopped', () => {
  const run = command([WIDGET], [AGAIN]);
  run.print(zap('both run'));
  run.sources[0].now = () => T0;
  run.wait(5);
  run.print(zap('one runs'));
  expect(run.end()).toEqual(['second-uid: one runs']);
});

test('go test holds output back, so a line with no time may be about any namesake in envtest', () => {
  const run = command([WIDGET, make('acme.test/v1', 'Widget', 'shop/own')], [AGAIN]);
  for (const source of run.sources) source.status.run = { envtest: true };
  run.sources[0].now = () => T0;
  run.wait(5);
  run.print(`${zap('no time')}\n${zap('now', T0 + 4900)}\nERROR shop/own fails`);
  expect(run.end()).toEqual(['Widget shop/own: shop/own fails', 'second-uid: now']);
});

test.each([INJECTED, 'the object has been modified', 'EOF', 'context canceled'])(
  'a line that is withheld or cut short still shows "%s", which is no failure',
  (words) => {
    const run = command([WIDGET]);
    for (const start of ['Secret s3cr3t', 'long '.repeat(300)]) run.print(zap(`${start}: ${words}`));
    const rows = run.end();
    expect(rows.map((row) => row.endsWith(` … ${words}`))).toEqual([true, true]);
    expect(rows[0]).not.toContain('s3cr3t');
  },
);

test.each([
  [zap('bad key "s3cr3t" in Secret creds'), 'not kept', true],
  [zap('&Secret{Data:map[string][]byte{pin: [115 51]}}'), 'not kept', true],
  [zap('s3cr3t').replace('{', '{"secretName":"creds",'), 'not kept', true],
  ['ERROR shop/cart read s3cr3t from shop/creds', 'not kept', true],
  [zap("db_secret is {'url': b's3cr3t'}"), 'not kept', true],
  [zap("cannot patch {'string_data': {'url': 's3cr3t'}}"), 'not kept', true],
  [zap('bad data map[url:[115 51]]'), 'not kept', true],
  [zap('bad data map[string][]uint8{"url":[]uint8{115}}'), 'not kept', true],
  [zap('waiting for secret creds'), 'not kept', false],
  [zap('s3cr3t: secrets "creds" not found'), ': secrets "creds" not found', true],
  [zap('SealedSecret secret-sync fails in secret.go'), 'SealedSecret secret-sync', true],
])('%s keeps no data, and puts no row on the Secret', (line, text, alarming) => {
  const run = command([WIDGET, make('v1', 'Secret', 'shop/creds')]);
  run.print(line);
  const rows = run.end();
  expect(rows).toEqual([expect.stringContaining(text)]);
  expect(rows[0]).not.toMatch(/s3cr3t|115/);
  expect(run.rows()).toMatchObject([{ object: { kind: 'Widget' }, alarming }]);
});

test('binary output and an endless line make no row, and a flood does not pile up', () => {
  const run = command([WIDGET]);
  run.log.push('stdout', randomBytes(500_000));
  for (let chunk = 0; chunk < 100; chunk++) run.log.push('stderr', Buffer.from('shop/cart '.repeat(6000)));
  run.print('');
  for (let line = 0; line < 600; line++)
    run.print(`INFO shop/cart ${line} ${'long '.repeat(220)}\n\tat ${'frame '.repeat(3000)}`);
  expect(run.rows().length).toBeGreaterThan(50);
  const rows = run.end();
  expect(rows).toHaveLength(600);
  expect(rows.at(-1)).toMatch(/^Widget shop\/cart: shop\/cart 599 .{900,1000}…$/);
});
