import { posix } from 'node:path';
import { groupOf } from '../model/objects.ts';
import { loadGoParser } from './go/parser.ts';
import { GoWorkspace } from './go/workspace.ts';
import type { YamlFacts } from './yaml/check.ts';
import { CrdIndex } from './yaml/crds.ts';
import { KUSTOMIZATIONS, looksLikePatch, looksLikeSnippet, patchPaths } from './yaml/patches.ts';
import { TestIndex } from './yaml/test-files.ts';
import { mutatedResources } from './yaml/webhooks.ts';

export const isGo = (file: string): boolean => /\.go$/i.test(file);

/** What one file's check needs to know about the others. Files are named as `fileKey` names them. */
export class LintWorkspace {
  readonly crds = new CrdIndex();
  readonly tests = new TestIndex();
  private readonly mutated = new Map<string, string[]>();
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
    if (!KUSTOMIZATIONS.includes(posix.basename(file)))
      return [
        this.crds.set(file, text, preferred),
        this.tests.set(file, text),
        this.setWebhooks(file, text),
      ].includes(true);
    this.patches.set(
      file,
      patchPaths(text ?? '').map((path) => posix.join(posix.dirname(file), path)),
    );
    return true;
  }

  private setWebhooks(file: string, text = ''): boolean {
    const [before = [], resources] = [this.mutated.get(file), mutatedResources(text)];
    if (resources.length > 0) this.mutated.set(file, resources);
    else this.mutated.delete(file);
    return resources.join() !== before.join();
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
      otherCopies: (known) => this.crds.otherCopies(known),
      snippet: looksLikeSnippet(file),
      test: this.tests.roleOf(normal),
      hasMutatingWebhook: ({ apiVersion, plural = '*' }) =>
        [...this.mutated.values()].some((resources) =>
          [plural, '*'].some((name) => resources.includes(`${name}.${groupOf(apiVersion)}`)),
        ),
      goField: (type, path) => this.go?.field(type, path),
      overwritten: () => false,
    };
  }
}
