// Every id that package.json contributes. A test checks that the two agree.
import type { Settings } from '../model/settings.ts';

export const VIEW = 'linger.objects';
export const TIMELINE_PANEL = 'linger.timeline';
export const RECORDING_EDITOR = 'linger.recording';

export const COMMANDS = [
  'linger.connect',
  'linger.disconnect',
  'linger.selectContext',
  'linger.selectNamespace',
  'linger.followKind',
  'linger.showLog',
  'linger.browse',
  'linger.showMore',
  'linger.findObject',
  'linger.openTimeline',
  'linger.openFamilyTimeline',
  'linger.openNamespaceTimeline',
  'linger.why',
  'linger.whyNotReady',
  'linger.whatIfDeleted',
  'linger.followDeletion',
  'linger.copyReport',
  'linger.showPodLogs',
  'linger.applyFix',
  'linger.explainRule',
  'linger.openManual',
  'linger.muteRule',
  'linger.goToField',
  'linger.goToCode',
  'linger.removeFinalizer',
  'linger.removeFinalizerFromMany',
  'linger.finalizeNamespace',
  'linger.forceDeletePod',
  'linger.deleteObject',
  'linger.restoreValue',
  'linger.copyKubectl',
  'linger.openJournal',
  'linger.openRecording',
  'linger.openDump',
  'linger.closeRecording',
  'linger.openSample',
  'linger.export',
  'linger.clearHistory',
  'linger.previewApply',
  'linger.runOperator',
  'linger.showRun',
  'linger.returnToCluster',
] as const;
export type CommandId = (typeof COMMANDS)[number];

/** The commands in the title of the view. */
export const VIEW_TITLE_COMMANDS: CommandId[] = [
  'linger.findObject',
  'linger.selectContext',
  'linger.selectNamespace',
  'linger.closeRecording',
  'linger.showRun',
  'linger.returnToCluster',
  'linger.runOperator',
  'linger.openRecording',
  'linger.openDump',
  'linger.export',
  'linger.openJournal',
  'linger.clearHistory',
  'linger.disconnect',
  'linger.showLog',
];

export const LANGUAGE_MODEL_TOOLS = [
  'linger_scan_cluster',
  'linger_explain_object',
  'linger_get_history',
] as const;

/** The settings under `linger.`, with their types. */
export interface EditorSettings extends Omit<Settings, 'pauses'> {
  kubeconfig: string;
  'export.mask': boolean;
  /** `auto` does not repeat what Red Hat's YAML extension already reports. */
  'yaml.schemaHints': 'auto' | 'on' | 'off';
}
