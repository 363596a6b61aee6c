import { readFileSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';

function nearestGoMod(path: string): string {
  const folder = dirname(path);
  if (!isAbsolute(path) || folder === path) return '';
  try {
    return readFileSync(join(folder, 'go.mod'), 'utf8');
  } catch {
    return nearestGoMod(folder);
  }
}

/** The 15 of controller-runtime v0.15.2, in the `go.mod` that a file on disk belongs to. */
export function controllerRuntimeMinor(file: string): number | undefined {
  // A `replace` comes last, and wins.
  const versions = [...nearestGoMod(file).matchAll(/sigs\.k8s\.io\/controller-runtime\s+v0\.(\d+)\./g)];
  return versions.map(([, minor]) => Number(minor)).at(-1);
}
