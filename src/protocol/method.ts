/** One method of the engine. A failure is always a rejection, never a throw. */
export type Method<Params, Result> = (params: Params, signal?: AbortSignal) => Promise<Result>;
