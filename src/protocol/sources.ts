import type { Problem } from '../model/errors.ts';
import type { Finding } from '../model/findings.ts';
import type { Subject } from '../model/history.ts';
import type { ObjectRef } from '../model/objects.ts';
import type { RunInfo } from '../model/run.ts';
import type { Settings } from '../model/settings.ts';
import type { Skipped } from '../model/skipped.ts';
import type { Method } from './method.ts';

export type SourceSpec =
  | {
      kind: 'cluster';
      kubeconfig?: string;
      /** The kubeconfig's current context when missing. */
      context?: string;
      /** Empty for all namespaces. When missing: all where the user may, else the context's own. */
      namespace?: string;
      /** When set, connecting fails unless the context still leads to this cluster. */
      clusterId?: string;
    }
  /** A recording, an audit log, or a dump: a file, a tarball or a folder. */
  | { kind: 'file'; path: string }
  /** A cluster that a run uses. Only its run opens it, so it cannot be opened again. */
  | { kind: 'run' };

export interface SourceStatus {
  /**
   * `loading`: lists or a file are being read, and what is known so far can be shown.
   * `reconnecting`: what is shown may be out of date since `staleSince`.
   */
  state: 'connecting' | 'loading' | 'live' | 'reconnecting' | 'recorded' | 'failed';
  /** The context, or the file's name. */
  name: string;
  server?: string;
  clusterId?: string;
  /** The scope in force; empty for all namespaces. */
  namespace: string;
  /** Nothing may be written: a read-only context or a file. */
  readOnly: boolean;
  /** Every kind in scope has been listed or skipped. */
  synced: boolean;
  /** It is the output of kubectl, which shows one moment and no changes. */
  isDump?: true;
  /** It has what a command sent under `linger run`. */
  run?: RunInfo;
  progress?: { done: number; total: number };
  staleSince?: number;
  /** A source's times are by the server's clock, which is this far ahead of this machine's. Missing under a second. */
  serverAheadMs?: number;
  /** Why it is `failed` or `reconnecting`. */
  error?: { problem: Problem; message: string };
  skipped: Skipped[];
  /** Limits in force that the view must state, such as kinds past the budget or history that is not being saved. */
  notices: string[];
}

export interface Contexts {
  current: string | undefined;
  contexts: { name: string; server: string; namespace: string }[];
}

export interface ExportResult {
  objects: number;
  changes: number;
  /** The file also has objects that the rules read, which may be in any namespace. */
  hasRelatedObjects: boolean;
  /** The range ends too early for the file to hold what explains its objects. */
  endsInPast: boolean;
}

export interface SourcesApi {
  /** Reads the kubeconfig and contacts nothing. From then on a `kubeconfig` event tells when it changes. */
  contexts: Method<{ kubeconfig?: string }, Contexts>;
  /** Returns at once; `status` events tell how it goes. The caller chooses the id, so that it outlives a restart of the engine. */
  open: Method<
    { source: string; spec: Exclude<SourceSpec, { kind: 'run' }>; settings: Settings },
    SourceStatus
  >;
  /** Saves what is pending. Also cancels the reading of a file. */
  close: Method<{ source: string }, void>;
  /** Applies to every open source. */
  configure: Method<{ settings: Settings }, void>;
  /** Starts or stops reading full objects of a `kindKey`. */
  followKind: Method<{ source: string; kind: string; follow: boolean }, void>;
  /** The object that has a name now, else the last one that had it. `type` as kubectl takes it. */
  find: Method<{ source: string; type: string; namespace: string; name: string }, ObjectRef>;
  warnings: Method<{ source: string; uid?: string }, Finding[]>;
  /** Keeps the journal and backups. */
  clearHistory: Method<{ source: string }, void>;
  /** Writes a `.linger` file. With no subject it covers everything in the time range. */
  exportHistory: Method<
    {
      source: string;
      path: string;
      subject?: Subject;
      from?: number;
      to?: number;
      mask: boolean;
      task?: string;
    },
    ExportResult
  >;
}
