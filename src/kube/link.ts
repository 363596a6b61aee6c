import type { Endpoint } from './endpoint.ts';

/** A server on this machine answers faster than this. A tunnel has a loopback address too. */
const LOCAL_MS = 10;
/** Smaller pieces of an answer do not fill a link. */
const BULK_BYTES = 4096;

/** What the answers so far show of the network between here and the server. */
export class Link {
  /** The quickest answer so far. Unlike a ping, it also covers the way behind a local proxy. */
  roundTripMs: number | undefined;
  #bulkAt = -Infinity;

  /** For how long no large answer has been arriving. */
  get quietMs(): number {
    return performance.now() - this.#bulkAt;
  }

  answered(waitedMs: number): void {
    this.roundTripMs = Math.min(this.roundTripMs ?? Infinity, waitedMs);
  }

  received(bytes: number): void {
    if (bytes >= BULK_BYTES) this.#bulkAt = performance.now();
  }

  /** With a local server, gzip costs both sides more time than it saves. */
  gainsFromGzip({ compress, loopback }: Endpoint): boolean {
    return compress && !(loopback && (this.roundTripMs ?? Infinity) < LOCAL_MS);
  }
}
