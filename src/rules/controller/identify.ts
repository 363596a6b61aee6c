// Decides which controller handles a finalizer or a live object, and whether it is running. The controller rules report the result.
import { numberAt } from '../../model/json.ts';
import { kindKey, labelOf, refOf, timeOf } from '../../model/objects.ts';
import { KIND, type ClusterFacts, type ControllerContext } from '../cause-context.ts';
import { hasWaited } from '../shared/deadlines.ts';
import { timestamp } from '../shared/finding-parts.ts';
import { isRecent, lastWriteToAnyObject, lastWriteToObject, latestWrite, type Write } from './activity.ts';
import { searchFor, startSearchReads } from './candidates.ts';
import { chooseController } from './choose.ts';
import { commandAsController } from './command.ts';
import { isIdentified, UNKNOWN_CONTROLLER, type Controller } from './controller.ts';
import { describeLease, isRenewed } from './leases.ts';
import { canReadLogs, quoteLog, searchLogs } from './logs.ts';
import { queryFor } from './query.ts';
import { readRbac } from './rbac.ts';
import { saysDeletion } from './wording.ts';

export function isBuiltInFinalizer(context: ControllerContext): boolean {
  return context.catalogEntry?.controller?.builtIn ?? false;
}

const identified = new WeakMap<ControllerContext, Promise<Controller>>();

/** The result is computed once for all the rules that ask. */
export function controllerOf(context: ControllerContext): Promise<Controller> {
  const controller = identified.get(context) ?? identify(context);
  identified.set(context, controller);
  return controller;
}

async function identify(context: ControllerContext): Promise<Controller> {
  const { facts, ref } = context;
  if (isBuiltInFinalizer(context))
    return ref.kind === 'CustomResourceDefinition' ? UNKNOWN_CONTROLLER : controlPlane(facts);

  const command = await commandAsController(context);
  if (command?.hasWritten) return command.controller;
  const [found, otherWrite] = await Promise.all([
    search(context),
    lastWriteToAnyObject(context),
    startSearchReads(facts, kindKey(ref)),
  ]);
  // The command may only watch a kind whose controller runs in the cluster.
  if (command && !(found.state === 'running' && isIdentified(found))) return command.controller;
  return withWrite(
    context,
    context.foreseen ? found : await withLog(context, found),
    latestWrite([lastWriteToObject(context), otherWrite]),
  );
}

async function search(context: ControllerContext): Promise<Controller> {
  const rbac = await readRbac(context.facts, context.ref.namespace);
  const query = await queryFor(context, rbac);
  return context.facts.cached(`controller ${JSON.stringify(query)}`, async (facts) =>
    chooseController(facts, await searchFor(facts, query, rbac)),
  );
}

/** Among candidates that fit, the controller is the only one whose log names the object. */
async function withLog(context: ControllerContext, found: Controller): Promise<Controller> {
  const { finalizer } = context;
  const candidates = found.logsToSearch ?? [];
  const [match, ...others] = await searchLogs(
    context,
    candidates.map(({ workload }) => workload),
  );
  if (!match || others.length > 0) return found;
  const { workload, pod, line, lines } = match;
  const object = refOf(workload);
  const evidence = [
    { text: `${labelOf(object)} may write this object, and its log names it`, object },
    quoteLog(pod, line),
  ];
  const rivals = candidates.filter((each) => each.workload !== workload);
  const areRivalsSilent = (
    await Promise.all(rivals.map((each) => canReadLogs(context, each.workload)))
  ).every(Boolean);
  // A helper of the product logs about the object too, but not about its deletion.
  const fits =
    !candidates.some((each) => each.workload === workload && each.doubted) ||
    (finalizer !== undefined && lines.some(({ text }) => saysDeletion(text)));
  // With several finalizers, the line may be about another one.
  const isUnambiguous = finalizer === undefined || context.object.metadata.finalizers?.length === 1;
  const isSettled =
    (finalizer !== undefined && lines.some(({ text }) => text.includes(finalizer))) ||
    (isUnambiguous && areRivalsSilent && fits);
  return isSettled
    ? { state: 'running', confidence: 'likely', workload, evidence }
    : { ...found, evidence: [...found.evidence, ...evidence] };
}

/** A write shows that the controller ran then, wherever that was. */
function withWrite(context: ControllerContext, found: Controller, write: Write | undefined): Controller {
  if (!write || found.state === 'running') return found;
  const { facts } = context;
  const deletion = context.foreseen ? undefined : context.deletion;
  const wrote = {
    text: `Field manager "${write.manager}" wrote at ${timestamp(write.time)}${deletion ? ', after the deletion' : ''}`,
  };
  const noted = { ...found, evidence: [...found.evidence, wrote] };
  // A write long after the workload was scaled to 0 comes from another process, such as one on a developer's machine.
  const { workload, outage } = found;
  const changes = (workload?.metadata.managedFields ?? []).map(({ time }) => timeOf(time) ?? 0);
  const elsewhere =
    numberAt(workload, 'spec', 'replicas') === 0 && write.time > Math.max(0, ...changes) + 60_000;
  // A write since a deletion answers it. The last write to a live object may be from just before the controller stopped.
  const isSignOfLife = deletion ? isRecent(facts, write.time) : !hasWaited(facts, write.time);
  if (!isSignOfLife) return elsewhere && changes.length > 0 ? { ...noted, confidence: 'possible' } : noted;
  const isUnsure = found.confidence === 'possible';
  if (elsewhere || (isUnsure && deletion))
    return { state: 'running', confidence: 'likely', evidence: [wrote, ...(outage?.evidence ?? [])] };
  if (isUnsure && found.state === 'missing')
    return { state: 'running', confidence: 'possible', evidence: [wrote] };
  return found.state === 'missing' ? { ...noted, confidence: 'possible' } : noted;
}

/** The state of kube-controller-manager, as its Lease shows it. */
export async function controlPlane(facts: ClusterFacts): Promise<Controller> {
  const lease = await facts.get(KIND.lease, 'kube-system', 'kube-controller-manager');
  const renewed = lease ? isRenewed(facts, lease) : undefined;
  if (!lease || renewed === undefined) return UNKNOWN_CONTROLLER;
  const evidence = [describeLease(facts, lease)];
  if (renewed) return { state: 'running', confidence: 'confirmed', evidence };
  const fixes = [{ text: 'Restart kube-controller-manager, or ask whoever runs the control plane' }];
  const message = 'kube-controller-manager no longer renews its Lease';
  return {
    state: 'down',
    confidence: 'likely',
    evidence: [],
    outage: {
      verdict: { words: 'Lease has expired', subject: lease.metadata.name },
      message,
      confidence: 'likely',
      evidence,
      fixes,
    },
  };
}
