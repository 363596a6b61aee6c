// The toolchains, builds and linters of the real operators in test/operators/.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ensureGo, ensureJava, ensurePython } from './conda.js';
import { announce, root, SetupError, succeeds } from './programs.js';

const BUILD = join(root, '.lab/operators');
const VENV = join(BUILD, 'venv');
const GO = join(root, 'test/operators/controller-runtime');
const KOPF = join(root, 'test/operators/kopf');
const JAVA = join(root, 'test/operators/java-operator-sdk');

// Most of a first run is the compiling of client-go, which is much quicker with no optimising or debug data.
const GO_FLAGS = "'-gcflags=all=-N -l -dwarf=false' '-ldflags=-s -w' -buildvcs=false";

export const GO_ENV = { CGO_ENABLED: '0', GOFLAGS: GO_FLAGS };

const go = (...args) => succeeds('go', args, { cwd: GO, env: { ...process.env, ...GO_ENV } });
const maven = (...goals) => succeeds('mvn', ['--batch-mode', '--quiet', ...goals], { cwd: JAVA });
const ruff = (...args) => succeeds(join(VENV, 'bin/ruff'), [...args, '--no-cache'], { cwd: KOPF });

function ensureVenv() {
  const requirements = join(KOPF, 'requirements.txt');
  const wanted = readFileSync(requirements, 'utf8');
  // Written last, so that an interrupted install starts over.
  const receipt = join(VENV, 'installed.txt');
  const python = join(VENV, 'bin/python');
  if (existsSync(python) && existsSync(receipt) && readFileSync(receipt, 'utf8') === wanted) return;
  ensurePython();
  announce('Installing Kopf and Ruff from PyPI into .lab/operators/venv');
  const installed =
    succeeds('python3', ['-m', 'venv', '--clear', VENV]) &&
    succeeds(python, ['-m', 'pip', 'install', '--quiet', '--requirement', requirements]);
  if (!installed)
    throw new SetupError('The install failed. Check the connection to PyPI, and run this again.');
  writeFileSync(receipt, wanted);
}

export function ensureOperatorToolchains() {
  ensureGo();
  ensureJava();
  ensureVenv();
}

export function buildOperators() {
  announce('Building the Go operator');
  if (!go('build', '-o', join(BUILD, 'manager'), './cmd/manager')) throw new SetupError('`go build` failed.');
  announce('Building the Java operator');
  if (!maven('compile', 'dependency:build-classpath')) throw new SetupError('`mvn compile` failed.');
}

export const testGoOperator = () => go('test', './...');

function isGoFormatted() {
  const { status, stdout } = spawnSync('gofmt', ['-d', '.'], {
    cwd: GO,
    encoding: 'utf8',
    stdio: [0, 'pipe', 2],
  });
  process.stderr.write(stdout ?? '');
  return status === 0 && stdout === '';
}

/** Runs controller-gen, and fails if that changes a file. */
function isGeneratedCodeCurrent() {
  const contents = () =>
    ['api/v1', 'config']
      .flatMap((folder) => readdirSync(join(GO, folder)).map((file) => join(GO, folder, file)))
      .map((file) => readFileSync(file, 'utf8'))
      .join('\n');
  const before = contents();
  const generators = ['object', 'crd', 'rbac:roleName=database-operator'];
  const outputs = ['output:crd:dir=config', 'output:rbac:dir=config'];
  if (!go('tool', 'controller-gen', ...generators, 'paths=./...', ...outputs)) return false;
  if (contents() === before) return true;
  console.error('The generated files were out of date. They are now written again: commit them.');
  return false;
}

/** Each returns whether it passed. */
export const OPERATOR_LINTERS = {
  gofmt: isGoFormatted,
  'go vet': () => go('vet', './...'),
  'controller-gen': isGeneratedCodeCurrent,
  Ruff: () => ruff('check'),
  'Ruff format': () => ruff('format', '--diff'),
  Checkstyle: () => maven('checkstyle:check'),
};
