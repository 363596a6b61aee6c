import type { FinalizerEntry } from '../model/settings.ts';

export interface ControllerHints {
  /** Part of the control plane, so there is no workload to look for. */
  builtIn?: boolean;
  /** Often runs outside the cluster, so finding no workload proves nothing. */
  offCluster?: boolean;
  /** Conventional names, without a namespace; `*` stands for any text. An install may use others. */
  workloads?: string[];
  /** Names of its leader Leases; `*` stands for any text. */
  leases?: string[];
}

export interface CatalogEntry extends FinalizerEntry {
  controller?: ControllerHints;
  /** If the controller is started again, it continues a deletion that destroys real resources. */
  restartDeletes?: boolean;
  /** The file that a shipped row was checked against, as `owner/repo:path` on GitHub. */
  source?: string;
}
