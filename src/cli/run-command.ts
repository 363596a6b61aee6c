import { systemClock } from '../async/clock.ts';
import { coverageNews } from '../capture/coverage-news.ts';
import type { Recorder } from '../capture/recorder.ts';
import { followWarnings } from '../capture/run-findings.ts';
import { RunRecordings } from '../capture/run-recordings.ts';
import { finishRun } from '../capture/run-verdict.ts';
import { Run, type RunOptions } from '../capture/run.ts';
import type { Fault } from '../model/run.ts';
import type { Emit } from '../protocol/engine.ts';
import type { SourceStatus } from '../protocol/sources.ts';
import { shellCommand } from '../text/escape.ts';
import { styled, type Line } from '../text/styled.ts';
import { keepHeapSmall } from '../watch/heap.ts';
import { runChild } from './child-process.ts';
import { SHELL } from './findings-text.ts';
import { warnAboutNames } from './name-checks.ts';
import { settingsFrom, type Flags } from './options.ts';
import { EXIT, print } from './output.ts';
import { summaryLines, warningLine } from './run-summary.ts';

export interface RunFlags extends Flags {
  out?: string;
  mask?: boolean;
  fault?: Fault[];
}

/** Stdout is the command's own, so all that Linger says goes to stderr. */
function say(line: Line): void {
  print([[styled('faint', 'linger: '), ...[line].flat()]], process.stderr);
}

export async function runCommand(words: string[], flags: RunFlags): Promise<void> {
  keepHeapSmall();
  warnAboutNames(flags);
  const failures = new Set<string>();
  const fail = (message: string): void => {
    if (!failures.has(message)) say(message);
    failures.add(message);
  };
  const stops: (() => void)[] = [];
  const openSource: RunOptions['openSource'] = (create) => {
    const file: { recorder?: Recorder } = {};
    const source = create({
      id: String(run.sources.length),
      emit: statusReporter(fail),
      onEntry: (entry, before) => file.recorder?.write(entry, before),
    });
    file.recorder = recordings?.add(source);
    stops.push(followWarnings(source, systemClock, (finding) => say(warningLine(finding))));
    return source;
  };
  const run = new Run({
    ...flags,
    command: shellCommand(words, SHELL),
    namespace: flags.allNamespaces ? '' : flags.namespace,
    faults: flags.fault ?? [],
    settings: settingsFrom(flags),
    openSource,
    onProblem: say,
  });
  const recordings =
    flags.out === undefined
      ? undefined
      : new RunRecordings(flags.out, flags.mask === true, ({ message }) => fail(message));
  // An error that nothing catches ends the process at once.
  process.once('exit', () => {
    run.dispose();
    recordings?.close();
  });

  try {
    const environment = await run.start();
    const code = await runChild(words, environment, run.folder, (stream, chunk) => run.output(stream, chunk));
    const result = await finishRun(run);
    for (const stop of stops.splice(0)) stop();
    print(summaryLines(result, recordings?.close(), flags.verbose === true), process.stderr);
    const isIncomplete = result.outcome === 'incomplete' || failures.size > 0;
    process.exitCode =
      code || (result.outcome === 'findings' ? EXIT.findings : isIncomplete ? EXIT.failed : EXIT.ok);
  } finally {
    for (const stop of stops) stop();
    run.dispose();
    recordings?.close();
    await Promise.all(run.sources.map((source) => source.close()));
  }
}

/** Says when recording starts, and what it cannot see. */
function statusReporter(fail: (message: string) => void): Emit {
  let last: SourceStatus | undefined;
  let lastError: string | undefined;
  return (name, event) => {
    if (name === 'alert' && 'message' in event) return fail(event.message);
    if (!('status' in event)) return;
    const { status } = event;
    const { state, error, namespace } = status;
    if (error && error.message !== lastError) say(`Not recording. ${error.message}`);
    lastError = error?.message;
    if (state !== 'live') return;
    if (!last) say(`Recording ${namespace ? `the namespace ${namespace} of ` : ''}${status.name}.`);
    // With few rights, most kinds are skipped. The summary names those that matter, and says once what envtest lacks.
    if (!status.run?.envtest) for (const line of coverageNews(last, { ...status, skipped: [] })) say(line);
    last = { ...status, skipped: [] };
  };
}
