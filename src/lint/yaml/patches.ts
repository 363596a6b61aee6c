import { at, listAt } from '../../model/json.ts';
import { readTree } from './parse.ts';
import { toJson } from './tree.ts';

export const KUSTOMIZATIONS = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

/** The files that a kustomization uses as patches, relative to its folder. */
export function patchPaths(kustomization: string): string[] {
  const { root } = kustomization.includes('patches') ? readTree(kustomization) : {};
  const settings = root && toJson(root);
  return [
    ...listAt(settings, 'patches').map((patch) => at(patch, 'path')),
    ...listAt(settings, 'patchesStrategicMerge'),
  ].filter((path) => typeof path === 'string');
}

/** Docs show part of an object in a file that has `snippet` in its name, or lies in a `snippets` folder. */
export function looksLikeSnippet(file: string): boolean {
  return /snippet[^/]*$|\/snippets\/[^/]*$/i.test(file);
}

/** Recognizes a patch that no kustomization lists yet, by its name, its folder's name or a `$patch` directive. */
export function looksLikePatch(file: string, text: string): boolean {
  return (
    /(^|[\\/._-])patch(es)?([._-][^\\/]*)?$|[\\/]patches[\\/][^\\/]*$/i.test(file) ||
    /^[ \t-]*\$patch:/m.test(text)
  );
}
