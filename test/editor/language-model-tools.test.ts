import { expect, test, vi } from 'vitest';
import { registerLanguageModelTools } from '../../src/editor/language-model-tools.ts';

const editor = vi.hoisted(() => ({ lm: undefined }));
vi.mock('vscode', () => editor);

const refuse = () => {
  throw new Error('not supported');
};

test.each([
  ['no lm', undefined, 0],
  ['no registerTool', {}, 0],
  ['a registerTool that throws', { registerTool: refuse }, 0],
  ['a registerTool that works', { registerTool: () => ({}) }, 3],
])('an editor with %s activates', (_name, lm, tools) => {
  editor.lm = lm;
  const services = { extension: { subscriptions: [] }, log: { info: vi.fn() } };
  registerLanguageModelTools(services);
  expect(services.extension.subscriptions).toHaveLength(tools);
  expect(services.log.info).toHaveBeenCalledTimes(tools ? 0 : 1);
});
