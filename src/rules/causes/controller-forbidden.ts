import { lessSureOf } from '../../model/confidence.ts';
import type { Confidence, Evidence, Finding, Fix } from '../../model/findings.ts';
import { textAt } from '../../model/json.ts';
import { groupOf, kindKey, labelOf, qualifiedName, refOf, resourceName } from '../../model/objects.ts';
import {
  accessOf,
  appliesIn,
  grantsTo,
  isRoleForUsers,
  namesForWriting,
  type ServiceAccount,
} from '../../model/rbac.ts';
import type { ControllerContext, ObjectContext } from '../cause-context.ts';
import type { Controller } from '../controller/controller.ts';
import { controllerOf } from '../controller/identify.ts';
import { isFromOtherProduct } from '../controller/managers.ts';
import { readRbac } from '../controller/rbac.ts';
import { runsAs } from '../controller/workloads.ts';
import type { Rule } from '../rule.ts';
import { cause } from '../shared/finding-parts.ts';
import { acceptsNothing, installElsewhereFix, isTerminating } from '../shared/terminating-namespace.ts';

const ID = 'controller-forbidden';

export const controllerForbidden: Rule = {
  id: ID,
  group: 'controller',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'The controller lacks a permission, or its ServiceAccount is gone.',
  explanation: [
    "The controller's ServiceAccount is not allowed to update the object, or no longer exists. For an object that is not ready, the permission to update its status counts. For a deletion, Linger also checks the ServiceAccount in the object's `spec.serviceAccountName`, which some controllers use for their cleanup.",
    'When RBAC shows that the permission is missing, Linger confirms this with a SubjectAccessReview, except in a read-only context.',
  ],
  fix: 'Create the ServiceAccount or grant the permission again. A terminating namespace accepts no new RoleBinding, so use a ClusterRoleBinding there.',
  causes: {
    controllerFault: check,
    liveControllerFault: check,
    controllerError: checkError,
    isGuess: ({ confidence }) => confidence === 'possible',
  },
};

function clusterBindingAdvice({ deletion }: ObjectContext | ControllerContext): string {
  return deletion
    ? '. If the namespace is terminating, it accepts no new RoleBinding, so use a ClusterRoleBinding'
    : '';
}

async function check(context: ControllerContext): Promise<Finding[]> {
  const controller = await controllerOf(context);
  if (controller.state === 'down' || controller.state === 'missing') return [];
  const findings = await checkControllerAccount(context, controller);
  return findings.length > 0 || !context.deletion ? findings : checkAccountInSpec(context);
}

function nameOf({ namespace, name }: ServiceAccount): string {
  return `ServiceAccount ${namespace}/${name}`;
}

/** The controller is running, but its ServiceAccount is gone or is not allowed to write this object. */
async function checkControllerAccount(
  context: ControllerContext,
  controller: Controller,
): Promise<Finding[]> {
  const { facts, ref, deletion } = context;
  const { workload } = controller;
  const type = facts.typeOf(kindKey(ref));
  if (!workload || !type) return [];
  const account = runsAs(workload);
  const runs = { text: `${labelOf(refOf(workload))} runs as ${nameOf(account)}`, object: refOf(workload) };
  if (await isGone(context, account)) {
    const elsewhere = installElsewhereFix('the operator', account.namespace);
    return [
      await goneFinding(context, account, lessSureOf(controller.confidence, 'likely'), runs, elsewhere),
    ];
  }

  const rbac = await readRbac(facts, ref.namespace);
  const grants = await facts.cached(`grants ${nameOf(account)} ${rbac.complete || ref.namespace}`, () =>
    Promise.resolve(grantsTo(rbac, account)),
  );
  const subresource = !deletion && type.subresources.includes('status') ? 'status' : undefined;
  const writing = grants.filter(({ role }) => accessOf(role, type, ref.name)[subresource ?? 'writes']);
  if (writing.some((grant) => appliesIn(grant, ref.namespace))) return [];
  // RBAC is not the only authorizer, so the server is asked too. For an account with no binding at all,
  // one answer is used for all namespaces.
  const scope = writing.length > 0 ? ref.namespace : '';
  const resource = resourceName(type) + (subresource ? `/${subresource}` : '');
  const allowed = await facts.cached(`may ${nameOf(account)} ${resource} ${scope}`, (facts) =>
    facts.mayWrite(account, type, ref.namespace, subresource),
  );
  if (allowed === true || (allowed === undefined && !rbac.complete)) return [];

  const isSure = controller.confidence !== 'possible';
  const role = [...rbac.unbound, ...writing.map((grant) => grant.role)].find(
    (each) => each.kind === 'ClusterRole' && namesForWriting(each, type) && !isRoleForUsers(each),
  );
  const fix: Fix = {
    text: `${isSure ? 'Let' : 'First make sure that this is the controller. If it is, let'} ${nameOf(account)} update and patch ${resource} again${clusterBindingAdvice(context)}`,
  };
  if (role && isSure && deletion) {
    const flags = [
      `--clusterrole=${role.metadata.name}`,
      `--serviceaccount=${account.namespace}:${account.name}`,
    ];
    fix.command = ['kubectl', 'create', 'clusterrolebinding', `${account.name}-finalize`, ...flags];
    fix.text += '. This command grants the role in every namespace, so delete the binding afterwards';
  }
  const denial = allowed === false ? 'The API server does not allow it' : 'None of its roles allows it';
  return [
    cause(context, {
      rule: ID,
      verdict: { words: 'no permission', subject: qualifiedName(account) },
      message: `${nameOf(account)} is not allowed to update ${resource}`,
      confidence: lessSureOf(controller.confidence, allowed === false ? 'confirmed' : 'likely'),
      evidence: [
        runs,
        { text: `${denial} to update or patch ${resource}${ref.namespace && ` in ${ref.namespace}`}` },
        ...controller.evidence,
      ],
      fixes: [fix],
    }),
  ];
}

/**
 * Some controllers do their cleanup as a ServiceAccount that the object names. For others it is only the account
 * of the Pods that they create. Flux skips the cleanup if the account is gone, and fails if it has no permissions.
 */
async function checkAccountInSpec(context: ControllerContext): Promise<Finding[]> {
  const { facts, ref, object } = context;
  const name = textAt(object, 'spec', 'serviceAccountName');
  const group = groupOf(ref.apiVersion);
  if (!name || !ref.namespace || isFromOtherProduct(context)) return [];
  const account = { namespace: ref.namespace, name };
  const isFlux = group.endsWith('.fluxcd.io');
  const isCarvel = /\.(carvel\.dev|k14s\.io)$/.test(group);
  const names = { text: `spec.serviceAccountName names ${nameOf(account)}, which its controller may use` };
  if (await isGone(context, account)) {
    const without = {
      text: `It cannot be created again (${acceptsNothing(ref.namespace)}). Check whether the controller can skip its cleanup, or use another account`,
    };
    return isFlux
      ? []
      : [await goneFinding(context, account, isCarvel ? 'likely' : 'possible', names, without)];
  }
  if (!isFlux && !isCarvel) return [];
  const rbac = await readRbac(facts, ref.namespace);
  if (!rbac.complete || grantsTo(rbac, account).some((grant) => grant.account.namespace !== '*')) return [];
  return [
    cause(context, {
      rule: ID,
      verdict: { words: 'no permission', subject: qualifiedName(account) },
      message: `${nameOf(account)} has no permissions left`,
      confidence: 'likely',
      evidence: [names, { text: 'No RoleBinding or ClusterRoleBinding names it' }],
      fixes: [{ text: `Bind its role again${clusterBindingAdvice(context)}` }],
    }),
  ];
}

async function isGone({ facts }: ControllerContext, { namespace, name }: ServiceAccount): Promise<boolean> {
  return name !== 'default' && (await facts.getMetadata('ServiceAccount', namespace, name)) === null;
}

/** `ifTerminating` is the fix where the namespace accepts no new ServiceAccount. */
async function goneFinding(
  context: ControllerContext,
  account: ServiceAccount,
  confidence: Confidence,
  use: Evidence,
  ifTerminating: Fix,
): Promise<Finding> {
  const createAgain = {
    text: 'Create it again, with its bindings, and restart the Pods that use it',
    command: ['kubectl', 'create', 'serviceaccount', account.name, '-n', account.namespace],
  };
  return cause(context, {
    rule: ID,
    verdict: { words: 'ServiceAccount gone', subject: qualifiedName(account) },
    message: `${nameOf(account)} is gone`,
    confidence,
    evidence: [use, { text: 'The API server has no such ServiceAccount' }],
    fixes: [(await isTerminating(context.facts, account.namespace)) ? ifTerminating : createAgain],
  });
}

/** Finds the missing permission that a Forbidden error names. */
function checkError(context: ObjectContext | ControllerContext, error: string, source: Evidence): Finding[] {
  const [, user, verb, resource] =
    /User \\?"([^"\\]+)\\?" cannot (\w+) resource \\?"([^"\\]+)/.exec(error) ?? [];
  if (!user || !verb || !resource) return [];
  const who = user.replace(/^system:serviceaccount:([^:]+):/, 'ServiceAccount $1/');
  return [
    cause(context, {
      rule: ID,
      verdict: { words: 'no permission', subject: `${verb} ${resource}` },
      message: `${who} is not allowed to ${verb} ${resource}`,
      confidence: 'confirmed',
      evidence: [source],
      fixes: [{ text: `Grant that permission again${clusterBindingAdvice(context)}` }],
    }),
  ];
}
