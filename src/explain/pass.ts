import type { Finding } from '../model/findings.ts';
import { kindKey, resourceName, type ResourceType } from '../model/objects.ts';
import type { Settings } from '../model/settings.ts';
import type { ObjectIndex } from '../watch/object-index.ts';
import type { Source } from '../watch/source.ts';
import { NOT_PROBED, type Prober, type Probes } from './dry-run-results.ts';
import type { Reads } from './reads.ts';
import type { Known } from './survey.ts';
import type { Trace } from './trace.ts';

const MOST_EVENTS = 50;

export interface Setting {
  now: number;
  settings: Settings;
  background: boolean;
  readOnly: boolean;
  /** Undefined for a file. */
  reads: Reads | undefined;
  known: Known | undefined;
  probe: Prober;
  warnings?(uid: string): Finding[];
}

/** What all the explanations of one moment share. */
export class Round {
  readonly setting: Setting;
  readonly types: Map<string, ResourceType>;
  readonly results = new Map<string, { trace: Trace; value: Promise<unknown> }>();
  private readonly indexed: Set<string>;

  constructor(setting: Setting) {
    const { reads, known, settings } = setting;
    this.setting = setting;
    this.types = new Map(reads?.cluster.types.map((type) => [kindKey(type), type]));
    const failed = new Set(known?.failed.map(({ what }) => what));
    const listed = known?.settled ? (reads?.cluster.listable(settings) ?? []) : [];
    this.indexed = new Set(listed.filter((type) => !failed.has(resourceName(type))).map(kindKey));
  }

  /** The index, if it holds every object of a kind in a namespace. */
  covering(kind: string, namespace: string): ObjectIndex | undefined {
    const { known } = this.setting;
    return known && this.indexed.has(kind) && [namespace, ''].includes(known.namespace)
      ? known.index
      : undefined;
  }
}

/** A round over what a source knows now. Without `probe`, no dry run is made. */
export function roundOf(
  source: Source,
  options: { reads: Reads | undefined; probes: Probes; background: boolean; probe?: Prober },
): Round {
  const { reads, probes, background, probe } = options;
  const { namespace, skipped, surveyed, readOnly } = source.status;
  return new Round({
    now: source.now(),
    settings: source.settings,
    background: background && reads !== undefined,
    readOnly,
    reads,
    known: {
      index: source.index,
      namespace,
      failed: skipped,
      settled: surveyed && reads !== undefined,
      latest: (uid) => source.history.latest(uid),
      events: (uid) => {
        const { history } = source;
        const object = history.object(uid);
        const rows = object ? history.outline({ scope: 'object', object }) : [];
        return rows
          .filter(({ type }) => type === 'event')
          .slice(-MOST_EVENTS)
          .map(({ id, time }) => ({ time, detail: history.detail(id) }));
      },
    },
    probe: probe ?? probes.recalling(NOT_PROBED[!reads ? 'file' : readOnly ? 'readOnly' : 'unasked']),
    warnings: (uid) => source.warnings(uid),
  });
}
