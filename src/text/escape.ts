// Keeps text from a cluster or a file from becoming markup, a terminal sequence or a command.

/** Controls that `JSON.stringify` leaves as they are: DEL, C1, the line separators, and those that set the direction of text. */
const CONTROLS_IN_JSON = /[\x7f-\x9f\u2028\u2029\p{Bidi_Control}]/gu;

function escapeCharacter(char: string): string {
  return `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** One line with no control or direction characters, so that it cannot control a terminal or reorder a prompt. */
export function printable(text: string): string {
  return text.replace(/[\r\n\t]+/g, ' ').replace(/[\p{Cc}\u2028\u2029\p{Bidi_Control}]/gu, escapeCharacter);
}

/** JSON that is safe to show in a terminal, and parses back to the same value. */
export function printableJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(CONTROLS_IN_JSON, escapeCharacter);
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
