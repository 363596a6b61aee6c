import { rmSync } from 'node:fs';
import type { ClusterOptions } from '../kube/cluster.ts';
import { selectContext } from '../kube/kubeconfig.ts';
import { LingerError } from '../model/errors.ts';
import type { Entry } from '../model/history.ts';
import type { KubeObject, ResourceType } from '../model/objects.ts';
import type { Settings } from '../model/settings.ts';
import type { SourceStatus } from '../protocol/sources.ts';
import { RecordingWriter } from '../store/recording.ts';
import { keepHeapSmall } from '../watch/heap.ts';
import { LiveSource } from '../watch/live-source.ts';
import { createMasker, maskEntry } from './export.ts';

export interface RecordOptions extends ClusterOptions {
  file: string;
  /** Empty for all; the context's own when missing. */
  namespace: string | undefined;
  mask: boolean;
  settings: Settings;
  /** Gets a line starting `Recording` once every watch is live, and what goes wrong before and after. */
  say: (line: string) => void;
  /** Gets the kinds of the cluster once, just before the line that starts `Recording`. */
  onTypes?: (types: ResourceType[]) => void;
  signal: AbortSignal;
}

/** Watches a cluster into a recording until the signal aborts. */
export async function record(options: RecordOptions): Promise<{ changes: number; objects: number }> {
  keepHeapSmall();
  const { file, kubeconfig, settings, say, signal } = options;
  const { context, namespace: own } = selectContext(kubeconfig, options.context);
  const namespace = options.namespace ?? own;
  const ended = Promise.withResolvers<undefined>();
  signal.addEventListener('abort', () => ended.resolve(undefined));

  const writer = new RecordingWriter(file, ended.reject);
  writer.start({ context, namespace, masked: options.mask });
  const masker = options.mask ? createMasker() : undefined;
  const totals = { changes: 0, objects: 0 };
  const onEntry = (entry: Entry, before?: KubeObject): void => {
    if (entry.type === 'revision') totals[entry.event === 'listed' && !before ? 'objects' : 'changes']++;
    writer.write(masker ? maskEntry(entry, masker) : entry, masker ? masker(before) : before);
  };

  const said = new Set<string>();
  let told: SourceStatus['state'] | undefined;
  const onStatus = ({ state, error, skipped, notices }: SourceStatus): void => {
    if (state === 'failed' && error) return ended.reject(new LingerError(error.problem, error.message));
    if (state !== 'live' && state !== 'reconnecting') return;
    for (const line of [...skipped.map(({ what, reason }) => `Skipped ${what}: ${reason}`), ...notices]) {
      if (!said.has(line)) say(line);
      said.add(line);
    }
    if (state === told || (state === 'reconnecting' && !told)) return;
    if (!told) options.onTypes?.(source.cluster?.types ?? []);
    writer.flush();
    if (state === 'reconnecting') say(`Reconnecting. ${error?.message ?? ''}`);
    else
      say(
        told
          ? 'Watching again.'
          : `Recording ${namespace ? `the namespace ${namespace} (-A for all)` : 'all namespaces'} of ${context} to ${file}. Press Ctrl-C to stop.`,
      );
    told = state;
  };

  const source = new LiveSource(
    { kind: 'cluster', kubeconfig, context, namespace },
    {
      id: file,
      settings,
      recording: true,
      onEntry,
      emit: (_name, event) => 'status' in event && onStatus(event.status),
    },
  );
  try {
    await ended.promise;
    await source.drain();
  } finally {
    await source.close();
    writer.close(Date.now(), source.status.skipped);
    if (!told && totals.objects === 0) rmSync(file);
  }
  if (!told && totals.objects === 0)
    throw new LingerError(
      'cancelled',
      'Stopped before anything was recorded. Wait for the line that starts with "Recording".',
    );
  return totals;
}
