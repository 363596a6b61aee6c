import type { Confidence, Evidence } from '../../model/findings.ts';
import type { KubeObject } from '../../model/objects.ts';
import type { Outage } from './workloads.ts';

export interface Controller {
  /** `unknown` means that there is no evidence either way. */
  state: 'running' | 'down' | 'missing' | 'unknown';
  /** How sure it is that `workload` is the controller, or without a workload, how sure the state is. */
  confidence: Confidence;
  evidence: Evidence[];
  workload?: KubeObject;
  /** It is the command of `linger run`, so it has no workload, and its log is that command's output. */
  isCommand?: true;
  /** No workload fits, but some workloads or roles could not be read. */
  isUnread?: true;
  outage?: Outage;
  /** For a controller that is only `possible`: running workloads whose log would settle it by naming the object. */
  logsToSearch?: { workload: KubeObject; doubted: boolean }[];
}

export const UNKNOWN_CONTROLLER: Controller = { state: 'unknown', confidence: 'possible', evidence: [] };

/** Whether Linger knows which program the controller is. */
export function isIdentified({ workload, isCommand, confidence }: Controller): boolean {
  return (workload ?? isCommand) !== undefined && confidence !== 'possible';
}
