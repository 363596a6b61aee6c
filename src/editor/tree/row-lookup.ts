// Keeps VS Code able to find a row for a menu action while the rows above it are redrawn.
//
// When a row changes, VS Code's extension host forgets all rows below it until the window asks for them again. That
// takes a round trip for each level, and an action that arrives meanwhile gets `undefined` in place of its row.
// `reveal` is the only other call that makes the extension host read rows. It looks up the ancestors of its
// argument first, so revealing a marker below a row makes VS Code read that row and its siblings at once.
import type { Element } from './rows.ts';

/** Never shown. Its tree item never arrives, so its `reveal` ends before it can scroll the view. */
export class Marker {
  readonly parent: Promise<Element>;
  private readonly reached = Promise.withResolvers<undefined>();

  constructor(parent: Element, start: Promise<unknown>) {
    this.parent = start.then(() => parent);
  }

  /** Resolves when VS Code has read the rows above this marker. */
  get done(): Promise<unknown> {
    return this.reached.promise;
  }

  treeItem(): Promise<never> {
    this.reached.resolve(undefined);
    return new Promise(() => undefined);
  }
}

/**
 * Call this before the change is fired: a later `reveal` waits for the window. `forgotten` resolves when VS Code has
 * dropped the rows. The markers run one at a time, because VS Code fails two reads of one level that overlap.
 */
export function restoreRows(
  rows: Element[],
  forgotten: Promise<unknown>,
  reveal: (marker: Marker) => Thenable<void>,
): void {
  let previous = forgotten;
  for (const row of rows) {
    const marker = new Marker(row, previous);
    reveal(marker).then(undefined, () => undefined);
    previous = marker.done;
  }
}
