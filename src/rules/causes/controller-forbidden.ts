import type { Evidence, Finding, Fix } from '../../model/findings.ts';
import { textAt } from '../../model/json.ts';
import { groupOf, isCustomGroup, kindKey, labelOf, refOf, resourceName } from '../../model/objects.ts';
import type { Account, FinalizerContext } from '../cause-context.ts';
import { controllerOf } from '../controller/identify.ts';
import { accessOf, appliesIn, grantsTo, isForPeople, readRbac } from '../controller/rbac.ts';
import { runsAs } from '../controller/workloads.ts';
import { cause } from '../shared/finding-parts.ts';

const FROM_OUTSIDE = 'A terminating namespace takes no new objects, so use a ClusterRoleBinding there';

export async function controllerForbidden(hold: FinalizerContext): Promise<Finding[]> {
  return [...(await ownAccount(hold)), ...(await borrowedAccount(hold))];
}

function nameOf({ namespace, name }: Account): string {
  return `ServiceAccount ${namespace}/${name}`;
}

/** The controller runs, but as an account that may no longer write this object. */
async function ownAccount(hold: FinalizerContext): Promise<Finding[]> {
  const { facts, ref } = hold;
  const controller = await controllerOf(hold);
  const workload = controller.state === 'running' ? controller.workload : controller.suspect;
  const type = facts.typeOf(kindKey(ref));
  if (!workload || !type) return [];
  const account = runsAs(workload);
  const runs = { text: `${labelOf(refOf(workload))} runs as ${nameOf(account)}`, object: refOf(workload) };
  if (!controller.suspect && (await isGone(hold, account))) return [gone(hold, account, runs)];

  const rbac = await readRbac(facts, ref.namespace);
  const writing = await facts.cached(
    `writing ${nameOf(account)} ${kindKey(ref)} ${rbac.complete || ref.namespace}`,
    () => Promise.resolve(grantsTo(rbac, account).filter(({ role }) => accessOf(role, type).writes)),
  );
  if (writing.some((grant) => appliesIn(grant, ref.namespace))) return [];
  // RBAC is not the only authorizer, so the server has the last word. One answer stands for an account with no binding at all.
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
      !isForPeople(each),
  );
  const fix: Fix = { text: `Let ${nameOf(account)} update and patch ${resource} again. ${FROM_OUTSIDE}` };
  if (role && !controller.suspect) {
    const flags = [
      `--clusterrole=${role.metadata.name}`,
      `--serviceaccount=${account.namespace}:${account.name}`,
    ];
    fix.command = ['kubectl', 'create', 'clusterrolebinding', `${account.name}-finalize`, ...flags];
    fix.text += '. This one grants the role in every namespace: delete it afterwards';
  }
  const denial = allowed === false ? 'The API server denies it' : 'No role that is bound to it allows';
  return [
    cause(hold, {
      rule: 'controller-forbidden',
      message: `${nameOf(account)} may not update ${resource}`,
      confidence: controller.suspect ? 'possible' : allowed === false ? 'confirmed' : 'likely',
      evidence: [
        runs,
        { text: `${denial} update and patch of ${resource}${ref.namespace && ` in ${ref.namespace}`}` },
        ...(controller.suspect
          ? [{ text: 'It has other rights on this kind, but may only be an observer' }]
          : controller.evidence),
      ],
      fixes: [fix],
    }),
  ];
}

/** Flux, kapp-controller and their like clean up as an account that the object names. */
async function borrowedAccount(hold: FinalizerContext): Promise<Finding[]> {
  const { facts, ref, object } = hold;
  const name = textAt(object, 'spec', 'serviceAccountName');
  if (!name || !ref.namespace || !isCustomGroup(groupOf(ref.apiVersion))) return [];
  const account = { namespace: ref.namespace, name };
  const names = { text: `spec.serviceAccountName names ${nameOf(account)}, which its controller may act as` };
  if (await isGone(hold, account)) return [gone(hold, account, names)];
  if (!/fluxcd\.io$|carvel\.dev$|k14s\.io$/.test(groupOf(ref.apiVersion))) return [];
  const rbac = await readRbac(facts, ref.namespace);
  if (!rbac.complete || grantsTo(rbac, account).some((grant) => grant.account.namespace !== '*')) return [];
  return [
    cause(hold, {
      rule: 'controller-forbidden',
      message: `${nameOf(account)} has no rights left`,
      confidence: 'likely',
      evidence: [names, { text: 'No RoleBinding or ClusterRoleBinding names it' }],
      fixes: [{ text: `Bind its role again. ${FROM_OUTSIDE}` }],
    }),
  ];
}

async function isGone({ facts }: FinalizerContext, { namespace, name }: Account): Promise<boolean> {
  return name !== 'default' && (await facts.getMetadata('ServiceAccount', namespace, name)) === null;
}

function gone(hold: FinalizerContext, account: Account, use: Evidence): Finding {
  return cause(hold, {
    rule: 'controller-forbidden',
    message: `${nameOf(account)} is gone`,
    confidence: 'likely',
    evidence: [use, { text: 'The API server has no such ServiceAccount' }],
    fixes: [
      {
        text: 'Create it again, with its bindings, and restart what runs as it. If its namespace is terminating, use an account elsewhere',
        command: ['kubectl', 'create', 'serviceaccount', account.name, '-n', account.namespace],
      },
    ],
  });
}
