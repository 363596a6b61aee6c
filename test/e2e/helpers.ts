// What the editor tests share.
import { existsSync, globSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Editor } from '../lab/editor.ts';

/** An extension that plays Microsoft's Kubernetes extension and an assistant. */
export const STAND_IN = join(import.meta.dirname, 'fixtures/stand-in');

/** Has the stand-in extension call a language-model tool or run a command. Returns the tool's answer, else all command ids. */
export async function askStandIn(editor: Editor, request: object): Promise<string> {
  const answer = join(editor.folder, 'answer.txt');
  rmSync(answer, { force: true });
  writeFileSync(join(editor.folder, 'request.json'), JSON.stringify(request));
  await editor.command('Stand-in: Run Request');
  await expect
    .poll(async () => {
      if (await editor.dialog.isVisible()) await editor.answerDialog(/Yes|Allow/);
      return existsSync(answer) && readFileSync(answer, 'utf8');
    })
    .toBeTruthy();
  return readFileSync(answer, 'utf8');
}

export function logOf(editor: Editor, name = 'Linger.log'): string {
  return globSync(`logs/**/${name}`, { cwd: editor.userData })
    .map((path) => readFileSync(join(editor.userData, path), 'utf8'))
    .join('');
}

/** Every engine process that this editor has started, the latest last. */
export function enginePids(editor: Editor): number[] {
  return [...logOf(editor).matchAll(/Engine started as process (\d+)/g)].map((match) => Number(match[1]));
}
