import type { Fault, RunEnvironment } from '../model/run.ts';
import type { Settings } from '../model/settings.ts';
import type { Method } from './method.ts';

export interface RunVerdict {
  text: string;
  /** Nothing was found, and all that was asked for was checked. */
  isClean: boolean;
  /** The source that the text is most about. Missing if the program used no cluster. */
  source?: string;
}

export interface RunsApi {
  /**
   * Starts the proxy, and contacts nothing. A `runSource` event tells when the program uses a cluster.
   * `folder` holds the run's files. The caller removes it if the engine dies.
   */
  startRun: Method<
    {
      run: string;
      command: string;
      kubeconfig?: string;
      context?: string;
      faults: Fault[];
      /** Those that a launch configuration sets. */
      variables?: Record<string, string>;
      settings: Settings;
    },
    { command: string; environment: RunEnvironment; folder: string }
  >;
  runOutput: Method<{ run: string; stream: 'stdout' | 'stderr'; text: string }, void>;
  /** What the debugger does with the program. */
  runDebugged: Method<{ run: string; paused: boolean; inTerminal: boolean }, void>;
  /** Stops the proxy and the watches. The sources stay open for reading until they are closed. */
  finishRun: Method<{ run: string }, RunVerdict>;
}
