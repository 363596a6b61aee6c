import * as vscode from 'vscode';
import { problemOf } from '../model/errors.ts';
import { printable } from '../text/escape.ts';
import { registerDocuments } from './documents.ts';
import { EngineProcess } from './engine-process.ts';
import type { EditorSettings } from './ids.ts';
import { notify, showFailure } from './messages.ts';
import { pickObject } from './pick-object.ts';
import { withEngineProgress } from './progress.ts';
import { RecentTimelines } from './recent-timelines.ts';
import { runCommand } from './run-command.ts';
import type { Services } from './services.ts';
import { configuredValue, readSettings } from './settings.ts';
import { SourcePool } from './source-pool.ts';
import { ViewSelection } from './view-selection.ts';

/** Starts no process and contacts nothing. */
export function createServices(extension: vscode.ExtensionContext): Services {
  const { subscriptions } = extension;
  const log = vscode.window.createOutputChannel('Linger', { log: true });
  const restarts = new vscode.EventEmitter<void>();
  const deaths = new vscode.EventEmitter<void>();
  const changes = new vscode.EventEmitter<void>();
  let settings = loadSettings(log);

  const child: EngineProcess = new EngineProcess(extension.asAbsolutePath('dist/engine.cjs'), {
    died: (reason) => {
      pool.engineDied(reason);
      deaths.fire();
    },
    restore: (engine) => pool.restore(engine),
    restarted: () => restarts.fire(),
    gaveUp: (error) => pool.engineFailed(error),
  });
  const { engine } = child;
  const pool = new SourcePool(engine, () => settings);
  const selection = new ViewSelection(pool, engine, extension.workspaceState, () => settings.kubeconfig);
  const fail = (error: unknown): void => showFailure(log, error);

  const services: Services = {
    extension,
    log,
    engine,
    pool,
    selection,
    sources: {
      get shown() {
        return selection.shown;
      },
      onDidChange: changes.event,
      onDidReload: pool.onDidReload,
      current: () => selection.current(),
      status: (source) => pool.status(source),
      retain: (source) => pool.retain(source),
      spec: (source) => pool.spec(source),
      open: (spec) => pool.open(spec),
    },
    timelines: new RecentTimelines(),
    on: (name, listener) => vscode.Disposable.from(child.on(name, listener)),
    onDidRestart: restarts.event,
    onDidDie: deaths.event,
    setting: (key) => settings[key],
    command: (id, run) => {
      subscriptions.push(
        vscode.commands.registerCommand(id, (...args: unknown[]) =>
          runCommand(services, id, run, args).catch(fail),
        ),
      );
    },
    chooseObject: async (argument, options) => {
      if (argument?.object) return { ...argument, object: argument.object };
      const source = argument?.source ?? (await selection.current());
      const object = await pickObject(services, source, options);
      return object && { ...argument, source, object };
    },
    withProgress: (title, run) => withEngineProgress(services, title, run),
    document: registerDocuments(extension),
    stop: () => child.stop(),
  };

  subscriptions.push(
    log,
    pool.onDidChange(() => changes.fire()),
    selection.onDidChange(() => changes.fire()),
    child.on('log', ({ level, message }) => log[level](message.split('\n').map(printable).join('\n  '))),
    child.on('status', ({ source, status }) => {
      if (status.state !== pool.status(source)?.state)
        log.info(printable(`${status.name}: ${status.state}. ${status.error?.message ?? ''}`));
      pool.update(source, status);
    }),
    child.on('kubeconfig', () => void selection.kubeconfigChanged().catch(fail)),
    // The new engine has to be told again which kubeconfig to watch.
    restarts.event(() => {
      if (vscode.workspace.isTrusted)
        engine.contexts({ kubeconfig: selection.kubeconfig }).catch(() => undefined);
    }),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (!event.affectsConfiguration('linger')) return;
      const before = settings;
      settings = loadSettings(log);
      // An engine that dies meanwhile gets the settings when its sources are reopened.
      if (pool.ids.length > 0)
        engine
          .configure({ settings })
          .catch((error: unknown) => problemOf(error) === 'unreachable' || fail(error));
      if (settings.kubeconfig !== before.kubeconfig) selection.pathChanged().catch(fail);
    }),
  );
  return services;
}

function loadSettings(log: vscode.LogOutputChannel): EditorSettings {
  const configuration = vscode.workspace.getConfiguration('linger');
  const { settings, problems } = readSettings((key) => configuredValue(configuration, key));
  for (const problem of problems) {
    log.warn(problem);
    notify('warning', problem, { 'Open Settings': ['workbench.action.openSettings', 'linger.'] });
  }
  return settings;
}
