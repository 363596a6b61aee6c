import type { Finding } from '../../core/findings.ts';
import { shorten } from '../../core/text.ts';
import type { PatternFacts } from './facts.ts';
import { patternFinding, rateOf, repeatedValues, writesByField } from './patterns.ts';

export function fieldFight({ object, writes, threshold }: PatternFacts): Finding[] {
  return [...writesByField(writes)].flatMap(([field, all]) => {
    const turns = all.filter((write, index) => index === 0 || write.manager !== all[index - 1]?.manager);
    if (turns.length < threshold || turns.some((write) => write.timestamp)) return [];
    // Writers that pass work along never set a value back.
    const repeated = repeatedValues(all);
    if (turns.filter(({ to }) => repeated.has(to)).length < threshold / 2) return [];
    // Nothing records who removed a field.
    const sides = [
      ...new Map(
        turns.map(({ manager, to }) => [manager === undefined ? 'an unknown writer' : `"${manager}"`, to]),
      ),
    ].sort();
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
