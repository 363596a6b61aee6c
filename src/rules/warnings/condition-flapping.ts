import type { Finding } from '../../model/findings.ts';
import type { Rule } from '../rule.ts';
import { isBuiltInWriter, rateOf, repeatFinding, writesByField } from '../shared/repeated-writes.ts';
import type { RepeatsInput } from '../warning-inputs.ts';

const ID = 'condition-flapping';

export const conditionFlapping: Rule = {
  id: ID,
  group: 'writes',
  severity: 'warning',
  lasts: 'while-repeating',
  summary: 'A condition keeps changing its status.',
  explanation: [
    'A condition changed its status 20 times within a minute. Often the controller resets the condition at the start of each reconcile, and sets it again at the end.',
  ],
  fix: 'Compute the condition once in each reconcile, and write it once.',
  warnings: { repeats: check },
};

function check({ object, writes, threshold }: RepeatsInput): Finding[] {
  return [...writesByField(writes)].flatMap(([field, flips]) => {
    const type = /^status\.conditions\[(.+)\]\.status$/.exec(field)?.[1];
    if (
      type === undefined ||
      flips.filter(({ manager }) => !isBuiltInWriter(object, manager)).length < threshold
    )
      return [];
    const { rate, evidence } = rateOf(flips);
    const values = [...new Set(flips.map(({ to }) => to.replaceAll('"', '')))].sort();
    return repeatFinding(object, {
      rule: ID,
      message: `condition ${type} flaps between ${values.join(' and ')}, ${rate}`,
      evidence: [{ text: evidence }],
      field,
      manager: flips.at(-1)?.manager,
      fixes: [
        {
          text: 'Compute the condition once in each reconcile, and write it once. Do not reset it at the start.',
        },
      ],
    });
  });
}
