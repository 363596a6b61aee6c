import { DryRunResults } from '../explain/dry-run-results.ts';
import { LogResults } from '../explain/log-results.ts';
import { Reads } from '../explain/reads.ts';
import { scopeOfSource } from '../explain/scope.ts';
import type { ClusterOptions } from '../kube/cluster.ts';
import { selectContext } from '../kube/kubeconfig.ts';
import { LingerError } from '../model/errors.ts';
import type { ResourceType } from '../model/objects.ts';
import type { Settings } from '../model/settings.ts';
import type { Skipped } from '../model/skipped.ts';
import type { SourceStatus } from '../protocol/sources.ts';
import { keepHeapSmall } from '../watch/heap.ts';
import { LiveSource } from '../watch/live-source.ts';
import { coverageNews, openGapsText } from './coverage-news.ts';
import { diagnose, hasRelatedObjects, UNFINISHED, type Diagnosis } from './diagnosis.ts';
import { Recorder } from './recorder.ts';

export interface RecordOptions extends ClusterOptions {
  file: string;
  /** Empty for all; the context's own when missing. */
  namespace: string | undefined;
  mask: boolean;
  settings: Settings;
  /** Gets a line starting `Recording` once every watch is live, and a line for each problem before and after that. */
  say: (line: string) => void;
  /** Gets the kinds of the cluster once, just before the line that starts `Recording`. */
  onTypes?: (types: ResourceType[]) => void;
  signal: AbortSignal;
  /** Cuts short the reads that follow `signal`. */
  hurry?: AbortSignal;
}

/** The user is told why the command has not ended after this long. */
const SLOW_END_MS = 1500;

/** Watches a cluster into a recording until the signal aborts. */
export async function record(options: RecordOptions): Promise<{ changes: number; objects: number }> {
  keepHeapSmall();
  const { file, kubeconfig, as, asGroup, requestTimeout, settings, say, signal } = options;
  const { context, namespace: own } = selectContext(kubeconfig, options.context);
  const namespace = options.namespace ?? own;
  const ended = Promise.withResolvers<undefined>();
  signal.addEventListener('abort', () => ended.resolve(undefined));

  const recorder = new Recorder(file, options.mask, ended.reject);
  const { totals } = recorder;
  recorder.start({ context, namespace });

  let reported: SourceStatus | undefined;
  let end: { time: number; skipped: Skipped[] } | undefined;
  let diagnosis: Diagnosis | undefined;
  const onStatus = (status: SourceStatus): void => {
    const { state, error } = status;
    if (state === 'failed' && error) return ended.reject(new LingerError(error.problem, error.message));
    if (state !== 'live' && (state !== 'reconnecting' || !reported)) return;
    for (const line of coverageNews(reported, status)) say(line);
    if (!reported) options.onTypes?.(source.cluster?.types ?? []);
    if (state !== reported?.state) {
      recorder.flush();
      const scope = namespace ? `the namespace ${namespace} (-A for all)` : 'all namespaces';
      if (state === 'reconnecting') say(`Reconnecting. ${error?.message ?? ''}`);
      else if (reported) say('Watching again.');
      else say(`Recording ${scope} of ${context} to ${file}. Press Ctrl-C to stop.`);
    }
    reported = status;
  };
  const isEmpty = (): boolean => !reported && totals.objects === 0;

  const connection: ClusterOptions = { kubeconfig, context, as, asGroup, requestTimeout };
  const source = new LiveSource(
    { kind: 'cluster', ...connection, namespace },
    {
      id: file,
      settings,
      recording: true,
      onEntry: (entry, before) => end ?? recorder.write(entry, before),
      emit: (_name, event) => 'status' in event && !end && onStatus(event.status),
    },
  );
  try {
    await ended.promise;
    const gaps = await source.finishRecording();
    if (gaps.length > 0 && !isEmpty()) say(openGapsText(gaps));
    const { time, skipped } = (end = { time: source.now(), skipped: source.status.skipped });
    recorder.flush();
    if (reported)
      diagnosis = await diagnoseAtEnd(source, options, () => recorder.end(time, [...skipped, UNFINISHED]));
  } finally {
    await source.close();
    if (isEmpty()) recorder.discard();
    else {
      const { time, skipped } = end ?? { time: source.now(), skipped: source.status.skipped };
      recorder.close(time, [...skipped, ...(diagnosis?.skipped ?? [])], diagnosis?.answers);
    }
  }
  if (isEmpty())
    throw new LingerError(
      'cancelled',
      'Stopped before anything was recorded. Wait for the line that starts with "Recording".',
    );
  return totals;
}

async function diagnoseAtEnd(
  source: LiveSource,
  { say, hurry, mask }: RecordOptions,
  onSlow: () => void,
): Promise<Diagnosis> {
  const { cluster } = source;
  const slow = setTimeout(() => {
    onSlow();
    say('Reading what explains the objects. Press Ctrl-C again to skip that.');
  }, SLOW_END_MS);
  const diagnosis = await diagnose(source, {
    scopeWith: (signal) =>
      scopeOfSource(source, cluster && new Reads(cluster, signal), new DryRunResults(), new LogResults()),
    hasHistory: () => true,
    signal: hurry,
  }).finally(() => clearTimeout(slow));
  for (const { reason } of diagnosis.skipped) say(reason);
  if (hasRelatedObjects(diagnosis))
    say(
      `The file also holds what explains the objects, such as roles and workloads of any namespace.${mask ? '' : ' Nothing is masked: use --mask for a file to share.'}`,
    );
  return diagnosis;
}
