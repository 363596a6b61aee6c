import { awaitsKubelet } from '../../model/pods.ts';
import type { ObjectContext } from '../cause-context.ts';
import { hasPassed } from './deadlines.ts';

/** Whether the object is a Pod that still has time to stop. A controller with a finalizer on it may be waiting for that too. */
export function isInGracePeriod({ object, deletion, facts }: ObjectContext): boolean {
  return awaitsKubelet(object) && !hasPassed(facts, deletion.deadline);
}
