// Makes a server on loopback look far away.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import net, { type AddressInfo, type Socket } from 'node:net';
import { join } from 'node:path';
import { kubeconfigText, type ControlPlane } from './control-plane.ts';

/** Passes bytes both ways, half a round trip late. TCP's own handshake takes one round trip before that. */
export function linkWithDelay(client: Socket, server: Socket, roundTripMs: number): void {
  const relay = (from: Socket, to: Socket): void => {
    from.on('data', (chunk) => setTimeout(() => to.write(chunk), roundTripMs / 2));
    from.on('end', () => setTimeout(() => to.end(), roundTripMs / 2));
  };
  setTimeout(relay, roundTripMs, client, server);
  relay(server, client);
}

/** A tunnel to the API server, as `ssh -L` makes. Unlike the fault proxy, it leaves TLS and HTTP/2 to the two ends. */
export async function startTunnel(plane: ControlPlane, roundTripMs: number) {
  const sockets = new Set<Socket>();
  const listener = net.createServer({ noDelay: true }, (client) => {
    const server = net.connect({
      port: Number(new URL(plane.server).port),
      host: '127.0.0.1',
      noDelay: true,
    });
    for (const socket of [client, server]) {
      sockets.add(socket);
      socket
        .on('error', () => (client.destroy(), server.destroy()))
        .on('close', () => sockets.delete(socket));
    }
    linkWithDelay(client, server, roundTripMs);
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const { port } = listener.address() as AddressInfo;
  const kubeconfig = join(plane.folder, `tunnel-${port}.kubeconfig`);
  const text = kubeconfigText({ ...plane, server: `https://127.0.0.1:${port}` }, 'admin', plane.context);
  writeFileSync(kubeconfig, text, { mode: 0o600 });
  return {
    kubeconfig,
    async stop(): Promise<void> {
      for (const socket of sockets) socket.destroy();
      await once(listener.close(), 'close');
    },
  };
}
