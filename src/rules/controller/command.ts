// Whether the controller is the command of `linger run`. Its Deployment is then often scaled to 0, or was never installed.
import type { Confidence } from '../../model/findings.ts';
import { lookupFinalizer } from '../catalog.ts';
import type { ControllerContext, RunFacts } from '../cause-context.ts';
import type { Controller } from './controller.ts';
import { isFromOtherProduct } from './managers.ts';

export interface Command {
  controller: Controller;
  /** Its writes settle it. Otherwise a workload that is running is the better answer. */
  hasWritten: boolean;
}

export async function commandAsController(context: ControllerContext): Promise<Command | undefined> {
  const run = await context.facts.run(context.ref);
  return (
    run &&
    (context.finalizer === undefined ? ofKind(context, run) : ofFinalizer(context, context.finalizer, run))
  );
}

function ofFinalizer(context: ControllerContext, finalizer: string, run: RunFacts): Command | undefined {
  const { facts, ref, object } = context;
  if ([run, ...run.faults].some(({ finalizers }) => finalizers.includes(finalizer)))
    return command('likely', true, `The command of linger run writes the finalizer ${finalizer}`);
  // It has finalizers of its own, and this is not one of them.
  if (run.finalizers.length > 0) return undefined;

  // The finalizer is from before the run.
  const isOwnProduct = !isFromOtherProduct(context);
  const hasRival = object.metadata.finalizers?.some(
    (other) =>
      other !== finalizer &&
      !(isOwnProduct && isFromOtherProduct({ object, finalizer: other })) &&
      !lookupFinalizer(other, ref.kind, facts.settings.finalizerCatalog)?.controller?.builtIn,
  );
  if (isOwnProduct) return hasRival ? asLead(ofKind(context, run)) : ofKind(context, run);
  // Another product's finalizer does not belong to the kind's own controller, which writes the status.
  const last = run.lines.at(-1);
  const mayOwnIt = !hasRival && !run.writesStatus && last?.isSubject && last.isError;
  return mayOwnIt ? asLead(byOutput(context, run)) : undefined;
}

function asLead(found: Command | undefined): Command | undefined {
  return found && { hasWritten: false, controller: { ...found.controller, confidence: 'possible' } };
}

function ofKind(context: ControllerContext, run: RunFacts): Command | undefined {
  const { object, ref } = context;
  const hasOwnFinalizer = run.finalizers.some((finalizer) => !isFromOtherProduct({ object, finalizer }));
  return run.writesStatus || hasOwnFinalizer
    ? command(
        'likely',
        true,
        `The command of linger run writes the ${run.writesStatus ? 'status' : 'finalizers'} of the kind ${ref.kind}`,
      )
    : byOutput(context, run);
}

function byOutput({ object }: ControllerContext, { lines }: RunFacts): Command | undefined {
  if (lines.some(({ isSubject }) => isSubject))
    return command('likely', false, 'The command of linger run logs that it reconciles this object');
  // An operator also names the children that it waits for, and those have controllers of their own.
  return lines.some(({ isError }) => isError) && !object.metadata.ownerReferences?.length
    ? command(
        'possible',
        false,
        'The command of linger run names this object in an error, and may be its controller',
      )
    : undefined;
}

function command(confidence: Confidence, hasWritten: boolean, text: string): Command {
  return { hasWritten, controller: { state: 'running', confidence, isCommand: true, evidence: [{ text }] } };
}
