// The request for each write, built so that the server refuses it unless the object is still as it was read.
import { listKey } from '../model/diff.ts';
import { specFinalizers } from '../model/finalizers.ts';
import { at, listAt, pointer, textAt, type Path } from '../model/json.ts';
import type { KubeObject, ResourceType } from '../model/objects.ts';
import type { WriteRequest } from '../model/writes.ts';

export interface GuardedWrite {
  method: 'PATCH' | 'PUT' | 'DELETE';
  subresource?: string;
  /** A JSON Patch, the object, or DeleteOptions. */
  body: object;
}

/** The name of each list item on the way to a field, so that the guard notices a reordered list. */
export function itemKeys(object: KubeObject, path: Path): { path: Path; value: string }[] {
  return path.flatMap((step, depth) => {
    const key = typeof step === 'number' ? listKey(listAt(object, ...path.slice(0, depth)), []) : undefined;
    if (key === undefined) return [];
    const keyPath = [...path.slice(0, depth + 1), key];
    return { path: keyPath, value: textAt(object, ...keyPath) ?? '' };
  });
}

export function guardedWrite(request: WriteRequest, object: KubeObject, type: ResourceType): GuardedWrite {
  const { metadata } = object;
  const test = (path: Path, value: unknown): object => ({ op: 'test', path: pointer(path), value });
  const sameObject = test(['metadata', 'uid'], metadata.uid);
  const deleteOptions = { apiVersion: 'v1', kind: 'DeleteOptions', preconditions: { uid: metadata.uid } };
  switch (request.action) {
    case 'remove-finalizer': {
      // The last of several copies is removed. No other copy moves into its position, so this patch fails if it is sent twice.
      const entry = ['metadata', 'finalizers', (metadata.finalizers ?? []).lastIndexOf(request.finalizer)];
      const body = [
        sameObject,
        // A test for null passes where the field is absent.
        test(['metadata', 'deletionTimestamp'], metadata.deletionTimestamp ?? null),
        test(entry, request.finalizer),
        { op: 'remove', path: pointer(entry) },
      ];
      return { method: 'PATCH', body };
    }
    case 'restore-value': {
      const { path, expected, value } = request;
      const body = [
        sameObject,
        ...itemKeys(object, path).map((key) => test(key.path, key.value)),
        test(path, expected ?? null),
        { op: at(object, ...path) === undefined ? 'add' : 'replace', path: pointer(path), value },
      ];
      const inStatus = path[0] === 'status' && type.subresources.includes('status');
      return { method: 'PATCH', subresource: inStatus ? 'status' : undefined, body };
    }
    case 'finalize-namespace': {
      // Only PUT works here, and it stores the metadata too. The UID and resourceVersion in that are the guard.
      const finalizers = specFinalizers(object).filter((name) => name !== (request.finalizer ?? name));
      const body = {
        apiVersion: 'v1',
        kind: 'Namespace',
        metadata: { ...metadata, managedFields: undefined },
        spec: { finalizers },
      };
      return { method: 'PUT', subresource: 'finalize', body };
    }
    case 'force-delete-pod':
      return { method: 'DELETE', body: { ...deleteOptions, gracePeriodSeconds: 0 } };
    case 'delete': {
      // Naming a policy would strip the finalizer by which the object has chosen its own.
      const chosen = metadata.finalizers?.some((name) => name === 'orphan' || name === 'foregroundDeletion');
      return {
        method: 'DELETE',
        body: { ...deleteOptions, propagationPolicy: chosen ? undefined : 'Background' },
      };
    }
  }
}
