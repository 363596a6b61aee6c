import type { JsonRecord } from '../model/json.ts';
import type { ObjectRef } from '../model/objects.ts';
import type { Method } from './method.ts';

export interface LiveState {
  /** Missing when the cluster has no such object, or when that is not known. */
  object?: ObjectRef;
  /** Short enough for a CodeLens, such as `Ready · 1 finalizer`. Plain text from the cluster. */
  summary: string;
}

/** Something that an apply would do and that its author may not expect. */
export interface Callout {
  /** A field falls back to its default, is dropped as unknown or is taken from another manager; or a finalizer goes. */
  kind: 'default' | 'pruned' | 'taken' | 'finalizer';
  field: string;
  /** A whole sentence that names the field. Plain text. */
  text: string;
}

export interface ApplyPreview {
  /** The way of applying that was tried, and why that one. */
  how: string;
  /** YAML with sorted keys and no managedFields. Empty when the object would be created. */
  before: string;
  after: string;
  callouts: Callout[];
}

export interface PreviewApi {
  /** From what is already watched: it sends no request. With no namespace, the context's own. */
  liveState: Method<
    { source: string; apiVersion: string; kind: string; namespace?: string; name: string },
    LiveState
  >;
  /** A server dry run that writes nothing. Refused for a Secret, and in a read-only context. */
  previewApply: Method<{ source: string; manifest: JsonRecord }, ApplyPreview>;
}
