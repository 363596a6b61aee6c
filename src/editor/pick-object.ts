import * as vscode from 'vscode';
import { labelOf, type ObjectRef } from '../model/objects.ts';
import type { FoundObject } from '../protocol/tree.ts';
import { escapeUiText } from '../text/escape.ts';
import type { Context, PickOptions } from './context.ts';

const ICONS: Record<FoundObject['state'], string> = {
  stuck: 'error',
  terminating: 'watch',
  live: 'symbol-object',
  deleted: 'trash',
};

interface Item extends vscode.QuickPickItem {
  object?: ObjectRef;
}

/** A quick pick over the objects of a source. The engine does the searching, so the list stays short. */
export function pickObject(
  { engine, sources }: Pick<Context, 'engine' | 'sources'>,
  source: string,
  { title, only }: PickOptions,
): Promise<ObjectRef | undefined> {
  const pick = vscode.window.createQuickPick<Item>();
  pick.title = escapeUiText(`${title} · ${sources.status(source)?.name ?? ''}`);
  pick.placeholder = 'Search by kind, namespace or name';
  pick.keepScrollPosition = true;

  return new Promise<ObjectRef | undefined>((resolve, reject) => {
    let searching = false;
    let outdated = false;
    let accepted = false;
    const accept = (): void => {
      const object = pick.activeItems[0]?.object;
      if (object) resolve(object);
    };
    const search = async (): Promise<void> => {
      outdated = true;
      if (searching) return;
      searching = pick.busy = true;
      let items: Item[] = [];
      while (outdated) {
        outdated = false;
        const { found, more } = await engine.searchObjects({ source, text: pick.value, only });
        items = found.map(toItem);
        if (more) items.push(note('Type more to narrow the list'));
        if (found.length === 0) items.push(note(nothing(only, sources.status(source)?.synced)));
      }
      const active = pick.activeItems[0]?.object?.uid;
      pick.items = items;
      pick.activeItems = [
        (typed ? undefined : items.find((item) => item.object?.uid === active)) ?? items[0] ?? note(''),
      ];
      typed = searching = false;
      pick.busy = !sources.status(source)?.synced;
      // Enter was pressed on text whose results had not arrived.
      if (accepted) accept();
      accepted = false;
    };
    let typed = false;
    const refresh = (): void => void search().catch(reject);
    const loading = sources.onDidChange(() => pick.busy && refresh());
    pick.onDidChangeValue(() => {
      typed = true;
      refresh();
    });
    pick.onDidAccept(() => (searching && typed ? (accepted = true) : accept()));
    pick.onDidHide(() => {
      loading.dispose();
      resolve(undefined);
    });
    pick.show();
    refresh();
  }).finally(() => pick.dispose());
}

function toItem({ object, state, description }: FoundObject): Item {
  return {
    label: escapeUiText(labelOf(object)),
    description: escapeUiText(description),
    iconPath: new vscode.ThemeIcon(ICONS[state]),
    alwaysShow: true,
    object,
  };
}

function note(description: string): Item {
  return { label: '', description, alwaysShow: true };
}

function nothing(only: PickOptions['only'], surveyed = false): string {
  const what = `${only?.terminating ? 'terminating ' : ''}${only?.kind ?? 'object'}${only?.finalizers ? ' with a finalizer' : ''}`;
  return `No ${what} matches${surveyed ? '' : ' so far'}`;
}
