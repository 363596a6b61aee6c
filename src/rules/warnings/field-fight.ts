import type { Evidence, Finding } from '../../model/findings.ts';
import { mayBeController } from '../../model/ownership.ts';
import { shorten } from '../../text/format.ts';
import type { Rule } from '../rule.ts';
import { isSpecField } from '../shared/loops.ts';
import { isBuiltInWriter, rateOf, repeatFinding, timesIn, writesByField } from '../shared/repeated-writes.ts';
import type { FieldWrite, RepeatsInput, SlowRepeatsInput } from '../warning-inputs.ts';

const ID = 'field-fight';
const MIN_SLOW_ROUNDS = 3;
/** In a fight, one writer answers the other within this time. An idler waits for longer. */
const ANSWER_MS = 60_000;

export const fieldFight: Rule = {
  id: ID,
  group: 'writes',
  severity: 'warning',
  otherSeverities: ['hint'],
  lasts: 'while-repeating',
  summary: 'Two writers keep overwriting the same field.',
  explanation: [
    'Within a minute, two writers took turns 20 times to change the same field. A counter that they both increase, or both decrease, does not count.',
    `A slow fight counts too: ${MIN_SLOW_ROUNDS} times in a row, with pauses of up to 30 minutes, one writer changed the field and the other set it back to the same value. It is a warning if one of them always answers within a minute. It is a hint if one of them is a person or a deploy tool, and in the status or the metadata, where two writers may hand work to each other.`,
    'Two writers with the same field manager name look like one writer, and are reported as `status-hot-loop` or `rewrite-loop`.',
  ],
  fix: 'Give the field one owner. The other writer should keep the current value, or leave the field out when it applies the object.',
  warnings: { repeats: check, slowRepeats: checkSlowFight },
};

const ONE_OWNER_FIX = {
  text: 'Give the field one owner. The other writer should keep the live value, or apply without the field.',
};

function check({ object, writes, threshold }: RepeatsInput): Finding[] {
  return [...writesByField(writes)].flatMap(([field, all]) => {
    // Nothing records who removed a field, so setting and clearing one may be a single writer's loop.
    const named = all.filter(({ manager }) => manager !== undefined);
    const turns = named.filter((write, index) => index === 0 || write.manager !== named[index - 1]?.manager);
    if (
      turns.length < threshold ||
      turns.some(({ noise }) => noise) ||
      turns.every(({ manager }) => isBuiltInWriter(object, manager))
    )
      return [];
    // Writers that share a counter all change it in the same direction.
    const steps = all.slice(1).map(({ from, to }) => Number(to) - Number(from));
    if (steps.every((step) => step > 0) || steps.every((step) => step < 0)) return [];
    const { rate, evidence } = rateOf(turns);
    const { message, sides } = describeFight(field, turns);
    return repeatFinding(object, {
      rule: ID,
      message: `${message}, ${rate}`,
      evidence: [{ text: evidence }, ...sides],
      field,
      fixes: [ONE_OWNER_FIX],
    });
  });
}

function checkSlowFight({ change: { object, fields }, writesTo }: SlowRepeatsInput): Finding[] {
  return fields.flatMap(({ field }) => {
    const turns = writesTo(field).slice(-2 * MIN_SLOW_ROUNDS);
    const [one = [], other = []] = Map.groupBy(turns, (_, index) => index % 2).values();
    const isOneWriter = (side: FieldWrite[]): boolean =>
      side.length === MIN_SLOW_ROUNDS && side.every(({ manager }) => manager && manager === side[0]?.manager);
    const insists = (side: FieldWrite[]): boolean => side.every(({ to }) => to === side[0]?.to);
    if (
      ![one, other].every(isOneWriter) ||
      one[0]?.manager === other[0]?.manager ||
      ![one, other].some(insists) ||
      // One writer often sets a field as a request, which the other removes when it has done the work.
      turns.some(({ to, noise }) => to === '' || noise) ||
      turns.every(({ manager }) => isBuiltInWriter(object, manager))
    )
      return [];
    const isAnswer = (side: FieldWrite[]): boolean =>
      side.every((write) => write.time - (turns[turns.indexOf(write) - 1]?.time ?? write.time) <= ANSWER_MS);
    const isUnsure =
      !isSpecField(field) ||
      ![one, other].some(isAnswer) ||
      turns.some(({ manager = '' }) => !mayBeController(manager));
    const { message, sides } = describeFight(field, turns);
    return repeatFinding(object, {
      rule: ID,
      severity: isUnsure ? 'hint' : 'warning',
      confidence: isUnsure ? 'possible' : 'likely',
      message,
      evidence: [{ text: `Each of them changed it ${timesIn(MIN_SLOW_ROUNDS, turns)}.` }, ...sides],
      field,
      fixes: [ONE_OWNER_FIX],
    });
  });
}

function describeFight(field: string, turns: readonly FieldWrite[]): { message: string; sides: Evidence[] } {
  const sides = [...new Map(turns.map(({ manager = '', to }) => [`"${manager}"`, to]))].sort();
  return {
    message: `${sides.map(([name]) => name).join(' and ')} keep overwriting each other on ${field}`,
    sides: sides.map(([name, value]) => ({
      text: value === '' ? `${name} removes it.` : `${name} sets it to ${shorten(value, 80)}.`,
    })),
  };
}
