import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import type * as vscode from 'vscode';
import { messageOf } from '../../model/errors.ts';
import type { Fault, RunEnvironment } from '../../model/run.ts';
import type { RunVerdict } from '../../protocol/runs.ts';
import type { SourceStatus } from '../../protocol/sources.ts';
import { printable } from '../../text/escape.ts';
import { shorten } from '../../text/format.ts';
import { notify } from '../messages.ts';
import type { Services } from '../services.ts';
import { requireTrust } from '../source-pool.ts';

/** The history of an older run is closed, unless the view or a timeline shows it. */
const MAX_ENDED_RUNS = 5;
const SHOW_LOG: Record<string, [string]> = { 'Show Log': ['linger.showLog'] };

export interface RunRequest {
  command: string;
  faults: Fault[];
  /** The program's own. Its current context is then used, and not the one that the view has picked. */
  kubeconfig?: string;
  variables?: Record<string, string>;
}

export interface EditorRun {
  readonly id: string;
  /** With what looks like a credential masked. */
  readonly command: string;
  readonly environment: RunEnvironment;
  readonly folder: string;
  /** Keeps each of its sources open. The first has the id of the run. */
  readonly holds: Map<string, vscode.Disposable>;
  hasEnded: boolean;
}

/** The runs that the engine hosts for this window. */
export class Runs {
  /** The latest is last. */
  readonly all = new Set<EditorRun>();
  private readonly services: Services;

  constructor(services: Services) {
    this.services = services;
    services.extension.subscriptions.push(
      services.on('runSource', ({ run: id, source, status }) => {
        const run = [...this.all].find((each) => each.id === id);
        if (!run) return;
        this.addSource(run, source, status);
        this.followSuite();
      }),
      services.on('status', ({ source }) => source === services.selection.shown && this.followSuite()),
      services.onDidDie(() => this.engineDied()),
    );
  }

  /** Rejects for an untrusted workspace, a read-only context and a kubeconfig that cannot be used. */
  async start({ kubeconfig, ...request }: RunRequest): Promise<EditorRun> {
    requireTrust();
    const { engine, selection, pool } = this.services;
    const id = randomUUID();
    const started = await engine.startRun({
      run: id,
      ...request,
      kubeconfig: kubeconfig ?? selection.kubeconfig,
      context: kubeconfig === undefined ? selection.pickedContext : undefined,
      settings: pool.settings(),
    });
    const run: EditorRun = { id, ...started, holds: new Map(), hasEnded: false };
    this.all.add(run);
    return run;
  }

  /** Puts the run in the view, where it waits until the program uses a cluster. */
  show(run: EditorRun): void {
    if (run.holds.size === 0) this.addSource(run, run.id, { run: { command: run.command } });
    this.services.selection.showInstead(run.id);
  }

  async output(run: EditorRun, stream: 'stdout' | 'stderr', text: string): Promise<void> {
    if (!run.hasEnded) await this.services.engine.runOutput({ run: run.id, stream, text }).catch(this.warn);
  }

  debugged(run: EditorRun, paused: boolean, inTerminal: boolean): void {
    if (!run.hasEnded) this.services.engine.runDebugged({ run: run.id, paused, inTerminal }).catch(this.warn);
  }

  /** Tells the user the verdict, unless the program was never started. */
  async finish(run: EditorRun): Promise<RunVerdict | undefined> {
    if (run.hasEnded) return undefined;
    run.hasEnded = true;
    const { engine, selection, log } = this.services;
    const verdict = await engine.finishRun({ run: run.id }).catch((error: unknown): RunVerdict => {
      return { text: `It could not be checked. ${messageOf(error)}`, isClean: false };
    });
    const { text, isClean, source } = verdict;
    const message = `The run of "${shorten(run.command, 60)}" has ended. ${text}`;
    log.info(printable(message));
    if (run.holds.size > 0)
      notify(
        isClean ? 'info' : 'warning',
        message,
        source === undefined ? SHOW_LOG : { 'Show Run': ['linger.showRun', { source }] },
      );
    if (run.holds.has(selection.shown ?? '')) {
      if (source === undefined) selection.showCluster();
      else selection.showInstead(source);
    }
    if (source === undefined) this.forget(run);
    for (const old of [...this.all].filter(({ hasEnded }) => hasEnded).slice(0, -MAX_ENDED_RUNS))
      this.forget(old);
    return verdict;
  }

  /** A suite has several API servers. One that has stopped would make the run look as if it had ended. */
  private followSuite(): void {
    const { pool, selection } = this.services;
    const { shown = '' } = selection;
    const run = [...this.all].find(({ holds, hasEnded }) => !hasEnded && holds.has(shown));
    const isOver = (source: string): boolean =>
      ['recorded', 'failed'].includes(pool.status(source)?.state ?? '');
    const next = run && isOver(shown) ? [...run.holds.keys()].find((source) => !isOver(source)) : undefined;
    if (next !== undefined) selection.showInstead(next);
  }

  private addSource(run: EditorRun, source: string, status: Partial<SourceStatus>): void {
    const { pool } = this.services;
    pool.addRunSource(source, status);
    if (!run.holds.has(source)) run.holds.set(source, pool.retain(source));
  }

  private forget(run: EditorRun): void {
    this.all.delete(run);
    for (const hold of run.holds.values()) hold.dispose();
  }

  private engineDied(): void {
    for (const run of this.all) {
      rmSync(run.folder, { recursive: true, force: true });
      this.forget(run);
      if (run.hasEnded) continue;
      run.hasEnded = true;
      notify(
        'warning',
        `Linger's engine stopped, so "${shorten(run.command, 60)}" can no longer reach the cluster. Stop it, and start it again.`,
        SHOW_LOG,
      );
    }
  }

  private readonly warn = (error: unknown): void => this.services.log.warn(messageOf(error));
}
