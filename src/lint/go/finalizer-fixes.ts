// Quick fixes for a finalizer change. Each is offered only where the code has the shape that it expects.
import type { LintFix, Span } from '../finding.ts';
import type { Call, Change } from './calls.ts';
import { mayChange, type Site } from './effects.ts';
import { kindOf } from './finding.ts';
import { fetchOf } from './later-calls.ts';
import { child, insertion, lineBreakAt, pathTo, type GoNode } from './syntax.ts';

const CLIENT_PACKAGE = 'sigs.k8s.io/controller-runtime/pkg/client';
const COPY = 'beforeFinalizer';

interface Placed {
  /** The statement that is the change, or the `if` whose whole condition it is. */
  statement: GoNode;
  /** The nodes around that statement, the innermost first. */
  around: GoNode[];
}

function place({ source }: Site, { span }: Change): Placed | undefined {
  const [node, ...around] = pathTo(source.parse(), span).reverse();
  const [parent, ...outer] = around;
  if (node?.type === 'assignment_statement' && node.role === undefined) return { statement: node, around };
  const isWhole =
    parent?.type === 'expression_statement' ||
    (parent?.type === 'if_statement' && node?.role === 'condition');
  // An `else if` has a role, and no statement can be put before it.
  return isWhole && parent.role === undefined ? { statement: parent, around: outer } : undefined;
}

/** Inserts a copy of the object before the change. */
function copyBefore(site: Site, change: Change, { statement }: Placed): LintFix['edits'][number] | undefined {
  const { text } = site.source;
  if (kindOf(site, change.object) === undefined) return undefined;
  if (site.fn.variables.has(COPY)) return undefined;
  const copy = `${COPY} := ${change.object}.DeepCopy()`;
  return insertion(statement.start, copy + lineBreakAt(text, statement.start));
}

/** The `return` that passes `err` on, in a function that returns an error or a reconcile result. */
function returnOfError({ around }: Placed): string | undefined {
  const fn = around.find(({ type }) => /^(func_literal|(function|method)_declaration)$/.test(type));
  const results = child(fn, 'result')?.text ?? '';
  if (results === 'error') return 'return err';
  const result = /^\((\w+\.Result), error\)$/.exec(results)?.[1];
  return result && `return ${result}{}, err`;
}

/** Saves the change at once. A patch, unlike an Update, cannot reset other fields to their defaults. */
export function patchAfter(site: Site, change: Change): LintFix[] {
  const { source, fn } = site;
  const get = fetchOf(fn, change.object);
  const client = [...source.facts.imports].find(([, paths]) => paths.includes(CLIENT_PACKAGE))?.[0];
  // The answer to the patch replaces the object, and with it all earlier edits.
  const isEdited = fn.steps.some(
    (step) =>
      'span' in step &&
      step.span.start > (get?.span.start ?? 0) &&
      step.span.start < change.span.start &&
      mayChange(step, change.object),
  );
  const writer = get?.operands[0];
  if (!get || client === undefined || isEdited || !writer || /reader|cache|\?/i.test(writer)) return [];
  const placed = place(site, change);
  const [copy, fail] = placed ? [copyBefore(site, change, placed), returnOfError(placed)] : [];
  if (!placed || !copy || !fail) return [];

  const [context = '', , object = ''] = get.args;
  const patch = `${client}.MergeFromWithOptions(${COPY}, ${client}.MergeFromWithOptimisticLock{})`;
  const lines = [
    `if err := ${writer}.Patch(${context}, ${object}, ${patch}); err != nil {`,
    `\t${fail}`,
    '}',
  ];
  const block = child(placed.statement, 'consequence');
  const after = block ? block.start + 1 : placed.statement.end;
  // Only a comment may follow on that line, and it stays there.
  const rest = /^[ \t]*(\/\/.*)?(?=\r?\n)/.exec(source.text.slice(after))?.[0];
  if (rest === undefined) return [];
  const lineBreak = lineBreakAt(source.text, placed.statement.start) + (block ? '\t' : '');
  const save = insertion(after + rest.length, lines.map((line) => lineBreak + line).join(''));
  return [{ title: `Save the finalizers of ${change.object} with a patch`, edits: [copy, save] }];
}

/** Makes a patch compare the object with a copy from before the change. `base` is what it is compared with now. */
export function copyFirst(site: Site, change: Change, patch: Call, base: Span): LintFix[] {
  const placed = place(site, change);
  const copy = placed && copyBefore(site, change, placed);
  const isInScope = patch.span.end <= (placed?.around[0]?.end ?? 0) && base.start > change.span.start;
  if (!copy || !isInScope) return [];
  return [{ title: `Copy ${change.object} before the change`, edits: [copy, { ...base, text: COPY }] }];
}

/** Adds a test for deletion to the `if` that decides whether the finalizer is added. */
export function skipIfDeleting(site: Site, change: Change): LintFix[] {
  const placed = place(site, change);
  const guard = [placed?.statement, ...(placed?.around ?? [])].find((node) => node?.type === 'if_statement');
  const condition = child(guard, 'condition');
  if (!condition || child(guard, 'alternative') || kindOf(site, change.object) === undefined) return [];
  if (condition.start !== change.span.start && !/^![\w.]*ContainsFinalizer\([^()]*\)$/.test(condition.text))
    return [];
  const test = `${change.object}.GetDeletionTimestamp().IsZero() && `;
  return [
    {
      title: `Add the finalizer only if ${change.object} is not being deleted`,
      edits: [insertion(condition.start, test)],
    },
  ];
}
