// What `linger run` adds to a history.

/** The command whose writes a source records. */
export interface RunInfo {
  /** For display, with what looks like a credential masked. */
  command: string;
  /** The cluster is an API server that envtest started. */
  envtest?: boolean;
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

/** In the message of each answer that Linger makes up, so that a log line or an Event that quotes it can be recognised. */
export const INJECTED = 'injected by linger run';

/** The variables to set for the command. Null removes one. */
export type RunEnvironment = Record<string, string | null>;
