// The service outside the cluster in which each operator keeps something for an object.
import { once } from 'node:events';
import { createServer } from 'node:http';

export const PROVIDER_ERROR = 'deletion protection is enabled';
export const SET_UP_ERROR = 'the quota is used up';
const STATUS = { done: 204, slow: 202, failing: 409 };

export async function startProvider() {
  const server = createServer(({ method, url = '' }, response) => {
    const name = url.split('/').at(-1);
    if (method === 'PUT') {
      provider.setUpCalls++;
      if (provider.refusesSetUp) return response.writeHead(409).end(SET_UP_ERROR);
      provider.holds.add(name);
      return response.end();
    }
    provider.deleteCalls++;
    if (provider.outages > 0) {
      provider.outages--;
      return response.writeHead(503).end('try again');
    }
    if (provider.cleanup === 'done' && !provider.holds.delete(name)) return response.writeHead(404).end();
    response.statusCode = STATUS[provider.cleanup];
    response.end(provider.cleanup === 'failing' ? PROVIDER_ERROR : '');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const provider = {
    url: `http://127.0.0.1:${server.address().port}`,
    /** The names of the objects that were set up, and not cleaned up. */
    holds: new Set<string>(),
    /** How it answers a DELETE. */
    cleanup: 'done' as keyof typeof STATUS,
    /** How many DELETEs get a 503 first. */
    outages: 0,
    refusesSetUp: false,
    setUpCalls: 0,
    deleteCalls: 0,
    stop() {
      server.close().closeAllConnections();
    },
  };
  return provider;
}
