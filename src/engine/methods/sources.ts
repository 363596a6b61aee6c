import { exportHistory } from '../../capture/export.ts';
import { CauseTracker, type ExplainedSource } from '../../explain/tracker.ts';
import { loadKubeconfig, watchKubeconfig } from '../../kube/kubeconfig.ts';
import { LingerError } from '../../model/errors.ts';
import type { SourcesApi } from '../../protocol/sources.ts';
import { count } from '../../text/format.ts';
import { FileSource } from '../../watch/file-source.ts';
import { findOne } from '../../watch/find-one.ts';
import { LiveSource } from '../../watch/live-source.ts';
import type { Source } from '../../watch/source.ts';
import type { Host } from '../host.ts';

export function sourceMethods(host: Host, sources: Map<string, ExplainedSource>): SourcesApi {
  const { emit } = host;
  const followedKinds = new WeakMap<Source, Map<string, () => void>>();
  let watched: { kubeconfig: string | undefined; stop: () => void } | undefined;

  const close = async (id: string): Promise<void> => {
    const { source, causes } = sources.get(id) ?? {};
    sources.delete(id);
    causes?.dispose();
    await source?.close();
  };

  return {
    contexts: async ({ kubeconfig }) => {
      // Starting again would lose a change that is about to be reported.
      if (!watched || watched.kubeconfig !== kubeconfig) {
        watched?.stop();
        watched = { kubeconfig, stop: watchKubeconfig(kubeconfig, () => emit('kubeconfig', {})) };
      }
      const { current, contexts } = loadKubeconfig(kubeconfig);
      return { current, contexts };
    },

    open: async ({ source: id, spec, settings }) => {
      if (sources.has(id)) await close(id);
      const options = { id, settings, emit };
      const source =
        spec.kind === 'file' ? new FileSource(spec.path, options) : new LiveSource(spec, options);
      sources.set(id, { source, causes: new CauseTracker(source) });
      return source.status;
    },

    close: ({ source }) => close(source),

    configure: async ({ settings }) => sources.forEach(({ source }) => source.configure(settings)),

    followKind: async ({ source: id, kind, follow }) => {
      const { source } = host.get(id);
      const kinds = followedKinds.get(source) ?? new Map<string, () => void>();
      followedKinds.set(source, kinds);
      kinds.get(kind)?.();
      if (follow) kinds.set(kind, source.follow({ scope: 'kind', kind }));
    },

    find: async ({ source, type, namespace, name }) =>
      findOne(host.get(source).source, type, namespace, name),

    warnings: async ({ source, uid }) => host.get(source).source.warnings(uid),

    clearHistory: async ({ source: id }) => {
      const { source } = host.get(id);
      if (!(source instanceof LiveSource))
        throw new LingerError(
          'refused',
          'A recording is read-only. Connect to a cluster to clear its history.',
        );
      source.clearHistory();
    },

    exportHistory: async ({ source, task, ...request }, signal) =>
      exportHistory(
        host.get(source),
        request,
        (rows) => task && emit('progress', { task, message: count(rows, 'change') }),
        signal,
      ),
  };
}
