import type { Finding } from '../model/findings.ts';
import type { Subject } from '../model/history.ts';
import type { ObjectRef } from '../model/objects.ts';
import type { Settings } from '../model/settings.ts';
import type { Method } from './engine.ts';
import type { SourceSpec, SourceStatus } from '../watch/source.ts';

export interface Contexts {
  current: string | undefined;
  contexts: { name: string; server: string; namespace: string }[];
}

export interface SourcesApi {
  /** Reads the kubeconfig and contacts nothing. From then on a `kubeconfig` event tells when it changes. */
  contexts: Method<{ kubeconfig?: string }, Contexts>;
  /** Returns at once; `status` events tell how it goes. The caller chooses the id, so that it outlives a restart of the engine. */
  open: Method<{ source: string; spec: SourceSpec; settings: Settings }, SourceStatus>;
  /** Saves what is pending. Also cancels the reading of a file. */
  close: Method<{ source: string }, void>;
  /** Applies to every open source. */
  configure: Method<{ settings: Settings }, void>;
  /** Starts or stops reading a `kindKey` whole. */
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
    { objects: number; changes: number }
  >;
}
