import { describe, expect, test } from 'vitest';
import { everyFinding } from '../../src/model/causes.ts';
import { VERDICT } from '../../src/model/findings.ts';
import { findRule } from '../../src/rules/list.ts';

type Run = () => unknown;

/**
 * The table test of one rule. Both kinds of row list every finding of the run, nested causes included.
 * A `finds` row gives parts of the findings; `rule` defaults to `id`.
 * An `ignores` row is a look-alike, and gives the ids of the rules that are reported instead, if any.
 */
export function ruleTable(
  id: string,
  { finds, ignores }: { finds: [string, Run, ...object[]][]; ignores: [string, Run, ...string[]][] },
) {
  describe(`${id} finds`, () => {
    test.for(finds)('%s', async ([, run, ...expected]) => {
      const findings = everyFinding(await run());
      expect(findings).toMatchObject(expected.map((finding) => ({ rule: id, ...finding })));
      const { severity, otherSeverities = [] } = findRule(id);
      const own = findings.filter(({ rule }) => rule === id);
      expect(own).not.toEqual([]);
      for (const finding of own) expect([severity, ...otherSeverities]).toContain(finding.severity);
      // A reason from the cluster is one word, of any length.
      for (const finding of own.filter((each) => each.severity === 'cause'))
        expect(finding[VERDICT]?.words).toMatch(/^(.{1,21}|\S+)$/);
    });
  });
  describe(`${id} ignores`, () => {
    test.for(ignores)('%s', async ([, run, ...instead]) => {
      const rules = everyFinding(await run()).map(({ rule }) => rule);
      expect(rules).toEqual(instead);
      expect(rules).not.toContain(id);
    });
  });
}

/** Matches evidence or fixes, if one of them contains this text. */
export const mentions = (text: string) =>
  expect.arrayContaining([expect.objectContaining({ text: expect.stringContaining(text) })]);

/** Matches fixes, if Linger can make exactly these writes for them. */
export const offersWrites = (...actions: string[]) =>
  expect.toSatisfy(
    (fixes) => fixes.flatMap(({ write }) => write?.action ?? []).join() === actions.join(),
    `fixes with the writes [${actions.join()}]`,
  );
