// The inputs of the warning rules.
import type { Change } from '../model/change.ts';
import type { AuditedRequest } from '../model/history.ts';
import type { KubeObject } from '../model/objects.ts';
import type { KindSchema } from '../model/schema.ts';
import type { Settings } from '../model/settings.ts';

/** One revision by itself. */
export interface ObjectInput {
  object: KubeObject;
  /** Only its metadata is known. */
  partial: boolean;
  /** The schema of a custom resource, if it could be read. */
  schema: KindSchema | undefined;
  now: number;
  settings: Settings;
  /** The time of the write that last increased `generation`, if that write was seen. */
  generationChangedAt?: number;
}

/** One write. */
export interface WriteInput {
  change: Change & { before: KubeObject };
  schema: KindSchema | undefined;
}

/** A successful request from an audit log, and the object that the server stored. */
export interface RequestInput {
  request: AuditedRequest;
  /** The revision just before the request, if the log has that full object. */
  before: KubeObject | undefined;
  object: KubeObject;
  /** Only the metadata of `object` is known. */
  partial: boolean;
  schema: KindSchema | undefined;
}

/** The part of a write that the rules about repeated writes need. Values are JSON text, or empty for an absent field. */
export interface RecentWrite {
  time: number;
  manager: string | undefined;
  fields: { field: string; from: string; to: string; timestamp: boolean }[];
}

/** The writes to one object within a minute, oldest first. */
export interface RepeatsInput {
  object: KubeObject;
  writes: readonly RecentWrite[];
  /** How many repeated writes make a finding. */
  threshold: number;
}
