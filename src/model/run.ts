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

export const FAULTS = ['conflict', 'lost-reply'] as const;
export type Fault = (typeof FAULTS)[number];

/** The `detail` of a `fault` note, besides the fields of the request. */
export interface InjectedFault {
  fault: Fault;
  change: 'finalizer-added' | 'finalizer-removed' | 'status';
  /** The finalizers that the write adds or removes. */
  finalizers: string[];
}

/** In the message of each answer that Linger makes up, so that a log line or an Event that quotes it can be recognised. */
export const INJECTED = 'injected by linger run';

/** The variables to set for the command. Null removes one. */
export type RunEnvironment = Record<string, string | null>;

/** Whether a status only stands for a run whose program has not used a cluster yet. */
export function isWaitingForProgram({ run, name }: { run?: RunInfo; name: string }): boolean {
  return run !== undefined && name === '';
}
