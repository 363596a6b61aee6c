// Validates the settings. VS Code passes on whatever settings.json holds, of any type.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join } from 'node:path';
import * as v from 'valibot';
import { isList, isRecord } from '../model/json.ts';
import { DEFAULT_SETTINGS } from '../model/settings.ts';
import type { EditorSettings } from './ids.ts';

export const DEFAULT_EDITOR_SETTINGS: EditorSettings = {
  ...DEFAULT_SETTINGS,
  kubeconfig: '',
  'export.mask': true,
  'yaml.schemaHints': 'auto',
};

interface Check<Value> {
  schema: v.GenericSchema<unknown, Value>;
  expected: string;
  /** What applies in place of a bad value, where the default would not be safe or would lose the good part. */
  fallback?: { value: (bad: unknown) => Value; effect: string };
}

const names = v.array(v.string());
const atLeast = (minimum: number): Check<number> => ({
  schema: v.pipe(v.number(), v.finite(), v.minValue(minimum)),
  expected: `a number, ${minimum} or more`,
});
const list: Check<string[]> = { schema: names, expected: 'a list of strings' };
const guard: Check<string[]> = {
  ...list,
  fallback: { value: () => ['*'], effect: 'it applies to every context' },
};
const limit: Check<number> = {
  ...atLeast(1),
  fallback: { value: () => 1_000_000, effect: 'it does not limit the history' },
};
const entry = v.object({
  name: v.pipe(v.string(), v.nonEmpty()),
  kinds: v.optional(names),
  owner: v.string(),
  waitsFor: v.string(),
  ifForced: v.string(),
  saferWay: v.string(),
  destructive: v.optional(v.boolean()),
});
const textOrDefault = v.fallback(v.string(), 'Not stated.');
const brokenEntry = v.object({
  name: entry.entries.name,
  kinds: v.fallback(v.optional(names), undefined),
  owner: textOrDefault,
  waitsFor: textOrDefault,
  ifForced: textOrDefault,
  saferWay: textOrDefault,
  destructive: v.fallback(v.optional(v.boolean()), true),
});

const CHECKS: { [Key in keyof EditorSettings]: Check<EditorSettings[Key]> } = {
  stuckAfterSeconds: atLeast(0),
  excludedKinds: list,
  readOnlyContexts: guard,
  memoryOnlyContexts: guard,
  retentionDays: limit,
  retentionMegabytes: limit,
  wholeObjectBudget: atLeast(0),
  loopWritesPerMinute: atLeast(2),
  mutedRules: list,
  finalizerCatalog: {
    schema: v.array(entry),
    expected: 'a list of entries with name, owner, waitsFor, ifForced and saferWay',
    fallback: {
      value: (bad) =>
        (isList(bad) ? bad : [bad]).filter(isRecord).flatMap((item) => {
          const result = v.safeParse(brokenEntry, item);
          return result.success ? [result.output] : [];
        }),
      effect: 'only its valid parts apply',
    },
  },
  kubeconfig: {
    schema: v.pipe(v.string(), v.transform(expandHome)),
    expected: 'a path',
    // The default kubeconfig may lead to another cluster than the one that was meant.
    fallback: {
      value: () => join(homedir(), 'linger.kubeconfig is not a path'),
      effect: 'no kubeconfig is read',
    },
  },
  'export.mask': { schema: v.boolean(), expected: 'true or false' },
  'yaml.schemaHints': { schema: v.picklist(['auto', 'on', 'off']), expected: 'auto, on or off' },
};

/** One file, or a list as in `KUBECONFIG`. A relative path starts from the home folder, never from the workspace. */
function expandHome(paths: string): string {
  const expand = (path: string): string =>
    isAbsolute(path) ? path : join(homedir(), path.replace(/^~(?=$|[\\/])/, ''));
  if (paths.includes(delimiter) && existsSync(expand(paths))) return expand(paths);
  return paths
    .split(delimiter)
    .map((path) => path.trim())
    .filter((path) => path !== '')
    .map(expand)
    .join(delimiter);
}

/** The part of VS Code's `WorkspaceConfiguration` that is read. */
interface Configuration {
  get(key: string): unknown;
  inspect(key: string): Partial<Record<(typeof LEVELS)[number], unknown>> | undefined;
}

/** `globalValue` is the Remote value where there is one. VS Code also gives the User value, which its typings leave out. */
const LEVELS = ['globalLocalValue', 'globalValue', 'workspaceValue'] as const;

/** VS Code lets one level replace another. The lists of a guard add up instead, so that no level can lift it. */
export function configuredValue(configuration: Configuration, key: keyof EditorSettings): unknown {
  if (CHECKS[key] !== guard) return configuration.get(key);
  const levels = configuration.inspect(key);
  const values = LEVELS.map((level) => levels?.[level]).filter((value) => value !== undefined);
  return values.every(isList) ? [...new Set(values.flat())] : values.find((value) => !isList(value));
}

/** Usable settings, and a sentence for each one that was not. */
export function readSettings(get: (key: keyof EditorSettings) => unknown): {
  settings: EditorSettings;
  problems: string[];
} {
  const problems: string[] = [];
  const entries = Object.entries<Check<unknown>>(CHECKS).map(([key, { schema, expected, fallback }]) => {
    const standard = DEFAULT_EDITOR_SETTINGS[key as keyof EditorSettings];
    const value = get(key as keyof EditorSettings);
    const result = v.safeParse(schema, value === undefined ? standard : value);
    if (result.success) return [key, result.output];
    const effect = fallback?.effect ?? 'its default applies';
    problems.push(`The setting linger.${key} must be ${expected}. Until it is fixed, ${effect}.`);
    return [key, fallback ? fallback.value(value) : standard];
  });
  return { settings: Object.fromEntries(entries) as EditorSettings, problems };
}
