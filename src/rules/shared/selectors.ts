// Label selectors.
import { at, isRecord, listAt, textAt } from '../../model/json.ts';

export function hasLabels(object: unknown, labels: unknown): boolean {
  const wanted = isRecord(labels) ? Object.entries(labels) : [];
  return wanted.every(([key, value]) => at(object, 'metadata', 'labels', key) === value);
}

export function selects(selector: unknown, object: unknown): boolean {
  return (
    hasLabels(object, at(selector, 'matchLabels')) &&
    listAt(selector, 'matchExpressions').every((term) => {
      const value = at(object, 'metadata', 'labels', textAt(term, 'key') ?? '');
      const operator = textAt(term, 'operator') ?? '';
      const found = operator.endsWith('In') ? listAt(term, 'values').includes(value) : value !== undefined;
      return found !== operator.includes('Not');
    })
  );
}
