import { lstat } from 'node:fs/promises';
import { posix } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import pLimit from 'p-limit';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import {
  fileKey,
  filesUnder,
  MAX_FILE_SIZE,
  readSource,
  SKIPPED_FOLDERS,
  SOURCE_NAME,
} from '../lint/source-files.ts';
import { isGo, LintWorkspace } from '../lint/workspace.ts';
import { messageOf } from '../model/errors.ts';
import { textAt } from '../model/json.ts';

/** These declare no API types, and are much of a Go repository. They are still checked while open. */
const NO_TYPES = /_test\.go$|\/zz_generated\.deepcopy\.go$/;

export function keyOf({ uri, languageId }: Pick<TextDocument, 'uri'> & { languageId?: string }): string {
  const key = uri.startsWith('file:') ? fileKey(fileURLToPath(uri)) : uri;
  return languageId === 'go' && !isGo(key) ? `${key}.go` : key;
}

/** Keeps a `LintWorkspace` up to date with the disk and with unsaved edits. Go files are read only once they are needed. */
export class WorkspaceFiles {
  readonly workspace = new LintWorkspace();
  goLoaded = false;
  private roots: string[] = [];
  private readonly onDisk = new Set<string>();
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
      const stale = new Set<string>();
      for (const key of new Set(keys)) {
        const covered = this.covers(key);
        const about = covered ? await lstat(key).catch(() => undefined) : undefined;
        if (!about?.isFile())
          for (const file of this.onDisk) if (`${file}/`.startsWith(`${key}/`)) stale.add(file);
        const isFolder = about?.isDirectory() === true || this.roots.includes(key);
        const found = isFolder
          ? await filesUnder(key, SOURCE_NAME, (path, error) => this.warn(`${path}: ${error.message}`))
          : about && SOURCE_NAME.test(posix.basename(key))
            ? [key]
            : [];
        for (const file of stale) if (!this.covers(file)) this.onDisk.delete(file);
        for (const file of found.map(fileKey).filter((each) => !NO_TYPES.test(each))) {
          this.onDisk.add(file);
          stale.add(file);
        }
      }
      return this.load([...stale]);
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

  private covers(key: string): boolean {
    const inside = (root: string): boolean =>
      `${key}/`.startsWith(`${root}/`) &&
      !key
        .slice(root.length)
        .split('/')
        .some((step) => SKIPPED_FOLDERS.has(step));
    return this.roots.some(inside);
  }

  private enqueue(task: () => Promise<boolean>): Promise<boolean> {
    const result = this.queue.then(task);
    this.queue = result.catch(() => undefined);
    return result;
  }

  private async load(keys: string[]): Promise<boolean> {
    const changes = await this.limit.map(keys, async (key) => {
      const wanted = this.onDisk.has(key) && (!isGo(key) || this.workspace.go !== undefined);
      const text = wanted
        ? await readSource(key).catch((error: unknown) => this.unreadable(key, error))
        : undefined;
      return !this.open.has(key) && this.workspace.set(key, text);
    });
    return changes.includes(true);
  }

  private unreadable(key: string, error: unknown): undefined {
    this.onDisk.delete(key);
    if (textAt(error, 'cause', 'code') !== 'ENOENT') this.warn(`${key}: ${messageOf(error)}`);
    return undefined;
  }
}
