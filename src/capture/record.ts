import type { ClusterOptions } from '../kube/cluster.ts';
import { selectContext } from '../kube/kubeconfig.ts';
import { LingerError } from '../model/errors.ts';
import type { ResourceType } from '../model/objects.ts';
import type { Settings } from '../model/settings.ts';
import type { SourceStatus } from '../protocol/sources.ts';
import { keepHeapSmall } from '../watch/heap.ts';
import { LiveSource } from '../watch/live-source.ts';
import { coverageNews, openGapsText } from './coverage-news.ts';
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
}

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
      onEntry: (entry, before) => recorder.write(entry, before),
      emit: (_name, event) => 'status' in event && onStatus(event.status),
    },
  );
  try {
    await ended.promise;
    const gaps = await source.finishRecording();
    if (gaps.length > 0 && !isEmpty()) say(openGapsText(gaps));
  } finally {
    await source.close();
    if (isEmpty()) recorder.discard();
    else recorder.close(source);
  }
  if (isEmpty())
    throw new LingerError(
      'cancelled',
      'Stopped before anything was recorded. Wait for the line that starts with "Recording".',
    );
  return totals;
}
