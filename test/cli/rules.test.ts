import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findRule, RULES } from '../../src/rules/list.ts';
import { linger } from '../lab/cli.ts';

const SAMPLE = join(import.meta.dirname, '../../media/sample.linger');

test('lists every rule with its summary, with no kubeconfig', async () => {
  const [text, { json }] = await Promise.all([linger(['rules']), linger(['rules', '-o', 'json'])]);
  expect([text.code, text.stderr]).toEqual([0, '']);
  const rows = text.stdout.split('\n').map((line) => line.trim().split(/ {2,}/));
  expect(rows).toEqual(expect.arrayContaining(RULES.map(({ id, summary }) => [id, summary])));
  expect(json.rules.map(({ id }) => id)).toEqual(RULES.map(({ id }) => id));
});

test('explains one rule in full, in lines that fit a terminal', async () => {
  const { id, summary, explanation, fix } = findRule('default-overwrite');
  const [text, { json }] = await Promise.all([linger(['rules', id]), linger(['rules', id, '-o', 'json'])]);
  expect(text.stdout.replace(/\s+/g, ' ').trim()).toBe(
    [`${id} (warning)`, summary, ...explanation, 'What to do:', fix].join(' '),
  );
  expect(text.stdout.split('\n').filter((line) => line.length > 80)).toEqual([]);
  expect(json).toMatchObject({ id, severity: 'warning', lasts: 'until-fixed', summary, fix });
});

test.each([
  ['controler-down', 'Did you mean controller-down?'],
  ['hot-loop', 'Did you mean status-hot-loop?'],
  ['constructor', 'To list them, run: linger rules'],
])('the unknown rule %s exits 2', async (id, advice) => {
  expect(await linger(['rules', id])).toMatchObject({
    code: 2,
    stdout: '',
    stderr: `linger: There is no rule "${id}". ${advice}\n`,
  });
});

test('text output names the rule of each finding, and says once how to read about it', async () => {
  const { stdout } = await linger(['history', SAMPLE]);
  expect(stdout).toContain('[likely, default-overwrite]');
  expect(stdout.split('\n').filter((line) => line.includes('linger rules'))).toHaveLength(1);
});

test('a --mute that has no effect gets a line on stderr, and changes nothing else', async () => {
  const mutes = [
    'default-overwite',
    'controller-down',
    'yaml-syntax',
    'namespace-missing',
    'field-fight:Nothing',
  ];
  const [plain, muted] = await Promise.all([
    linger(['history', SAMPLE]),
    linger(['history', SAMPLE, '--mute', mutes.join()]),
  ]);
  expect([muted.code, muted.stdout]).toEqual([plain.code, plain.stdout]);
  expect(muted.stderr.replace(plain.stderr, '').trimEnd().split('\n')).toEqual([
    'linger: --mute default-overwite has no effect. There is no rule "default-overwite". Did you mean default-overwrite?',
    expect.stringMatching(/--mute controller-down has no effect.*Only warnings and hints can be muted/),
    expect.stringMatching(/--mute yaml-syntax has no effect.*linger:ignore yaml-syntax/),
  ]);
});
