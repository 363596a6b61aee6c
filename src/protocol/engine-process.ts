// What crosses between the editor and the engine process. A request's method is the name of an `Engine` method.
import type { Problem } from '../model/errors.ts';
import type { EngineEvents } from './engine.ts';

/** Parameters and results travel as JSON text, so that an int64 keeps its digits and `undefined` does not become `null`. */
export interface Packed {
  json?: string;
}

/** The `data` of an error reply. */
export interface Failure {
  problem?: Problem;
  stack?: string;
}

/** A notification's method is the name of the event. */
export type EventName = keyof EngineEvents;
