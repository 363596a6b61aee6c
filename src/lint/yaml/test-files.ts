// What kuttl and Chainsaw tests do with their YAML files. Neither tool needs a file to hold whole objects.
import { posix } from 'node:path';
import { at, listAt, textAt } from '../../model/json.ts';
import { groupOf } from '../../model/objects.ts';
import { readDocuments } from './documents.ts';
import { toJson } from './tree.ts';

/**
 * - `refused`: the test expects the API server to refuse the file.
 * - `step`: it is applied, as a merge patch if the object exists.
 * - `assert`: it is compared with live objects, which must match it or must not.
 */
export type TestRole = (typeof ROLES)[number];
/** A file that has several roles gets the first. */
const ROLES = ['refused', 'step', 'assert'] as const;

/** The files that may tell the role of others. */
export const TEST_FILE_NAME = /^(chainsaw-test|\d+-.*)\.ya?ml$/;
const ASSERT_NAME = /(^|[-_.])assert(s|ions?)?[-_.]|^(\d+-)?errors[-_.]|^\d+-error\.ya?ml$/i;
/** Of those names, the ones that need no test beside them. An ordinary manifest may have any of the others. */
const CONVENTIONAL_NAME = /^\d+-|^(assert(s|ions?)?|errors)\.ya?ml$/i;

const CHAINSAW_OPERATIONS = {
  apply: 'step',
  patch: 'step',
  delete: 'assert',
  assert: 'assert',
  error: 'assert',
  create: undefined,
  update: undefined,
} as const;

interface Use {
  /** A file, a folder or a glob, relative to the test's folder. */
  path: string;
  role: TestRole;
}

function kuttlUses(step: unknown): Use[] {
  return ['apply', 'assert', 'error'].flatMap((field) =>
    listAt(step, field).flatMap((path): Use | [] =>
      typeof path === 'string' ? { path, role: field === 'apply' ? 'step' : 'assert' } : [],
    ),
  );
}

function chainsawUses(test: unknown): Use[] {
  const operations = listAt(test, 'spec', 'steps').flatMap((step) =>
    ['try', 'catch', 'finally', 'cleanup'].flatMap((block) => listAt(step, block)),
  );
  return operations.flatMap((operation) =>
    Object.entries(CHAINSAW_OPERATIONS).flatMap(([name, usual]): Use | [] => {
      const path = textAt(operation, name, 'file');
      const role = JSON.stringify(at(operation, name, 'expect') ?? '').includes('$error') ? 'refused' : usual;
      return path && role ? { path, role } : [];
    }),
  );
}

/** Undefined if the file is neither a kuttl step nor a Chainsaw test. */
function usesIn(text: string): Use[] | undefined {
  if (!/apiVersion["']?\s*:\s*["']?(kuttl\.dev|chainsaw\.kyverno\.io)\//.test(text)) return undefined;
  const found = readDocuments(text)
    .flatMap(({ manifests }) => manifests)
    .flatMap(({ apiVersion, kind, root }) => {
      const type = `${kind}.${groupOf(apiVersion)}`;
      if (type === 'Test.chainsaw.kyverno.io') return [chainsawUses(toJson(root))];
      return /^Test(Step|Assert)\.kuttl\.dev$/.test(type) ? [kuttlUses(toJson(root))] : [];
    });
  return found.length > 0 ? found.flat() : undefined;
}

/** Makes a plain path absolute, with `/` at its end, since every file is compared with it. */
function resolved(folder: string, { path, role }: Use): Use & { isGlob: boolean } {
  const isGlob = /[*?[]/.test(path);
  return { path: isGlob ? posix.normalize(path) : posix.join(folder, path, '/'), role, isGlob };
}

/** The tests among a set of files. */
export class TestIndex {
  /** The files that show their folder to be a test's, each with the files that it names. */
  private readonly tests = new Map<string, { folder: string; uses: ReturnType<typeof resolved>[] }>();

  /** Undefined text removes the file. Returns whether the role of any file may have changed. */
  set(file: string, text: string | undefined): boolean {
    const before = JSON.stringify(this.tests.get(file));
    const isNumberedAssert = /^\d+-(assert|errors)[-.]/i.test(posix.basename(file));
    const uses = text === undefined ? undefined : (usesIn(text) ?? (isNumberedAssert ? [] : undefined));
    const folder = posix.dirname(file);
    if (uses) this.tests.set(file, { folder, uses: uses.map((use) => resolved(folder, use)) });
    else this.tests.delete(file);
    return JSON.stringify(this.tests.get(file)) !== before;
  }

  roleOf(file: string): TestRole | undefined {
    const tests = [...this.tests.values()];
    const asFolder = `${file}/`;
    const named = tests.flatMap(({ folder, uses }) =>
      uses.filter(({ path, isGlob }) =>
        isGlob ? posix.matchesGlob(posix.relative(folder, file), path) : asFolder.startsWith(path),
      ),
    );
    const role = ROLES.find((each) => named.some((use) => use.role === each));
    if (role) return role;
    // A kuttl step may also be a numbered folder.
    const own = posix.dirname(file);
    const folders = /^\d+-/.test(posix.basename(own)) ? [own, posix.dirname(own)] : [own];
    const isInTest = tests.some(({ folder }) => folders.includes(folder));
    const name = posix.basename(file);
    if (ASSERT_NAME.test(name) && (isInTest || CONVENTIONAL_NAME.test(name))) return 'assert';
    return isInTest ? 'step' : undefined;
  }
}
