import type { AuditedRequest, RefusedAnswer } from '../../model/history.ts';
import type { KubeObject } from '../../model/objects.ts';
import type { Resource } from './kinds.ts';

export interface ObjectState {
  object: KubeObject;
  /** Only its metadata is known. */
  partial: boolean;
}

/** One request's effect on one object. */
export interface AuditedWrite {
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
  state?: ObjectState;
  /** The object's resourceVersion in the response. */
  version?: string;
  /** For `/scale`. */
  replicas?: number;
  /** The response shows that the object is gone. */
  gone: boolean;
}

export interface Refusal extends RefusedAnswer {
  /** Set for a 404 about this object: the earliest time at which the server may have found it missing. */
  missingAt?: number;
}
