// What the words of a condition, an Event or a log line mean for a cleanup.

/** These are failures even in a sentence about waiting, as in "timed out waiting for the condition". */
const FAULT =
  /forbidden|denied|unauthori[sz]ed|not authorized|refus|timed? ?out|deadline exceeded|not ?found|no such host|unreachable|x509|\binvalid|violation|not ?empty|\bpanic|connection reset|throttl|status ?(code)?[ :=]*[45]\d\d/i;
const FAILURE =
  /(?<!no |without |0 )\b(err(or(s|ed)?)?|fail(s|ed|ing|ures?)?|exception|unable|cannot|can't|could ?n[o']t)\b/i;
const WAIT =
  /\b(a?wait(s|ing)?|in progress|pending|remain(s|ing)?|not (\w+ )?yet|still|until|in use|requeu\w+|being (deleted|removed|terminated|drained)|(is|are) (terminating|deleting|draining)|has dependents)\b/i;
const DELETION =
  /delet|finaliz|clean ?up|cleaning|terminat|destroy|uninstall|tear(ing)? ?down|detach|deprovision|drain|\bremov|\bprun(e|ing)/i;
const CONFLICT =
  /the object has been modified|Operation cannot be fulfilled|\b409\b.*conflict|conflict.*\b409\b/i;

/** `DeleteFailed` becomes `Delete Failed`. Quoted names are left out: a bucket may be called "error-pages". */
function wordsIn(text: string): string {
  return text.replace(/\\?"[\w./:-]+\\?"/g, '').replace(/([a-z])([A-Z])|_/g, '$1 $2');
}

/** Whether it says that the controller waits for something. Many report that as an error, or with a reason such as `FailedDraining`. */
export function saysWait(text: string): boolean {
  const words = wordsIn(text);
  return WAIT.test(words) && !FAULT.test(words);
}

export function saysFailure(text: string): boolean {
  const words = wordsIn(text);
  return FAULT.test(words) || (FAILURE.test(words) && !WAIT.test(words));
}

export function saysDeletion(text: string): boolean {
  return DELETION.test(wordsIn(text));
}

/** A write lost against another one. Controllers retry that, and it usually passes. */
export function saysConflict(text: string): boolean {
  return CONFLICT.test(text);
}

/** Fewer conflicts than this are the normal retries of a healthy controller. */
export const MIN_CONFLICTS = 10;
