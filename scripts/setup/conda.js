import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { announce, findProgram, isProgram, root, SetupError, succeeds } from './programs.js';

const KUBERNETES = '1.34';

function findInstaller() {
  // Their shell set-up defines a function and one of these variables, and may leave PATH alone.
  return [
    ...['micromamba', 'mamba', 'conda'].map((name) => findProgram(name)),
    process.env.MAMBA_EXE,
    process.env.CONDA_EXE,
  ].find((path) => path && isProgram(path));
}

/** Installs conda-forge packages into `.lab/NAME`, once, and returns the folder of their programs. */
function install(name, packages, byHand) {
  const prefix = join(root, '.lab', name);
  // Written last, so that an interrupted install starts over.
  const receipt = join(prefix, 'installed.txt');
  const installed = existsSync(receipt) ? readFileSync(receipt, 'utf8').split('\n') : [];
  if (!packages.every((spec) => installed.includes(spec))) {
    const installer = findInstaller();
    if (!installer) {
      throw new SetupError(
        `Install micromamba (https://mamba.readthedocs.io), mamba or conda and run this again, or put ${byHand} on PATH.`,
      );
    }
    announce(`Installing ${packages.join(', ')} from conda-forge into ${join('.lab', name)}`);
    rmSync(prefix, { recursive: true, force: true });
    const args = ['create', '--yes', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
    if (!succeeds(installer, [...args, ...packages], { stdio: ['ignore', 2, 2] })) {
      const hint = process.platform === 'win32' ? ' On Windows, use WSL.' : '';
      throw new SetupError(`The install failed. Run this again, or put ${byHand} on PATH.${hint}`);
    }
    writeFileSync(receipt, packages.join('\n'));
  }
  return process.platform === 'win32' ? prefix : join(prefix, 'bin');
}

function putFirstOnPath(folder) {
  process.env.PATH = folder + delimiter + process.env.PATH;
}

/** kubectl supports servers one minor version either side of its own. */
function hasFittingKubectl() {
  const { stdout } = spawnSync('kubectl', ['version', '--client'], { encoding: 'utf8' });
  const minor = /\bv1\.(\d+)/.exec(stdout ?? '')?.[1];
  return Math.abs(minor - KUBERNETES.split('.')[1]) <= 1;
}

/** Afterwards, `node` on PATH runs the product and TypeScript. */
export function ensureNode() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if ((major > 22 || (major === 22 && minor >= 19)) && process.features.typescript) return;
  putFirstOnPath(install('node', ['nodejs>=22.19,<23'], 'Node.js 22.19 or newer'));
}

export function ensureKubernetes() {
  const packageOf = {
    'kube-apiserver': `kubernetes-server=${KUBERNETES}`,
    'kube-controller-manager': `kubernetes-server=${KUBERNETES}`,
    kubectl: `kubernetes-client=${KUBERNETES}`,
    etcd: 'etcd',
  };
  const isMissing = (program) => (program === 'kubectl' ? !hasFittingKubectl() : !findProgram(program));
  const missing = Object.keys(packageOf).filter(isMissing);
  if (missing.length === 0) return;
  const packages = [...new Set(missing.map((program) => packageOf[program]))];
  putFirstOnPath(install('kubernetes', packages, `${missing.join(', ')} (for Kubernetes ${KUBERNETES})`));
}

/** Puts one version's servers ahead of any others. kubectl and etcd stay as they are. */
export function useKubernetes(version) {
  const servers = `kube-apiserver and kube-controller-manager ${version}`;
  putFirstOnPath(install(`kubernetes-${version}`, [`kubernetes-server=${version}`], servers));
}

export function ensureCodeServer() {
  if (findProgram('code-server')) return;
  // Last on PATH, because it brings a Node of its own.
  process.env.PATH += delimiter + install('code-server', ['code-server=4.114'], 'code-server');
}

/** Whether a program runs, and the first version that it prints is at least `major.minor`. */
function hasVersion(program, args, major, minor = 0) {
  const { status, stdout } = spawnSync(program, args, { encoding: 'utf8' });
  const [found, foundMinor = 0] =
    /\d+(\.\d+)?/
      .exec(stdout ?? '')?.[0]
      .split('.')
      .map(Number) ?? [];
  return status === 0 && (found > major || (found === major && foundMinor >= minor));
}

export function ensureGo() {
  if (hasVersion('go', ['version'], 1, 26)) return;
  putFirstOnPath(install('go', ['go-nocgo=1.26'], 'Go 1.26 or newer'));
  delete process.env.GOROOT;
}

export function ensurePython() {
  // Debian's Python can make a venv only with a further package, which has ensurepip.
  const version = 'import ensurepip, sys; print(sys.version)';
  if (hasVersion('python3', ['-c', version], 3, 11)) return;
  putFirstOnPath(install('python', ['python=3.12', 'pip'], 'Python 3.11 or newer, with venv,'));
}

export function ensureJava() {
  if (!hasVersion('javac', ['-version'], 17) || !findProgram('mvn'))
    putFirstOnPath(install('java', ['openjdk=21', 'maven=3.9'], 'Maven and a JDK 17 or newer'));
  // Maven then uses the JDK on PATH, which also runs what it builds.
  delete process.env.JAVA_HOME;
}
