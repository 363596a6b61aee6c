import { awaitsKubelet } from '../../model/pods.ts';
import type { ObjectContext } from '../cause-context.ts';

/** Whether the object is a Pod that still has time to stop. A controller with a finalizer on it may be waiting for that too. */
export function isInGracePeriod({ object, deletion, facts }: ObjectContext): boolean {
  if (!awaitsKubelet(object) || facts.now >= deletion.deadline) return false;
  facts.recheckAt(deletion.deadline);
  return true;
}
