import type { Finding } from '../../model/findings.ts';
import { shorten } from '../../text/format.ts';
import { isMirroring, patternFinding, rateOf, writesByField } from '../shared/repeated-writes.ts';
import type { RepeatsInput } from '../warning-inputs.ts';

export function fieldFight({ object, writes, threshold }: RepeatsInput): Finding[] {
  return [...writesByField(writes)].flatMap(([field, all]) => {
    // Nothing records who removed a field, so setting and clearing one may be a single writer's loop.
    const named = all.filter(({ manager }) => manager !== undefined);
    const turns = named.filter((write, index) => index === 0 || write.manager !== named[index - 1]?.manager);
    if (
      turns.length < threshold ||
      turns.some(({ timestamp }) => timestamp) ||
      turns.every(({ manager }) => isMirroring(object, manager))
    )
      return [];
    // Writers that share a counter move it the same way.
    const steps = all.slice(1).map(({ from, to }) => Number(to) - Number(from));
    if (steps.every((step) => step > 0) || steps.every((step) => step < 0)) return [];
    const sides = [...new Map(turns.map(({ manager = '', to }) => [`"${manager}"`, to]))].sort();
    const { rate, evidence } = rateOf(turns);
    return patternFinding(object, {
      rule: 'field-fight',
      message: `${sides.map(([name]) => name).join(' and ')} take turns on ${field}, ${rate}`,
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
