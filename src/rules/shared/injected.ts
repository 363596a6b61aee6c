import { INJECTED } from '../../model/run.ts';
import type { RunFacts } from '../cause-context.ts';

/** How Go, Python, Java, Node.js and Rust report a connection that ended before its answer. */
export const CUT =
  /\bEOF|connection (was |has been )?(reset|closed|aborted|lost)|server ?disconnected|RemoteDisconnected|server closed|received no bytes|unexpected end of stream|socket hang up|ECONNRESET|other side closed|IncompleteMessage/i;
/** The proxy's address, with a path of the Kubernetes API. */
const PROXY_URL = /https:\/\/127\.0\.0\.1:\d+\/apis?\//;
/** The time of an Event has whole seconds. */
const NEAR_MS = 2000;

/** Whether an error only reports a fault that `linger run` injected. A message in a status has no time of its own. */
export function isInjected(run: RunFacts | undefined, error: string, time?: number): boolean {
  if (error.includes(INJECTED)) return true;
  const isAbout = (lostAt: number): boolean =>
    time === undefined ? PROXY_URL.test(error) : Math.abs(time - lostAt) <= NEAR_MS;
  return run !== undefined && CUT.test(error) && run.lostReplies.some(isAbout);
}
