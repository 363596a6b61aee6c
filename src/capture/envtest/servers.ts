// Puts the wrapper in envtest's way, and tells of each API server that it starts.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { messageOf } from '../../model/errors.ts';
import type { RunEnvironment } from '../../model/run.ts';
import { isRunning } from '../../store/coverage.ts';
import { BypassSearch } from './bypass.ts';
import type { LogPlace } from './log-follower.ts';
import { writeWrapper } from './wrapper.ts';

export interface EnvtestServer {
  name: string;
  pid: number;
  /** The test binary. */
  parentPid: number;
  /** Its audit log, or why it has none that Linger can read. */
  log: LogPlace | string;
}

interface Listener {
  onServer(server: EnvtestServer): void;
  onProblem(message: string): void;
}

const IS_SUPPORTED = process.platform !== 'win32';
const CHECK_EVERY_MS = 200;
/** An API server takes longer than this to start. */
const SEARCH_EVERY_MS = 1000;
const USE_WRAPPER =
  'envtest must take its API server from TEST_ASSET_KUBE_APISERVER: the command must not set that again, or use DownloadBinaryAssets or APIServer.Path.';

/** For a run that recorded nothing. */
export const ENVTEST_NEEDS = IS_SUPPORTED
  ? USE_WRAPPER
  : 'Linger does not record envtest on Windows. Run the suite in WSL.';

export class EnvtestServers {
  readonly environment: RunEnvironment = {};
  private readonly folder: string;
  private readonly listener: Listener;
  private readonly timers: NodeJS.Timeout[] = [];
  /** How many servers each package has started. */
  private readonly counts = new Map<string, number>();
  /** The last process that was given each of the suite's own logs. */
  private readonly ownLogs = new Map<string, number>();

  /** `inherited` is the environment that the command would have without Linger. */
  constructor(privateFolder: string, inherited: NodeJS.ProcessEnv, listener: Listener) {
    this.folder = resolve(privateFolder, 'envtest');
    this.listener = listener;
    if (!IS_SUPPORTED) return;
    mkdirSync(this.folder, { mode: 0o700 });
    this.environment = {
      TEST_ASSET_KUBE_APISERVER: writeWrapper(this.folder, inherited.TEST_ASSET_KUBE_APISERVER ?? ''),
      // `go test` would skip a package whose result it has cached. GODEBUG is part of that cache's key, and Go ignores
      // a setting that it does not know. GOFLAGS=-count=1 would hide the flags that `go env -w` has stored.
      GODEBUG: [inherited.GODEBUG, `lingerrun=${randomUUID()}`].filter(Boolean).join(','),
    };
    const search = new BypassSearch(privateFolder);
    this.timers = [
      setInterval(() => this.check(), CHECK_EVERY_MS).unref(),
      setInterval(() => void this.reportBypass(search), SEARCH_EVERY_MS).unref(),
    ];
  }

  /** Takes in the last reports of the wrapper. */
  finish(): void {
    if (IS_SUPPORTED) this.check();
    this.close();
  }

  close(): void {
    this.timers.forEach(clearInterval);
  }

  /** The packages that were recorded would otherwise stand for the whole suite. */
  private async reportBypass(search: BypassSearch): Promise<void> {
    // A sandbox may have no /proc.
    for (const { cwd } of await search.find().catch(() => []))
      this.listener.onProblem(
        `The writes to an API server${cwd ? ` in ${packageName(cwd)}` : ''} were not checked, since it was started without Linger. ${USE_WRAPPER}`,
      );
  }

  private check(): void {
    try {
      for (const name of readdirSync(this.folder).filter((each) => each.endsWith('.report'))) {
        const file = join(this.folder, name);
        if (this.takeReport(readFileSync(file, 'utf8').split('\0'))) rmSync(file);
      }
    } catch (error) {
      this.close();
      this.listener.onProblem(
        `Linger no longer sees envtest start (${messageOf(error)}). Keep the folder ${this.folder} until the run ends.`,
      );
    }
  }

  /** False if the server has not opened its log yet. One that fails before that has served nothing, and envtest tries again. */
  private takeReport([outcome, path = '', offset, pid, parentPid, cwd = '']: string[]): boolean {
    if (outcome === 'private-log' && !existsSync(path)) return false;
    const suite = packageName(cwd);
    if (outcome === 'unknown-binary' || outcome === 'missing-binary') {
      const cause = path
        ? `${resolve(cwd, path)} is not a program`
        : 'no variable names its kube-apiserver, and the path of its etcd does not show the folder';
      this.listener.onProblem(
        `envtest in ${suite} cannot start: ${cause}. Set KUBEBUILDER_ASSETS to the folder that "setup-envtest use -p path" prints, or TEST_ASSET_KUBE_APISERVER to the program.`,
      );
      return true;
    }
    const count = (this.counts.get(suite) ?? 0) + 1;
    this.counts.set(suite, count);
    const log = { path: resolve(cwd, path), offset: Number(offset), isPrivate: outcome === 'private-log' };
    this.listener.onServer({
      name: `envtest ${count > 1 ? `${count} ` : ''}in ${suite}`,
      pid: Number(pid),
      parentPid: Number(parentPid),
      log: this.whyUnreadable(outcome, log.path) ?? log,
    });
    if (outcome === 'own-log') this.ownLogs.set(log.path, Number(pid));
    return true;
  }

  private whyUnreadable(outcome: string | undefined, path: string): string | undefined {
    if (outcome === 'auditing-script')
      return `The script ${path} sets audit flags, and an API server has only one audit log. Set TEST_ASSET_KUBE_APISERVER to kube-apiserver itself.`;
    if (outcome === 'other-audit')
      return 'The suite sets its own audit flags, and an API server has only one audit policy. Remove them, or set both --audit-policy-file and an --audit-log-path that is a JSON file.';
    return isRunning(this.ownLogs.get(path) ?? null)
      ? `Another API server writes to ${path} too, so their writes cannot be told apart. Remove the suite's audit flags, or give each server its own log.`
      : undefined;
  }
}

/** `go test` runs a package in its own folder. */
function packageName(cwd: string): string {
  let root = cwd;
  while (!existsSync(join(root, 'go.mod'))) {
    if (root === dirname(root)) return basename(cwd);
    root = dirname(root);
  }
  return relative(root, cwd) || basename(cwd);
}
