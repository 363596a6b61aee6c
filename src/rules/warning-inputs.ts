// The inputs of the warning rules.
import type { Change } from '../model/change.ts';
import type { AuditedRequest, RefusedAnswer } from '../model/history.ts';
import type { KubeObject, ObjectRef } from '../model/objects.ts';
import type { KindSchema } from '../model/schema.ts';
import type { Settings } from '../model/settings.ts';
import type { EventNote } from './cause-context.ts';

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

/** A successful request from an audit log or `linger run`, and the object that the server stored. */
export interface RequestInput {
  request: AuditedRequest;
  /** The revision just before the request, if that full object is known. */
  before: KubeObject | undefined;
  object: KubeObject;
  /** Only the metadata of `object` is known. */
  partial: boolean;
  schema: KindSchema | undefined;
}

/** The change of one field. Values are JSON text, or empty for an absent field. */
export interface FieldStep {
  field: string;
  from: string;
  to: string;
  /** Set if the change means nothing, because only this part of the value differs. */
  noise?: 'timestamp' | 'order' | 'id';
}

/** The part of a write that the rules about repeated writes need. */
export interface RecentWrite {
  time: number;
  manager: string | undefined;
  fields: FieldStep[];
}

export type FieldWrite = FieldStep & Pick<RecentWrite, 'time' | 'manager'>;

/** The writes to one object within a minute, oldest first. */
export interface RepeatsInput {
  object: KubeObject;
  writes: readonly RecentWrite[];
  /** How many repeated writes make a finding. */
  threshold: number;
  /** For how long the object has had at least `threshold` writes in every minute. */
  busyMs: number;
}

/** A write to an object that is not terminating. */
export interface SlowRepeatsInput {
  change: Change & { before: KubeObject };
  /** The last few writes to a field, oldest first and with this one. A finalizer is a field: see `finalizerField`. */
  writesTo: (field: string) => readonly FieldWrite[];
}

/** One client's request for one object got the same refusal `count` times, with no success in between. */
export interface RefusalsInput {
  ref: ObjectRef;
  request: Pick<AuditedRequest, 'verb' | 'writer' | 'proxied'>;
  refusal: RefusedAnswer;
  count: number;
  /** From the first refusal to the last. */
  spanMs: number;
  /** The latest revision. Undefined if the object is not known to exist. */
  object: KubeObject | undefined;
  /** Another write has since shown that the object still existed. */
  outlived: boolean;
  schema: KindSchema | undefined;
}

export interface Recreation {
  time: number;
  /** The UID of its owner, with the version of the owner's spec at that time. Undefined if it has no owner. */
  owner: string | undefined;
}

/** A new object, and the last times that its name was used again with no long pause, oldest first and with this one. */
export interface RecreationsInput {
  change: Change;
  recreations: readonly Recreation[];
}

/** A write that removed finalizers from a terminating object. */
export interface ReleaseInput {
  change: Change & { before: KubeObject };
  released: string[];
  /** Reads the last Events about the object, newest first. */
  events: () => EventNote[];
}
