import * as vscode from 'vscode';
import { labelOf, type ObjectRef } from '../model/objects.ts';
import type { FoundObject } from '../protocol/tree.ts';
import { escapeUiText } from '../text/escape.ts';
import type { Context, PickOptions } from './context.ts';
import { searchPick, type SearchRow } from './search-pick.ts';

const ICONS: Record<FoundObject['state'], string> = {
  stuck: 'error',
  terminating: 'watch',
  live: 'symbol-object',
  deleted: 'trash',
};

/** A quick pick over the objects of a source. The engine does the searching, so the list stays short. */
export function pickObject(
  { engine, sources, timelines }: Context,
  source: string,
  { title, only }: PickOptions,
): Promise<ObjectRef | undefined> {
  const { subject: first, object: open } = timelines;
  return searchPick({
    title: escapeUiText(`${title} · ${sources.status(source)?.name ?? ''}`),
    placeholder: 'Search by kind, namespace or name',
    onDidChange: sources.onDidChange,
    search: async (text) => {
      const complete = sources.status(source)?.synced === true;
      const { found, more } = await engine.searchObjects({ source, text, only, first });
      const rows = found.map(toRow);
      // Otherwise Enter would take another object, which may be a namesake of the one on screen.
      if (open && text.trim() === '' && found.length > 0 && !found[0]?.isFirst)
        rows.unshift({
          label: '',
          description: escapeUiText(`${labelOf(open)} of the open timeline cannot be picked here`),
        });
      if (more) rows.push({ label: '', description: 'Type more to narrow the list' });
      if (found.length === 0) rows.push({ label: '', description: noMatchText(only, complete) });
      return { rows, complete };
    },
  });
}

function toRow({ object, state, description, exact, isFirst }: FoundObject): SearchRow<ObjectRef> {
  return {
    label: escapeUiText(labelOf(object)),
    description: escapeUiText([isFirst && 'open timeline', description].filter(Boolean).join(' · ')),
    iconPath: new vscode.ThemeIcon(ICONS[state]),
    key: object.uid,
    value: object,
    exact,
  };
}

function noMatchText(only: PickOptions['only'], complete: boolean): string {
  const what = `${only?.terminating ? 'terminating ' : only?.existing ? 'existing ' : ''}${only?.kind ?? 'object'}${only?.finalizers ? ' with a finalizer' : ''}`;
  return `No ${what} matches${complete ? '' : ' so far'}`;
}
