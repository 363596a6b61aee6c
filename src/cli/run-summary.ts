import type { Outcome, RunResult, SourceResult } from '../capture/run-verdict.ts';
import type { Finding } from '../model/findings.ts';
import { labelOf } from '../model/objects.ts';
import { ENVTEST_LACKS } from '../model/run.ts';
import { failedReads } from '../model/skipped.ts';
import { shellCommand } from '../text/escape.ts';
import { count, listNames } from '../text/format.ts';
import { styled, type Line, type Tone } from '../text/styled.ts';
import { deletionSections } from './deletions-report.ts';
import { findingLines, rulesHint, SHELL, skippedLines } from './findings-text.ts';

const TONES: Record<Outcome, Tone> = {
  findings: 'bad',
  incomplete: 'caution',
  idle: 'caution',
  clean: 'good',
};

export function warningLine({ object, message, confidence, rule }: Finding): Line {
  return [
    styled('caution', 'warning'),
    `: ${object ? `${labelOf(object)}: ` : ''}${message}  [${confidence}, ${rule}]`,
  ];
}

/** `files` is undefined without `--out`. */
export function summaryLines(
  { outcome, parts, notes }: RunResult,
  files: string[] | undefined,
  verbose: boolean,
): Line[] {
  const [file] = files ?? [];
  const shown = parts.flatMap(({ warnings, hints }) => (verbose ? [...warnings, ...hints] : warnings));
  const ending = [
    ...notes.map((note, position) => styled('caution', position === 0 ? `linger: ${note}` : note)),
    ...(parts.some(({ source }) => source.status.run?.envtest) ? [ENVTEST_LACKS] : []),
    ...rulesHint(shown),
  ];
  if (files && file)
    ending.push(
      `Saved ${listNames(files, 10)}. Open it in VS Code, or run: ${shellCommand(['linger', 'history', file], SHELL)}`,
    );
  else if (!files && outcome === 'findings')
    ending.push('To see each write as it was sent, add --out FILE and open that file in VS Code.');
  return [...parts.map((part) => sourceLines(part, verbose)), ending].flatMap((lines) =>
    lines.length > 0 ? ['', ...lines] : [],
  );
}

function sourceLines(result: SourceResult, verbose: boolean): Line[] {
  const { source, outcome, headline, warnings, hints, terminating, notes } = result;
  const { skipped, state, run } = source.status;
  const shown = verbose ? [...warnings, ...hints] : warnings;
  const deletions =
    terminating.length > 0 ? deletionSections(terminating, source.now(), source.settings, verbose) : [];
  return [
    ['linger: ', styled(TONES[outcome], headline)],
    ...(shown.length > 0 ? ['', ...findingLines(shown)] : []),
    ...(deletions.length > 0 ? ['', 'Still terminating:', ...deletions.slice(0, -1)] : []),
    ...notes,
    ...(state === 'failed' ? [] : skippedLines(verbose || run?.envtest ? skipped : failedReads(skipped))),
    ...(hints.length > 0 && !verbose ? [`-v adds ${count(hints.length, 'hint')}.`] : []),
  ];
}
