import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { configuredValue, DEFAULT_EDITOR_SETTINGS, readSettings } from '../../src/editor/settings.ts';
import { useFiles } from '../kube/configs.ts';
import { isReadOnly } from '../../src/model/settings.ts';

const { write } = useFiles();
const read = (values) => readSettings((key) => values[key]);

test('nothing set gives the defaults and no problem', () => {
  expect(read({})).toEqual({ settings: DEFAULT_EDITOR_SETTINGS, problems: [] });
});

test.each([['prod'], [null], [true], [{ prod: true }], [['prod', 7]]])(
  'a guard set to %j covers every context',
  (value) => {
    const { settings, problems } = read({ readOnlyContexts: value, memoryOnlyContexts: value });
    expect(isReadOnly(settings, 'anything')).toBe(true);
    expect(settings.memoryOnlyContexts).toEqual(['*']);
    expect(problems[0]).toMatch(/linger\.readOnlyContexts must be a list of strings.*every context/);
  },
);

test.each([
  ['no level', {}, []],
  ['User, in a VS Code that gives only one global value', { globalValue: ['a'] }, ['a']],
  ['User', { globalLocalValue: ['a'], globalValue: ['a'] }, ['a']],
  ['User and Remote', { globalLocalValue: ['a'], globalValue: ['b'] }, ['a', 'b']],
  ['User, and emptied in Remote', { globalLocalValue: ['a'], globalValue: [] }, ['a']],
  ['Remote, and emptied in the workspace', { globalValue: ['a'], workspaceValue: [] }, ['a']],
  ['Remote and the workspace', { globalValue: ['a'], workspaceValue: ['b'] }, ['a', 'b']],
  ['Remote, and null in the workspace', { globalValue: ['a'], workspaceValue: null }, ['*']],
  ['Remote, and broken in User', { globalLocalValue: 'a', globalValue: ['b'] }, ['*']],
])('a guard that is set in %s', (_name, levels, expected) => {
  const configuration = {
    get: (key) => (key === 'mutedRules' ? ['replaced'] : undefined),
    inspect: () => levels,
  };
  expect(readSettings((key) => configuredValue(configuration, key)).settings).toMatchObject({
    readOnlyContexts: expected,
    memoryOnlyContexts: expected,
    mutedRules: ['replaced'],
  });
});

test('a bad value does not unmask exports, shorten the history or fall back to another kubeconfig', () => {
  const { settings } = read({ 'export.mask': 0, retentionDays: '30', kubeconfig: ['/a'] });
  expect(settings['export.mask']).toBe(true);
  expect(settings.retentionDays).toBeGreaterThan(30);
  expect(settings.kubeconfig).not.toBe('');
});

test('a half-written catalog entry keeps its guard', () => {
  const { settings } = read({ finalizerCatalog: [{ name: 'a/b', destructive: 'yes' }, 5, { owner: 'x' }] });
  expect(settings.finalizerCatalog).toMatchObject([{ name: 'a/b', destructive: true, owner: 'Not stated.' }]);
});

test('kubeconfig paths start from the home folder', () => {
  expect(read({ kubeconfig: ['~/.kube/a', '', ' b'].join(delimiter) }).settings.kubeconfig).toBe(
    [join(homedir(), '.kube', 'a'), join(homedir(), 'b')].join(delimiter),
  );
});

test('a kubeconfig with the delimiter in its name is no list', () => {
  const kubeconfig = write(`arn${delimiter}aws`, '');
  expect(read({ kubeconfig }).settings.kubeconfig).toBe(kubeconfig);
});

test('whatever is set, the result is valid', async () => {
  await fc.assert(
    fc.property(fc.constantFrom(...Object.keys(DEFAULT_EDITOR_SETTINGS)), fc.jsonValue(), (key, value) => {
      expect(read(read({ [key]: value }).settings).problems).toEqual([]);
    }),
    { numRuns: 500 },
  );
});
