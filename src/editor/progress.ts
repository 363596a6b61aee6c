import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { escapeUiText } from '../text/escape.ts';
import type { Context } from './context.ts';

/** Quicker work gets no toast: VS Code drops toasts that follow each other closely, and the result's toast must show. */
const TOAST_DELAY_MS = 500;

type Report = (progress: { message?: string; done?: number; total?: number }) => void;

/** A progress notification whose Cancel button aborts the signal. */
export function withCancellableProgress<Result>(
  title: string,
  run: (report: Report, signal: AbortSignal) => Promise<Result>,
): Thenable<Result> {
  const location = vscode.ProgressLocation.Notification;
  return vscode.window.withProgress(
    { location, title: escapeUiText(title), cancellable: true },
    (bar, token) => {
      const abort = new AbortController();
      token.onCancellationRequested(() => abort.abort());
      let percent = 0;
      return run(({ message, done = 0, total }) => {
        const increment = total ? Math.max(0, (100 * done) / total - percent) : 0;
        percent += increment;
        bar.report({ message: message && escapeUiText(message), increment: increment || undefined });
      }, abort.signal);
    },
  );
}

/** Runs a call to the engine. If it takes a while, its `progress` events are shown. */
export function withEngineProgress<Result>(
  context: Context,
  title: string,
  run: (task: string, signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const task = randomUUID();
  const abort = new AbortController();
  const running = run(task, abort.signal);
  const timer = setTimeout(() => {
    void withCancellableProgress(title, async (report, cancelled) => {
      cancelled.addEventListener('abort', () => abort.abort());
      const listener = context.on('progress', (event) => event.task === task && report(event));
      await Promise.allSettled([running]);
      listener.dispose();
    });
  }, TOAST_DELAY_MS);
  return running.finally(() => clearTimeout(timer));
}
