// The engine's methods and events, as the editor sees them. Every parameter and result is JSON, since it may cross a process boundary.
import type { Finding } from '../model/findings.ts';
import type { LoginPrompt } from '../model/login-prompt.ts';
import type { ExplainApi } from './explain.ts';
import type { FollowApi } from './follow.ts';
import type { PreviewApi } from './preview.ts';
import type { RunsApi } from './runs.ts';
import type { SchemasApi } from './schemas.ts';
import type { SourcesApi, SourceStatus } from './sources.ts';
import type { Update } from './timeline-page.ts';
import type { TimelineApi } from './timeline.ts';
import type { TreeApi } from './tree.ts';
import type { WritesApi } from './writes.ts';

export type Engine = SourcesApi &
  ExplainApi &
  FollowApi &
  SchemasApi &
  TreeApi &
  TimelineApi &
  WritesApi &
  PreviewApi &
  RunsApi;

export interface EngineEvents {
  status: { source: string; status: SourceStatus };
  /** The program of a run has begun to use a cluster. The first source has the id of the run. */
  runSource: { run: string; source: string; status: SourceStatus };
  /** Objects, causes or warnings of a source changed. Batched. */
  changed: { source: string };
  /** What changed in an open timeline. */
  timeline: { view: string } & Update;
  /** For a call that was given this `task` id. */
  progress: { task: string; message: string; done?: number; total?: number };
  /** The first overwrite seen of one field of one kind. */
  overwrite: { source: string; finding: Finding };
  /** Something that the user must be told, such as a full disk. */
  alert: { source: string; message: string };
  /** The kubeconfig that `contexts` last read has changed on disk. */
  kubeconfig: Record<string, never>;
  /** A credential plugin is waiting for the user, or has ended. */
  login: LoginPrompt;
  log: { level: 'info' | 'warn' | 'error'; message: string };
}

export type Emit = <Name extends keyof EngineEvents>(name: Name, event: EngineEvents[Name]) => void;
