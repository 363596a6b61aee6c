import type { Path } from './json.ts';
import type { ObjectRef } from './objects.ts';

/** Every write that Linger can make. */
export type WriteRequest = { object: ObjectRef } & (
  | {
      action: 'remove-finalizer';
      finalizer: string;
      /** Also on an object that is not terminating. */ allowLive?: boolean;
    }
  | { action: 'finalize-namespace' }
  | { action: 'force-delete-pod' }
  | { action: 'delete' }
  | {
      action: 'restore-value';
      path: Path;
      /** What the field holds now. */ expected: unknown;
      value: unknown;
    }
);

/** One write that Linger made or tried. */
export interface JournalEntry {
  id: string;
  time: number;
  context: string;
  object: ObjectRef;
  action: WriteRequest['action'];
  outcome: string;
  /** The action and its outcome in plain words. */
  text: string;
  backup?: string;
}
