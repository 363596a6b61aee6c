import type { Endpoint } from './endpoint.ts';

/** A server on this machine answers faster than this. A tunnel has a loopback address too. */
const LOCAL_MS = 10;
/** Smaller pieces of an answer do not fill a link. */
const BULK_BYTES = 4096;

/** What the answers so far show of the network between here and the server. */
export class Link {
  /** The error of the last attempt to connect that failed. */
  dialError: unknown;
  /** Unlike a ping, this also covers the way behind a local proxy, and the server's own time. */
  #quickestAnswerMs = Infinity;
  #quickestPingMs: number | undefined;
  #bulkAt = -Infinity;

  /** Known only from a ping, so that a server that is slow does not pass for one that is far away. */
  get roundTripMs(): number | undefined {
    return this.#quickestPingMs && Math.min(this.#quickestPingMs, this.#quickestAnswerMs);
  }

  /** For how long no large answer has been arriving. */
  get quietMs(): number {
    return performance.now() - this.#bulkAt;
  }

  answered(waitedMs: number): void {
    this.#quickestAnswerMs = Math.min(this.#quickestAnswerMs, waitedMs);
  }

  pinged(milliseconds: number): void {
    this.#quickestPingMs = Math.min(this.#quickestPingMs ?? Infinity, milliseconds);
  }

  received(bytes: number): void {
    if (bytes >= BULK_BYTES) this.#bulkAt = performance.now();
  }

  /** With a local server, gzip costs both sides more time than it saves. */
  gainsFromGzip({ compress, loopback }: Endpoint): boolean {
    return compress && !(loopback && this.#quickestAnswerMs < LOCAL_MS);
  }
}
