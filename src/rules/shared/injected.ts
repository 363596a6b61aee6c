import { INJECTED } from '../../model/run.ts';
import type { RunFacts } from '../cause-context.ts';

/** How Go, Python, Java, Node.js and Rust report a connection that ended before its answer. */
export const CUT_CONNECTION =
  /\bEOF(Exception)?\b|stream (error|was reset)|connection (was |has been )?(reset|closed|aborted|lost)|(server|remote) ?disconnected|server closed|received no bytes|unexpected end of stream|socket hang up|ECONNRESET|other side closed|IncompleteMessage/i;
/** The proxy's address, with a path of the Kubernetes API. */
const PROXY_URL = /https:\/\/127\.0\.0\.1:\d+\/apis?\//;
/** An operator that does not quote the answer gives its code, or only says which write failed. */
const FAILED_WRITE =
  /\b(409|conflict)\b|\b(add|remov|updat|patch|sav)\w* (the )?(finalizers?|status)\b[^:]*$/i;
/** The time of an Event has whole seconds. */
const NEAR_MS = 2000;

/** Whether an error only reports a fault that `linger run` injected. A message in a status has no time of its own. */
export function isInjected(run: RunFacts | undefined, error: string, time?: number): boolean {
  if (error.includes(INJECTED)) return true;
  if (!run) return false;
  const isNear = (faultAt: number): boolean => time !== undefined && Math.abs(time - faultAt) <= NEAR_MS;
  if (FAILED_WRITE.test(error) && run.faults.some((fault) => isNear(fault.time))) return true;
  const isAbout = (lostAt: number): boolean => (time === undefined ? PROXY_URL.test(error) : isNear(lostAt));
  return CUT_CONNECTION.test(error) && run.lostReplies.some(isAbout);
}
