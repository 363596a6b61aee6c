import type { Finding } from '../../model/findings.ts';
import { shorten } from '../../text/format.ts';
import type { Rule } from '../rule.ts';
import { isBuiltInWriter, rateOf, repeatFinding, writesByField } from '../shared/repeated-writes.ts';
import type { RepeatsInput } from '../warning-inputs.ts';

const ID = 'field-fight';

export const fieldFight: Rule = {
  id: ID,
  group: 'writes',
  severity: 'warning',
  lasts: 'while-repeating',
  summary: 'Two writers keep overwriting the same field.',
  explanation: [
    'Within a minute, two writers took turns 20 times to change the same field. A counter that they both increase, or both decrease, does not count.',
    'Two writers with the same field manager name look like one writer, and are reported as `status-hot-loop`.',
  ],
  fix: 'Give the field one owner. The other writer should keep the current value, or leave the field out when it applies the object.',
  warnings: { repeats: check },
};

function check({ object, writes, threshold }: RepeatsInput): Finding[] {
  return [...writesByField(writes)].flatMap(([field, all]) => {
    // Nothing records who removed a field, so setting and clearing one may be a single writer's loop.
    const named = all.filter(({ manager }) => manager !== undefined);
    const turns = named.filter((write, index) => index === 0 || write.manager !== named[index - 1]?.manager);
    if (
      turns.length < threshold ||
      turns.some(({ timestamp }) => timestamp) ||
      turns.every(({ manager }) => isBuiltInWriter(object, manager))
    )
      return [];
    // Writers that share a counter all change it in the same direction.
    const steps = all.slice(1).map(({ from, to }) => Number(to) - Number(from));
    if (steps.every((step) => step > 0) || steps.every((step) => step < 0)) return [];
    const sides = [...new Map(turns.map(({ manager = '', to }) => [`"${manager}"`, to]))].sort();
    const { rate, evidence } = rateOf(turns);
    return repeatFinding(object, {
      rule: ID,
      message: `${sides.map(([name]) => name).join(' and ')} keep overwriting each other on ${field}, ${rate}`,
      evidence: [
        { text: evidence },
        ...sides.map(([name, value]) => ({
          text: value === '' ? `${name} removes it.` : `${name} sets it to ${shorten(value, 80)}.`,
        })),
      ],
      field,
      fixes: [
        {
          text: 'Give the field one owner. The other writer should keep the live value, or apply without the field.',
        },
      ],
    });
  });
}
