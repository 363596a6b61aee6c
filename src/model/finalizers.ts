import { listAt } from './json.ts';
import { kindKey, type KubeObject } from './objects.ts';

/** A Namespace's `spec.finalizers`. No other kind has any. */
export function specFinalizers(object: KubeObject): string[] {
  return kindKey(object) === 'Namespace' ? listAt(object, 'spec', 'finalizers').map(String) : [];
}

/** Every finalizer that holds an object. Without `withSpec`, only those that its metadata shows. */
export function allFinalizers(object: KubeObject | undefined, withSpec = true): string[] {
  return [...(object?.metadata.finalizers ?? []), ...(object && withSpec ? specFinalizers(object) : [])];
}

export function copiesOf(finalizer: string, finalizers: readonly string[] = []): number {
  return finalizers.filter((name) => name === finalizer).length;
}
