import type { Evidence, Finding, Fix } from '../../model/findings.ts';
import { textAt } from '../../model/json.ts';
import { groupOf, isCustomGroup, kindKey, labelOf, refOf, resourceName } from '../../model/objects.ts';
import { accessOf, appliesIn, grantsTo, isRoleForUsers, type ServiceAccount } from '../../model/rbac.ts';
import type { FinalizerContext, RefContext } from '../cause-context.ts';
import { controllerOf } from '../controller/identify.ts';
import { readRbac } from '../controller/rbac.ts';
import { runsAs } from '../controller/workloads.ts';
import type { Rule } from '../rule.ts';
import { cause } from '../shared/finding-parts.ts';

const ID = 'controller-forbidden';

export const controllerForbidden: Rule = {
  id: ID,
  group: 'controller',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'The controller lacks a permission, or its ServiceAccount is gone.',
  explanation: [
    "The controller's ServiceAccount is not allowed to update the object, or no longer exists. Linger also checks the ServiceAccount in the object's `spec.serviceAccountName`, which some controllers use for their cleanup.",
    'When RBAC shows that the permission is missing, Linger confirms this with a SubjectAccessReview, except in a read-only context.',
  ],
  fix: 'Create the ServiceAccount or grant the permission again. A terminating namespace accepts no new RoleBinding, so use a ClusterRoleBinding there.',
  causes: { controllerFault: check, controllerError: checkError },
};

const USE_CLUSTER_BINDING =
  'If the namespace is terminating, it accepts no new RoleBinding, so use a ClusterRoleBinding';

async function check(context: FinalizerContext): Promise<Finding[]> {
  return [...(await checkControllerAccount(context)), ...(await checkAccountInSpec(context))];
}

function nameOf({ namespace, name }: ServiceAccount): string {
  return `ServiceAccount ${namespace}/${name}`;
}

/** The controller is running, but its ServiceAccount is gone or is not allowed to write this object. */
async function checkControllerAccount(context: FinalizerContext): Promise<Finding[]> {
  const { facts, ref } = context;
  const controller = await controllerOf(context);
  const workload = controller.state === 'running' ? controller.workload : controller.readOnlyCandidate;
  const type = facts.typeOf(kindKey(ref));
  if (!workload || !type) return [];
  const account = runsAs(workload);
  const runs = { text: `${labelOf(refOf(workload))} runs as ${nameOf(account)}`, object: refOf(workload) };
  if (!controller.readOnlyCandidate && (await isGone(context, account)))
    return [goneFinding(context, account, runs)];

  const rbac = await readRbac(facts, ref.namespace);
  const writing = await facts.cached(
    `writing ${nameOf(account)} ${kindKey(ref)} ${rbac.complete || ref.namespace}`,
    () => Promise.resolve(grantsTo(rbac, account).filter(({ role }) => accessOf(role, type).writes)),
  );
  if (writing.some((grant) => appliesIn(grant, ref.namespace))) return [];
  // RBAC is not the only authorizer, so the server is asked too. For an account with no binding at all,
  // one answer is used for all namespaces.
  const scope = writing.length > 0 ? ref.namespace : '';
  const allowed = await facts.cached(`may ${nameOf(account)} ${kindKey(ref)} ${scope}`, (facts) =>
    facts.mayWrite(account, type, ref.namespace),
  );
  if (allowed === true || (allowed === undefined && !rbac.complete)) return [];

  const resource = resourceName(type);
  const role = [...rbac.unbound, ...writing.map((grant) => grant.role)].find(
    (each) =>
      each.kind === 'ClusterRole' &&
      accessOf(each, type).named &&
      accessOf(each, type).writes &&
      !isRoleForUsers(each),
  );
  const fix: Fix = {
    text: `Let ${nameOf(account)} update and patch ${resource} again. ${USE_CLUSTER_BINDING}`,
  };
  if (role && !controller.readOnlyCandidate) {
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
      message: `${nameOf(account)} is not allowed to update ${resource}`,
      confidence: controller.readOnlyCandidate ? 'possible' : allowed === false ? 'confirmed' : 'likely',
      evidence: [
        runs,
        { text: `${denial} to update or patch ${resource}${ref.namespace && ` in ${ref.namespace}`}` },
        ...(controller.readOnlyCandidate
          ? [
              {
                text: 'It has other permissions for this kind, but it may be a workload that only reads the kind',
              },
            ]
          : controller.evidence),
      ],
      fixes: [fix],
    }),
  ];
}

/** Some controllers, such as Flux and kapp-controller, do their cleanup as a ServiceAccount that the object names. */
async function checkAccountInSpec(context: FinalizerContext): Promise<Finding[]> {
  const { facts, ref, object } = context;
  const name = textAt(object, 'spec', 'serviceAccountName');
  if (!name || !ref.namespace || !isCustomGroup(groupOf(ref.apiVersion))) return [];
  const account = { namespace: ref.namespace, name };
  const names = { text: `spec.serviceAccountName names ${nameOf(account)}, which its controller may use` };
  if (await isGone(context, account)) return [goneFinding(context, account, names)];
  if (!/fluxcd\.io$|carvel\.dev$|k14s\.io$/.test(groupOf(ref.apiVersion))) return [];
  const rbac = await readRbac(facts, ref.namespace);
  if (!rbac.complete || grantsTo(rbac, account).some((grant) => grant.account.namespace !== '*')) return [];
  return [
    cause(context, {
      rule: ID,
      message: `${nameOf(account)} has no permissions left`,
      confidence: 'likely',
      evidence: [names, { text: 'No RoleBinding or ClusterRoleBinding names it' }],
      fixes: [{ text: `Bind its role again. ${USE_CLUSTER_BINDING}` }],
    }),
  ];
}

async function isGone({ facts }: FinalizerContext, { namespace, name }: ServiceAccount): Promise<boolean> {
  return name !== 'default' && (await facts.getMetadata('ServiceAccount', namespace, name)) === null;
}

function goneFinding(context: FinalizerContext, account: ServiceAccount, use: Evidence): Finding {
  return cause(context, {
    rule: ID,
    message: `${nameOf(account)} is gone`,
    confidence: 'likely',
    evidence: [use, { text: 'The API server has no such ServiceAccount' }],
    fixes: [
      {
        text: 'Create it again, with its bindings, and restart the Pods that use it. If its namespace is terminating, use a ServiceAccount in another namespace',
        command: ['kubectl', 'create', 'serviceaccount', account.name, '-n', account.namespace],
      },
    ],
  });
}

/** Finds the missing permission that a Forbidden error names. */
function checkError(context: RefContext, error: string, source: Evidence): Finding[] {
  const [, user, verb, resource] =
    /User \\?"([^"\\]+)\\?" cannot (\w+) resource \\?"([^"\\]+)/.exec(error) ?? [];
  if (!user || !verb || !resource) return [];
  const who = user.replace(/^system:serviceaccount:([^:]+):/, 'ServiceAccount $1/');
  return [
    cause(context, {
      rule: ID,
      message: `${who} is not allowed to ${verb} ${resource}`,
      confidence: 'confirmed',
      evidence: [source],
      fixes: [{ text: `Grant that permission again. ${USE_CLUSTER_BINDING}` }],
    }),
  ];
}
