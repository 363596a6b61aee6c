// How values are worded, and how text from a cluster or a file is kept from becoming markup or a command.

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

/** One line with no control or direction characters, so that it cannot drive a terminal or reorder a prompt. */
export function printable(text: string): string {
  return text
    .replace(/[\r\n\t]+/g, ' ')
    .replace(
      /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu,
      (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
}

/** One line that Markdown shows as it is: no links, images, HTML or `$(icons)`. */
export function escapeMarkdown(text: string): string {
  return printable(text).replace(/[\\`*_[\]<>()#|~$&!@]|:(?=\/\/)|(?<=www)\.|^[-+=]/g, '\\$&');
}

/** For notifications and quick picks, where VS Code turns `[a](b)` into a link and `$(a)` into an icon. */
export function inert(text: string): string {
  return printable(text).replace(/([\]$])\(/g, '$1\u200b(');
}

export type Shell = 'posix' | 'powershell';

/** An argument list as one line that the shell reads back as the same list. */
export function shellCommand(words: readonly string[], shell: Shell = 'posix'): string {
  const quote = (word: string): string =>
    shell === 'posix'
      ? `'${word.replaceAll("'", `'\\''`)}'`
      : `'${word.replace(/['\u2018-\u201b]/g, '$&$&')}'`;
  return words.map((word) => (/^[\w./:=-]+$/.test(word) ? word : quote(printable(word)))).join(' ');
}
