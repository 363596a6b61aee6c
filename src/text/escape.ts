// Keeps text from a cluster or a file from becoming markup, a terminal sequence or a command.

/** One line with no control or direction characters, so that it cannot control a terminal or reorder a prompt. */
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
export function escapeUiText(text: string): string {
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
