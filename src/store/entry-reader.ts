import * as v from 'valibot';
import type { HistoryEntry } from '../model/history.ts';
import type { KubeObject } from '../model/objects.ts';

export interface FileFacts {
  /** It is a cloud provider's export. */
  isManaged: boolean;
  hasBadLines: boolean;
}

/** Turns the lines of one file format into entries. Each entry is recorded before the next is asked for. */
export interface EntryReader {
  /** Takes a parsed JSON line, and its length. Throws for a bad line, which the caller counts and skips. */
  read(line: unknown, size?: number): Iterable<HistoryEntry>;
  /** The entries that were held back. */
  finish(): Iterable<HistoryEntry>;
  /** What the user should know about this file. */
  notices(file: FileFacts): string[];
}

const text = v.optional(v.string());
const textMap = v.optional(v.record(v.string(), v.string()));

const ObjectShape = v.object({
  apiVersion: v.string(),
  kind: v.string(),
  metadata: v.object({
    name: v.string(),
    namespace: text,
    uid: v.pipe(v.string(), v.nonEmpty()),
    resourceVersion: v.string(),
    generation: v.optional(v.number()),
    creationTimestamp: v.nullish(v.string()),
    deletionTimestamp: text,
    deletionGracePeriodSeconds: v.optional(v.number()),
    finalizers: v.optional(v.array(v.string())),
    labels: textMap,
    annotations: textMap,
    ownerReferences: v.optional(
      v.array(v.object({ apiVersion: v.string(), kind: v.string(), name: v.string(), uid: v.string() })),
    ),
    managedFields: v.optional(
      v.array(
        v.object({
          manager: text,
          operation: text,
          apiVersion: text,
          subresource: text,
          time: v.nullish(v.string()),
        }),
      ),
    ),
  }),
});

/** Checks a value from a file against a shape, and names the field that does not fit. Never quotes the value. */
export function parseShape<Shape extends v.GenericSchema>(
  shape: Shape,
  value: unknown,
): v.InferOutput<Shape> {
  const result = v.safeParse(shape, value, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const fault = issue.input === undefined ? 'is missing' : `is not ${issue.expected ?? 'valid'}`;
  throw new Error(`${v.getDotPath(issue) ?? 'it'} ${fault}`);
}

/** The value itself, once its metadata is known to have the types that the rest of Linger relies on. */
export function parseObject(value: unknown): KubeObject {
  parseShape(ObjectShape, value);
  return value as KubeObject;
}
