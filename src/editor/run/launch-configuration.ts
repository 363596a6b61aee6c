// Reads and changes a launch configuration, whichever debugger it is for.
import { readFileSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import * as v from 'valibot';
import { LingerError } from '../../model/errors.ts';
import { isList, isRecord, listAt, textAt, type JsonRecord } from '../../model/json.ts';
import { FAULTS, type RunEnvironment } from '../../model/run.ts';
import type { RunRequest } from './runs.ts';

/** These take `environment: [{ name, value }]` in place of `env`. */
const ENVIRONMENT_LISTS = ['cppdbg', 'cppvsdbg'];

const Options = v.union([
  v.literal(true),
  v.strictObject({ faults: v.optional(v.array(v.picklist(FAULTS))) }),
]);

/** Undefined if the configuration does not ask for a run. Throws if it asks for one that cannot work. */
export function runRequestOf(config: JsonRecord, folder: string): RunRequest | undefined {
  const { linger = false } = config;
  if (linger === false) return undefined;
  if (!v.is(Options, linger))
    throw new LingerError(
      'bad-input',
      `In launch.json, "linger" must be true, false, or an object such as ${JSON.stringify({ faults: FAULTS })}.`,
    );
  if (config.request === 'attach')
    throw new LingerError(
      'refused',
      'Linger cannot attach: a program that is running has read its kubeconfig already. Use "request": "launch". Or remove "linger", and start the program with "Linger: Run Operator…".',
    );
  const variables = ownVariables(config, folder);
  const cwd = resolve(folder, textAt(config, 'cwd') ?? '');
  const kubeconfigs = (variables.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  return {
    command: textAt(config, 'name') ?? 'the program',
    faults: linger === true ? [] : (linger.faults ?? []),
    kubeconfig:
      kubeconfigs.map((path) => (path.startsWith('~') ? path : resolve(cwd, path))).join(delimiter) ||
      undefined,
    variables,
  };
}

export function withEnvironment(config: JsonRecord, environment: RunEnvironment): JsonRecord {
  const own = variablesOf(config);
  // Not every debugger can remove a variable, and each Kubernetes client ignores an empty one.
  const changes = Object.entries(environment)
    .filter(([name, value]) => value !== null || name in own || name in process.env)
    .map(([name, value]) => [name, value ?? ''] as const);
  const variables = { ...own, ...Object.fromEntries(changes) };
  const pairs = Object.entries(variables);
  if (takesEnvironmentList(config))
    return { ...config, environment: pairs.map(([name, value]) => ({ name, value })) };
  return { ...config, env: isList(config.env) ? pairs.map((pair) => pair.join('=')) : variables };
}

function takesEnvironmentList(config: JsonRecord): boolean {
  return ENVIRONMENT_LISTS.includes(textAt(config, 'type') ?? '');
}

function variablesOf(config: JsonRecord): JsonRecord {
  if (takesEnvironmentList(config))
    return Object.fromEntries(
      listAt(config, 'environment').map((entry) => [textAt(entry, 'name') ?? '', textAt(entry, 'value')]),
    );
  if (isRecord(config.env)) return config.env;
  // lldb-dap also takes a list of NAME=VALUE.
  const pairs = listAt(config, 'env').map((entry) => String(entry).split(/=(.*)/s));
  return Object.fromEntries(pairs.map(([name = '', value = '']) => [name, value]));
}

/** What the configuration sets, in its env files too. */
function ownVariables(config: JsonRecord, folder: string): Record<string, string> {
  const files = [config.envFile].flat().filter((file) => typeof file === 'string');
  const layers = [...files.map((file) => readEnvFile(resolve(folder, file))), variablesOf(config)];
  return Object.fromEntries(
    layers
      .flatMap((layer) => Object.entries(layer))
      // The Python debugger copies the editor's whole environment into `env`.
      .filter(
        (pair): pair is [string, string] => typeof pair[1] === 'string' && pair[1] !== process.env[pair[0]],
      ),
  );
}

function readEnvFile(path: string): Record<string, unknown> {
  try {
    return parseEnv(readFileSync(path, 'utf8'));
  } catch {
    // The debugger reports a file that it needs and cannot read.
    return {};
  }
}
