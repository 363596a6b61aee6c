import { ApiError, resourcePath } from '../kube/api.ts';
import type { Cluster } from '../kube/cluster.ts';
import { LingerError, messageOf } from '../model/errors.ts';
import { at, listAt, textAt } from '../model/json.ts';
import { labelOf, type ObjectRef } from '../model/objects.ts';
import { printable } from '../text/escape.ts';
import { withoutColours } from '../text/log-records.ts';

const LINES = 100;
const MAX_BYTES = 256 * 1024;

export interface LogRequest {
  container: string;
  /** The run before the container's last restart. */
  previous: boolean;
  lines: number;
  bytes: number;
  timeoutMs?: number;
}

/** The last lines of a container's log. Each starts with its time. */
export async function readLog(
  cluster: Cluster,
  pod: ObjectRef,
  { container, previous, lines, bytes, timeoutMs = 15_000 }: LogRequest,
  signal?: AbortSignal,
): Promise<string> {
  const { body } = await cluster.client.request({
    path: resourcePath(cluster.resolve('pods'), pod.namespace, pod.name, 'log'),
    query: {
      container,
      previous: previous ? 'true' : undefined,
      tailLines: String(lines),
      limitBytes: String(bytes),
      // With timestamps, a log of one JSON line is not mistaken for a JSON response.
      timestamps: 'true',
    },
    accept: '*/*',
    signal,
    timeoutMs,
  });
  return typeof body === 'string' ? body : '';
}

/** The end of each log of a Pod, for the user to read. */
export async function podLogs(cluster: Cluster, ref: ObjectRef, signal?: AbortSignal): Promise<string> {
  const type = cluster.resolve('pods');
  const pod = await cluster.client.get(type, ref.namespace, ref.name, { signal });
  if (!pod)
    throw new LingerError(
      'not-found',
      `${labelOf(ref)} is gone. Ask why again to find the Pod that replaced it.`,
    );
  const statusOf = (name: string): unknown =>
    ['containerStatuses', 'initContainerStatuses']
      .flatMap((key) => listAt(pod, 'status', key))
      .find((status) => textAt(status, 'name') === name);
  const namesIn = (key: string): string[] =>
    listAt(pod, 'spec', key).flatMap((each) => textAt(each, 'name') ?? []);
  const unfinished = namesIn('initContainers').filter((name) => at(statusOf(name), 'ready') === false);

  const runs = [...unfinished, ...namesIn('containers')].flatMap((container) => [
    ...(at(statusOf(container), 'lastState', 'terminated') ? [{ container, previous: true }] : []),
    { container, previous: false },
  ]);
  const results = await Promise.allSettled(
    runs.map((run) => readLog(cluster, ref, { ...run, lines: LINES, bytes: MAX_BYTES }, signal)),
  );
  const [first] = results;
  if (first?.status === 'rejected' && results.every(({ status }) => status === 'rejected')) {
    const node = textAt(pod, 'spec', 'nodeName');
    if (!node || !(first.reason instanceof ApiError) || first.reason.status < 500) throw first.reason;
    throw new LingerError(
      'api',
      `The log of ${labelOf(ref)} comes from the kubelet on Node ${node}, which may be down. ${messageOf(first.reason)}`,
      { cause: first.reason },
    );
  }
  return results
    .flatMap((result, index) => {
      const { container = '', previous } = runs[index] ?? {};
      const body = result.status === 'fulfilled' ? result.value : `(not read: ${messageOf(result.reason)})`;
      const text = withoutColours(body).trimEnd();
      return [
        `==> ${labelOf(ref)}, ${container}${previous ? ', before its last restart' : ''} <==`,
        ...(text || '(empty)').split('\n'),
        '',
      ];
    })
    .map(printable)
    .join('\n');
}
