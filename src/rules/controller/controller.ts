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
  outage?: Outage;
  /** For a controller that is only `possible`: running workloads whose log would settle it by naming the object. */
  logsToSearch?: { workload: KubeObject; doubted: boolean }[];
}

export const UNKNOWN_CONTROLLER: Controller = { state: 'unknown', confidence: 'possible', evidence: [] };
