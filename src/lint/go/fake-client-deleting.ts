import type { LintFix, Span } from '../finding.ts';
import { assignments, objectOf, objectsIn, partsOf, wordsOf } from './expressions.ts';
import type { GoFinding } from './finding.ts';
import { controllerRuntimeMinor } from './go-mod.ts';
import type { Source, Sources } from './sources.ts';
import { child, declarations, descendants, insertion, lineBreakAt, spanOf, type GoNode } from './syntax.ts';
import { fieldOf, SEEDS, TestFunction } from './test-function.ts';

const FINDING = { rule: 'go-fake-client-deleting', severity: 'warning', confidence: 'likely' } as const;
const TEST_FINALIZERS = '[]string{"example.com/test"}';
/** The minor version of controller-runtime from which the builder refuses these objects. */
const REFUSES_SINCE = 15;
/** The test may add a finalizer where the check cannot see it, or it wants the panic. */
const MAY_BE_MEANT = /(Add|Set)Finalizer|\.Finalizers\s*=[^=]|Panic|recover\(\)/;
/** Calls that change nothing in the client. */
const HARMLESS =
  /^(Background|TODO|Context|ObjectKeyFromObject|GetName(space)?|IsNotFound|NoError|Nil|True|Expect|To(Not)?|NotTo|Should(Not)?|Succeed|HaveOccurred|BeTrue|(Fatal|Error|Log)f?|By|new)$/;
/** In Go's `testing`, testify and Gomega, with all spaces taken out. */
const EXPECTS_NOT_FOUND = [
  /^if(.*;)?(err==nil|(err==nil\|\|)?!\w+\.IsNotFound\(.*\))\{\w+\.(Fatal|Error)/,
  /^(assert|require)\.(True\(\w+,\w+\.IsNotFound|Error)\(/,
  /^(\w+\.)?Expect\(\w+\.IsNotFound\(.*\)\.(To|Should)\((\w+\.)?BeTrue\(/,
  /^(\w+\.)?Expect\((err|\w+\.Get\(.*\))\)\.((To|Should)\((\w+\.)?HaveOccurred|(ToNot|NotTo|ShouldNot)\((\w+\.)?Succeed)\(/,
];

function metadataField(object: GoNode | undefined, name: string): GoNode | undefined {
  return fieldOf(child(fieldOf(object, 'ObjectMeta'), 'body'), name);
}

/** Where a literal has its deletionTimestamp, and the edit that gives it a finalizer. */
function inLiteral(
  text: string,
  object: GoNode,
  deleted: GoNode,
): { span: Span; edit: LintFix['edits'][number] } {
  const finalizers = metadataField(object, 'Finalizers');
  const start = text.lastIndexOf('DeletionTimestamp', deleted.start);
  // On a line of its own, the value is aligned as gofmt does it.
  const entry = /\n\s*$/.test(text.slice(object.start, start))
    ? `${'Finalizers:'.padEnd(deleted.start - start)}${TEST_FINALIZERS},${lineBreakAt(text, start)}`
    : `Finalizers: ${TEST_FINALIZERS}, `;
  const edit = finalizers ? { ...spanOf(finalizers), text: TEST_FINALIZERS } : insertion(start, entry);
  return { span: { start, end: deleted.end }, edit };
}

/** Objects with a deletionTimestamp and no finalizers that are given to the builder. */
function refusedObjects({ file, text }: Source, test: TestFunction): GoFinding[] {
  const seeded = test.nodes
    .filter((node) => node.type === 'call_expression' && SEEDS.test(partsOf(node).name))
    .flatMap((call) => partsOf(call).args)
    .flatMap((argument) => test.literalsOf(argument).map((object) => [object, argument] as const));
  return [...new Map(seeded)].flatMap(([object, argument]): GoFinding | [] => {
    const stamp = test.lastStamp(argument, object);
    const deleted = stamp?.value ?? metadataField(object, 'DeletionTimestamp');
    const [metadata, finalizers] = [fieldOf(object, 'ObjectMeta'), metadataField(object, 'Finalizers')];
    // Any other pointer may be nil.
    const isSet = (value: GoNode): boolean => /^(&|new\(|ptr\.To\()/.test(value.text);
    if (!deleted || stamp?.isSure === false || !(isSet(deleted) || isSet(test.lastValue(deleted)))) return [];
    if (metadata && !child(metadata, 'body')) return [];
    if (finalizers && !/^(nil|\[\]string\{\s*\})$/.test(finalizers.text)) return [];
    if ((controllerRuntimeMinor(file) ?? REFUSES_SINCE) < REFUSES_SINCE) return [];
    const { span, edit } = stamp
      ? {
          span: spanOf(stamp.node),
          edit: insertion(
            stamp.node.start,
            `${stamp.object}.Finalizers = ${TEST_FINALIZERS}${lineBreakAt(text, stamp.node.start)}`,
          ),
        }
      : inLiteral(text, object, deleted);
    return {
      ...FINDING,
      message:
        'The fake client panics on an object with a deletionTimestamp and no finalizers, although a real Pod can be like that. Give the object a finalizer for this test.',
      evidence: [
        {
          text: 'The test gives this object to the builder, which refuses it since controller-runtime 0.15.',
        },
      ],
      span,
      fixes: [{ title: 'Add a finalizer for this test', edits: [edit] }],
    };
  });
}

/** A statement, with its calls that may change something in the client. */
interface Action {
  statement: GoNode;
  calls: GoNode[];
  /** The statement after it. */
  next: GoNode | undefined;
}

function actionsIn({ children: statements }: GoNode): Action[] {
  return statements.flatMap((statement, index) => {
    const calls = descendants(statement).filter(
      (node) => node.type === 'call_expression' && !HARMLESS.test(partsOf(node).name),
    );
    return calls.length > 0 ? { statement, calls, next: statements[index + 1] } : [];
  });
}

/** The literal of the object that a `Delete` is given, if the fake client has that object with finalizers. */
function heldObject(source: Source, test: TestFunction, deletion: GoNode): GoNode | undefined {
  const { name, receiver, args } = partsOf(deletion);
  if (name !== 'Delete' || !receiver || !args[1]) return undefined;
  const [client, object] = [test.lastValue(receiver).text, test.lastValue(args[1])];
  if (!/^\w+\.(NewClientBuilder|NewFakeClient)\(/.test(client) || client.includes('Interceptor'))
    return undefined;
  const setup = source.text.slice(object.end, deletion.start);
  const isStored = wordsOf(client).includes(objectOf(args[1]) ?? '') || setup.includes('.Create(');
  const finalizers = metadataField(test.literalsOf(object)[0], 'Finalizers')?.text ?? '';
  const isHeld =
    /^\[\]string\{\s*[^\s}]/.test(finalizers) && !/Finalizer|(Update|Patch|Reconcile)\(/.test(setup);
  const mayRelease = (node: GoNode): boolean => {
    const { name: callee, args: given } = partsOf(node);
    if (HARMLESS.test(callee) || SEEDS.test(callee) || /^(Create|Get|WithStatusSubresource)$/.test(callee))
      return false;
    return given.flatMap(objectsIn).some((each) => each === objectOf(args[1]));
  };
  return isStored && isHeld && !test.between(object, deletion).some(mayRelease) ? object : undefined;
}

/** Whether a `Get` reads the object that the variable `name` was given by `literal`. */
function readsObject(test: TestFunction, get: GoNode, name: string, literal: GoNode): boolean {
  const [, key, target] = partsOf(get).args.map((argument) => test.lastValue(argument));
  if (!key || !target || test.typeOf(target) !== test.typeOf(literal)) return false;
  const agrees = (field: string): boolean =>
    [
      metadataField(test.literalsOf(literal)[0], field)?.text,
      `${name}.${field}`,
      `${name}.Get${field}()`,
    ].includes(fieldOf(child(key, 'body'), field)?.text);
  const { name: maker, args } = partsOf(key);
  return maker === 'ObjectKeyFromObject' ? objectOf(args[0]) === name : agrees('Name') && agrees('Namespace');
}

/** A `Delete` of an object with finalizers, and next a `Get` of it that is expected to fail. */
function expectedGone(source: Source, test: TestFunction, block: GoNode): GoFinding[] {
  const actions = actionsIn(block);
  return actions.flatMap(({ calls: [deletion, ...others] }, index): GoFinding | [] => {
    const read = actions[index + 1];
    const [get, ...more] = read?.calls ?? [];
    if (!deletion || !read || !get || others.length + more.length > 0) return [];
    const { receiver, args } = partsOf(deletion);
    if (child(get, 'function')?.text !== `${receiver?.text ?? ''}.Get`) return [];
    const [name = '', object] = [objectOf(args[1]), heldObject(source, test, deletion)];
    const assertion = assignments(read.statement).length > 0 ? read.next : read.statement;
    if (!object || !assertion || !readsObject(test, get, name, object)) return [];
    if (!EXPECTS_NOT_FOUND.some((form) => form.test(assertion.text.replace(/\s+/g, '')))) return [];
    return {
      ...FINDING,
      message: `This expects ${name} to be gone, but it has finalizers, so Delete only sets its deletionTimestamp. Run the reconciler first, or expect the deletionTimestamp.`,
      evidence: [{ text: `Nothing removes the finalizers after ${source.quote(deletion)}.` }],
      span: spanOf(child(assertion, 'condition') ?? assertion),
      related: { file: source.file, span: spanOf(deletion), message: 'The Delete' },
    };
  });
}

/** Two things that a test expects of a deletion, and that controller-runtime's fake client does not do. */
export function fakeClientDeleting(_sources: Sources, source: Source): GoFinding[] {
  return declarations(source.parse()).flatMap((declaration) => {
    if (declaration.broken || !/DeletionTimestamp|Finalizers/.test(declaration.text)) return [];
    const test = new TestFunction(declaration);
    const blocks = test.nodes.filter(
      ({ type, text }) => /^(block|statement_list)$/.test(type) && text.includes('.Delete('),
    );
    return [
      ...(MAY_BE_MEANT.test(declaration.text) ? [] : refusedObjects(source, test)),
      ...blocks.flatMap((block) => expectedGone(source, test, block)),
    ];
  });
}
