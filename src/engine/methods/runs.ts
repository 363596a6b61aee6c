import { DebuggedRun } from '../../capture/debugged-run.ts';
import { finishRun, shortVerdict } from '../../capture/run-verdict.ts';
import { Run } from '../../capture/run.ts';
import { CauseTracker, type ExplainedSource } from '../../explain/tracker.ts';
import { LingerError } from '../../model/errors.ts';
import type { Emit } from '../../protocol/engine.ts';
import type { RunsApi } from '../../protocol/runs.ts';
import { LiveSource } from '../../watch/live-source.ts';
import type { Host } from '../host.ts';

interface OpenRun {
  run: Run;
  debugged: DebuggedRun;
}

export function runMethods(host: Host, sources: Map<string, ExplainedSource>): RunsApi {
  const runs = new Map<string, OpenRun>();
  const disposeAll = (): void => runs.forEach(({ run }) => run.dispose());
  const get = (id: string): OpenRun => {
    const open = runs.get(id);
    if (!open) throw new LingerError('not-found', 'That run has ended. Start it again.');
    return open;
  };

  return {
    startRun: async ({ run: id, ...options }) => {
      const debugged = new DebuggedRun();
      const tellAll = (): void => run.sources.forEach((source) => debugged.tell(source));
      const emit: Emit = (name, event) => {
        host.emit(name, event);
        if (name === 'status') tellAll();
      };
      const run: Run = new Run({
        ...options,
        namespace: undefined,
        onProblem: (message) => emit('alert', { source: id, message }),
        openSource: (create) => {
          // The first source has the id of the run, so it takes the place of the view that waits for it.
          const source = create({ id: run.sources.length === 0 ? id : `${id}/${run.sources.length}`, emit });
          sources.set(source.id, { source, causes: new CauseTracker(source) });
          emit('runSource', { run: id, source: source.id, status: source.status });
          debugged.tell(source);
          return source;
        },
      });
      try {
        const environment = await run.start();
        process.off('exit', disposeAll).once('exit', disposeAll);
        runs.set(id, { run, debugged });
        return { command: run.info.command, environment, folder: run.folder ?? '' };
      } catch (error) {
        run.dispose();
        throw error;
      }
    },

    runOutput: async ({ run, stream, text }) => get(run).run.output(stream, Buffer.from(text)),

    runDebugged: async ({ run: id, paused, inTerminal }) => {
      const { run, debugged } = get(id);
      debugged.update(paused, inTerminal);
      for (const source of run.sources) debugged.tell(source);
    },

    finishRun: async ({ run: id }) => {
      const { run } = get(id);
      const result = await finishRun(run, async () => {
        runs.delete(id);
        for (const source of run.sources) if (source instanceof LiveSource) await source.freeze();
      });
      return shortVerdict(result);
    },
  };
}
