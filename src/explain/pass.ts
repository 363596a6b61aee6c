import { kindKey, resourceName, type KubeObject, type ResourceType } from '../model/objects.ts';
import type { ReadonlyObjectIndex } from '../watch/object-index.ts';
import type { DryRunResult } from './dry-run-results.ts';
import type { SearchLog } from './log-results.ts';
import type { ExplainScope } from './scope.ts';
import type { Trace } from './trace.ts';

export interface PassOptions {
  /** Nobody is waiting for the answer. */
  background?: boolean;
  /** Makes a dry run of a removal. Where it gives no result, that of an earlier dry run is used. */
  dryRun?: (object: KubeObject, finalizer: string) => Promise<DryRunResult | undefined>;
  /** Searches a Pod's log for an object. Without it, the result of an earlier search is used. */
  searchLog?: SearchLog;
}

/** What the explanations that are made together share, so that each thing is worked out once. */
export class ExplainPass {
  readonly scope: ExplainScope;
  readonly options: PassOptions;
  readonly types: Map<string, ResourceType>;
  readonly results = new Map<string, { trace: Trace; value: Promise<unknown> }>();
  /** How far the scope's clock is ahead of this machine's. */
  readonly aheadMs: number;
  private readonly indexedKinds: Set<string>;

  constructor(scope: ExplainScope, options: PassOptions = {}) {
    const { reads, known, settings } = scope;
    this.scope = scope;
    this.options = options;
    this.aheadMs = scope.now - Date.now();
    this.types = new Map(
      (reads?.cluster ?? known?.dump ?? known?.saved?.cluster)?.types.map((type) => [kindKey(type), type]),
    );
    const failed = new Set(known?.failed.map(({ what }) => what));
    const listed = known?.synced ? (reads?.cluster.listable(settings) ?? []) : [];
    this.indexedKinds = new Set(listed.filter((type) => !failed.has(resourceName(type))).map(kindKey));
  }

  /** The index, if it holds every object of a kind in a namespace. */
  completeIndex(kind: string, namespace: string): ReadonlyObjectIndex | undefined {
    const { known } = this.scope;
    return known && this.indexedKinds.has(kind) && [namespace, ''].includes(known.namespace)
      ? known.index
      : undefined;
  }
}
