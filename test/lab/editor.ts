import { afterAll, afterEach, beforeAll } from 'vitest';
import { startEditor, type Editor, type EditorOptions } from './start-editor.ts';

export { type Editor, type EditorOptions };

/**
 * An editor for the calling file or suite, filled in by `beforeAll`. Options that come from an earlier
 * hook go in a function: `useEditor(() => ({ kubeconfig: cluster.kubeconfig }))`.
 * A failed test leaves a screenshot in `.lab/screenshots`.
 */
export function useEditor(options?: EditorOptions | (() => EditorOptions | Promise<EditorOptions>)): Editor {
  const editor = {} as Editor;
  beforeAll(async () => {
    Object.assign(editor, await startEditor(typeof options === 'function' ? await options() : options));
  });
  afterEach(async ({ task }) => {
    if (task.result?.state === 'fail') await editor.screenshot(`failed-${task.name.slice(0, 80)}`);
  });
  afterAll(() => editor.stop?.());
  return editor;
}
