// Dry runs of a removal, and the memory of what they found.
import { ApiError } from '../kube/api.ts';
import type { Cluster } from '../kube/cluster.ts';
import { messageOf } from '../model/errors.ts';
import type { Finding } from '../model/findings.ts';
import { listAt, textAt } from '../model/json.ts';
import type { KubeObject } from '../model/objects.ts';
import type { Skipped } from '../model/skipped.ts';
import type { Refusal } from '../rules/causes/facts.ts';
import { everyFinding } from '../text/report.ts';
import { probeRemoval } from '../writes/dry-run-removal.ts';

export type Prober = (
  object: KubeObject,
  finalizer: string,
) => Promise<{ refusal?: Refusal; skipped?: Skipped }>;

export const ADMISSION = 'Admission webhooks, policies and schemas';
/** A webhook gets 10 s unless it asks for more, and the server then names it. */
const DEADLINE_MS = 15_000;
const MOST_PROBES = 20;
const PROBE_RULES = ['admission-blocks', 'schema-rejects-update', 'conversion-webhook-down'];

export const NOT_PROBED = {
  unasked:
    'They are checked by a dry run of the removal, which is made only when you ask why an object is stuck.',
  readOnly: 'They are checked by a dry run of the removal, which is never made in a read-only context.',
  file: 'They are checked by a dry run of the removal, which needs the cluster.',
};

interface Remembered {
  refusal: Refusal;
  /** The object as admission saw it. */
  stamp: string;
  /** The UIDs of what refused: a change to one voids the answer. */
  basis: string[];
  /** It was put down to a workload that is down. */
  outage: boolean;
}

function stampOf({ metadata }: KubeObject): string {
  return JSON.stringify([metadata.generation, metadata.labels, metadata.annotations]);
}

export class Probes {
  /** By UID and finalizer. */
  private readonly refusals = new Map<string, Remembered>();

  /** Makes no request: gives what an earlier dry run found, or else says why admission went unchecked. */
  recalling(reason: string): Prober {
    return (object, finalizer) => {
      const known = this.refusals.get(`${object.metadata.uid} ${finalizer}`);
      const current = known?.stamp === stampOf(object);
      return Promise.resolve(current ? { refusal: known.refusal } : { skipped: { what: ADMISSION, reason } });
    };
  }

  probing(cluster: Cluster, signal?: AbortSignal): Prober {
    let made = 0;
    return async (object, finalizer) => {
      const skip = (reason: string): { skipped: Skipped } => ({ skipped: { what: ADMISSION, reason } });
      if (++made > MOST_PROBES)
        return skip(`Only the first ${MOST_PROBES} finalizers were tried with a dry run.`);
      const key = `${object.metadata.uid} ${finalizer}`;
      const deadline = AbortSignal.timeout(DEADLINE_MS);
      try {
        await probeRemoval(
          cluster,
          object,
          finalizer,
          AbortSignal.any(signal ? [signal, deadline] : [deadline]),
        );
        this.refusals.delete(key);
        return {};
      } catch (error) {
        const refusal = refusalIn(error);
        if (refusal) this.refusals.set(key, { refusal, stamp: stampOf(object), basis: [], outage: false });
        if (refusal) return { refusal };
        return skip(
          deadline.aborted
            ? `The dry run got no answer in ${DEADLINE_MS / 1000} s, so a webhook may be hanging.`
            : `The dry run could not be made. ${messageOf(error)}`,
        );
      }
    };
  }

  /** Notes what each refusal rests on. True if one has lapsed since its workload is back, which voids these findings. */
  review(findings: Finding[]): boolean {
    let lapsed = false;
    for (const { rule, object, finalizer = '', evidence, causes } of everyFinding(findings)) {
      const key = `${object?.uid ?? ''} ${finalizer}`;
      const known = PROBE_RULES.includes(rule) ? this.refusals.get(key) : undefined;
      if (!known) continue;
      if (known.outage && !causes) lapsed = this.refusals.delete(key);
      known.outage = causes !== undefined;
      known.basis = evidence.flatMap((each) => each.object?.uid ?? []);
    }
    return lapsed;
  }

  /** Forgets refusals whose basis changed or whose object went, and returns the UIDs of those objects. */
  invalidate(changed: ReadonlySet<string>, exists: (uid: string) => boolean): string[] {
    return [...this.refusals].flatMap(([key, { basis }]) => {
      const uid = key.slice(0, key.indexOf(' '));
      if (exists(uid) && !basis.some((each) => changed.has(each))) return [];
      this.refusals.delete(key);
      return uid;
    });
  }

  needs(): string[] {
    return [...this.refusals.values()].flatMap(({ basis }) => basis);
  }
}

/** Undefined for a failure that says nothing about the object, such as the user's own lack of rights. */
function refusalIn(error: unknown): Refusal | undefined {
  if (!(error instanceof ApiError)) return undefined;
  const { status, body } = error;
  const message = textAt(body, 'message') ?? error.message;
  const admission = /webhook|AdmissionPolicy/.test(message) && !message.includes('does not support dry run');
  const stranded = status === 404 && textAt(body, 'details', 'kind') === 'namespaces';
  const denied = status === 422 || (status === 403 && !/cannot \w+ resource/.test(message));
  if (!admission && !stranded && !denied) return undefined;
  const fields = listAt(body, 'details', 'causes').flatMap((cause) => textAt(cause, 'field') ?? []);
  return { status, message, fields };
}
