// How durations, amounts and values are worded.

/** `45 s`, `4 min`, `2 h`, `3 d` */
export function duration(milliseconds: number): string {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.floor(seconds / 3600)} h`;
  return `${Math.floor(seconds / 86_400)} d`;
}

/** `1 object`, `1,200 objects` */
export function count(amount: number, singular: string, plural = `${singular}s`): string {
  return `${amount.toLocaleString('en-US')} ${amount === 1 ? singular : plural}`;
}

export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text;
}

/** A JSON value in a sentence. Strings keep their quotes only where they could be misread. */
export function showValue(value: unknown, length = 60): string {
  if (value === undefined) return '(unset)';
  const plain =
    typeof value === 'string' && /^[A-Za-z][\w./:@-]*$/.test(value) && !/^(true|false|null)$/.test(value);
  return shorten(plain ? value : JSON.stringify(value), length);
}

/** `a, b, c and 4 more`. Give `total` where `names` are only the first of many. */
export function listNames(names: readonly string[], max = 3, total = names.length): string {
  const shown = names.slice(0, max);
  return shown.join(', ') + (total > shown.length ? ` and ${total - shown.length} more` : '');
}

export function capitalize(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
