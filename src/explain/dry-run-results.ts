// What the API server answered to dry runs of a finalizer's removal, and for how long each answer holds.
import { ApiError } from '../kube/api.ts';
import type { Cluster } from '../kube/cluster.ts';
import { everyFinding } from '../model/causes.ts';
import { messageOf } from '../model/errors.ts';
import type { Finding } from '../model/findings.ts';
import { listAt, textAt } from '../model/json.ts';
import type { KubeObject } from '../model/objects.ts';
import type { Refusal } from '../rules/cause-context.ts';
import { dependencyKey } from './trace.ts';

/** Rejects with the server's error if something would block the removal. `writes/` provides it. */
export type DryRunRemoval = (
  cluster: Cluster,
  object: KubeObject,
  finalizer: string,
  signal: AbortSignal,
) => Promise<void>;

export type DryRunResult =
  | { type: 'passed'; validUntil: number }
  | { type: 'refused'; refusal: Refusal }
  | { type: 'unknown'; reason: string };

/** What goes unchecked without a dry run. */
export const ADMISSION = 'Admission webhooks, policies and schemas';

/** A webhook gets 10 s unless it asks for more, and the server then names it. */
const TIMEOUT_MS = 15_000;
const MAX_DRY_RUNS = 20;
/** A webhook's server can go down at any time, and no watch shows that. */
const PASS_VALID_MINUTES = 5;
const REFUSAL_RULES = ['admission-blocks', 'schema-rejects-update', 'conversion-webhook-down'];
const ADMISSION_CONFIGURATION = [
  'ValidatingWebhookConfiguration',
  'MutatingWebhookConfiguration',
  'ValidatingAdmissionPolicy',
  'ValidatingAdmissionPolicyBinding',
].map((kind) => dependencyKey(`${kind}.admissionregistration.k8s.io`));

interface StoredResult {
  result: DryRunResult;
  /** The parts of the object that admission looks at, as they were. */
  fingerprint: string;
  /** A change to one of these makes the result void. */
  dependencies: string[];
  /** The refusal was traced to a workload that is down. */
  outage: boolean;
}

function fingerprintOf({ metadata }: KubeObject): string {
  return JSON.stringify([metadata.generation, metadata.labels, metadata.annotations]);
}

export class DryRunResults {
  /** By UID and finalizer. */
  private readonly stored = new Map<string, StoredResult>();

  /** The last result for this finalizer, unless the object has changed since. It sends no request. */
  recall(object: KubeObject, finalizer: string): DryRunResult | undefined {
    const { result, fingerprint } = this.stored.get(`${object.metadata.uid} ${finalizer}`) ?? {};
    if (fingerprint !== fingerprintOf(object)) return undefined;
    if (result?.type !== 'passed' || Date.now() < result.validUntil) return result;
    const reason = `A dry run of the removal passed more than ${PASS_VALID_MINUTES} minutes ago. Ask why again to repeat it.`;
    return { type: 'unknown', reason };
  }

  /** A function that makes a limited number of dry runs, and stores each result. */
  runner(
    dryRunRemoval: DryRunRemoval,
    cluster: Cluster,
    signal?: AbortSignal,
  ): (object: KubeObject, finalizer: string) => Promise<DryRunResult> {
    let made = 0;
    return async (object, finalizer) => {
      if (++made > MAX_DRY_RUNS)
        return { type: 'unknown', reason: `Only the first ${MAX_DRY_RUNS} finalizers got a dry run.` };
      const timeout = AbortSignal.timeout(TIMEOUT_MS);
      const either = AbortSignal.any(signal ? [signal, timeout] : [timeout]);
      const result = await dryRunRemoval(cluster, object, finalizer, either).then(
        passedNow,
        (error: unknown) => resultOfError(error, timeout.aborted),
      );
      const keepsRefusal = result.type === 'unknown' && this.recall(object, finalizer)?.type === 'refused';
      if (!signal?.aborted && !keepsRefusal)
        this.stored.set(`${object.metadata.uid} ${finalizer}`, {
          result,
          fingerprint: fingerprintOf(object),
          dependencies: result.type === 'refused' ? [] : ADMISSION_CONFIGURATION,
          outage: false,
        });
      return result;
    };
  }

  /**
   * Notes which objects each refusal depends on. A refusal whose workload is back is dropped:
   * then the result is true, and these findings are out of date.
   */
  review(findings: Finding[]): boolean {
    let dropped = false;
    for (const { rule, object, finalizer = '', evidence, causes } of everyFinding(findings)) {
      const key = `${object?.uid ?? ''} ${finalizer}`;
      const stored = REFUSAL_RULES.includes(rule) ? this.stored.get(key) : undefined;
      if (stored?.result.type !== 'refused') continue;
      if (stored.outage && !causes) dropped = this.stored.delete(key);
      stored.outage = causes !== undefined;
      stored.dependencies = evidence.flatMap((each) => each.object?.uid ?? []);
    }
    return dropped;
  }

  /** Drops the results whose dependencies changed or whose object is gone, and returns the UIDs of those objects. */
  invalidate(changed: ReadonlySet<string>, exists: (uid: string) => boolean): string[] {
    return [...this.stored].flatMap(([key, { dependencies }]) => {
      const uid = key.slice(0, key.indexOf(' '));
      if (exists(uid) && !dependencies.some((each) => changed.has(each))) return [];
      this.stored.delete(key);
      return uid;
    });
  }

  dependencies(): string[] {
    return [...this.stored.values()].flatMap(({ dependencies }) => dependencies);
  }
}

export function passedNow(): DryRunResult {
  return { type: 'passed', validUntil: Date.now() + PASS_VALID_MINUTES * 60_000 };
}

function resultOfError(error: unknown, timedOut: boolean): DryRunResult {
  const refusal = refusalIn(error);
  if (refusal) return { type: 'refused', refusal };
  const reason = timedOut
    ? `The last dry run got no answer in ${TIMEOUT_MS / 1000} s, so a webhook may be hanging.`
    : `The last dry run could not be made. ${messageOf(error)}`;
  return { type: 'unknown', reason: `${reason} Ask why again to repeat it.` };
}

/** Undefined for a failure that says nothing about the object, such as the user's own lack of rights. */
function refusalIn(error: unknown): Refusal | undefined {
  if (!(error instanceof ApiError)) return undefined;
  const { status, body } = error;
  const message = textAt(body, 'message') ?? error.message;
  const admission = /webhook|AdmissionPolicy/.test(message) && !message.includes('does not support dry run');
  const namespaceGone = status === 404 && textAt(body, 'details', 'kind') === 'namespaces';
  const denied = status === 422 || (status === 403 && !/cannot \w+ resource/.test(message));
  if (!admission && !namespaceGone && !denied) return undefined;
  const fields = listAt(body, 'details', 'causes').flatMap((cause) => textAt(cause, 'field') ?? []);
  return { status, message, fields };
}
