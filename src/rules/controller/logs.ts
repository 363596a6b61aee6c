// What the logs of a controller's Pods, or the output of the command of `linger run`, say about the object.
import type { Evidence } from '../../model/findings.ts';
import { textAt } from '../../model/json.ts';
import { groupOf, isCustomGroup, kindKey, labelOf, refOf, type KubeObject } from '../../model/objects.ts';
import { isPodReady } from '../../model/pods.ts';
import type { LogLine } from '../../text/log-lines.ts';
import { waitingSince, type ClusterFacts, type ControllerContext } from '../cause-context.ts';
import { quote, timestamp } from '../shared/finding-parts.ts';
import { isInjected } from '../shared/injected.ts';
import type { Controller } from './controller.ts';
import { holderOf, leaderLeases } from './leases.ts';
import {
  CANCELLED,
  MIN_CONFLICTS,
  saysConflict,
  saysDeletion,
  saysRequest,
  saysSuccess,
  saysWait,
} from './wording.ts';
import { podsOf } from './workloads.ts';

export interface LogMatch {
  /** Missing for the output of a command. */
  pod?: KubeObject;
  /** The last line that names the object. */
  line: LogLine;
  /** All such lines, oldest first. */
  lines: LogLine[];
  /** The last error, unless the controller has got past it. `count` is how many errors the log has for the object. */
  error?: LogLine & { count: number };
}

type WorkloadMatch = LogMatch & { workload: KubeObject };

const MAX_PODS_PER_WORKLOAD = 3;
/** An attempt that began this long ago, and has logged no error, did not fail. */
const ATTEMPT_MS = 2 * 60_000;

/** One match for each workload whose log names the object since its deletion, or since it stopped being ready. */
export async function searchLogs(
  context: ControllerContext,
  workloads: KubeObject[],
): Promise<WorkloadMatch[]> {
  return (await Promise.all(workloads.map((workload) => searchWorkload(context, workload)))).flat();
}

/** What the log of a controller says, wherever that runs. */
export async function logOf(
  context: ControllerContext,
  { workload, isCommand }: Controller,
): Promise<LogMatch | undefined> {
  if (workload) return (await searchWorkload(context, workload))[0];
  const run = isCommand && (await context.facts.run(context.ref));
  if (!run) return undefined;
  const since = context.deletion ? waitingSince(context) : waitingSince(context) - ATTEMPT_MS;
  const lines = run.lines
    .filter(({ text, time }) => !isInjected(run, text, time) && !CANCELLED.test(text))
    .map((line) => ({ ...line, namesKind: true }));
  return matchIn(relevantLines(lines, since), context.facts.now);
}

/** Whether `searchLogs` can read all the Pods that it chooses, so that no match means that the workload is silent. */
export async function canReadLogs(
  { facts, object }: ControllerContext,
  workload: KubeObject,
): Promise<boolean> {
  const pods = await podsToRead(facts, workload);
  const logs = await Promise.all(pods.map((pod) => facts.logLines(pod, object)));
  return logs.length > 0 && !logs.includes(undefined);
}

export function quoteLog(pod: KubeObject | undefined, { time, text }: LogLine): Evidence {
  if (!pod) return { text: `The command logged at ${timestamp(time)}: ${quote(text)}` };
  const object = refOf(pod);
  return { text: `${labelOf(object)} logged at ${timestamp(time)}: ${quote(text)}`, object };
}

async function searchWorkload(context: ControllerContext, workload: KubeObject): Promise<WorkloadMatch[]> {
  const { facts, object } = context;
  // The error that made an object not ready may be logged just before the status is written.
  const since = waitingSince(context) - ATTEMPT_MS;
  const logs = await Promise.all(
    (await podsToRead(facts, workload)).map(async (pod) => ({
      pod,
      lines: await withoutNamesakes(context, relevantLines((await facts.logLines(pod, object)) ?? [], since)),
    })),
  );
  // After a change of leader, only the Pod that handled the object last knows how it is now.
  const lastTime = ({ lines }: (typeof logs)[number]): number => lines.at(-1)?.time ?? 0;
  const [latest] = logs.sort((a, b) => lastTime(b) - lastTime(a));
  const match = latest && matchIn(latest.lines, facts.now);
  return match ? [{ workload, pod: latest.pod, ...match }] : [];
}

function relevantLines(lines: LogLine[], since: number): LogLine[] {
  return lines.filter(({ isError, text, time }) => time >= since && (isError || !saysRequest(text)));
}

function matchIn(lines: LogLine[], now: number): LogMatch | undefined {
  const line = lines.at(-1);
  const error = standingError(lines, now);
  return line && { lines, line, ...(error && { error }) };
}

/** The leader comes first, then the ready Pods. A Pod with no Node has no log. */
async function podsToRead(facts: ClusterFacts, workload: KubeObject): Promise<KubeObject[]> {
  const pods = (await podsOf(facts, workload)).filter((pod) => textAt(pod, 'spec', 'nodeName'));
  if (pods.length <= MAX_PODS_PER_WORKLOAD) return pods;
  const holders = (await leaderLeases(facts, workload.metadata.namespace ?? '')).map(holderOf);
  const leads = ({ metadata: { name } }: KubeObject): boolean =>
    holders.some((holder) => holder.startsWith(name) && !/^[a-z\d]/.test(holder.slice(name.length)));
  const rank = (pod: KubeObject): number => 2 * Number(leads(pod)) + Number(isPodReady(pod));
  return pods.sort((a, b) => rank(b) - rank(a)).slice(0, MAX_PODS_PER_WORKLOAD);
}

/** kopf and others log no kind. If another custom resource has the same name, such a line may be about that one. */
async function withoutNamesakes(context: ControllerContext, lines: LogLine[]): Promise<LogLine[]> {
  const { facts, ref } = context;
  if (!ref.namespace || lines.every(({ namesKind }) => namesKind)) return lines;
  const namesakes = (await facts.contents(ref.namespace)).items.filter(
    (other) =>
      other.name === ref.name && kindKey(other) !== kindKey(ref) && isCustomGroup(groupOf(other.apiVersion)),
  );
  return lines.filter(
    ({ namesKind, text }) =>
      namesKind || namesakes.every(({ deletion }) => context.deletion && !deletion && saysDeletion(text)),
  );
}

function standingError(lines: LogLine[], now: number): LogMatch['error'] {
  const errors = lines.filter(({ isError, text }) => isError && !saysWait(text));
  const faults = errors.filter(({ text }) => !saysConflict(text));
  for (const alike of [faults, errors.length - faults.length >= MIN_CONFLICTS ? errors : []]) {
    const last = alike.at(-1);
    if (!last || isOvercome(last, lines.slice(lines.indexOf(last) + 1), now)) continue;
    // A framework may follow the error with a line that only says that it gives up.
    const cause = alike.findLast(({ text }) => !/^Exhausted retries/.test(text)) ?? last;
    return { ...cause, count: alike.length };
  }
  return undefined;
}

/** Whether the lines after an error show an attempt that did not end in it. */
function isOvercome(error: LogLine, later: LogLine[], now: number): boolean {
  const attempts = later.filter(({ time }) => time > error.time + 1000);
  return (
    later.some(({ isError, text }) => !isError && saysSuccess(text)) ||
    attempts.some(({ time, text }) => saysWait(text) || time < now - ATTEMPT_MS) ||
    new Set(attempts.map(({ text }) => text)).size < attempts.length - 1
  );
}
