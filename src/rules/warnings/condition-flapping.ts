import type { Finding } from '../../model/findings.ts';
import { isMirroring, patternFinding, rateOf, writesByField } from '../shared/repeated-writes.ts';
import type { RepeatsInput } from '../warning-inputs.ts';

export function conditionFlapping({ object, writes, threshold }: RepeatsInput): Finding[] {
  return [...writesByField(writes)].flatMap(([field, flips]) => {
    const type = /^status\.conditions\[(.+)\]\.status$/.exec(field)?.[1];
    if (type === undefined || flips.filter(({ manager }) => !isMirroring(object, manager)).length < threshold)
      return [];
    const { rate, evidence } = rateOf(flips);
    const values = [...new Set(flips.map(({ to }) => to.replaceAll('"', '')))].sort();
    return patternFinding(object, {
      rule: 'condition-flapping',
      message: `condition ${type} flaps between ${values.join(' and ')}, ${rate}`,
      evidence: [{ text: evidence }],
      field,
      manager: flips.at(-1)?.manager,
      fixes: [
        {
          text: 'Work the condition out once for each reconcile and write it once, rather than resetting it at the start.',
        },
      ],
    });
  });
}
