import { posix } from 'node:path';
import { loadGoParser } from './go/parser.ts';
import { GoWorkspace } from './go/workspace.ts';
import type { YamlFacts } from './yaml/check.ts';
import { CrdIndex } from './yaml/crds.ts';
import { KUSTOMIZATIONS, looksLikePatch, patchPaths } from './yaml/patches.ts';

export const isGo = (file: string): boolean => /\.go$/i.test(file);

/** What one file's check needs to know about the others. Files are named as `fileKey` names them. */
export class LintWorkspace {
  readonly crds = new CrdIndex();
  private readonly patches = new Map<string, string[]>();
  private readonly goTexts = new Map<string, string>();
  /** Undefined until `loadGo`. */
  go: GoWorkspace | undefined;

  async loadGo(): Promise<GoWorkspace> {
    const parser = await loadGoParser();
    if (this.go) return this.go;
    this.go = new GoWorkspace(parser);
    for (const [file, text] of this.goTexts) this.go.set(file, text);
    return this.go;
  }

  /** Undefined text removes the file. Returns whether the findings of other files may change. */
  set(file: string, text: string | undefined, preferred = false): boolean {
    if (isGo(file)) return this.setGo(file, text);
    if (!KUSTOMIZATIONS.includes(posix.basename(file))) return this.crds.set(file, text, preferred);
    this.patches.set(
      file,
      patchPaths(text ?? '').map((path) => posix.join(posix.dirname(file), path)),
    );
    return true;
  }

  private setGo(file: string, text: string | undefined): boolean {
    if (this.goTexts.get(file) === text) return false;
    if (text === undefined) {
      this.goTexts.delete(file);
      this.go?.delete(file);
    } else {
      this.goTexts.set(file, text);
      this.go?.set(file, text);
    }
    return true;
  }

  goText(file: string): string {
    return this.goTexts.get(file) ?? '';
  }

  factsFor(file: string, text: string): YamlFacts {
    const normal = posix.normalize(file);
    return {
      schema: (type) => this.crds.find(type, file),
      patch: looksLikePatch(file, text) || [...this.patches.values()].some((files) => files.includes(normal)),
      goField: (type, path) => this.go?.field(type, path),
      overwritten: () => false,
    };
  }
}
