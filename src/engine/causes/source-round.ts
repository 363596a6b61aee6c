import type { Source } from '../sources/source.ts';
import { Round } from './facts.ts';
import { NOT_PROBED, type Prober, type Probes } from './probes.ts';
import type { Reads } from './reads.ts';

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
    },
    probe: probe ?? probes.recalling(NOT_PROBED[!reads ? 'file' : readOnly ? 'readOnly' : 'unasked']),
    warnings: (uid) => source.warnings(uid),
  });
}
