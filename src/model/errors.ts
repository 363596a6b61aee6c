export type Problem =
  | 'no-kubeconfig'
  | 'bad-kubeconfig'
  | 'unreachable'
  | 'unauthorized'
  | 'forbidden'
  | 'not-found'
  /** The API server answered with any other error. */
  | 'api'
  | 'bad-input'
  /** Linger itself declines, as in a read-only context. */
  | 'refused'
  | 'storage'
  | 'cancelled';

/** A failure that can be shown as it is: its message names the cause and the next step. */
export class LingerError extends Error {
  readonly problem: Problem;

  constructor(problem: Problem, message: string, options?: ErrorOptions) {
    super(message, options);
    this.name = 'LingerError';
    this.problem = problem;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function problemOf(error: unknown): Problem | undefined {
  return error instanceof LingerError ? error.problem : undefined;
}
