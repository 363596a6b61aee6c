import { LingerError } from '../../model/errors.ts';
import { shorten } from '../../text/format.ts';
import type { Span } from '../finding.ts';
import { functionsOf, type GoFunction } from './flow.ts';
import { importsOf, type GoNode, type GoParser } from './syntax.ts';
import { typesOf, type TypeDeclaration } from './types.ts';

export interface Facts {
  imports: Map<string, string[]>;
  types: Map<string, TypeDeclaration>;
  functions: GoFunction[];
  /** Why the file was not read. */
  refusal?: string;
}

/** One file. It is parsed when first needed, since most files of a workspace never are. */
export class Source {
  readonly file: string;
  readonly text: string;
  readonly folder: string;
  readonly packageName: string;
  readonly #parser: GoParser;
  #facts: Facts | undefined;

  constructor(parser: GoParser, file: string, text: string) {
    this.#parser = parser;
    this.file = file;
    this.text = text;
    this.folder = folderOf(file);
    this.packageName = /^\uFEFF?package[ \t]+(\w+)[ \t]*(?:$|;|\/[/*])/m.exec(text)?.[1] ?? '';
  }

  get facts(): Facts {
    return (this.#facts ??= this.#read());
  }

  get isTest(): boolean {
    return this.file.endsWith('_test.go');
  }

  /** Parses the file again: `facts` does not keep the tree, which is large. */
  parse(): GoNode {
    return this.#parser.parse(this.text);
  }

  /** A piece of the text on one line, for a message. */
  quote({ start, end }: Span): string {
    return shorten(this.text.slice(start, end).replace(/\s+/g, ' '), 100);
  }

  #read(): Facts {
    try {
      const root = this.parse();
      const imports = importsOf(root);
      const types = new Map(typesOf(root, this.text).map((type) => [type.name, type]));
      return { imports, types, functions: functionsOf(root, imports) };
    } catch (error) {
      if (!(error instanceof LingerError)) throw error;
      return { imports: new Map(), types: new Map(), functions: [], refusal: error.message };
    }
  }
}

function folderOf(file: string): string {
  return file.slice(0, file.lastIndexOf('/') + 1);
}

function sharedSteps(a: readonly string[], b: readonly string[]): number {
  const differs = a.findIndex((step, index) => step !== b[index]);
  return differs < 0 ? a.length : differs;
}

/** The files of a workspace, by package. */
export class Sources {
  readonly #folders = new Map<string, Map<string, Source>>();
  readonly #imported = new Map<string, string | undefined>();

  add(source: Source): void {
    const folder = this.#folders.get(source.folder) ?? new Map<string, Source>();
    if (folder.size === 0) this.#imported.clear();
    this.#folders.set(source.folder, folder.set(source.file, source));
  }

  delete(file: string): void {
    const folder = this.#folders.get(folderOf(file));
    folder?.delete(file);
    if (folder?.size !== 0) return;
    this.#folders.delete(folderOf(file));
    this.#imported.clear();
  }

  get(file: string): Source | undefined {
    return this.#folders.get(folderOf(file))?.get(file);
  }

  all(): Source[] {
    return [...this.#folders.values()].flatMap((folder) => [...folder.values()]);
  }

  /** The files of its package, itself first. */
  packageOf(source: Source): Source[] {
    const others = this.#filesIn(source.folder).filter(
      (other) => other !== source && other.packageName === source.packageName,
    );
    return [source, ...others];
  }

  /** The files in which `qualifier.Name`, or a bare `Name`, may be declared. */
  scope(from: Source, qualifier: string | undefined): Source[] {
    const imported = (from.facts.imports.get(qualifier ?? '.') ?? [])
      .flatMap((path) => this.#filesIn(this.#folderFor(path, from.folder)))
      .filter((source) => !source.isTest);
    if (qualifier === undefined) return [...this.packageOf(from), ...imported];
    if (from.facts.imports.has(qualifier)) return imported;
    // A package's name may differ from its folder's.
    return [...from.facts.imports.values()]
      .flat()
      .flatMap((path) => this.#filesIn(this.#folderFor(path, from.folder)))
      .filter((source) => source.packageName === qualifier);
  }

  #filesIn(folder: string | undefined): Source[] {
    return folder === undefined ? [] : [...(this.#folders.get(folder)?.values() ?? [])];
  }

  #folderFor(path: string, from: string): string | undefined {
    const key = `${from}\n${path}`;
    if (!this.#imported.has(key)) this.#imported.set(key, this.#match(path, from));
    return this.#imported.get(key);
  }

  /** Module roots are unknown, so an import resolves to the folder with the longest matching path suffix, then to the nearest. */
  #match(path: string, from: string): string | undefined {
    const wanted = path.split('/').reverse();
    const last = wanted[0] ?? '';
    // The standard library.
    if (wanted.length === 1) return undefined;
    let best: { folder: string; score: number } | undefined;
    for (const folder of this.#folders.keys()) {
      if (folder === from || !`/${folder}`.endsWith(`/${last}/`)) continue;
      const steps = folder.split('/');
      const shared = sharedSteps(wanted, steps.slice(0, -1).reverse());
      // `k8s.io/api/apps/v1` is not the workspace's `api/apps/v1`, and one `v1` is not another.
      if (/^k8s\.io\/api(machinery)?\//.test(path) && shared < wanted.length) continue;
      if (shared === 1 && (/^v\d/.test(last) || !from.startsWith(folder.slice(0, -last.length - 1))))
        continue;
      const score = shared * 1000 + sharedSteps(steps, from.split('/'));
      if (!best || score > best.score) best = { folder, score };
    }
    return best?.folder;
  }
}
