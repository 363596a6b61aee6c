// What the words of a condition, an Event or a log line mean for a cleanup.

/** These are failures even in a sentence about waiting, as in "timed out waiting for the condition". */
const FAULT =
  /forbidden|denied|unauthori[sz]ed|not authorized|refus|timed? ?out\b(?! ?(is |of |in )?[:=]? ?\d)|deadline exceeded|not ?found|no such host|unreachable|x509|\binvalid|violation|not ?empty|\bpanic|connection reset|throttl|status ?(code)?[ :=]*[45]\d\d|(error|failed)( while| when)? waiting/i;
/** kopf says "failed temporarily" also for a handler that only asks to be called again. */
const FAILURE =
  /(?<!\bno |without |\b0 )\b(err(or(s|ed)?)?|fail(s|ed(?! temporarily)|ing|ures?)?|exception)\b(?![:=] ?0\b)/i;
const INABILITY = /\b(unable|cannot|can't|could ?n[o']t|failed temporarily)\b/i;
const REFUSED =
  /forbidden|denied|unauthori[sz]ed|not ?empty|timed? ?out|deadline exceeded|blocked|recoverable|terminal\b/i;
const NOT_AN_OPERATION = /\bprobe\b|health ?check|unhealthy|deprecat/i;
const WAIT =
  /\b(a?wait(s|ing)?|in progress|remain(s|ing)|not (\w+ )?yet|still \w+ing|until .{0,80}\b(deleted|removed|gone|terminated|drained|released|detached|empty|done|(complet|finish)\w+)|being (deleted|removed|terminated|drained)|(is|are) (terminating|deleting|draining)|has dependents)\b/i;
/** A PodDisruptionBudget refuses an eviction in any drain, until the last Pod's replacement is ready. */
const BUDGET = /violat\w+ .{0,20}(PDB|disruption budget)/i;
/** A wait for the next attempt is no wait for the cleanup. */
const RETRY =
  /\b(retry\w*|try again|requeu\w+)[^.;]* until\b|\b(retries|attempts) (remaining|left)|\bwait(ing)?( for)?( \d\S*( [a-z]+)?)? (to|before)( the next)? retry/gi;
/** These describe a wait, unless the sentence also says that something failed. */
const OBSTACLE = /\b(pending|remain|left|still|until|in use|requeu\w+)\b/i;
const DELETION =
  /delet|finaliz|clean ?up|cleaning|terminat|destroy|uninstall|tear(ing)? ?down|detach|deprovision|drain|\bremov|\bprun(e|ing)/i;
const ONGOING =
  /\b(delet|finaliz|clean|terminat|destroy|uninstall|tear|detach|deprovision|drain|remov|prun|evict|empty|releas|decommission|shutt)ing\b/i;
const SUCCESS =
  /(?<!un|not |\b0 )\bsucce(ss|eded)|\b(reconciled|cleaned up)\b|\b(cleanup|deletion) (is )?(complete|finished|done)/i;
/** The API server's own words. A 409 from any other service is an error like any other. */
export const CONFLICT = /the object has been modified|Operation cannot be fulfilled/i;
/** Stopping a Go operator cancels the reconcile that is under way. */
export const CANCELLED = /context canceled$/;

/** `DeleteFailed` becomes `Delete Failed`. Quoted names are left out: a bucket may be called "error-pages". */
function wordsIn(text: string): string {
  return text
    .replace(/\\?"[\w./:-]+\\?"|\b[a-z\d]+([-/][a-z\d.]+)+/g, '')
    .replace(/([a-z])([A-Z])|_/g, '$1 $2');
}

/** Whether it says that the controller waits for something. Many report that as an error, or with a reason such as `FailedDraining`. */
export function saysWait(text: string): boolean {
  const words = wordsIn(text).replace(RETRY, '');
  if (BUDGET.test(words)) return true;
  return !FAULT.test(words) && (WAIT.test(words) || (OBSTACLE.test(words) && !FAILURE.test(words)));
}

/** Whether it states an error. "Cannot" is not enough, since a terminating object cannot do its usual work. */
export function saysError(text: string): boolean {
  const words = wordsIn(text);
  return (FAULT.test(words) || FAILURE.test(words)) && !saysWait(text);
}

export function saysFailure(text: string): boolean {
  return saysError(text) || (INABILITY.test(wordsIn(text)) && !saysWait(text));
}

/** Whether it says that an operation failed. "Pod not found" and "0 of 3 replicas" only say how the object is, which gets worse in any deletion. */
export function saysOperationFailed(text: string): boolean {
  const words = wordsIn(text);
  return [FAILURE, INABILITY, REFUSED].some((each) => each.test(words)) && !NOT_AN_OPERATION.test(words);
}

export function saysDeletion(text: string): boolean {
  return DELETION.test(wordsIn(text));
}

/** Whether it says that a cleanup is under way, as `Deleting` does and `Deleted` does not. */
export function saysOngoing(text: string): boolean {
  return ONGOING.test(wordsIn(text));
}

export function saysSuccess(text: string): boolean {
  return SUCCESS.test(wordsIn(text));
}

/** Whether a log line is from an admission webhook or about a read. Neither says anything about a cleanup. */
export function saysRequest(text: string): boolean {
  return /^(validat(e|ing|ion)|default(ing)?|mutat(e|ing))\b|\b(GET|HEAD)\W+(https?:|api)/i.test(text);
}

/** A write lost against another one. Controllers retry that, and it usually passes. */
export function saysConflict(text: string): boolean {
  return CONFLICT.test(text);
}

/** Fewer conflicts than this are the normal retries of a healthy controller. */
export const MIN_CONFLICTS = 10;
