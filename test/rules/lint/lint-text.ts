// Lints one file, for a row of a table. The tests under test/lint cover these rules in depth.
import { LintWorkspace } from '../../../src/lint/workspace.ts';
import { checkYaml } from '../../../src/lint/yaml/check.ts';
import { readDocuments } from '../../../src/lint/yaml/documents.ts';
import { WIDGET_CRD } from '../../lint/yaml/widget.ts';

export const onYaml = (text) => () => {
  const workspace = new LintWorkspace();
  workspace.set('/crd.yaml', WIDGET_CRD);
  return checkYaml(text, readDocuments(text), workspace.factsFor('/a.yaml', text)).findings;
};

/** The text has `'` in place of Go's backtick. */
export const onGo = (text) => async () => {
  const { go, workspaceOf } = await import('../../lint/go/check.ts');
  return workspaceOf({ 'a.go': go(`package v1\n${text}`) }).lint('a.go');
};
