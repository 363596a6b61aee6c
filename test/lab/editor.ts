import { afterAll, afterEach, beforeAll } from 'vitest';
import { startEditor, type Editor, type EditorOptions } from './start-editor.ts';

export { type Editor, type EditorOptions };

/**
 * An editor for the calling file or suite, filled in by `beforeAll`. Options that come from an earlier
 * hook go in a function: `useEditor(() => ({ kubeconfig: cluster.kubeconfig }))`.
 * A failed test leaves a screenshot in `.lab/screenshots`. The tests' own screenshots are taken only when
 * LINGER_SCREENSHOTS is set, since nothing checks them and each takes time.
 */
export function useEditor(options?: EditorOptions | (() => EditorOptions | Promise<EditorOptions>)): Editor {
  const editor = {} as Editor;
  let started: Editor | undefined;
  beforeAll(async () => {
    started = await startEditor(typeof options === 'function' ? await options() : options);
    Object.assign(editor, started, process.env.LINGER_SCREENSHOTS ? {} : { screenshot: async () => '' });
  });
  afterEach(async ({ task }) => {
    if (task.result?.state === 'fail') await started?.screenshot(`failed-${task.name.slice(0, 80)}`);
  });
  afterAll(() => editor.stop?.());
  return editor;
}
