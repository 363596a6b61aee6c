// The parts that several lines of a recording have.
import * as v from 'valibot';

const text = v.optional(v.string());

/** Up to the end of the year 9999. */
export const TIME_SHAPE = v.pipe(v.number(), v.minValue(0), v.maxValue(253_402_300_799_999));

export const WRITER_SHAPE = v.object({
  manager: text,
  subresource: text,
  user: text,
  deduced: v.optional(v.boolean()),
});

export const SKIPPED_SHAPE = v.array(
  v.object({ what: v.string(), reason: v.string(), failed: v.optional(v.literal(true)) }),
);
