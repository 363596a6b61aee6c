// `"linger": true` in a launch configuration.
import { homedir } from 'node:os';
import * as vscode from 'vscode';
import { at, textAt } from '../../model/json.ts';
import { notify, showFailure } from '../messages.ts';
import type { Services } from '../services.ts';
import { runRequestOf, withEnvironment } from './launch-configuration.ts';
import type { EditorRun, Runs } from './runs.ts';
import { StoppedThreads } from './stopped-threads.ts';

/** The property of a resolved configuration that holds the id of its run. */
const RUN_ID = '__lingerRun';
/** VS Code has no event for a launch that is given up before its session begins. A debugger may first install its tools. */
const LAUNCH_WAIT_MS = 5 * 60_000;

interface Launch {
  run: EditorRun;
  /** Equal for launches that share a run: a restart, or a second instance of one configuration. */
  key: string;
  inTerminal: boolean;
}

interface Session {
  launch: Launch | undefined;
  isChild: boolean;
  restarts: boolean;
  threads: StoppedThreads;
}

export function registerDebugRuns(services: Services, runs: Runs): void {
  const debugRuns = new DebugRuns(runs);
  services.extension.subscriptions.push(
    vscode.debug.registerDebugConfigurationProvider('*', {
      // This comes after the preLaunchTask, and after the debugger's own changes.
      resolveDebugConfigurationWithSubstitutedVariables: (folder, config, token) =>
        debugRuns.resolve(folder, config, token).catch((error: unknown) => {
          showFailure(services.log, error);
          return undefined;
        }),
    }),
    vscode.debug.registerDebugAdapterTrackerFactory('*', {
      createDebugAdapterTracker: (session) => debugRuns.track(session),
    }),
    vscode.debug.onDidTerminateDebugSession(({ id }) => debugRuns.terminated(id)),
  );
}

/** A run lasts until its last session has ended, and through a restart. */
class DebugRuns {
  private readonly runs: Runs;
  private readonly launches = new Set<Launch>();
  private readonly sessions = new Map<string, Session>();

  constructor(runs: Runs) {
    this.runs = runs;
  }

  /** Undefined cancels the launch. */
  async resolve(
    folder: vscode.WorkspaceFolder | undefined,
    config: vscode.DebugConfiguration,
    token: vscode.CancellationToken | undefined,
  ): Promise<vscode.DebugConfiguration | undefined> {
    // A debugger may copy its configuration for the session of a subprocess.
    const request = RUN_ID in config ? undefined : runRequestOf(config, folder?.uri.fsPath ?? homedir());
    if (!request) return config;
    const key = JSON.stringify([folder?.uri.toString(), request]);
    const isRunning = (launch: Launch): boolean => launch.key === key && launch.run.holds.size > 0;
    const launch = this.find(isRunning) ?? { run: await this.runs.start(request), key, inTerminal: false };
    this.launches.add(launch);
    setTimeout(() => this.endIfUnused(launch), token?.isCancellationRequested ? 0 : LAUNCH_WAIT_MS).unref();
    if (token?.isCancellationRequested) return undefined;
    return { ...config, ...withEnvironment(config, launch.run.environment), [RUN_ID]: launch.run.id };
  }

  track(debugSession: vscode.DebugSession): vscode.DebugAdapterTracker {
    const inherited = this.sessions.get(debugSession.parentSession?.id ?? '')?.launch;
    // A restarted session keeps its id.
    const own =
      this.sessions.get(debugSession.id)?.launch ??
      this.find(({ run }) => run.id === debugSession.configuration[RUN_ID]);
    const launch = own ?? inherited;
    const session: Session = {
      launch,
      isChild: inherited !== undefined && launch === inherited,
      restarts: false,
      threads: new StoppedThreads(),
    };
    this.sessions.set(debugSession.id, session);
    return {
      onWillReceiveMessage: (message: unknown) => {
        const command = textAt(message, 'command');
        const given = at(message, 'arguments');
        // `debugSession.configuration` does not change when a restart has read launch.json again.
        const config = command === 'launch' ? given : command === 'restart' && at(given, 'arguments');
        if (config && !session.isChild) this.join(debugSession, session, textAt(config, RUN_ID));
        // An adapter that takes this request restarts the program within the session.
        if (command === 'restart') session.restarts = false;
        if (command === 'disconnect' || command === 'terminate')
          session.restarts ||= at(given, 'restart') === true;
        session.threads.read(message);
      },
      onDidSendMessage: (message: unknown) => this.fromAdapter(session, message),
      // A session whose launch fails is never reported as terminated.
      onWillStopSession: () => {
        if (!session.restarts && this.sessions.get(debugSession.id) === session)
          this.terminated(debugSession.id);
      },
    };
  }

  /** VS Code also reports this in the middle of a restart, and a second time if that restart fails. */
  terminated(id: string): void {
    const session = this.sessions.get(id);
    if (session?.restarts && !session.isChild)
      this.sessions.set(id, { ...session, restarts: false, threads: new StoppedThreads() });
    else this.sessions.delete(id);
    if (!session?.launch) return;
    this.report(session.launch);
    this.endIfUnused(session.launch);
  }

  private join(debugSession: vscode.DebugSession, session: Session, id: string | undefined): void {
    const before = session.launch;
    session.launch = this.find(({ run }) => run.id === id);
    if (before) this.endIfUnused(before);
    if (session.launch) this.runs.show(session.launch.run);
    if (session.launch || id === undefined) return;
    notify('warning', "Linger's proxy for this session has stopped. Start debugging again.");
    void vscode.debug.stopDebugging(debugSession);
  }

  private fromAdapter(session: Session, message: unknown): void {
    const { launch, threads } = session;
    if (!launch) return;
    const event = textAt(message, 'event');
    const stream = textAt(message, 'body', 'category');
    if (event === 'output' && (stream === 'stdout' || stream === 'stderr'))
      return void this.runs.output(launch.run, stream, textAt(message, 'body', 'output') ?? '');
    if (event === 'terminated' && at(message, 'body', 'restart')) session.restarts = true;
    const wasPaused = threads.isPaused;
    threads.read(message);
    const opensTerminal = textAt(message, 'command') === 'runInTerminal';
    launch.inTerminal ||= opensTerminal;
    if (opensTerminal || wasPaused !== threads.isPaused) this.report(launch);
  }

  private report(launch: Launch): void {
    const paused = this.sessionsOf(launch).some(({ threads }) => threads.isPaused);
    this.runs.debugged(launch.run, paused, launch.inTerminal);
  }

  private endIfUnused(launch: Launch): void {
    if (this.sessionsOf(launch).length > 0) return;
    this.launches.delete(launch);
    void this.runs.finish(launch.run);
  }

  private sessionsOf(launch: Launch): Session[] {
    return [...this.sessions.values()].filter((session) => session.launch === launch);
  }

  private find(matches: (launch: Launch) => boolean): Launch | undefined {
    return [...this.launches].find((launch) => !launch.run.hasEnded && matches(launch));
  }
}
