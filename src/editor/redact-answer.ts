import { isList, isRecord, textAt } from '../model/json.ts';
import { isSensitiveField, mask } from '../text/mask.ts';

/** An answer of the engine with its secrets masked, so that it may leave the machine. */
export function redact(answer: unknown): unknown {
  return mask(withoutQuotedValues(answer), () => '(masked)');
}

/** A finding quotes the values of its field in its sentences and writes, where `mask` cannot recognise them by a field name. */
function withoutQuotedValues(value: unknown): unknown {
  if (isList(value)) return value.map(withoutQuotedValues);
  if (!isRecord(value)) return value;
  const field = textAt(value, 'field');
  if (field !== undefined && 'rule' in value && isSensitiveField(field)) {
    const { rule, severity, confidence, object, manager } = value;
    return {
      rule,
      severity,
      confidence,
      object,
      manager,
      field,
      message: 'The values of this field are masked.',
    };
  }
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) =>
      key === 'write' ? [] : [[key, withoutQuotedValues(item)]],
    ),
  );
}
