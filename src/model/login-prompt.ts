// What a credential plugin tells a person while it waits for them. Its text is free-form, and is not trusted.

export interface LoginPrompt {
  /** The same for every prompt of one run of a plugin. */
  id: number;
  context: string;
  /** The end of what the plugin has printed so far. Missing once it has ended. */
  text?: string;
}

export interface LoginSteps {
  /** Always https, and with no user name that could pass for the host. */
  address?: string;
  /** A device code, to type in at that address. */
  code?: string;
}

const ADDRESS = /\bhttps?:\/\/[^\s<>"'`]+/g;
/** "enter the code ABCD1234", "the following code when asked in your browser: WXYZ-1234". */
const CODE = /\b[Cc]ode\b(?:[^\n:]{0,60}:)?\s+([A-Z\d]{3,12}(?:-[A-Z\d]{3,12}){0,3})(?=$|[\s.,])/g;

/** Takes the last of each, since a plugin prints a new code when one has expired. */
export function loginSteps(text: string): LoginSteps {
  const address = (text.match(ADDRESS) ?? [])
    .map((word) => URL.parse(word.replace(/[.,;:)\]]+$/, '')))
    .findLast((url) => url?.protocol === 'https:' && !url.username && !url.password)?.href;
  // A short number is an HTTP status or an exit code.
  const code = [...text.matchAll(CODE)].map(([, word = '']) => word).findLast((word) => word.length >= 6);
  return { address, code };
}

/** Whether the plugin has sent the person to a browser, which may be to its own server on localhost. */
export function asksForBrowser(text: string): boolean {
  return text.search(ADDRESS) >= 0 || loginSteps(text).code !== undefined;
}
