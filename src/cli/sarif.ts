// SARIF 2.1.0, as GitHub code scanning reads it.
import { existsSync, realpathSync } from 'node:fs';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import manifest from '../../package.json' with { type: 'json' };
import { repositoryOf } from '../lint/gitignore.ts';
import type { FileFinding, LintReport, Location } from '../lint/lint-files.ts';
import { RULES } from '../rules/list.ts';
import type { Rule } from '../rules/rule.ts';
import { escapeUiText } from '../text/escape.ts';
import { shorten } from '../text/format.ts';

/** GitHub's limit. */
const MAX_DESCRIPTION = 1024;

type Result = Location & Pick<FileFinding, 'rule' | 'severity' | 'message' | 'related'>;

/** Code scanning matches paths from the root of the repository, and shows nothing in a file that is a link. */
function uriOf(file: string): string {
  if (file === '-') return file;
  const real = existsSync(file) ? realpathSync(file) : resolve(file);
  const steps = [repositoryOf('.'), repositoryOf(real), '.']
    .flatMap((root) => (root === undefined ? [] : relative(root, real)))
    .find((path) => !isAbsolute(path) && path.split(sep)[0] !== '..')
    ?.split(sep);
  return steps ? steps.map(encodeURIComponent).join('/') || '.' : pathToFileURL(real).href;
}

function locationOf({ file, line, column, endLine, endColumn }: Location): object {
  const region = { startLine: line, startColumn: column, endLine, endColumn };
  return { physicalLocation: { artifactLocation: { uri: uriOf(file) }, region } };
}

/** A SARIF viewer would turn `[a](b)` into a link. */
function message(text: string): object {
  return { text: escapeUiText(text) };
}

function levelOf(severity: string): string {
  return severity === 'hint' ? 'note' : severity;
}

function descriptorOf({ id, summary, explanation, fix, severity }: Rule): object {
  const help = [summary, ...explanation, fix].join('\n\n');
  return {
    id,
    name: id,
    shortDescription: { text: summary },
    fullDescription: { text: shorten([summary, ...explanation].join(' '), MAX_DESCRIPTION) },
    help: { text: help, markdown: help },
    defaultConfiguration: { level: levelOf(severity) },
    properties: { 'problem.severity': severity === 'hint' ? 'recommendation' : severity },
  };
}

/** GitHub closes the alerts of a file that has no results, so a file that was not checked gets one that says so. */
function failureResult({ file, line = 1, reason }: LintReport['failed'][number]): Result {
  return {
    rule: /\.go$/i.test(file) ? 'go-not-checked' : 'yaml-not-checked',
    severity: 'error',
    message: `Linger could not check ${file}. ${reason}`,
    file,
    line,
    column: 1,
    endLine: line,
    endColumn: 1,
  };
}

/** `notes` say what was not checked. */
export function toSarif({ findings, failed, checked }: LintReport, notes: string[]): object {
  const all: Result[] = [...findings, ...failed.map(failureResult)];
  // `default-at-risk` is about live objects too, so it is in another group.
  const rules: Rule[] = RULES.filter(({ id, group }) => group === 'files' || id === 'default-at-risk');
  const results = all.map((result) => ({
    ruleId: result.rule,
    ruleIndex: rules.findIndex(({ id }) => id === result.rule),
    level: levelOf(result.severity),
    message: message(result.message),
    locations: [locationOf(result)],
    relatedLocations: result.related && [
      { ...locationOf(result.related), message: message(result.related.message) },
    ],
  }));
  const toolExecutionNotifications = [
    ...failed.map(({ what, reason }) => ({ level: 'error', message: message(`${what}: ${reason}`) })),
    ...notes.map((note) => ({ level: 'warning', message: message(note) })),
  ];
  // GitHub drops every result of a run that was not successful.
  const executionSuccessful = failed.length === 0 || Object.values(checked).some((amount) => amount > 0);
  const run = {
    tool: { driver: { name: 'Linger', version: manifest.version, rules: rules.map(descriptorOf) } },
    invocations: [{ executionSuccessful, toolExecutionNotifications }],
    columnKind: 'utf16CodeUnits',
    results,
  };
  return { $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] };
}
