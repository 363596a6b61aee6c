import { expect, test } from 'vitest';
import { NO_CAUSE, VERDICT } from '../../../src/model/findings.ts';
import { RULES } from '../../../src/rules/list.ts';
import { CAUSE_ICONS, detailsOf, verdictOf, WARNING_WORDS } from '../../../src/views/tree/verdicts.ts';

const idsOf = (rules) => rules.map(({ id }) => id).sort();

// `ruleTable` checks the words of each cause.
test('each cause rule has an icon, and only the rules that wait for other objects share one', () => {
  const causes = RULES.filter((rule) => rule.causes ?? rule.severity === 'cause');
  expect(Object.keys(CAUSE_ICONS).sort()).toEqual(idsOf(causes));
  const icons = Object.values(CAUSE_ICONS).filter((icon) => icon !== CAUSE_ICONS['namespace-content']);
  expect(icons).toEqual([...new Set(icons)]);
});

test('each warning that the view can show has a short verdict', () => {
  const warnings = RULES.filter(({ id, warnings }) => warnings ?? id === 'finalizer-abandoned');
  expect(Object.keys(WARNING_WORDS).sort()).toEqual(idsOf(warnings));
  for (const words of Object.values(WARNING_WORDS)) expect(words).toMatch(/^.{1,21}$/);
});

const down = { [VERDICT]: { words: 'scaled to 0', subject: 'ops/zebra' } };
test.each([
  ['confirmed', down, 'Scaled to 0', ['ops/zebra']],
  ['likely', down, 'Scaled to 0', ['ops/zebra', 'likely']],
  ['possible', down, 'Maybe: scaled to 0', ['ops/zebra']],
  ['possible', { [VERDICT]: { words: NO_CAUSE } }, 'No cause found', ['a.io/x']],
  ['possible', { [VERDICT]: { words: 'cannot tell why' } }, 'Cannot tell why', ['a.io/x']],
  ['possible', { rule: 'status-hot-loop' }, 'Maybe: status loop', ['a.io/x']],
  ['confirmed', { rule: 'from-a-newer-version' }, 'Its message', ['a.io/x']],
])('a %s finding %j reads "%s"', (confidence, more, verdict, details) => {
  const finding = { confidence, finalizer: 'a.io/x', message: 'its message', ...more };
  expect([verdictOf(finding), detailsOf(finding).filter(Boolean)]).toEqual([verdict, details]);
});
