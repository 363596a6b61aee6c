// The check for finalizers that protect an object while other objects use it.
import type { Finding, Fix } from '../../model/findings.ts';
import { deletionOf, isStuck, labelOf, refOf, timeOf, type KubeObject } from '../../model/objects.ts';
import { matchesPattern } from '../../model/settings.ts';
import { count } from '../../text/format.ts';
import type { FinalizerContext, ObjectSummary } from '../cause-context.ts';
import { cause, kubectl } from './finding-parts.ts';

export interface Protection {
  /** A name, or a pattern with `*`. */
  finalizer: string;
  /** The kind that is protected. */
  kind: string;
  /** The `kindKey` of the objects that can use it. */
  usedBy: string;
  /** The namespace to search. The default is the namespace of the protected object. */
  namespace?(object: KubeObject): string;
  uses(user: KubeObject, object: KubeObject): boolean;
  /** The state of the using object, if that helps to decide whether to delete it. */
  describe?(user: KubeObject): string | undefined;
  /** The using object has done its work, so deleting it loses nothing. */
  isFinished?(user: KubeObject): boolean;
  /** The use normally ends with nobody's help, as a copy in progress does. */
  endsByItself?: true;
}

const MAX_SHOWN = 5;

/** `rule` is the id of the calling rule. */
export async function inUse(
  context: FinalizerContext,
  rule: string,
  protections: Protection[],
): Promise<Finding[]> {
  const { facts, object, ref, finalizer } = context;
  const matching = protections.filter(
    (each) => each.kind === ref.kind && matchesPattern(each.finalizer, finalizer),
  );
  const findings = await Promise.all(
    matching.map(async (protection) => {
      const { items } = await facts.list(protection.usedBy, protection.namespace?.(object) ?? ref.namespace);
      const users = items.filter(
        (user) => protection.uses(user, object) && !context.goesToo?.(user.metadata.uid),
      );
      const [first] = users;
      if (!first) return [];
      const { causes } = await context.explainBlockers(users.map(summaryOf));
      const shown = users.slice(0, MAX_SHOWN);
      const mayEnd = (user: KubeObject): boolean => {
        const deletion = deletionOf(user.metadata);
        return deletion ? !isStuck(deletion, facts.now, facts.settings) : protection.endsByItself === true;
      };
      // That an object is in use now does not show that a deletion would hang.
      const isEnding = context.goesToo !== undefined && users.every(mayEnd);
      return cause(context, {
        rule,
        verdict:
          users.length === 1
            ? { words: 'in use', subject: `by ${first.kind} ${first.metadata.name}` }
            : {
                words: 'in use',
                subject: `by ${count(users.length, `${first.kind} object`)}`,
                blockers: users.map(refOf),
              },
        message: `In use by ${users.length === 1 ? labelOf(refOf(first)) : count(users.length, `${first.kind} object`)}`,
        confidence: isEnding ? 'possible' : 'confirmed',
        evidence: [
          ...(isEnding
            ? [{ text: 'This use should end by itself. The deletion hangs only if it does not' }]
            : []),
          ...shown.map((user) => ({
            text: [`${labelOf(refOf(user))} uses it`, protection.describe?.(user)]
              .filter(Boolean)
              .join(', and '),
            object: refOf(user),
          })),
          ...(users.length > MAX_SHOWN ? [{ text: `${users.length - MAX_SHOWN} more use it` }] : []),
        ],
        // A safe order is made from the fixes, so before a deletion each user gets one.
        fixes: isEnding
          ? [{ text: 'Expect what is in use to stay until that use has ended' }]
          : (context.goesToo ? users : shown)
              .filter((user) => !user.metadata.deletionTimestamp)
              .map((user) => deleteFix(user, protection.isFinished?.(user) ?? false)),
        causes,
      });
    }),
  );
  return findings.flat();
}

function deleteFix(user: KubeObject, finished: boolean): Fix {
  const object = refOf(user);
  const owner = user.metadata.ownerReferences?.find(({ controller }) => controller);
  const caution = owner ? `. Its ${owner.kind} may create another` : '';
  return {
    text: finished
      ? `Delete the finished ${labelOf(object)}`
      : `Delete ${labelOf(object)} once it is no longer needed${caution}`,
    command: kubectl('delete', object),
    write: { action: 'delete', object },
  };
}

export function summaryOf(object: KubeObject): ObjectSummary {
  const { creationTimestamp, finalizers = [], ownerReferences: owners = [] } = object.metadata;
  return {
    ...refOf(object),
    created: timeOf(creationTimestamp),
    finalizers,
    owners,
    deletion: deletionOf(object.metadata),
  };
}
