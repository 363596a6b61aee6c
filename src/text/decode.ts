import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** Why a file cannot be read if its text has NUL characters. It continues a sentence, and has no full stop. */
export const HAS_NUL_BYTES =
  'it has NUL bytes, so it is either not text or UTF-16 with no byte order mark. Save it as UTF-8';

/** Decodes UTF-8, or UTF-16 with a byte order mark, as PowerShell writes it. Throws if the result is not text. */
export function decodeText(bytes: Uint8Array): string {
  const text = legacyHookDecode(bytes);
  if (text.includes('\0')) throw new Error(HAS_NUL_BYTES);
  // The YAML and Go parsers do not take a carriage return alone as the end of a line.
  return text.replace(/\r(?!\n)/g, '\n');
}
