// What the tests of the editor's shell share.
import { existsSync, globSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createVSIX } from '@vscode/vsce';
import { afterAll, expect } from 'vitest';
import type { Editor } from '../lab/editor.ts';

/** A folder that lasts as long as the calling file. */
export function useFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'linger-shell-'));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function packStandIn(folder: string): Promise<string> {
  const packagePath = join(folder, 'stand-in.vsix');
  const cwd = join(import.meta.dirname, 'fixtures/stand-in');
  await createVSIX({
    cwd,
    packagePath,
    dependencies: false,
    allowMissingRepository: true,
    skipLicense: true,
  });
  return packagePath;
}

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
