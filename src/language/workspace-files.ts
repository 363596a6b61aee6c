import { posix } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import pLimit from 'p-limit';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import { findFiles, SOURCE_NAME } from '../lint/find-files.ts';
import { crdCandidates, readIgnoredCrd } from '../lint/ignored-crds.ts';
import { fileKey, MAX_FILE_SIZE, readSource } from '../lint/source-files.ts';
import { isGo, LintWorkspace } from '../lint/workspace.ts';
import { messageOf } from '../model/errors.ts';
import { textAt } from '../model/json.ts';

/** These declare no API types, and are much of a Go repository. They are still checked while open. */
const NO_TYPES = /_test\.go$|\/zz_generated\.deepcopy\.go$/;

export function keyOf({ uri, languageId }: Pick<TextDocument, 'uri'> & { languageId?: string }): string {
  const key = uri.startsWith('file:') ? fileKey(fileURLToPath(uri)) : uri;
  return languageId === 'go' && !isGo(key) ? `${key}.go` : key;
}

function withParents(key: string): string[] {
  const parent = posix.dirname(key);
  return parent === key ? [key] : [key, ...withParents(parent)];
}

/** Keeps a `LintWorkspace` up to date with the disk and with unsaved edits. Go files are read only once they are needed. */
export class WorkspaceFiles {
  readonly workspace = new LintWorkspace();
  goLoaded = false;
  private roots: string[] = [];
  private readonly onDisk = new Set<string>();
  /** Files that git ignores, and that are read only for their CRDs. */
  private readonly ignored = new Set<string>();
  private readonly open = new Map<string, string>();
  private readonly limit = pLimit(16);
  /** Changes on disk are applied one after another, so that an older read never wins. */
  private queue: Promise<unknown> = Promise.resolve();
  private goLoading: Promise<unknown> | undefined;
  private readonly warn: (message: string) => void;

  constructor(warn: (message: string) => void) {
    this.warn = warn;
  }

  async setRoots(uris: string[]): Promise<void> {
    const before = this.roots;
    this.roots = uris.filter((uri) => uri.startsWith('file:')).map((uri) => keyOf({ uri }));
    await this.reread(
      [...before, ...this.roots].filter((root) => before.includes(root) !== this.roots.includes(root)),
    );
  }

  /** Files or folders that were made, changed or removed. Resolves to whether findings may change. */
  reread(keys: string[]): Promise<boolean> {
    return this.enqueue(async () => {
      const changed = new Set(
        keys.map((key) => (posix.basename(key) === '.gitignore' ? posix.dirname(key) : key)),
      );
      const parents = new Set([...changed].flatMap(withParents));
      const isChanged = (key: string): boolean => withParents(key).some((each) => changed.has(each));
      const stale = [...this.onDisk, ...this.ignored].filter(isChanged);
      const candidates: Promise<string[]>[] = [];
      // The search starts at the roots, so that it meets each .gitignore on the way to a changed file.
      const found = await this.limit.map(this.roots, (root) =>
        findFiles(root, {
          wanted: SOURCE_NAME,
          gitignore: true,
          excludes: (path) => !parents.has(fileKey(path)) && !isChanged(fileKey(path)),
          onIgnored: (path, isFolder) => candidates.push(crdCandidates(path, isFolder)),
          onError: (path, error) => this.warn(`${path}: ${error.message}`),
        }),
      );
      const current = found
        .flat()
        .map(fileKey)
        .filter((file) => !NO_TYPES.test(file));
      const ignored = (await Promise.all(candidates)).flat().map(fileKey).filter(isChanged);
      for (const file of stale) {
        this.onDisk.delete(file);
        this.ignored.delete(file);
      }
      for (const file of ignored) this.ignored.add(file);
      for (const file of current) this.onDisk.add(file);
      return this.load([...new Set([...stale, ...current, ...ignored])]);
    });
  }

  /** Returns whether the findings of other files may change. */
  edit(document: TextDocument): boolean {
    const [key, text] = [keyOf(document), document.getText()];
    this.open.set(key, document.uri);
    return this.workspace.set(key, text.length > MAX_FILE_SIZE ? undefined : text);
  }

  close(document: TextDocument): Promise<boolean> {
    const key = keyOf(document);
    this.open.delete(key);
    return this.enqueue(() => this.load([key]));
  }

  async loadGo(): Promise<void> {
    await (this.goLoading ??= this.enqueue(async () => {
      await this.workspace.loadGo();
      return this.load([...this.onDisk].filter(isGo));
    }));
    this.goLoaded = true;
  }

  uriOf(key: string): string {
    return this.open.get(key) ?? pathToFileURL(key).href;
  }

  /** The file's path as the Explorer shows it. */
  nameOf(key: string): string {
    const root = this.roots.find((each) => key.startsWith(`${each}/`));
    return root ? key.slice(root.length + 1) : key;
  }

  private enqueue(task: () => Promise<boolean>): Promise<boolean> {
    const result = this.queue.then(task);
    this.queue = result.catch(() => undefined);
    return result;
  }

  private async load(keys: string[]): Promise<boolean> {
    const changes = await this.limit.map(keys, async (key) => {
      const wanted = this.onDisk.has(key) && (!isGo(key) || this.workspace.go !== undefined);
      const isIgnored = !wanted && this.ignored.has(key);
      let text: string | undefined;
      if (wanted) text = await readSource(key).catch((error: unknown) => this.unreadable(key, error));
      else if (isIgnored) text = await readIgnoredCrd(key);
      const rankChanged = this.workspace.crds.setIgnored(key, isIgnored);
      return (!this.open.has(key) && this.workspace.set(key, text)) || rankChanged;
    });
    return changes.includes(true);
  }

  private unreadable(key: string, error: unknown): undefined {
    this.onDisk.delete(key);
    if (textAt(error, 'cause', 'code') !== 'ENOENT') this.warn(`${key}: ${messageOf(error)}`);
    return undefined;
  }
}
