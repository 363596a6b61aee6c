import type { Change } from '../model/change.ts';
import type { KubeObject } from '../model/objects.ts';
import type { KindSchema } from '../model/schema.ts';
import type { Settings } from '../model/settings.ts';

/** One revision by itself. */
export interface ObjectInput {
  object: KubeObject;
  /** Only its metadata is known. */
  partial: boolean;
  /** For a custom resource, where it could be read. */
  schema: KindSchema | undefined;
  now: number;
  settings: Settings;
  /** When `generation` was seen to rise, if it was. */
  generationRose?: number;
}

/** One write. */
export interface WriteInput {
  change: Change & { before: KubeObject };
  schema: KindSchema | undefined;
}

/** As much of a write as patterns need. Values are JSON text, empty where the field is absent. */
export interface RecentWrite {
  time: number;
  manager: string | undefined;
  fields: { field: string; from: string; to: string; timestamp: boolean }[];
}

/** The writes to one object within a minute, oldest first. */
export interface RepeatsInput {
  object: KubeObject;
  writes: readonly RecentWrite[];
  /** How many writes make a pattern. */
  threshold: number;
}
