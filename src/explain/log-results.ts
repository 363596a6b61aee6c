// Searches the logs of controllers when a user asks why, and keeps the masked lines for the passes that follow.
import type { Cluster } from '../kube/cluster.ts';
import { messageOf, problemOf } from '../model/errors.ts';
import { at, listAt, textAt } from '../model/json.ts';
import { deletionOf, labelOf, refOf, timeOf, type KubeObject } from '../model/objects.ts';
import type { Skipped } from '../model/skipped.ts';
import { linesAbout, type LogLine } from '../text/log-lines.ts';
import { splitLog, type LogRecord } from '../text/log-records.ts';
import { READ_TIMEOUT_MS } from '../watch/list-all-kinds.ts';
import { readLog, type LogRequest } from './pod-logs.ts';

export interface LogResult {
  /** Undefined if no log of the Pod could be read. */
  lines: LogLine[] | undefined;
  skipped: Skipped[];
  validUntil: number;
}

export type SearchLog = (pod: KubeObject, object: KubeObject) => Promise<LogResult>;

type Run = Pick<LogRequest, 'container' | 'previous'>;

/** What goes unchecked until a user asks why. */
export const LOGS = 'The logs of controllers';

const MAX_LINES = 5000;
const MAX_BYTES = 2 * 1024 * 1024;
/** For one answer. */
const MAX_PODS = 12;
const MAX_CONTAINERS = 6;
/** A controller can recover at any time, and no watch shows its log. */
const VALID_MS = 10 * 60_000;
/** After this long, the log of a container's run before its restart is not recent. */
const PREVIOUS_RUN_MS = 30 * 60_000;
const SIDECAR = /^((kube-rbac|istio|linkerd|oauth2?)-proxy|liveness-?probe|fluent-?bit|vault-agent)$/;

const NOT_ASKED: LogResult = {
  lines: undefined,
  skipped: [{ what: LOGS, reason: 'They are read only when you ask why an object is stuck or not ready.' }],
  validUntil: Infinity,
};

export class LogResults {
  /** By the UIDs of the Pod and the object. */
  private readonly stored = new Map<string, LogResult>();

  /** The result of a recent search. It sends no request. */
  recall(pod: KubeObject, object: KubeObject): LogResult {
    const result = this.stored.get(keyOf(pod, object));
    return result && Date.now() < result.validUntil ? result : NOT_ASKED;
  }

  /** A function for one answer. It reads each log once, and stores each result. The logs go when the function does. */
  searcher(cluster: Cluster, signal?: AbortSignal): SearchLog {
    for (const [key, { validUntil }] of this.stored) if (Date.now() >= validUntil) this.stored.delete(key);
    const logs = new Map<string, Promise<PodLog>>();
    return async (pod, object) => {
      const log =
        logs.get(pod.metadata.uid) ?? (logs.size < MAX_PODS ? readPod(cluster, pod, signal) : undefined);
      if (log) logs.set(pod.metadata.uid, log);
      const { runs, skipped } = (await log) ?? {
        runs: [],
        skipped: [
          { what: 'The logs of more Pods', reason: `One answer reads the logs of ${MAX_PODS} Pods.` },
        ],
      };
      const since = deletionOf(object.metadata)?.requested ?? 0;
      const lines = runs.flatMap((records) => linesAbout(records, refOf(object), since));
      const result = {
        lines: runs.length > 0 ? lines.sort((a, b) => a.time - b.time) : undefined,
        skipped,
        validUntil: Date.now() + VALID_MS,
      };
      if (!signal?.aborted) this.stored.set(keyOf(pod, object), result);
      return result;
    };
  }
}

function keyOf(pod: KubeObject, object: KubeObject): string {
  return `${pod.metadata.uid} ${object.metadata.uid}`;
}

interface PodLog {
  /** The records of each container, and of each run before a restart, that could be read. */
  runs: LogRecord[][];
  skipped: Skipped[];
}

async function readPod(cluster: Cluster, pod: KubeObject, signal?: AbortSignal): Promise<PodLog> {
  const what = `The log of ${labelOf(refOf(pod))}`;
  const names = listAt(pod, 'spec', 'containers')
    .flatMap((container) => textAt(container, 'name') ?? [])
    .filter((name, _position, all) => all.length === 1 || !SIDECAR.test(name));
  const results = await Promise.allSettled(
    names
      .slice(0, MAX_CONTAINERS)
      .flatMap((name) => runsOf(pod, name, cluster.client.now()))
      .map((run) => readEnd(cluster, pod, run, signal)),
  );
  const reasons = results.flatMap((result) => (result.status === 'rejected' ? reasonOf(result.reason) : []));
  if (names.length > MAX_CONTAINERS) reasons.push(`Only its first ${MAX_CONTAINERS} containers were read.`);
  return {
    runs: results.flatMap((result) => (result.status === 'fulfilled' ? [splitLog(result.value)] : [])),
    skipped: reasons.slice(0, 1).map((reason) => ({ what, reason })),
  };
}

function reasonOf(error: unknown): string {
  return problemOf(error) === 'forbidden'
    ? 'Forbidden: you may not read it. Ask for get on pods/log in its namespace.'
    : messageOf(error);
}

function runsOf(pod: KubeObject, container: string, now: number): Run[] {
  const status = listAt(pod, 'status', 'containerStatuses').find(
    (each) => textAt(each, 'name') === container,
  );
  const ended = at(status, 'lastState', 'terminated');
  // A container that waits to start has no log of its own.
  if (at(status, 'state', 'waiting')) return ended ? [{ container, previous: true }] : [];
  const isRecent = ended && now - (timeOf(textAt(ended, 'finishedAt')) ?? now) < PREVIOUS_RUN_MS;
  return [...(isRecent ? [{ container, previous: true }] : []), { container, previous: false }];
}

/** The kubelet cuts the newest lines off a log that is over the byte limit, so such a log is read again with fewer lines. */
async function readEnd(cluster: Cluster, pod: KubeObject, run: Run, signal?: AbortSignal): Promise<string> {
  const read = (lines: number): Promise<string> =>
    readLog(cluster, refOf(pod), { ...run, lines, bytes: MAX_BYTES, timeoutMs: READ_TIMEOUT_MS }, signal);
  const isCut = (log: string): boolean => Buffer.byteLength(log) >= MAX_BYTES;
  const log = await read(MAX_LINES);
  if (!isCut(log)) return log;
  const shorter = await read(Math.ceil(log.split('\n').length / 2));
  if (isCut(shorter)) throw new Error(`Its last lines are larger than ${MAX_BYTES / 2 ** 20} MB.`);
  return shorter;
}
