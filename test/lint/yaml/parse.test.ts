import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { readTree } from '../../../src/lint/yaml/parse.ts';
import { nodeAt, toJson } from '../../../src/lint/yaml/tree.ts';

function read(text) {
  const { root, error } = readTree(text);
  return error ? { line: text.slice(0, error.span.start).split('\n').length } : toJson(root!);
}

// oracle.api.test.ts compares such text with kubectl.
test.for([
  ["a:\n  b: 'one\n  two'\n  c: 1", { a: { b: 'one two', c: 1 } }],
  ["a:\n  b: 'one\r\n\r\ntwo' # it's\r\n  c: 1", { a: { b: 'one\ntwo', c: 1 } }],
  ['a:\n  b: "one \\"\n  tw\\\n  o"', { a: { b: 'one " two' } }],
  ['a:\n  b: [one\n  two, "]",\n3] # ]\n  c: |\n    x\n', { a: { b: ['one two', ']', 3], c: 'x\n' } }],
  ["a: |\n  'one\nb: two'", { a: "'one\n", b: "two'" }],
])('reads %j, whose lines are indented too little', ([text, value]) => {
  expect(read(text)).toEqual(value);
});

test('reads any number of wrapped quotes', () => {
  const lines = Array.from({ length: 5000 }, (_, n) => `  k${n}: 'one\n  ${n}'\n`);
  expect(Object.values(read(`a:\n${lines.join('')}`).a)).toEqual(lines.map((_, n) => `one ${n}`));
});

test.for([
  ['an open quote', 'a:\n  b: "one\n  c: 1\n  d: "two"\n', 2],
  ['an open bracket', 'a:\n  b: [1, 2\n  c: 1\n  d: [3]\n', 3],
  ['an error after a wrapped quote', "a:\n  b: 'one\n  two'\n  c: d: e\n", 4],
  ['an error in an early item', 'items:\n- a: 1\n- a: b: c\n- a: 3\n- a: 4\n', 3],
  ['a bad key in an early item', 'items:\n- a: 1\n- ~: 2\n- a: 3\n- a: 4\n', 3],
])('marks %s where it is', ([, text, line]) => {
  expect(read(text)).toEqual({ line });
});

test('an item may use an anchor from before it', () => {
  const text = 'base: &b {a: 1}\nitems:\n- {c: *b}\n- &d {e: 2}\n- {f: *d}\n- {}\n';
  expect(read(text).items).toEqual([{ c: { a: 1 } }, { e: 2 }, { f: { e: 2 } }, {}]);
});

test('the items of a list keep their values and places, in YAML and in JSON', async () => {
  const word = fc.constantFrom('a', 'b c', "it's", '[', '"', '# x', 'one\ntwo');
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, word, fc.array(tie('value')), fc.dictionary(word, tie('value'))),
  }));
  await fc.assert(
    fc.property(fc.array(value), (values) => {
      const list = { items: [{ marked: 'here' }, ...values], kind: 'List' };
      const yaml = [true, false].map((indentSeq) => stringify(list, { indentSeq }));
      for (const text of [...yaml, JSON.stringify(list), JSON.stringify(list, null, 2)]) {
        expect(read(text)).toEqual(list);
        const { start, end } = nodeAt(readTree(text).root!, 'items', 0, 'marked')!.span;
        expect(text.slice(start, end)).toMatch(/^"?here"?$/);
      }
    }),
  );
});
