import { ApiError, resourcePath } from '../kube/api.ts';
import type { Cluster } from '../kube/cluster.ts';
import { LingerError, messageOf } from '../model/errors.ts';
import { at, listAt, textAt } from '../model/json.ts';
import { labelOf, type ObjectRef } from '../model/objects.ts';
import { printable } from '../text/escape.ts';

const LINES = 100;
const MAX_BYTES = 256 * 1024;
const COLOURS = new RegExp(`${String.fromCharCode(27)}\\[[\\d;]*m`, 'g');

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
    ...(at(statusOf(container), 'lastState', 'terminated') ? [{ container, previous: 'true' }] : []),
    { container, previous: undefined },
  ]);
  const results = await Promise.allSettled(
    runs.map((run) =>
      cluster.client.request({
        path: resourcePath(type, ref.namespace, ref.name, 'log'),
        // With timestamps, a log of one JSON line is not mistaken for a JSON response.
        query: { ...run, tailLines: String(LINES), limitBytes: String(MAX_BYTES), timestamps: 'true' },
        accept: '*/*',
        signal,
        timeoutMs: 15_000,
      }),
    ),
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
      const body =
        result.status === 'fulfilled' ? result.value.body : `(not read: ${messageOf(result.reason)})`;
      const text = typeof body === 'string' ? body.replace(COLOURS, '').trimEnd() : '';
      return [
        `==> ${labelOf(ref)}, ${container}${previous ? ', before its last restart' : ''} <==`,
        ...(text || '(empty)').split('\n'),
        '',
      ];
    })
    .map(printable)
    .join('\n');
}
