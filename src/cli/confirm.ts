// The user's say in a command: a question before a write, and Ctrl-C.
import { createInterface } from 'node:readline/promises';
import { LingerError } from '../model/errors.ts';
import { printable } from '../text/escape.ts';

/** Throws if there is no terminal. Ctrl-C and Ctrl-D give an empty answer. */
export async function ask(question: string): Promise<string> {
  if (!process.stdin.isTTY) {
    throw new LingerError(
      'refused',
      'Nothing was changed: there is no terminal to ask on. Add --yes to go ahead, or --dry-run.',
    );
  }
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string | undefined>((done) => {
    terminal.once('close', () => done(undefined));
    terminal.question(printable(question)).then(done, () => done(undefined));
  });
  terminal.close();
  if (answer === undefined) process.stderr.write('\n');
  return answer?.trim() ?? '';
}

export function isYes(answer: string): boolean {
  return /^y(es)?$/i.test(answer);
}

export function notConfirmed(): LingerError {
  return new LingerError('cancelled', 'Not confirmed. Nothing was changed.');
}

/** The first of `signals` is passed to `run` and does not stop the process, so that the command can still say how it ended. */
export async function uninterrupted<Result>(
  signals: NodeJS.Signals[],
  run: (interrupted: AbortSignal) => Promise<Result>,
  onInterrupt?: () => void,
): Promise<Result> {
  const controller = new AbortController();
  const stopListening = (): void => signals.forEach((name) => process.off(name, interrupt));
  function interrupt(): void {
    stopListening();
    controller.abort();
    onInterrupt?.();
  }
  for (const name of signals) process.on(name, interrupt);
  try {
    return await run(controller.signal);
  } finally {
    stopListening();
  }
}
