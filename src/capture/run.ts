import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { systemClock } from '../async/clock.ts';
import { openSession } from '../kube/client.ts';
import type { ClusterOptions } from '../kube/cluster.ts';
import { loadKubeconfig } from '../kube/kubeconfig.ts';
import { LingerError, messageOf, problemOf } from '../model/errors.ts';
import type { Fault, RunEnvironment, RunInfo } from '../model/run.ts';
import { isReadOnly, type Settings } from '../model/settings.ts';
import { maskText } from '../text/mask-text.ts';
import type { SourceOptions } from '../watch/base-source.ts';
import type { WritableSource } from '../watch/source.ts';
import { CommandLog } from './command-log.ts';
import { EnvtestServers } from './envtest/servers.ts';
import { EnvtestSource } from './envtest/source.ts';
import { ProxiedSource } from './proxied-source.ts';
import { proxyEnvironment } from './proxy/child-environment.ts';
import { Relay } from './proxy/relay.ts';
import { startProxyServer, type ProxyServer } from './proxy/server.ts';

/** A cluster that the command uses. Its status has `run`. */
export interface RunSource extends WritableSource {
  /** Takes in the last writes. What could not be seen is then listed as skipped. */
  finishRecording(): Promise<unknown>;
  describeRun(changes: Partial<RunInfo>): void;
}

export interface RunOptions extends ClusterOptions {
  command: string;
  /** What is watched. Empty for all namespaces. When missing: all where the user may, else the context's own. */
  namespace: string | undefined;
  faults: readonly Fault[];
  /** The variables that the command gets on top of this process's, as from a launch configuration. */
  variables?: Record<string, string>;
  settings: Settings;
  /** Called when the command first uses a cluster. The caller makes the source with `create`, and closes it in the end. */
  openSource<Created extends RunSource>(
    create: (options: Omit<SourceOptions, 'settings'>) => Created,
  ): Created;
  /** Gets each reason why a request could not be forwarded, once. */
  onProblem(message: string): void;
}

type Upstream = ReturnType<typeof openSession>;

/**
 * Everything around a command that is run or debugged, but not the process itself.
 * The cluster is contacted only once the command does so, since an envtest suite never does.
 */
export class Run {
  readonly sources: RunSource[] = [];
  /** Why the requests that were not forwarded failed. */
  readonly problems = new Set<string>();
  /** Why an envtest suite was not recorded. */
  missedEnvtest: string | undefined;
  private readonly options: RunOptions;
  readonly info: RunInfo;
  /** An error if there is no kubeconfig, which only matters once the command sends a request. */
  private readonly upstream: Upstream | LingerError;
  private readonly relay: Relay;
  private readonly log = new CommandLog(this.sources, systemClock, (problem) => this.report(problem));
  folder: string | undefined;
  private server: ProxyServer | undefined;
  private proxied: ProxiedSource | undefined;
  private envtest: EnvtestServers | undefined;

  /** Throws for a read-only context, and for a kubeconfig that cannot be used. */
  constructor(options: RunOptions) {
    this.options = options;
    this.info = { command: maskText(options.command) };
    this.upstream = openUpstream(options);
    this.relay = new Relay({
      faults: options.faults,
      session: () => this.requireUpstream().session,
      onAnswer: () => this.proxiedSource(),
      beginWrite: (request, target) => this.proxiedSource().beginWrite(request, target),
      onError: (error) => this.report(messageOf(error)),
    });
  }

  get hasUnusedFaults(): boolean {
    return this.options.faults.length > 0 && this.relay.faults.injected === 0;
  }

  /** Returns the variables that the command must get. */
  async start(): Promise<RunEnvironment> {
    this.server = await startProxyServer(this.relay);
    this.folder = mkdtempSync(join(tmpdir(), 'linger-run-'));
    const { upstream } = this;
    const names =
      upstream instanceof LingerError ? { context: 'linger-run', namespace: 'default' } : upstream;
    const inherited = { ...process.env, ...this.options.variables };
    this.envtest = new EnvtestServers(this.folder, inherited, {
      onServer: (server) => this.addSource((options) => new EnvtestSource(server, this.info, options)),
      onProblem: (message) => {
        this.missedEnvtest ??= message;
        this.report(message);
      },
    });
    return { ...proxyEnvironment(this.folder, this.server, names, inherited), ...this.envtest.environment };
  }

  /** Takes what the command printed, as it arrives. */
  output(stream: 'stdout' | 'stderr', chunk: Buffer): void {
    this.log.push(stream, chunk);
  }

  /** Call when the command has ended. The sources stay open. */
  async finish(): Promise<void> {
    this.server?.close();
    try {
      this.envtest?.finish();
      await Promise.all(this.sources.map((source) => source.finishRecording()));
      this.log.finish();
    } finally {
      this.dispose();
    }
  }

  /** Stops the proxy and removes the kubeconfig, at once. */
  dispose(): void {
    this.server?.close();
    this.relay.close();
    this.log.stop();
    this.envtest?.close();
    if (!(this.upstream instanceof LingerError)) this.upstream.session.close();
    if (this.folder) rmSync(this.folder, { recursive: true, force: true });
  }

  private requireUpstream(): Upstream {
    if (this.upstream instanceof LingerError) throw this.upstream;
    return this.upstream;
  }

  private proxiedSource(): ProxiedSource {
    if (this.proxied) return this.proxied;
    const { kubeconfig, as, asGroup, requestTimeout, namespace } = this.options;
    const connection = { kubeconfig, context: this.requireUpstream().context, as, asGroup, requestTimeout };
    const spec = { kind: 'cluster', ...connection, namespace } as const;
    return (this.proxied = this.addSource((options) => new ProxiedSource(spec, this.info, options)));
  }

  private addSource<Created extends RunSource>(create: (options: SourceOptions) => Created): Created {
    const source = this.options.openSource((options) =>
      create({ ...options, settings: this.options.settings }),
    );
    this.sources.push(source);
    return source;
  }

  private report(problem: string): void {
    if (!this.problems.has(problem)) this.options.onProblem(problem);
    this.problems.add(problem);
  }
}

function openUpstream(options: RunOptions): Upstream | LingerError {
  let upstream: Upstream;
  try {
    upstream = openSession(options);
  } catch (error) {
    const isAskedFor = options.kubeconfig !== undefined || options.context !== undefined;
    const isAbsent =
      problemOf(error) === 'no-kubeconfig' || loadKubeconfig(options.kubeconfig).current === undefined;
    if (error instanceof LingerError && isAbsent && !isAskedFor) return error;
    throw error;
  }
  if (isReadOnly(options.settings, upstream.context))
    throw new LingerError(
      'refused',
      `The context ${upstream.context} is read-only, and the command would write to it. Choose another context. An envtest suite needs none, so KUBECONFIG may name an empty file.`,
    );
  return upstream;
}
