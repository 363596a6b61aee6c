// Decides for each report about an object whose it is, and whether it is about the deletion.
import type { Evidence } from '../../model/findings.ts';
import { lookupFinalizer } from '../catalog.ts';
import type { FinalizerContext } from '../cause-context.ts';
import { lastWriteToObject } from './activity.ts';
import { controllerOf, isBuiltInFinalizer } from './identify.ts';
import { logOf, quoteLog, type LogMatch } from './logs.ts';
import { containsName, distinctiveWords } from './names.ts';
import { FIT, fitOf } from './reporters.ts';
import { reportsOf, type Report } from './reports.ts';
import { saysConflict, saysDeletion, saysOngoing, saysWait } from './wording.ts';

export interface Signal extends Report {
  /**
   * - `finalizer`: from this finalizer's controller, and about no other finalizer.
   * - `controller`: from this finalizer's controller, which has other finalizers on the object.
   * - `unknown`: it may be from this finalizer's controller.
   * - `other`: from another component, or about another finalizer.
   */
  from: 'finalizer' | 'controller' | 'unknown' | 'other';
  /** It was raised since the deletion, or says that it is about the deletion. */
  current: boolean;
}

const MAX_QUOTES = 3;
const found = new WeakMap<FinalizerContext, Promise<Signal[]>>();

/** The result is computed once for all the rules that ask. */
export function signalsOf(context: FinalizerContext): Promise<Signal[]> {
  const signals = found.get(context) ?? readSignals(context);
  found.set(context, signals);
  return signals;
}

export function isOwn({ from }: Signal): boolean {
  return from === 'finalizer' || from === 'controller';
}

/** For a finding that none of the signals explains: the controller's last words, then the errors of others. */
export function quoteSignals(signals: Signal[]): Evidence[] {
  const current = signals.filter((signal) => signal.current);
  const others = current.filter((signal) => !isOwn(signal) && signal.meaning !== 'other');
  return [
    ...current
      .filter(isOwn)
      .slice(0, MAX_QUOTES)
      .map(({ evidence }) => evidence),
    ...others.slice(0, MAX_QUOTES).map(({ from, evidence, reporter: { component, managers } }) => {
      const name = component || managers[0];
      const doubt =
        from === 'other' ? 'Probably not about this finalizer' : 'May not be about this finalizer';
      return { text: `${doubt}${name ? `, from "${name}"` : ''}: ${evidence.text}` };
    }),
  ];
}

async function readSignals(context: FinalizerContext): Promise<Signal[]> {
  const { facts, object, ref, finalizer, deletion } = context;
  const [reports, controller] = await Promise.all([reportsOf(context), controllerOf(context)]);
  const rivals = [...new Set(object.metadata.finalizers)]
    .filter((name) => name !== finalizer)
    .map((name) => ({
      ...context,
      finalizer: name,
      catalogEntry: lookupFinalizer(name, ref.kind, facts.settings.finalizerCatalog),
    }))
    .filter((rival) => !isBuiltInFinalizer(rival));
  const rewritten = lastWriteToObject(context) !== undefined;

  const signals = reports.map((report): Signal => {
    const { reason, message, time, reporter } = report;
    const fit = fitOf(context, reporter, controller.workload);
    // The workload is known only for this finalizer, so the comparison leaves it out.
    const lead = (rival: FinalizerContext): number => fitOf(rival, reporter) - fitOf(context, reporter);
    const able = rivals.filter((rival) => fitOf(rival, reporter) >= Math.min(fit, FIT.kind));
    const isOutranked = able.some((rival) => lead(rival) > 0 && fitOf(rival, reporter) >= fit);
    // A condition keeps its time while only its reason and its message change.
    const current =
      (time === undefined ? rewritten : time >= deletion.requested) ||
      saysOngoing(reason) ||
      (saysDeletion(`${reason} ${message}`) && (rewritten || saysDeletion(reason)));
    return { ...report, current, from: isOutranked ? 'other' : originOf(context, able, report, fit) };
  });
  const match = await logOf(context, controller);
  if (!match) return signals;
  const logged = logReport(match);
  return [...signals, { ...logged, current: true, from: originOf(context, rivals, logged, FIT.name) }];
}

/** `rivals` are the other finalizers whose controller fits the reporter as well. */
function originOf(
  context: FinalizerContext,
  rivals: FinalizerContext[],
  report: Report,
  fit: number,
): Signal['from'] {
  const text = `${report.reason} ${report.message}`;
  if (fit === FIT.other)
    return saysDeletion(report.reason) && !isBuiltInFinalizer(context) ? 'unknown' : 'other';
  const isNamed = ({ finalizer }: FinalizerContext): boolean =>
    text.split(/[^\w./-]+|\.(?: |$)/).includes(finalizer);
  if (isNamed(context)) return 'finalizer';
  if (rivals.some(isNamed)) return 'other';
  if (fit === FIT.unknown) {
    // A failure leads to an offer to remove the finalizer, so its Event must at least name a component.
    const counts = report.meaning === 'failure' ? report.reporter.component : report.source === 'event';
    return counts && saysDeletion(report.reason) && rivals.length === 0 ? 'controller' : 'unknown';
  }
  if (rivals.length === 0) return 'finalizer';
  // Of `acme.io/dns` and `acme.io/bucket`, an error about a bucket belongs to the second.
  const isMentioned = ({ finalizer }: FinalizerContext): boolean =>
    distinctiveWords(finalizer.split('/')[1] ?? '').some((word) => containsName(text, word));
  return report.source !== 'log' && !isMentioned(context) && rivals.some(isMentioned)
    ? 'other'
    : 'controller';
}

function logReport({ pod, line, error }: LogMatch): Report {
  const { text, time } = error ?? line;
  const failure = saysConflict(text) ? 'conflict' : 'failure';
  return {
    source: 'log',
    meaning: error ? failure : saysWait(text) ? 'ongoing' : 'other',
    reason: error ? 'error in its log' : '',
    message: text,
    time,
    count: error?.count ?? 1,
    evidence: quoteLog(pod, error ?? line),
    reporter: { managers: [] },
  };
}
