import { expect } from 'vitest';
import { loadGoParser } from '../../../src/lint/go/parser.ts';
import { GoWorkspace } from '../../../src/lint/go/workspace.ts';

const parser = await loadGoParser();

/** Samples write `'` for Go's backtick. */
export const go = (text) => text.replaceAll("'", '`');

export const parses = (text) => !parser.parse(text).broken;

export function workspaceOf(files) {
  const workspace = new GoWorkspace(parser);
  for (const [file, text] of Object.entries(files)) workspace.set(file, text);
  return workspace;
}

/** The rule must report exactly the lines that end in `// want SEVERITY`. */
export function check(rule, files) {
  const workspace = workspaceOf(files);
  return Object.entries(files).flatMap(([file, text]) => {
    expect(parses(text), `${file} parses`).toBe(true);
    const wanted = text.split('\n').flatMap((line, index) => {
      const severity = /\/\/ want (\w+)/.exec(line)?.[1];
      return severity ? `${index + 1} ${rule} ${severity}` : [];
    });
    const findings = workspace.lint(file).filter((finding) => finding.rule === rule);
    const lineOf = ({ start }) => text.slice(0, start).split('\n').length;
    expect(findings.map((each) => `${lineOf(each.span)} ${each.rule} ${each.severity}`)).toEqual(wanted);
    return findings;
  });
}

export function fixed(text, { edits }) {
  return edits.reduceRight((now, edit) => now.slice(0, edit.start) + edit.text + now.slice(edit.end), text);
}
