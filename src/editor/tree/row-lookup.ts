// Keeps VS Code able to find a row for a menu action while the rows above it are redrawn.
//
// When a row changes, VS Code's extension host forgets all rows below it until the window asks for them again. That
// takes a round trip for each level, and an action that arrives meanwhile gets `undefined` in place of its row.
// `reveal` is the only other call that makes the extension host read rows. It looks up the ancestors of its
// argument first, so revealing a marker below a row makes VS Code read that row and its siblings at once.
import type { Element } from './rows.ts';

/** Gives up on a window that does not answer, so that the view cannot stay out of date for ever. */
const MAX_REDRAW_WAIT_MS = 10_000;

/** An element that is never shown. VS Code never gets its tree item, so its `reveal` never scrolls the view. */
export interface Marker {
  getParent(): Promise<Element>;
  getTreeItem(): Promise<never>;
}

export type Reveal = (marker: Marker) => Thenable<void>;

const never = (): Promise<never> => new Promise(() => undefined);

/** Resolves when the window has drawn every change so far, which is what `reveal` waits for before it starts. */
export function redrawn(reveal: Reveal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, MAX_REDRAW_WAIT_MS);
    const done = (): Promise<never> => {
      clearTimeout(timer);
      resolve();
      return never();
    };
    reveal({ getParent: done, getTreeItem: never }).then(undefined, done);
  });
}

/**
 * Makes VS Code read `rows` and their siblings when `forgotten` resolves. Call this after `redrawn` and before the
 * change is fired. The markers run one at a time, because VS Code fails two reads of one level that overlap.
 */
export function restoreRows(rows: Element[], forgotten: Promise<void>, reveal: Reveal): void {
  let previous = forgotten;
  for (const row of rows) {
    const parent = previous.then(() => row);
    previous = new Promise((resolve) => {
      const done = (): Promise<never> => {
        resolve();
        return never();
      };
      reveal({ getParent: () => parent, getTreeItem: done }).then(undefined, done);
    });
  }
}
