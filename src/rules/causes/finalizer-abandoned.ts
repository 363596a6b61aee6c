import type { Finding } from '../../model/findings.ts';
import { listAt, textAt } from '../../model/json.ts';
import { groupOf, isCustomGroup, kindKey } from '../../model/objects.ts';
import { namesForWriting } from '../../model/rbac.ts';
import type { FinalizerContext } from '../cause-context.ts';
import { controllerOf } from '../controller/identify.ts';
import { isLocalProcess, managersOf } from '../controller/managers.ts';
import { controllerDoubt } from '../forecast/brief-outages.ts';
import { controllerLoss } from '../forecast/controller-needs.ts';
import type { DeletionSet } from '../forecast/deletion-set.ts';
import type { Rule } from '../rule.ts';

export const finalizerAbandoned: Rule = {
  id: 'finalizer-abandoned',
  group: 'forecast',
  severity: 'warning',
  otherSeverities: ['hint'],
  lasts: 'while-true',
  summary: 'Nobody is left to release this finalizer.',
  explanation: [
    'Objects have a finalizer, and Linger could read all roles and workloads and found no controller for it. Each of these objects will hang when it is deleted. `scan --finalizers` and the Finalizers group of the view report it. A controller that is installed but down does not count.',
    'The finding is `likely` when an uninstall left a role binding, a Lease or a Helm label behind, and `possible` otherwise, or if that binding is so new that an install may be under way. It is only a hint if the controller may run outside the cluster: its field manager is named like a local process, a user is bound to a role for the kind, or a program put the finalizer on a built-in kind, as cloud providers do.',
    '`why --if-deleted` gives it as a hint for objects that would stay while their controller is deleted.',
  ],
  fix: 'Install the controller again before you delete the objects. If it is gone for good, find out what its cleanup did, and then remove the finalizer.',
};

/** Undefined unless the finalizer has no controller now. */
export async function abandonedNow(context: FinalizerContext): Promise<Finding | undefined> {
  const { state, confidence, evidence } = await controllerOf(context);
  if (state !== 'missing') return undefined;
  const { ref, finalizer, catalogEntry } = context;
  const install = await controllerDoubt(context);
  const isSure = confidence !== 'possible' && !install;
  const outside = isSure || install ? undefined : await signOfOutsideController(context);
  return {
    rule: finalizerAbandoned.id,
    severity: outside ? 'hint' : 'warning',
    message: isSure
      ? `Nobody is left to release ${finalizer}`
      : `No controller found for ${finalizer}; it may ${install ? 'be about to start' : 'run outside the cluster'}`,
    confidence: install ? 'possible' : confidence,
    object: ref,
    finalizer,
    evidence: [...(install ? [install.evidence] : []), ...(outside ? [{ text: outside }] : []), ...evidence],
    fixes: [
      {
        text: `Install or start its controller${catalogEntry ? ` (${catalogEntry.owner})` : ''} before you delete these objects`,
      },
    ],
  };
}

/** For an object that stays. Undefined unless the deletion of `set` takes away its controller. */
export async function abandonedAfter(
  context: FinalizerContext,
  set: DeletionSet,
): Promise<Finding | undefined> {
  const loss = await controllerLoss(context, set);
  if (!loss) return undefined;
  const { ref, finalizer } = context;
  return {
    rule: finalizerAbandoned.id,
    severity: 'hint',
    message: `Nobody would be left to release ${finalizer}`,
    confidence: loss.confidence,
    object: ref,
    finalizer,
    evidence: [{ text: loss.message }, ...loss.evidence],
    fixes: [
      { text: 'Unless you will install the controller again, delete these objects while it still runs' },
    ],
  };
}

async function signOfOutsideController(context: FinalizerContext): Promise<string | undefined> {
  const { facts, ref } = context;
  const managers = managersOf(context);
  const local = managers.find(isLocalProcess);
  if (local)
    return `The field manager "${local}" is a name that go run, go test or a debugger gives a binary`;
  if (!isCustomGroup(groupOf(ref.apiVersion)))
    return (
      managers[0] &&
      `"${managers[0]}" added it, and a cloud provider runs such controllers outside the cluster`
    );

  const type = facts.typeOf(kindKey(ref));
  const [roles, bindings] = await Promise.all([
    facts.list('ClusterRole.rbac.authorization.k8s.io', ''),
    facts.list('ClusterRoleBinding.rbac.authorization.k8s.io', ''),
  ]);
  const names = roles.items
    .filter((role) => type && namesForWriting(role, type))
    .map(({ metadata }) => metadata.name);
  const user = bindings.items
    .filter((binding) => names.includes(textAt(binding, 'roleRef', 'name') ?? ''))
    .flatMap((binding) => listAt(binding, 'subjects'))
    .find((subject) => textAt(subject, 'kind') === 'User');
  return user
    ? `The user ${textAt(user, 'name') ?? ''} may write this kind, and may be its controller`
    : undefined;
}
