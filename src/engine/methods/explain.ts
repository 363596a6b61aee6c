import { Probes } from '../../explain/dry-run-results.ts';
import { explainObject, explainRef } from '../../explain/explain.ts';
import { RoundFacts } from '../../explain/facts.ts';
import { roundOf } from '../../explain/pass.ts';
import { podLogs } from '../../explain/pod-logs.ts';
import { Reads } from '../../explain/reads.ts';
import { Trace } from '../../explain/trace.ts';
import { trackerOf } from '../../explain/tracker.ts';
import { LingerError } from '../../model/errors.ts';
import type { Explanation } from '../../model/findings.ts';
import { isStuck, kindKey, labelOf, toRef, type KubeObject, type ObjectRef } from '../../model/objects.ts';
import type { CausesApi, ScanReport } from '../../protocol/explain.ts';
import { shorten } from '../../text/format.ts';
import { markdownReport, rootCauses } from '../../text/report.ts';
import type { Source } from '../../watch/source.ts';
import type { Host } from '../host.ts';

const MOST_ENTRIES = 25;
const MOST_EXAMPLES = 5;

export function createCausesApi(host: Host): CausesApi {
  return {
    why: async ({ source, object, probe }, signal) =>
      (await why(host.source(source), object, probe, signal)).explanation,
    podLogs: async ({ source, pod }, signal) => {
      const { cluster } = host.source(source);
      if (!cluster)
        throw new LingerError(
          'refused',
          'Logs are read from the cluster. Connect to it from the Linger view.',
        );
      return podLogs(cluster, pod, signal);
    },
    scanReport: async ({ source }, signal) => scanReport(host.source(source), signal),
    report: async ({ source: id, object: ref }, signal) => {
      const source = host.source(id);
      const { explanation, object } = await why(source, ref, false, signal);
      const { status, settings } = source;
      return markdownReport(explanation, {
        metadata: object?.metadata,
        place: status.name,
        now: source.now(),
        settings,
      });
    },
  };
}

async function why(
  source: Source,
  ref: ObjectRef,
  probe: boolean,
  signal?: AbortSignal,
): Promise<{ explanation: Explanation; object: KubeObject | undefined }> {
  const { cluster, status } = source;
  if (!cluster && status.state !== 'recorded' && source.index.size === 0)
    throw new LingerError(
      'unreachable',
      `"${status.name}" is not open yet. See the Linger view, then try again.`,
    );
  const tracker = trackerOf(source);
  const probes = tracker?.probes ?? new Probes();
  const round = roundOf(source, {
    reads: cluster && new Reads(cluster, signal),
    probes,
    background: false,
    probe: probe && cluster && !status.readOnly ? probes.probing(cluster, signal) : undefined,
  });
  const trace = new Trace();
  const facts = new RoundFacts(round, trace);
  const read = cluster && (await facts.get(kindKey(ref), ref.namespace, ref.name));
  const object =
    read === undefined ? await facts.objectOf(ref) : read?.metadata.uid === ref.uid ? read : undefined;
  const [failure] = trace.skipped.values();
  if (cluster && !object && failure)
    throw new LingerError('api', `${labelOf(ref)} cannot be read. ${failure.reason}`);
  const { findings = [], skipped = [] } = object ? await explainObject(round, object, { trace }) : {};
  if (signal?.aborted) throw new LingerError('cancelled', 'Cancelled.');
  probes.review(findings);
  tracker?.refresh();

  const isCause = (rule: string, finalizer?: string): boolean =>
    findings.some((cause) => cause.rule === rule && cause.finalizer === finalizer);
  const warnings = source.warnings(ref.uid).filter(({ rule, finalizer }) => !isCause(rule, finalizer));
  return { explanation: { object: toRef(ref), findings: [...findings, ...warnings], skipped }, object };
}

async function scanReport(source: Source, signal?: AbortSignal): Promise<ScanReport> {
  const { cluster, status, settings } = source;
  if (status.state === 'failed' && status.error)
    throw new LingerError(status.error.problem, status.error.message);
  const probes = trackerOf(source)?.probes ?? new Probes();
  const round = roundOf(source, { reads: cluster && new Reads(cluster, signal), probes, background: true });
  const objects = await Promise.all(
    source.index.terminating().map(async (object) => {
      const { findings = [] } = source.explanation(object.uid) ?? (await explainRef(round, object)) ?? {};
      const roots = rootCauses(findings).map(
        ({ rule, message, confidence }) => `${rule} (${confidence}): ${shorten(message, 200)}`,
      );
      const stuck =
        object.deletion !== undefined && isStuck(object.deletion, source.now(), settings.stuckAfterSeconds);
      return { ref: toRef(object), roots: roots.slice(0, MOST_EXAMPLES), stuck };
    }),
  );
  const groups = [...Map.groupBy(objects, ({ roots }) => roots.join('\n')).values()]
    .map((alike) => ({
      rootCauses: alike[0]?.roots ?? [],
      objects: alike.length,
      stuck: alike.filter(({ stuck }) => stuck).length,
      examples: alike.slice(0, MOST_EXAMPLES).map(({ ref }) => ref),
    }))
    .sort((a, b) => b.stuck - a.stuck || b.objects - a.objects);
  const standing = source.warnings().filter(({ severity }) => severity === 'warning');
  const warnings = [
    ...Map.groupBy(standing, ({ rule, object, field, finalizer }) =>
      [rule, object?.kind, field, finalizer].join(' '),
    ).values(),
  ].map((alike) => ({
    rule: alike[0]?.rule ?? '',
    message: shorten(alike[0]?.message ?? '', 200),
    objects: alike.length,
    examples: alike.slice(0, MOST_EXAMPLES).flatMap(({ object }) => object ?? []),
  }));
  return {
    context: status.name,
    namespace: status.namespace,
    complete: status.surveyed && status.staleSince === undefined,
    terminating: objects.length,
    stuck: objects.filter(({ stuck }) => stuck).length,
    groups: groups.slice(0, MOST_ENTRIES),
    warnings: warnings.slice(0, MOST_ENTRIES),
    omitted: [groups, warnings, status.skipped].reduce(
      (sum, list) => sum + Math.max(0, list.length - MOST_ENTRIES),
      0,
    ),
    skipped: status.skipped
      .slice(0, MOST_ENTRIES)
      .map(({ what, reason }) => ({ what: shorten(what, 300), reason: shorten(reason, 300) })),
  };
}
