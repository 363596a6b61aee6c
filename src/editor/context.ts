import type * as vscode from 'vscode';
import type { Finding, Fix } from '../model/findings.ts';
import type { Subject } from '../model/history.ts';
import type { ObjectRef } from '../model/objects.ts';
import type { Engine, EngineEvents } from '../protocol/engine.ts';
import type { SourceSpec, SourceStatus } from '../protocol/sources.ts';
import type { ObjectQuery } from '../protocol/tree.ts';
import type { CommandId, EditorSettings } from './ids.ts';
import type { RecentTimelines } from './recent-timelines.ts';

/** What a tree row, a timeline panel or a CodeLens passes to a command. The palette passes no argument. */
export interface Argument {
  /** The source that the object came from: the command acts on this source, even if the view now shows another. */
  source: string;
  object?: ObjectRef;
  /** The objects of a row that groups them by their shared cause. */
  objects?: ObjectRef[];
  finalizer?: string;
  finding?: Finding;
  fix?: Fix;
  subject?: Subject;
  /** The `kindKey` of a row that shows a kind. */
  kind?: string;
  /** The id of the tree row, if the argument comes from one. */
  row?: string;
  /** The row groups several objects. `Context.command` then fills in `objects`. */
  many?: boolean;
  /** A dialog of another write asks for this, so it is not the second click of a double click. */
  followsDialog?: boolean;
  from?: number;
  to?: number;
}

export type ObjectArgument = Argument & { object: ObjectRef };

export interface PickOptions {
  title: string;
  only?: ObjectQuery['only'];
}

export interface Sources {
  /** What the view shows, if anything. Reading this contacts nothing. */
  readonly shown: string | undefined;
  /** Fires when `shown` changes, or the status of any source. */
  readonly onDidChange: vscode.Event<void>;
  /** Fires with a source whose file was replaced, once that has been read again. */
  readonly onDidReload: vscode.Event<string>;
  /** The source that the view shows. It connects first if it must. Rejects when that fails or the workspace is not trusted. */
  current(): Promise<string>;
  status(source: string): SourceStatus | undefined;
  /** Keeps a source open after the view has switched to another. */
  retain(source: string): vscode.Disposable;
  /** How to reach exactly this cluster or file again, after a reload. */
  spec(source: string): SourceSpec;
  /** Opens a source, or finds it open, and waits until it can answer. The caller must retain it. */
  open(spec: SourceSpec): Promise<string>;
}

/** The services that every feature of the extension uses. */
export interface Context {
  readonly extension: vscode.ExtensionContext;
  readonly log: vscode.LogOutputChannel;
  /** Its process starts on the first call. A failure arrives as a `LingerError`. */
  readonly engine: Engine;
  readonly sources: Sources;
  readonly timelines: RecentTimelines;
  on<Name extends keyof EngineEvents>(
    name: Name,
    listener: (event: EngineEvents[Name]) => void,
  ): vscode.Disposable;
  /** Fires once a dead engine has been restarted and its sources reopened under their old ids. */
  readonly onDidRestart: vscode.Event<void>;
  setting<Key extends keyof EditorSettings>(key: Key): EditorSettings[Key];
  /** Registers a command whose failures are shown and logged. */
  command(id: CommandId, run: (argument?: Argument) => unknown): void;
  /** The argument's object, or else one that the user picks. Undefined when they cancel. */
  chooseObject(argument: Argument | undefined, options: PickOptions): Promise<ObjectArgument | undefined>;
  /** A cancellable notification, fed by the `progress` events of `task`. */
  withProgress<Result>(
    title: string,
    run: (task: string, signal: AbortSignal) => Promise<Result>,
  ): Promise<Result>;
  /** A read-only document in the `linger` scheme. The name's extension picks the language. */
  document(name: string, text: string): vscode.Uri;
}
