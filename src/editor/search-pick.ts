// A quick pick whose rows are replaced as the user types, and which never returns a row that the user did not mean.
import * as vscode from 'vscode';

export interface SearchRow<Value> extends vscode.QuickPickItem {
  /** Missing for a row that only says something. */
  value?: Value;
  /** Identifies the value from one search to the next. */
  key?: string;
  /** The text names exactly this value. */
  exact?: boolean;
}

export interface SearchResults<Value> {
  /** The best match first. */
  rows: SearchRow<Value>[];
  /** False while a later search for the same text may find more. */
  complete: boolean;
  placeholder?: string;
}

export interface SearchPickOptions<Value> {
  title: string;
  placeholder: string;
  search(text: string): Promise<SearchResults<Value>>;
  /** Incomplete results are searched again when this fires. */
  onDidChange: vscode.Event<void>;
}

export function searchPick<Value>(options: SearchPickOptions<Value>): Promise<Value | undefined> {
  const pick = vscode.window.createQuickPick<SearchRow<Value>>();
  pick.title = options.title;
  pick.placeholder = options.placeholder;
  pick.keepScrollPosition = true;
  let shown: (SearchResults<Value> & { text: string }) | undefined;
  let searching = false;
  let outdated = false;
  let selected: SearchRow<Value> | undefined;
  /** A click or Enter that waits for the results for its text. */
  let accepted: { row: SearchRow<Value> | undefined } | undefined;

  return new Promise<Value | undefined>((resolve, reject) => {
    const settle = (): void => {
      if (!accepted || shown?.text !== pick.value) return;
      const value = intendedValue(accepted.row, shown);
      accepted = undefined;
      if (value !== undefined) resolve(value);
      // VS Code ignores a click on the row that is selected already.
      else pick.selectedItems = [];
    };
    const search = async (): Promise<void> => {
      outdated = true;
      if (searching) return;
      searching = pick.busy = true;
      while (outdated) {
        outdated = false;
        const text = pick.value;
        const results = await options.search(text);
        if (text !== pick.value) continue;
        const before = text === shown?.text ? shown.rows : undefined;
        // VS Code can lose a click on a row that is redrawn while the button is down, so equal rows are kept.
        const rows = before && signature(before) === signature(results.rows) ? before : results.rows;
        if (rows !== before) replaceRows(pick, rows, before !== undefined);
        pick.placeholder = results.placeholder ?? options.placeholder;
        shown = { ...results, rows, text };
        settle();
      }
      searching = false;
      pick.busy = !shown?.complete;
    };
    const refresh = (): void => void search().catch(reject);
    const changes = options.onDidChange(() => pick.busy && refresh());
    pick.onDidChangeValue(() => {
      accepted = undefined;
      refresh();
    });
    pick.onDidChangeSelection(([row]) => (selected = row));
    pick.onDidAccept(() => {
      accepted = { row: selected };
      selected = undefined;
      settle();
    });
    pick.onDidHide(() => {
      changes.dispose();
      resolve(undefined);
    });
    pick.show();
    refresh();
  }).finally(() => pick.dispose());
}

/**
 * What a click or Enter meant, given the results for the text at that time. `chosen` may be a row of older results,
 * and is missing if no row was on screen. Where there is doubt the answer is undefined, and the picker stays open.
 */
export function intendedValue<Value>(
  chosen: SearchRow<Value> | undefined,
  { rows, complete }: SearchResults<Value>,
): Value | undefined {
  const [best] = rows;
  if (chosen?.key === undefined) return complete || best?.exact ? best?.value : undefined;
  if (rows.includes(chosen)) return chosen.value;
  // Enter takes the highlighted row, which may be `web-10` while the results for `web-1` are on their way.
  const match = rows.find(({ key }) => key === chosen.key);
  return match?.exact || !best?.exact ? match?.value : undefined;
}

/**
 * VS Code reports a choice as a position in the list, and the window may still show an older list. So a position is
 * never used twice: replaced rows stay where they were, as separators, which are not drawn when no row follows them.
 */
function replaceRows<Value>(
  pick: vscode.QuickPick<SearchRow<Value>>,
  rows: SearchRow<Value>[],
  sameText: boolean,
): void {
  const active = sameText ? pick.activeItems[0]?.key : undefined;
  const replaced = pick.items.map(({ key }) => ({
    key,
    label: '',
    kind: vscode.QuickPickItemKind.Separator,
  }));
  // VS Code hides the other rows as soon as the text no longer occurs in them, which is sooner than a search can.
  for (const row of rows) row.alwaysShow = !row.label.toLowerCase().includes(pick.value.trim().toLowerCase());
  pick.items = [...replaced, ...rows];
  const highlighted = rows.find(({ key }) => key !== undefined && key === active) ?? rows[0];
  pick.activeItems = highlighted ? [highlighted] : [];
}

function signature(rows: SearchRow<unknown>[]): string {
  return JSON.stringify(rows.map(({ key, label, description }) => [label, key ?? description]));
}
