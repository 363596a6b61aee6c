// What `linger run` adds to a history.
import type { Pause } from './deadlines.ts';

/** The command whose writes a source records. */
export interface RunInfo {
  /** For display, with what looks like a credential masked. */
  command: string;
  /** The cluster is an API server that envtest started. */
  envtest?: boolean;
  /** When a debugger held the program, by the source's clock. */
  pauses?: readonly Pause[];
  /** A debugger runs the program in a terminal, so its output may not reach Linger. */
  inTerminal?: boolean;
}

export const ENVTEST_LACKS =
  'envtest has no namespace controller, garbage collector or kubelet, so what waits for them is not reported.';

export const FAULTS = ['conflict', 'lost-reply'] as const;
export type Fault = (typeof FAULTS)[number];

/** The `detail` of a `fault` note, besides the fields of the request. */
export interface InjectedFault {
  fault: Fault;
  change: 'finalizer-added' | 'finalizer-removed' | 'status';
  /** The finalizers that the write adds or removes. */
  finalizers: string[];
}

/** The `detail` of a `log` note. */
export interface LogDetail {
  /** The line says that the object is being reconciled, and does not only name it. */
  isSubject: boolean;
}

/** What the command did with one kind. kubectl and Helm, which it may run too, are left out. */
export interface RunWrites {
  /** Those that it added, or removed from a terminating object. */
  finalizers: string[];
  writesStatus: boolean;
}

/** What happened to one object in a run. Each list has the last few, oldest first. */
export interface RunRecord {
  lines: (LogDetail & { time: number; text: string; isError: boolean })[];
  faults: (InjectedFault & { time: number })[];
  /** When the API server last refused a write of the command, other than to a subresource. */
  refusedAt: number | undefined;
}

/** The rows of a run, as the rules ask for them. */
export interface RunRows {
  isEnvtest: boolean;
  /** `kind` is a `kindKey`. */
  writesTo(kind: string): RunWrites;
  recordOf(uid: string): RunRecord;
  /** When a reply was cut, for any object. */
  lostReplies(): number[];
}

/** In the message of each answer that Linger makes up, so that a log line or an Event that quotes it can be recognised. */
export const INJECTED = 'injected by linger run';

/** Stands for the status code of a write that was cut off. */
export const NO_ANSWER = 0;

/** The variables to set for the command. Null removes one. */
export type RunEnvironment = Record<string, string | null>;

/** Whether a status only stands for a run whose program has not used a cluster yet. */
export function isWaitingForProgram({ run, name }: { run?: RunInfo; name: string }): boolean {
  return run !== undefined && name === '';
}
