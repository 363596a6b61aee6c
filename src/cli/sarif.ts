import { isAbsolute, relative, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import manifest from '../../package.json' with { type: 'json' };
import type { LintReport, Location } from '../lint/lint-files.ts';
import { findRule } from '../rules/list.ts';
import { escapeUiText } from '../text/escape.ts';

/** Relative to the working folder if the file is in it, since code scanning matches paths against the repository. */
function uriOf(file: string): string {
  const path = relative('.', file);
  const steps = path.split(sep);
  return isAbsolute(path) || steps[0] === '..'
    ? pathToFileURL(file).href
    : steps.map(encodeURIComponent).join('/');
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

function descriptorOf(id: string): object {
  const rule = findRule(id);
  return {
    id,
    ...(rule && {
      shortDescription: { text: rule.summary },
      fullDescription: { text: rule.explanation.join(' ') },
      help: { text: rule.fix },
      defaultConfiguration: { level: levelOf(rule.severity) },
    }),
  };
}

/** SARIF 2.1.0. `notes` say what was not checked. */
export function toSarif({ findings, failed }: LintReport, notes: string[]): object {
  const rules = [...new Set(findings.map(({ rule }) => rule))];
  const results = findings.map((finding) => ({
    ruleId: finding.rule,
    ruleIndex: rules.indexOf(finding.rule),
    level: levelOf(finding.severity),
    message: message(finding.message),
    locations: [locationOf(finding)],
    relatedLocations: finding.related && [
      { ...locationOf(finding.related), message: message(finding.related.message) },
    ],
  }));
  const toolExecutionNotifications = [
    ...failed.map(({ what, reason }) => ({ level: 'error', message: message(`${what}: ${reason}`) })),
    ...notes.map((note) => ({ level: 'warning', message: message(note) })),
  ];
  const run = {
    tool: { driver: { name: 'Linger', version: manifest.version, rules: rules.map(descriptorOf) } },
    invocations: [{ executionSuccessful: failed.length === 0, toolExecutionNotifications }],
    columnKind: 'utf16CodeUnits',
    results,
  };
  return { $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] };
}
