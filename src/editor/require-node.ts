import { LingerError } from '../model/errors.ts';
import { isNodeTooOld, MIN_NODE } from '../model/node-version.ts';

/** The engine and the language server run on the editor's own Node.js, and editors built on VS Code may have an older one. */
export function requireNode(): void {
  const version = process.versions.node;
  if (!isNodeTooOld(version)) return;
  throw new LingerError(
    'refused',
    `Linger needs Node.js ${MIN_NODE} or newer, and this editor has ${version}. Update the editor, or use the linger command in a terminal.`,
  );
}
