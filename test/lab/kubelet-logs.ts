// Stands in for the log endpoint of a kubelet, on loopback. The real API server checks the rights and passes the request on.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { certificate } from '../kube/certificate.ts';
import type { Json } from './http.ts';

export interface KubeletLogs {
  /** Write this to the status of a Node, and the API server asks this server for the logs of its Pods. */
  nodeStatus: Json;
  /** Adds lines to the log of a container, by default the first. `previous` is the run before its last restart. */
  write(pod: Json, text: string, options?: { container?: string; previous?: boolean; time?: Date }): void;
  /** The path and query of each request so far. */
  requests: string[];
  stop(): void;
}

export async function startKubeletLogs(): Promise<KubeletLogs> {
  const logs = new Map<string, { time: Date; line: string }[]>();
  const requests: string[] = [];
  const server = createServer(certificate('kubelet'), (request, response) => {
    const { pathname, search, searchParams: query } = new URL(request.url, 'https://127.0.0.1');
    requests.push(pathname + search);
    const lines = (logs.get(`${pathname} ${query.get('previous') === 'true'}`) ?? [])
      .slice(-Number(query.get('tailLines') ?? Infinity))
      .map(
        ({ time, line }) =>
          `${query.get('timestamps') === 'true' ? `${time.toISOString().replace('Z', '000000Z')} ` : ''}${line}\n`,
      );
    // As in the kubelet, the byte limit applies after the line limit, and cuts off the newest lines.
    response.setHeader('content-type', 'text/plain');
    response.end(Buffer.from(lines.join('')).subarray(0, Number(query.get('limitBytes') ?? Infinity)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    nodeStatus: {
      addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
      daemonEndpoints: { kubeletEndpoint: { Port: server.address().port } },
    },
    write(
      { metadata, spec },
      text,
      { container = spec.containers[0].name, previous = false, time = new Date() } = {},
    ) {
      const key = `/containerLogs/${metadata.namespace}/${metadata.name}/${container} ${previous}`;
      logs.set(key, (logs.get(key) ?? []).concat(text.split('\n').map((line) => ({ time, line }))));
    },
    requests,
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}
