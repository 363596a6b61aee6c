import { existsSync, readFileSync, realpathSync, watch, type FSWatcher } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { parseDocument } from 'yaml';
import { LingerError, messageOf } from '../core/errors.ts';
import { at, isRecord, listAt, textAt, type JsonRecord } from '../core/json.ts';

export interface Kubeconfig {
  /** The files that were read. */
  files: string[];
  current: string | undefined;
  contexts: { name: string; server: string; namespace: string }[];
}

/** A cluster, user or context. Every scalar in it is a string; its paths are relative to `folder`. */
export interface Entry {
  fields: JsonRecord;
  folder: string;
}

/** One context with its cluster and user. It holds credentials, so it stays inside this folder. */
export interface Selection {
  context: string;
  namespace: string;
  cluster: Entry;
  user: Entry;
}

const SECTIONS = ['cluster', 'user', 'context'] as const;
type Merged = Omit<Kubeconfig, 'contexts'> & Record<(typeof SECTIONS)[number], Map<string, Entry>>;

/** Reads `path`, else the files in `KUBECONFIG`, else `~/.kube/config`. */
export function loadKubeconfig(path?: string): Kubeconfig {
  const { files, current, context, cluster } = merge(path);
  const contexts = [...context].map(([name, entry]) => ({
    name,
    server: field(cluster.get(field(entry, 'cluster') ?? ''), 'server') ?? '',
    namespace: field(entry, 'namespace') ?? 'default',
  }));
  return { files, current, contexts };
}

export function selectContext(path: string | undefined, wanted: string | undefined): Selection {
  const merged = merge(path);
  const where = merged.files.join(', ');
  const name = wanted || merged.current;
  const context = merged.context.get(name ?? '');
  if (!name || !context) {
    const known = [...merged.context.keys()];
    const cause = name
      ? `There is no context "${name}" in ${where}.`
      : `No current context is set in ${where}.`;
    const step =
      known.length > 0 ? `Choose one of: ${known.slice(0, 20).join(', ')}.` : 'Add a context to it.';
    throw new LingerError('bad-kubeconfig', `${cause} ${step}`);
  }
  const cluster = merged.cluster.get(field(context, 'cluster') ?? '');
  if (!cluster || !field(cluster, 'server')) {
    throw new LingerError(
      'bad-kubeconfig',
      `The context "${name}" has no cluster with a server address. Correct it in ${where}, or choose another context.`,
    );
  }
  const user = merged.user.get(field(context, 'user') ?? '') ?? { fields: {}, folder: context.folder };
  return { context: name, namespace: field(context, 'namespace') ?? 'default', cluster, user };
}

/** A text field. As in kubectl, an empty one is unset. */
export function field(entry: Entry | undefined, ...path: string[]): string | undefined {
  return textAt(entry?.fields, ...path) || undefined;
}

export function flag(entry: Entry, ...path: string[]): boolean {
  return /^(true|yes|y|on)$/i.test(field(entry, ...path) ?? '');
}

/** The bytes of `NAME-data`, else of the file in `NAME`. */
export function material(entry: Entry, name: string): Buffer | undefined {
  const data = field(entry, `${name}-data`);
  if (data) return Buffer.from(data, 'base64');
  const file = field(entry, name);
  try {
    return file ? readFileSync(resolve(entry.folder, file)) : undefined;
  } catch (error) {
    throw new LingerError(
      'bad-kubeconfig',
      `Cannot read the kubeconfig's ${name} (${messageOf(error)}). Correct the path or restore the file.`,
    );
  }
}

function candidates(path: string | undefined): string[] {
  const listed = path ? [path] : (process.env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  const files = listed.length > 0 ? listed : [join(homedir(), '.kube', 'config')];
  return [...new Set(files.map((file) => resolve(file.replace(/^~(?=[\\/])/, homedir))))];
}

/** kubectl's rule: the first file to set a name, or the current context, wins. */
function merge(path: string | undefined): Merged {
  const wanted = candidates(path);
  const files = wanted.filter((file) => existsSync(file));
  if (files.length === 0) {
    throw new LingerError(
      'no-kubeconfig',
      `There is no kubeconfig at ${wanted.join(', ')}. Create one, or set KUBECONFIG to its path.`,
    );
  }
  const merged: Merged = {
    files,
    current: undefined,
    cluster: new Map(),
    user: new Map(),
    context: new Map(),
  };
  for (const file of files) {
    const config = parseFile(file);
    merged.current ??= textAt(config, 'current-context') || undefined;
    for (const section of SECTIONS) {
      for (const item of listAt(config, `${section}s`)) {
        const name = textAt(item, 'name') ?? '';
        const fields = at(item, section);
        if (!isRecord(item) || merged[section].has(name) || (section === 'context' && !name)) continue;
        merged[section].set(name, { fields: isRecord(fields) ? fields : {}, folder: dirname(file) });
      }
    }
  }
  return merged;
}

/** Each refused request reads the kubeconfig again, and hundreds can be refused at once. */
const parsed = new Map<string, { bytes: Buffer; config: unknown }>();

function parseFile(file: string): unknown {
  try {
    const bytes = readFileSync(file);
    const known = parsed.get(file);
    if (known?.bytes.equals(bytes)) return known.config;
    const config = parseText(decode(bytes));
    parsed.set(file, { bytes, config });
    return config;
  } catch (error) {
    throw new LingerError(
      'bad-kubeconfig',
      `Cannot read the kubeconfig ${file}: ${messageOf(error)}. Correct the file, or choose another.`,
    );
  }
}

function decode(bytes: Buffer): string {
  const mark = bytes.toString('hex', 0, 2);
  const encoding = mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8';
  return new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, '\n');
}

function parseText(text: string): unknown {
  const document = parseDocument(text, {
    schema: 'failsafe',
    customTags: ['null'],
    merge: true,
    uniqueKeys: false,
    logLevel: 'silent',
  });
  // The parser's own message quotes the line, which may hold a token.
  const [error] = document.errors;
  if (error) throw new Error(`line ${error.linePos?.[0].line ?? 1} is not valid YAML`);
  const config: unknown = document.toJS({ maxAliasCount: 10_000 });
  if (config !== null && (!isRecord(config) || (textAt(config, 'kind') || 'Config') !== 'Config')) {
    throw new Error('it holds something other than a kubeconfig');
  }
  return config;
}

/** Calls `onChange` shortly after any of the files is written, replaced, created or deleted. Returns a function that stops it. */
export function watchKubeconfig(path: string | undefined, onChange: () => void): () => void {
  const files = candidates(path);
  let watchers: FSWatcher[] = [];
  let timer: NodeJS.Timeout | undefined;
  const contents = (): string => files.map((file) => attempt(() => readFileSync(file, 'base64'))).join();
  const stop = (): void => {
    clearTimeout(timer);
    for (const watcher of watchers) watcher.close();
  };
  const check = (): void => {
    arm();
    const before = seen;
    seen = contents();
    if (seen !== before) onChange();
  };
  const touched = (): void => {
    clearTimeout(timer);
    timer = setTimeout(check, 100).unref();
  };
  const arm = (): void => {
    stop();
    const targets = new Set(files.flatMap((file) => [file, attempt(() => realpathSync(file)) ?? file]));
    watchers = [...targets].flatMap((target) => attempt(() => watchThroughFolder(target, touched)) ?? []);
  };
  arm();
  let seen = contents();
  return stop;
}

/** A watch on the file itself would end when it is replaced, so this watches the nearest folder that exists. */
function watchThroughFolder(target: string, touched: () => void): FSWatcher {
  const folder = dirname(target);
  if (!existsSync(folder) && folder !== target) return watchThroughFolder(folder, touched);
  return watch(folder, { persistent: false }, (_event, name) => {
    if (name === null || name === basename(target) || name === basename(folder)) touched();
  }).on('error', touched);
}

function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
