import type { AuditedRequest } from '../../model/history.ts';
import type { KubeObject } from '../../model/objects.ts';
import type { Resource } from './kinds.ts';

export interface State {
  object: KubeObject;
  /** Only its metadata is known. */
  partial: boolean;
}

/** One request's effect on one object. */
export interface Write {
  /** The same for an event that was logged twice. */
  key: string;
  time: number;
  resource: Resource;
  apiVersion: string;
  namespace: string;
  /** Empty where the server chose it, or for a whole collection, and the log has no response. */
  name: string;
  /** Empty where the event does not give it. */
  uid: string;
  request: AuditedRequest;
  query: URLSearchParams;
  refusal?: Refusal;
  /** The response. A deletecollection shows each object as it was before. */
  state?: State;
  /** The object's resourceVersion in the response. */
  version?: string;
  /** For `/scale`. */
  replicas?: number;
  /** The response shows that the object is no more. */
  gone: boolean;
}

export interface Refusal {
  code: number;
  text: string;
  /** If it says that this very object is not there: the earliest time at which that may have been seen. */
  missingAt?: number;
}
