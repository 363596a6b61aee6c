// The one list of all rules.
import { admissionBlocks } from './causes/admission-blocks.ts';
import { apiServiceUnavailable } from './causes/apiservice-unavailable.ts';
import { blockingDependent } from './causes/blocking-dependent.ts';
import { cleanupFailing } from './causes/cleanup-failing.ts';
import { cleanupInProgress } from './causes/cleanup-in-progress.ts';
import { cleanupNotRepeatable } from './causes/cleanup-not-repeatable.ts';
import { cleanupPending } from './causes/cleanup-pending.ts';
import { controllerAtBreakpoint } from './causes/controller-at-breakpoint.ts';
import { controllerDown } from './causes/controller-down.ts';
import { controllerForbidden } from './causes/controller-forbidden.ts';
import { controllerMissing } from './causes/controller-missing.ts';
import { controllerPaused } from './causes/controller-paused.ts';
import { controllerSilent } from './causes/controller-silent.ts';
import { conversionWebhookDown } from './causes/conversion-webhook-down.ts';
import { crdInstances } from './causes/crd-instances.ts';
import { deletionWillHang } from './causes/deletion-will-hang.ts';
import { dependentsRecreated } from './causes/dependents-recreated.ts';
import { deployedObjects } from './causes/deployed-objects.ts';
import { evictionBlocked } from './causes/eviction-blocked.ts';
import { finalizerAbandoned } from './causes/finalizer-abandoned.ts';
import { gracePeriod } from './causes/grace-period.ts';
import { namedObject } from './causes/named-object.ts';
import { namespaceContent } from './causes/namespace-content.ts';
import { namespaceMissing } from './causes/namespace-missing.ts';
import { neverReconciled } from './causes/never-reconciled.ts';
import { nodeDraining } from './causes/node-draining.ts';
import { nodeUnreachable } from './causes/node-unreachable.ts';
import { notReady } from './causes/not-ready.ts';
import { ownershipCycle } from './causes/ownership-cycle.ts';
import { schemaRejectsUpdate } from './causes/schema-rejects-update.ts';
import { stillInUse } from './causes/still-in-use.ts';
import { volumeInUse } from './causes/volume-in-use.ts';
import { goFakeClientDeleting } from './lint/go-fake-client-deleting.ts';
import { goFinalizerAddedLate } from './lint/go-finalizer-added-late.ts';
import { goFinalizerNotSaved } from './lint/go-finalizer-not-saved.ts';
import { goFinalizerStatusWrite } from './lint/go-finalizer-status-write.ts';
import { goNotChecked } from './lint/go-not-checked.ts';
import { goOmitemptyDefault } from './lint/go-omitempty-default.ts';
import { goStatusSentToObject } from './lint/go-status-sent-to-object.ts';
import { goStatusSubresourceMissing } from './lint/go-status-subresource-missing.ts';
import { yamlInvalidValue } from './lint/yaml-invalid-value.ts';
import { yamlMissingField } from './lint/yaml-missing-field.ts';
import { yamlNotChecked } from './lint/yaml-not-checked.ts';
import { yamlSyntax } from './lint/yaml-syntax.ts';
import { yamlUnknownField } from './lint/yaml-unknown-field.ts';
import type { Rule } from './rule.ts';
import { conditionFlapping } from './warnings/condition-flapping.ts';
import { defaultAtRisk } from './warnings/default-at-risk.ts';
import { defaultOverwrite } from './warnings/default-overwrite.ts';
import { fieldFight } from './warnings/field-fight.ts';
import { fieldPruned } from './warnings/field-pruned.ts';
import { finalizerDuplicate } from './warnings/finalizer-duplicate.ts';
import { finalizerReleasedEarly } from './warnings/finalizer-released-early.ts';
import { finalizerSentToStatus } from './warnings/finalizer-sent-to-status.ts';
import { finalizerWiped } from './warnings/finalizer-wiped.ts';
import { recreateLoop } from './warnings/recreate-loop.ts';
import { rewriteLoop } from './warnings/rewrite-loop.ts';
import { staleGeneration } from './warnings/stale-generation.ts';
import { statusErased } from './warnings/status-erased.ts';
import { statusHotLoop } from './warnings/status-hot-loop.ts';
import { statusSentToObject } from './warnings/status-sent-to-object.ts';
import { statusSubresourceMissing } from './warnings/status-subresource-missing.ts';
import { writesRefused } from './warnings/writes-refused.ts';

const LINT_RULES = [
  yamlUnknownField,
  yamlInvalidValue,
  yamlMissingField,
  yamlSyntax,
  yamlNotChecked,
  goOmitemptyDefault,
  goFinalizerStatusWrite,
  goFinalizerNotSaved,
  goFinalizerAddedLate,
  goStatusSentToObject,
  goStatusSubresourceMissing,
  goFakeClientDeleting,
  goNotChecked,
];

/** The ids that a finding in a file can have. */
export type LintRuleId = (typeof LINT_RULES)[number]['id'] | typeof defaultAtRisk.id;

/** When several rules find something in the same step, their findings are shown in this order. */
export const RULES: readonly Rule[] = [
  namespaceContent,
  crdInstances,
  dependentsRecreated,
  blockingDependent,
  ownershipCycle,
  volumeInUse,
  stillInUse,
  nodeDraining,
  evictionBlocked,
  deployedObjects,
  namedObject,
  gracePeriod,
  nodeUnreachable,
  apiServiceUnavailable,
  admissionBlocks,
  conversionWebhookDown,
  schemaRejectsUpdate,
  namespaceMissing,
  controllerAtBreakpoint,
  controllerPaused,
  controllerDown,
  controllerForbidden,
  finalizerSentToStatus,
  cleanupNotRepeatable,
  cleanupFailing,
  controllerMissing,
  cleanupInProgress,
  cleanupPending,
  controllerSilent,
  notReady,
  neverReconciled,
  deletionWillHang,
  finalizerAbandoned,
  finalizerDuplicate,
  finalizerWiped,
  finalizerReleasedEarly,
  statusSentToObject,
  statusSubresourceMissing,
  statusErased,
  writesRefused,
  recreateLoop,
  fieldPruned,
  defaultOverwrite,
  defaultAtRisk,
  fieldFight,
  conditionFlapping,
  rewriteLoop,
  statusHotLoop,
  staleGeneration,
  ...LINT_RULES,
];

const BY_ID = new Map<string | undefined, Rule>(RULES.map((rule) => [rule.id, rule]));

/** Undefined for an unknown id, which can come from a user or from a history that a newer version wrote. */
export function findRule(id: string | undefined): Rule | undefined {
  return BY_ID.get(id);
}
