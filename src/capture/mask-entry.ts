import type { HistoryEntry } from '../model/history.ts';
import { at, type Path } from '../model/json.ts';
import type { Schema } from '../model/schema.ts';
import type { AnswerLine } from '../store/saved-answers.ts';
import { maskSkipped } from '../text/mask-findings.ts';
import { maskText, type Hide } from '../text/mask-text.ts';
import { mask } from '../text/mask.ts';

export function maskAnswer(line: AnswerLine, hide: Hide): AnswerLine {
  return {
    ...line,
    value: mask(line.value, hide),
    skipped: line.skipped.map((each) => maskSkipped(each, hide)),
  };
}

export function maskEntry(entry: HistoryEntry, hide: Hide): HistoryEntry {
  if (entry.type === 'revision')
    return { ...entry, object: mask(entry.object, hide), request: mask(entry.request, hide) };
  if (entry.type === 'note')
    return {
      ...entry,
      text: maskText(entry.text, hide),
      detail: entry.kind === 'journal' ? undefined : mask(entry.detail, hide),
    };
  if (entry.type === 'gap') return { ...entry, reason: maskText(entry.reason, hide) };
  return entry.type === 'schema' ? { ...entry, schema: maskDefaults(entry.schema, hide) } : entry;
}

/** A default is masked like the value of its field, so that the rules still see when the two are equal. */
function maskDefaults(schema: Schema, hide: Hide, path: Path = []): Schema {
  const { properties, items, additionalProperties: values } = schema;
  const within = (child: Schema, step: string | number): Schema => maskDefaults(child, hide, [...path, step]);
  const placed = path.reduceRight(
    (value, step) => (typeof step === 'number' ? [value] : { [step]: value }),
    schema.default,
  );
  return {
    default: at(mask(placed, hide), ...path),
    properties:
      properties &&
      Object.fromEntries(Object.entries(properties).map(([key, child]) => [key, within(child, key)])),
    items: items && within(items, 0),
    additionalProperties: typeof values === 'object' ? within(values, '*') : values,
  };
}
