// The npm scripts. Each fetches what it needs first, so this and setup/ must run on Node 20 with no node_modules.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { ensureBrowser } from './setup/browser.js';
import { ensureCodeServer, ensureKubernetes, ensureNode, useKubernetes } from './setup/conda.js';
import { ensureDependencies, undoLinkToTemporaryClone } from './setup/dependencies.js';
import { findDesktop } from './setup/desktop.js';
import {
  buildOperators,
  ensureOperatorToolchains,
  OPERATOR_LINTERS,
  testGoOperator,
} from './setup/operators.js';
import { announce, root, SetupError } from './setup/programs.js';

const VERSIONS = ['1.25', '1.29', '1.34'];
const [task, ...args] = process.argv.slice(2);

/** Runs a script with the `node` on PATH, and returns its exit code. A signal ends both. */
async function attempt(...nodeArgs) {
  const child = spawn('node', ['--disable-warning=ExperimentalWarning', ...nodeArgs], {
    cwd: root,
    stdio: 'inherit',
  });
  let signalled = false;
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'];
  const forward = (signal) => {
    signalled = true;
    child.kill(signal);
  };
  for (const signal of signals) process.on(signal, forward);
  const [code] = await once(child, 'exit');
  for (const signal of signals) process.off(signal, forward);
  if (signalled) process.exit(code ?? 130);
  return code ?? 1;
}

// npm passes a signal only to the shell between us, which may die without passing it on.
if (process.env.npm_lifecycle_event === task) {
  const parent = process.ppid;
  const watch = setInterval(() => {
    if (process.ppid === parent) return;
    clearInterval(watch);
    process.kill(process.pid, 'SIGTERM');
  }, 500).unref();
}

async function node(...nodeArgs) {
  const code = await attempt(...nodeArgs);
  if (code !== 0) process.exit(code);
}

/** Runs every step, and fails at the end if any did. */
async function all(steps) {
  const failed = [];
  for (const [name, step] of steps) {
    announce(name);
    if ((await step()) !== 0) failed.push(name);
  }
  if (failed.length > 0) throw new SetupError(`Failed: ${failed.join(', ')}.`);
}

const exitCode = (passed) => (passed ? 0 : 1);

function setUp(...needs) {
  for (const ensure of [ensureNode, ensureDependencies, ...needs]) ensure();
}

const VITEST = ['node_modules/vitest/vitest.mjs', 'run'];
const build = (...names) => node('scripts/build.js', ...names);

async function pack() {
  announce('Building linger.vsix');
  await build();
  await node('scripts/package.js');
}

const tasks = {
  async start() {
    const onDesktop = findDesktop() && !args.includes('--browser');
    setUp(ensureKubernetes, ...(onDesktop ? [] : [ensureCodeServer]));
    await pack();
    await node('test/lab/demo.ts', ...args);
  },
  async test() {
    setUp(ensureKubernetes, ensureCodeServer, ensureBrowser);
    await pack();
    await node(...VITEST, '--project=!operators', ...args);
  },
  async 'test:unit'() {
    setUp();
    await build();
    await node(...VITEST, '--project=unit', ...args);
  },
  async 'test:versions'() {
    setUp(ensureKubernetes);
    await build();
    const isVersion = (arg) => /^1\.\d+$/.test(arg);
    const versions = args.some(isVersion) ? args.filter(isVersion) : VERSIONS;
    const testOn = (version) => {
      useKubernetes(version);
      return attempt(...VITEST, '--project=api', ...args.filter((arg) => !isVersion(arg)));
    };
    await all(versions.map((version) => [`Kubernetes ${version}`, () => testOn(version)]));
  },
  async 'test:operators'() {
    setUp(ensureKubernetes, ensureOperatorToolchains, buildOperators);
    await build();
    await all([
      ['go test', () => exitCode(testGoOperator())],
      ['The operators on a real API server', () => attempt(...VITEST, '--project=operators', ...args)],
    ]);
  },
  async 'record:operators'() {
    setUp(ensureKubernetes, ensureOperatorToolchains, buildOperators);
    await build();
    process.env.LINGER_UPDATE_RECORDINGS = '1';
    await node(...VITEST, '--project=operators', ...args);
  },
  async 'lint:operators'() {
    ensureOperatorToolchains();
    await all(Object.entries(OPERATOR_LINTERS).map(([name, passes]) => [name, () => exitCode(passes())]));
  },
  async lint() {
    setUp();
    await all([
      ['tsc', () => attempt('node_modules/typescript/bin/tsc')],
      ['ESLint', () => attempt('node_modules/eslint/bin/eslint.js', '--max-warnings=0')],
      ['Import cycles', () => attempt('node_modules/dependency-cruiser/bin/dependency-cruiser.mjs', 'src')],
      ['Unused exports', () => attempt('node_modules/knip/bin/knip.js')],
      ['Prettier', () => attempt('node_modules/prettier/bin/prettier.cjs', '--check', '.')],
    ]);
  },
  // esbuild runs on Node 20, so a build needs no conda.
  async build() {
    ensureDependencies();
    await build(...args);
  },
  async prepare() {
    // npm prepares a package for `npm pack` and for an install from git, but also after `npm ci` in the checkout.
    if (process.env.npm_command === 'ci' && process.env.npm_config_local_prefix === root) return;
    undoLinkToTemporaryClone();
    await tasks.build();
  },
  async package() {
    setUp();
    await pack();
  },
  async bench() {
    setUp(ensureKubernetes, ensureCodeServer, ensureBrowser);
    await pack();
    await node('test/bench/main.ts', ...args);
  },
  async screenshots() {
    setUp(ensureKubernetes, ensureCodeServer, ensureBrowser);
    await pack();
    await node('test/lab/screenshots.ts', ...args);
  },
  async sample() {
    setUp(ensureKubernetes);
    await build();
    await node('test/lab/sample.ts', ...args);
  },
};

try {
  if (!Object.hasOwn(tasks, task)) throw new SetupError(`Name a task: ${Object.keys(tasks).join(', ')}.`);
  await tasks[task]();
} catch (error) {
  if (!(error instanceof SetupError)) throw error;
  console.error(`\n${error.message}`);
  process.exitCode = 1;
}
