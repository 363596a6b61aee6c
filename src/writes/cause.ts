// Why the object of a write is stuck, and the better fix, for the confirmation.
import { passedNow } from '../explain/dry-run-results.ts';
import { explainObject } from '../explain/explain-object.ts';
import { ExplainPass } from '../explain/pass.ts';
import { scopeOfCluster } from '../explain/scope.ts';
import { rootCauses } from '../model/causes.ts';
import { messageOf } from '../model/errors.ts';
import type { Finding } from '../model/findings.ts';
import { isForcing } from '../model/fixes.ts';
import { labelOf, type KubeObject } from '../model/objects.ts';
import type { WritePlan, WriteRequest } from '../model/writes.ts';
import { findRule } from '../rules/list.ts';
import type { WriteDestination } from './destination.ts';

/** Call it after the write's dry run has passed, which shows that the API server does not refuse this removal. */
export async function causeOf(
  destination: WriteDestination,
  request: WriteRequest,
  object: KubeObject,
  signal?: AbortSignal,
): Promise<WritePlan['cause']> {
  if (!object.metadata.deletionTimestamp || request.action === 'restore-value') return undefined;
  const { cluster, settings } = destination;
  const { uid } = object.metadata;
  const hasPassed = (other: string | undefined, finalizer: string | undefined): boolean =>
    other === uid && request.action === 'remove-finalizer' && finalizer === request.finalizer;
  const known = destination
    .knownCauses?.(uid)
    .filter(
      (cause) => findRule(cause.rule)?.group !== 'api' || !hasPassed(cause.object?.uid, cause.finalizer),
    );
  if (known) return describeCause(known, request);
  const pass = new ExplainPass(scopeOfCluster(cluster, settings, signal), {
    dryRun: async ({ metadata }, finalizer) => (hasPassed(metadata.uid, finalizer) ? passedNow() : undefined),
  });
  return explainObject(pass, object).then(
    ({ findings }) => describeCause(findings, request),
    (error: unknown) => ({ message: `Linger could not find out. ${messageOf(error)}` }),
  );
}

/** The root cause behind the request's finalizer, or else behind its object, with the first fix that forces nothing. */
export function describeCause(findings: readonly Finding[], request: WriteRequest): WritePlan['cause'] {
  const finalizer = 'finalizer' in request ? request.finalizer : undefined;
  const [root] = rootCauses(
    findings.filter((finding) => finalizer === undefined || (finding.finalizer ?? finalizer) === finalizer),
  );
  if (!root) return undefined;
  const withoutPeriod = (text: string): string => text.replace(/\.$/, '');
  const other = root.object && root.object.uid !== request.object.uid ? labelOf(root.object) : '';
  const about = root.message.includes(other) ? '' : `${other}: `;
  const fix = root.fixes?.find((candidate) => !isForcing(candidate) && !candidate.logs);
  return {
    message: `${about}${withoutPeriod(root.message)} (${root.confidence}).`,
    saferFix: fix && `${withoutPeriod(fix.text)}.`,
    saferCommand: fix?.command,
  };
}
