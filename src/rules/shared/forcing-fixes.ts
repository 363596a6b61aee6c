// The fixes that skip a cleanup. They are offered after all other fixes.
import type { Fix } from '../../model/findings.ts';
import { isExcluded } from '../../model/skipped.ts';
import type { FinalizerContext, ObjectContext } from '../cause-context.ts';
import { kubectl, target } from './finding-parts.ts';

export function removeFinalizerFix({ ref, finalizer, catalogEntry }: FinalizerContext): Fix {
  const [name = '', ...scope] = target(ref);
  return {
    text: `As a last resort, remove ${finalizer}. ${catalogEntry?.ifForced ?? 'Its cleanup is skipped. Once the object is gone, the garbage collector deletes what it owns.'}`,
    // The name of a finalizer on a custom resource can be any text, and must not be read as a flag.
    ...(!finalizer.startsWith('-') && { command: ['linger', 'remove-finalizer', name, finalizer, ...scope] }),
    write: { action: 'remove-finalizer', object: ref, finalizer },
  };
}

/** Not offered when the user has excluded a kind, since an object of that kind may be what blocks the namespace. */
export async function finalizeNamespaceFix({ facts, ref }: ObjectContext): Promise<Fix | undefined> {
  if ((await facts.contents(ref.name)).failed.some(isExcluded)) return undefined;
  return {
    text: 'As a last resort, finalize the Namespace. The objects that are still in it stay in etcd, where nothing can update them',
    write: { action: 'finalize-namespace', object: ref },
  };
}

export function forceDeletePodFix({ ref }: ObjectContext, risk: string): Fix {
  return {
    text: `Force-delete the Pod. ${risk}`,
    command: kubectl('delete', ref, '--force', '--grace-period=0'),
    write: { action: 'force-delete-pod', object: ref },
  };
}
