import type { WaitLimit } from './deadlines.ts';

/** What a finalizer is for. `name` is the exact string, or a pattern where `*` stands for any text. */
export interface FinalizerEntry {
  name: string;
  /** Limits the entry to these kinds, where one string has several owners. */
  kinds?: string[];
  owner: string;
  waitsFor: string;
  ifForced: string;
  saferWay: string;
  /** Forcing it off can destroy data, so the user types the object's name to confirm. */
  destructive?: boolean;
}

/** The engine's settings. Each but `pauses` is also the editor setting `linger.<key>`. */
export interface Settings extends WaitLimit {
  /** Kinds never watched, as kubectl names them. */
  excludedKinds: string[];
  /** Context names, or patterns with `*`, in which nothing is written or dry-run. */
  readOnlyContexts: string[];
  /** Context names, or patterns with `*`, whose history never reaches the disk. */
  memoryOnlyContexts: string[];
  retentionDays: number;
  retentionMegabytes: number;
  /** Above this many full objects, the largest kinds are watched as metadata only. */
  wholeObjectBudget: number;
  /** Writes within a minute that make a loop, a fight or a flap. */
  loopWritesPerMinute: number;
  /** `rule` or `rule:Kind.group`. */
  mutedRules: string[];
  finalizerCatalog: FinalizerEntry[];
}

export const DEFAULT_SETTINGS: Settings = {
  stuckAfterSeconds: 60,
  excludedKinds: [],
  readOnlyContexts: [],
  memoryOnlyContexts: [],
  retentionDays: 7,
  retentionMegabytes: 500,
  wholeObjectBudget: 100_000,
  loopWritesPerMinute: 20,
  mutedRules: [],
  finalizerCatalog: [],
};

/** Whether `text` is `pattern`, with each `*` standing for any run of characters. */
export function matchesPattern(pattern: string, text: string): boolean {
  const parts = pattern.split('*').map((part) => part.replace(/[^\w]/g, '\\$&'));
  return new RegExp(`^${parts.join('.*')}$`, 's').test(text);
}

export function isReadOnly(settings: Settings, context: string): boolean {
  return settings.readOnlyContexts.some((pattern) => matchesPattern(pattern, context));
}
