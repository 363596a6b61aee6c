// What a rule is. `list.ts` lists all rules; `causes.ts` and `warnings.ts` run their checks.
import type { Evidence, Finding, Severity } from '../model/findings.ts';
import type { SourceLink } from '../model/source-links.ts';
import type {
  ControllerContext,
  FinalizerContext,
  LiveContext,
  ObjectContext,
  RefContext,
  Refusal,
} from './cause-context.ts';
import type {
  ObjectInput,
  RecreationsInput,
  RefusalsInput,
  ReleaseInput,
  RepeatsInput,
  RequestInput,
  SlowRepeatsInput,
  WriteInput,
} from './warning-inputs.ts';

/** The sections of `linger rules` and of docs/rules.md, in order. */
export const RULE_GROUPS = {
  waiting: 'Causes: the object waits for something',
  api: 'Causes: the API server refuses a change',
  controller: 'Causes: the controller',
  live: 'Causes: the object is not ready',
  forecast: 'Warnings before a deletion',
  writes: 'Warnings about writes',
  files: 'Files: YAML and Go',
} as const;

/**
 * How long a finding lasts.
 * - `while-true`: until the check, run again, no longer finds it.
 * - `until-fixed`: it is about one write, and lasts until the field or finalizer of that write changes again.
 * - `while-repeating`: until a few minutes after the last of the repeated writes.
 */
export type Lifetime = 'while-true' | 'until-fixed' | 'while-repeating';

export type RuleSeverity = Severity | 'error';

export interface Rule {
  id: string;
  group: keyof typeof RULE_GROUPS;
  /** The severity of most of its findings. */
  severity: RuleSeverity;
  /** The severities that its findings have in the cases that the explanation names. */
  otherSeverities?: readonly RuleSeverity[];
  lasts: Lifetime;
  /** One short sentence. */
  summary: string;
  /** Paragraphs. They are shown in a terminal too, so code spans are the only Markdown in them. */
  explanation: readonly string[];
  /** What to do about a finding. */
  fix: string;
  /** For a rule about Go source: the findings that the same bug gives in a cluster. */
  linkedFrom?: SourceLink;
  causes?: CauseChecks;
  warnings?: WarningChecks;
}

export type Check<Args extends unknown[]> = (...args: Args) => Promise<Finding[]> | Finding[];

/** `source` is the evidence that quotes the refusal. */
type RefusalCheck = Check<[context: FinalizerContext, refusal: Refusal, source: Evidence]>;
/** `source` is the evidence that quotes the error. */
type ErrorCheck = Check<[context: RefContext, error: string, source: Evidence]>;

/**
 * The steps in which a rule can look for the cause of a stuck deletion, or of an object that is not ready. In
 * each block below, the steps run in order, and the first one that finds something ends the block.
 */
export interface CauseSteps {
  // For each terminating object. A finding here replaces all others, since no other fix would work.
  cycle: Check<[ObjectContext]>;
  unwritable: Check<[ObjectContext]>;

  // What keeps the object, apart from `metadata.finalizers`.
  objectBlocker: Check<[ObjectContext]>;
  objectDelay: Check<[ObjectContext]>;
  /** Runs only if no finalizer has a cause either. */
  objectFallback: Check<[ObjectContext]>;

  // For each finalizer.
  finalizerBlocker: Check<[FinalizerContext]>;
  controllerFault: Check<[FinalizerContext]>;
  /**
   * What the controller is known to wait for, or else says that it waits for. These two also run if the faults
   * are only guesses, or errors that the controller reports. A `possible` wait does not end the block.
   */
  knownWait: Check<[FinalizerContext]>;
  reportedWait: Check<[FinalizerContext]>;
  ownedObjects: Check<[FinalizerContext]>;
  progress: Check<[FinalizerContext]>;
  finalizerFallback: Check<[FinalizerContext]>;

  // For each finalizer whose removal the API server refused in a dry run.
  refusal: RefusalCheck;
  invalidObject: RefusalCheck;
  refusalFallback: RefusalCheck;

  // Each of the remaining steps stands alone.
  /** For each finalizer whose removal was not tried in a dry run. */
  withoutDryRun: Check<[FinalizerContext]>;
  /** For an error that a controller reports. */
  controllerError: Check<[context: ObjectContext | ControllerContext, error: string, source: Evidence]>;
  /** For an error that Linger got when it read the object. */
  readError: ErrorCheck;
  /** For an error that Linger got when it made a write, or its dry run. */
  writeError: Check<[context: RefContext, error: string, source: Evidence, terminating: boolean]>;
  /** For an object that is not terminating. These findings are warnings. */
  liveObject: Check<[RefContext]>;
  /** For an object that is not terminating and is not ready. */
  notReady: Check<[LiveContext]>;
  /** For the controller of such an object. */
  liveControllerFault: Check<[LiveContext]>;
}

export interface CauseChecks extends Partial<CauseSteps> {
  /** Whether a finding is only a guess. Guesses are dropped when a finalizer has a cause that was observed. */
  isGuess?: (finding: Finding) => boolean;
  /**
   * Linger does not offer to remove a finalizer while this is its first cause, a cause that is more than `possible`,
   * or all that is behind its first cause.
   */
  keepsFinalizer?: boolean;
}

export interface WarningChecks {
  /** Checks one revision by itself. */
  object?: (input: ObjectInput) => Finding[];
  /** Checks the change from one revision to the next. */
  write?: (input: WriteInput) => Finding[];
  /** Compares the body of a request in an audit log with what was stored. */
  request?: (input: RequestInput) => Finding[];
  /** Checks the last minute of writes. `earlier` is what the rules before it in the list found in them. */
  repeats?: (input: RepeatsInput, earlier: readonly Finding[]) => Finding[];
  /** Checks a write that took a field from another writer, or reordered a list, beside earlier ones like it. */
  slowRepeats?: (input: SlowRepeatsInput) => Finding[];
  /** Checks a request that was refused, beside the same refusals before it. */
  refusals?: (input: RefusalsInput) => Finding[];
  /** Checks the creation of an object whose name was used a moment ago. */
  recreations?: (input: RecreationsInput) => Finding[];
  /** Checks the removal of finalizers from a terminating object. It runs again for each Event that follows. */
  release?: (input: ReleaseInput) => Finding[];
  /** `object` needs the full object and its schema. Without them, an earlier finding stays. */
  needsSchema?: boolean;
  /** An object has at most one finding of this rule, even if the field that it names changes. */
  onePerObject?: boolean;
  /** Findings are not saved in the history, so they leave no trace once they end. */
  transient?: boolean;
  /** Hints are saved in the history and outlast their object, as warnings do. */
  savesHints?: boolean;
  /** A finding that is fixed within this time was a normal step of a healthy controller, and leaves no trace. */
  graceMs?: number;
}
