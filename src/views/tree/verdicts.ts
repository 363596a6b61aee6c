// The few words and the icon with which a finding's row starts.
import { CANNOT_TELL } from '../../model/confidence.ts';
import { NO_CAUSE, VERDICT, type Finding } from '../../model/findings.ts';
import { capitalize } from '../../text/format.ts';

/** By rule. Only rules that say the same, such as that it waits for other objects, share a codicon. */
export const CAUSE_ICONS: Partial<Record<string, string>> = {
  'namespace-content': 'arrow-small-right',
  'crd-instances': 'arrow-small-right',
  'blocking-dependent': 'arrow-small-right',
  'deployed-objects': 'arrow-small-right',
  'named-object': 'arrow-small-right',
  'dependents-recreated': 'debug-restart',
  'ownership-cycle': 'sync',
  'volume-in-use': 'database',
  'still-in-use': 'references',
  'node-draining': 'sign-out',
  'eviction-blocked': 'pinned',
  'grace-period': 'watch',
  'node-unreachable': 'vm-outline',
  'apiservice-unavailable': 'plug',
  'admission-blocks': 'shield',
  'conversion-webhook-down': 'arrow-swap',
  'schema-rejects-update': 'json',
  'namespace-missing': 'folder',
  'controller-at-breakpoint': 'debug',
  'controller-paused': 'debug-pause',
  'controller-down': 'debug-disconnect',
  'controller-forbidden': 'key',
  'controller-missing': 'question',
  'controller-silent': 'mute',
  'cleanup-not-repeatable': 'sync-ignored',
  'cleanup-failing': 'flame',
  'cleanup-in-progress': 'play-circle',
  'cleanup-pending': 'history',
  'finalizer-sent-to-status': 'bug',
  'writes-refused': 'circle-slash',
  'not-ready': 'pulse',
  'never-reconciled': 'circle-large-outline',
};

/** By rule, since a warning may come from a history that has only its message. Worded like `Verdict.words`. */
export const WARNING_WORDS: Partial<Record<string, string>> = {
  'finalizer-abandoned': 'no controller',
  'finalizer-sent-to-status': 'sent to /status',
  'finalizer-duplicate': 'duplicate finalizer',
  'finalizer-wiped': 'finalizer dropped',
  'finalizer-released-early': 'released too early',
  'status-sent-to-object': 'status not stored',
  'status-subresource-missing': 'no /status endpoint',
  'status-erased': 'status erased',
  'writes-refused': 'writes are refused',
  'recreate-loop': 'recreate loop',
  'field-pruned': 'field not stored',
  'default-overwrite': 'reset to default',
  'default-at-risk': 'could be reset',
  'field-fight': 'writers fight',
  'condition-flapping': 'condition flaps',
  'rewrite-loop': 'rewrite loop',
  'status-hot-loop': 'status loop',
  'stale-generation': 'status is behind',
};

/** The hedge of a mere lead comes first, where a narrow sidebar cannot cut it off. */
export function verdictOf(finding: Finding): string {
  // A newer version may have stored a warning of a rule that this one lacks.
  const words = finding[VERDICT]?.words ?? WARNING_WORDS[finding.rule] ?? finding.message;
  const namesCause = words !== NO_CAUSE && capitalize(words) !== CANNOT_TELL;
  return finding.confidence === 'possible' && namesCause ? `Maybe: ${words}` : capitalize(words);
}

/** What the verdict is about, and `likely` for one that is neither confirmed nor hedged. */
export function detailsOf(finding: Finding): (string | undefined)[] {
  const { finalizer, confidence, [VERDICT]: verdict } = finding;
  return [verdict?.subject ?? finalizer, confidence === 'likely' ? confidence : undefined];
}
