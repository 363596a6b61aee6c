import { failedReads, type Skipped } from '../model/skipped.ts';
import { unreadText } from '../text/scope-text.ts';
import { EXIT, print } from './output.ts';

/** A finding counts even if reads failed. Without one, a failed read fails the command, and stderr says why. */
export function setExitCode(hasFindings: boolean, skipped: readonly Skipped[]): void {
  const [failure] = failedReads(skipped);
  process.exitCode = hasFindings ? EXIT.findings : failure ? EXIT.failed : EXIT.ok;
  if (failure && !hasFindings)
    print([`linger: The answer is incomplete: ${unreadText(skipped)}. ${failure.reason}`], process.stderr);
}
