import { expect } from 'vitest';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { Analysis } from '../../../src/language/analysis.ts';
import { WorkspaceFiles } from '../../../src/language/workspace-files.ts';
import { MAX_FILE_SIZE } from '../../../src/lint/source-files.ts';
import { widget } from '../../lint/yaml/widget.ts';
import { ruleTable } from '../table.ts';

/** `answer` is what the cluster has said about the schema. */
const inEditor =
  (text, answer = {}) =>
  () =>
    new Analysis(new WorkspaceFiles(console.warn), { get: () => answer }).findings(
      TextDocument.create('untitled:a.yaml', 'yaml', 1, text),
    );

ruleTable('yaml-not-checked', {
  finds: [
    [
      'a file over the size limit',
      inEditor(widget().padEnd(MAX_FILE_SIZE + 1)),
      { message: expect.stringContaining('is larger than') },
    ],
    [
      'a schema that the cluster did not deliver',
      inEditor(widget(), { error: 'It timed out.' }),
      { message: expect.stringContaining('It timed out.') },
    ],
  ],
  ignores: [['a kind that has no schema anywhere', inEditor(widget())]],
});
