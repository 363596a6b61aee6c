import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import {
  COMMANDS,
  LANGUAGE_MODEL_TOOLS,
  RECORDING_EDITOR,
  TIMELINE_PANEL,
  VIEW,
  VIEW_TITLE_COMMANDS,
} from '../../src/editor/ids.ts';
import { DEFAULT_EDITOR_SETTINGS } from '../../src/editor/settings.ts';
import { VIEW_STATES } from '../../src/editor/tree/wording.ts';
import { FAULTS } from '../../src/model/run.ts';
import { ROW_FLAGS } from '../../src/protocol/tree.ts';

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const { contributes } = manifest;
const { properties } = contributes.configuration;
const manual = readFileSync('docs/settings.md', 'utf8');
const found = (text, pattern) => [...new Set([...text.matchAll(pattern)].map((match) => match[1]))];
const firstCells = (heading) =>
  manual
    .split(/^## /m)
    .find((section) => section.startsWith(heading))
    .split('\n')
    .filter((line) => line.startsWith('|'))
    .slice(2)
    .map((line) =>
      line
        .split('|')
        .slice(1)
        .map((cell) => cell.trim().replaceAll('`', '')),
    );

test('the manifest contributes the ids that the code uses', () => {
  expect(contributes.commands.map(({ command }) => command).sort()).toEqual([...COMMANDS].sort());
  expect(contributes.views.linger.map(({ id }) => id)).toEqual([VIEW]);
  expect(contributes.customEditors.map(({ viewType }) => viewType)).toEqual([RECORDING_EDITOR]);
  expect(contributes.languageModelTools.map(({ name }) => name)).toEqual(LANGUAGE_MODEL_TOOLS);
  expect(manifest.activationEvents).toEqual([
    'onDebugResolve',
    'onLanguage:go',
    'onLanguage:yaml',
    `onWebviewPanel:${TIMELINE_PANEL}`,
  ]);
});

test('launch.json may have each fault', () => {
  const { linger } = contributes.debuggers[0].configurationAttributes.launch.properties;
  expect(linger.properties.faults.items.enum).toEqual(FAULTS);
});

test('menus and links name only commands that exist', () => {
  const used = found(JSON.stringify(contributes), /(?:"command":"|[cC]ommand:)(linger\.\w+)/g);
  expect(used.sort()).toEqual([...COMMANDS].sort());
});

test('the commands in the title of the view are the ones that may get no row', () => {
  expect(contributes.menus['view/title'].map(({ command }) => command)).toEqual(VIEW_TITLE_COMMANDS);
});

test('each row flag drives a menu, and each menu tests a flag that exists', () => {
  const conditions = contributes.menus['view/item/context'].map(({ when }) => when).join('\n');
  expect(
    [...new Set(found(conditions, /\/\\b\(?([\w|]+)\)?\\b\//g).flatMap((flags) => flags.split('|')))].sort(),
  ).toEqual(ROW_FLAGS.filter((flag) => flag !== 'more').sort());
});

test('each empty state has one welcome view, with one button at most', () => {
  expect(contributes.viewsWelcome.map(({ when }) => when)).toEqual(
    VIEW_STATES.filter((state) => state !== 'tree').map((state) => `linger.state == ${state}`),
  );
  for (const { contents } of contributes.viewsWelcome)
    expect(contents.split('\n').filter((line) => /^\[[^\]]*\]\([^)]*\)$/.test(line)).length).toBeLessThan(2);
});

test('settings have the same defaults in the manifest, the code and the manual', () => {
  const expected = Object.fromEntries(
    Object.entries(DEFAULT_EDITOR_SETTINGS).map(([key, value]) => [`linger.${key}`, value]),
  );
  expect(
    Object.fromEntries(Object.entries(properties).map(([key, setting]) => [key, setting.default])),
  ).toEqual(expected);
  expect(Object.fromEntries(firstCells('Settings').map(([key, value]) => [key, JSON.parse(value)]))).toEqual(
    expected,
  );
});

test('the manual lists every command of the palette', () => {
  const hidden = contributes.menus.commandPalette
    .filter(({ when }) => when === 'false')
    .map(({ command }) => command);
  const titles = contributes.commands
    .filter(({ command }) => !hidden.includes(command))
    .map(({ title }) => title);
  expect(
    firstCells('Commands')
      .map(([title]) => title)
      .sort(),
  ).toEqual(titles.sort());
});

test('a workspace cannot set the kubeconfig', () => {
  expect(properties['linger.kubeconfig'].scope).toBe('machine');
  expect(manifest.capabilities.untrustedWorkspaces.restrictedConfigurations).toContain('linger.kubeconfig');
});

// The palette lists every title that has the typed words in their order, and puts recent commands first.
test('typing the title of a command finds no other that could be run by mistake', () => {
  const titles = contributes.commands.map(({ title }) => title);
  const finds = (typed, title) => new RegExp(`\\b${typed.match(/\w+/g).join('.*\\b')}`, 'i').test(title);
  expect(titles.filter((title) => titles.some((typed) => typed !== title && finds(typed, title)))).toEqual([
    // It only reads, and sorts after Show Log.
    'Show Pod Logs…',
    // The palette never lists it together with Return to Cluster.
    'Close Recording and Return to Cluster',
  ]);
});

test('the images that the manifest names exist', () => {
  const paths = found(JSON.stringify(manifest), /"(media\/[^"]+)"/g);
  expect(paths).toHaveLength(5);
  expect(paths.filter((path) => !existsSync(path))).toEqual([]);
});
