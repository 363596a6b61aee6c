// Finalizers that protect an object while others use it.
import type { Finding, Fix } from '../../model/findings.ts';
import { deletionOf, labelOf, refOf, timeOf, type KubeObject } from '../../model/objects.ts';
import { matchesPattern } from '../../model/settings.ts';
import { count } from '../../text/format.ts';
import type { FinalizerContext, ObjectSummary } from '../cause-context.ts';
import { cause, kubectl } from './finding-parts.ts';

export interface Protection {
  /** A name, or a pattern with `*`. */
  finalizer: string;
  /** The kind that is protected. */
  on: string;
  /** The `kindKey` of its users. */
  by: string;
  /** The namespace to look in, where that is not the protected object's own. */
  within?(object: KubeObject): string;
  uses(user: KubeObject, object: KubeObject): boolean;
  /** What state a user is in, where that decides whether to delete it. */
  remark?(user: KubeObject): string | undefined;
  /** Deleting this user loses nothing. */
  isSpent?(user: KubeObject): boolean;
}

const SHOWN = 5;

export async function inUse(
  hold: FinalizerContext,
  rule: string,
  protections: Protection[],
): Promise<Finding[]> {
  const { facts, object, ref, finalizer } = hold;
  const matching = protections.filter(
    (each) => each.on === ref.kind && matchesPattern(each.finalizer, finalizer),
  );
  const findings = await Promise.all(
    matching.map(async (protection) => {
      const { items } = await facts.list(protection.by, protection.within?.(object) ?? ref.namespace);
      const users = items.filter((user) => protection.uses(user, object));
      const [first] = users;
      if (!first) return [];
      const { causes } = await hold.explainBlockers(users.map(memberOf));
      const shown = users.slice(0, SHOWN);
      return cause(hold, {
        rule,
        message: `In use by ${users.length === 1 ? labelOf(refOf(first)) : count(users.length, `${first.kind} object`)}`,
        confidence: 'confirmed',
        evidence: [
          ...shown.map((user) => ({
            text: [`${labelOf(refOf(user))} uses it`, protection.remark?.(user)]
              .filter(Boolean)
              .join(', and '),
            object: refOf(user),
          })),
          ...(users.length > SHOWN ? [{ text: `${users.length - SHOWN} more use it` }] : []),
        ],
        fixes: shown
          .filter((user) => !user.metadata.deletionTimestamp)
          .map((user) => deletion(user, protection.isSpent?.(user) ?? false)),
        causes,
      });
    }),
  );
  return findings.flat();
}

function deletion(user: KubeObject, spent: boolean): Fix {
  const object = refOf(user);
  const owner = user.metadata.ownerReferences?.find(({ controller }) => controller);
  const caution = owner ? `. Its ${owner.kind} may make another` : '';
  return {
    text: spent
      ? `Delete the finished ${labelOf(object)}`
      : `Delete ${labelOf(object)} once it is no longer needed${caution}`,
    command: kubectl('delete', object),
    write: { action: 'delete', object },
  };
}

function memberOf(object: KubeObject): ObjectSummary {
  const { creationTimestamp, finalizers = [], ownerReferences: owners = [] } = object.metadata;
  return {
    ...refOf(object),
    created: timeOf(creationTimestamp),
    finalizers,
    owners,
    deletion: deletionOf(object.metadata),
  };
}
