import { expect, test } from 'vitest';
import { asksForBrowser, loginSteps } from '../../src/model/login-prompt.ts';

test.each([
  [
    "Azure's kubelogin",
    'To sign in, use a web browser to open the page https://microsoft.com/devicelogin and enter the code F7KQ2MXPL to authenticate.',
    { address: 'https://microsoft.com/devicelogin', code: 'F7KQ2MXPL' },
  ],
  [
    'oidc-login',
    'Please enter the following code when asked in your browser: KDR-WNB-QZT\nPlease visit the following URL in your browser: https://id.test/device',
    { address: 'https://id.test/device', code: 'KDR-WNB-QZT' },
  ],
  ['a code on a line of its own', 'Then enter the code:\n\nABCD-EFGH\n', { code: 'ABCD-EFGH' }],
  [
    'a query with escapes',
    'Go to (https://id.test/a?b=c%2Bd%26e).',
    { address: 'https://id.test/a?b=c%2Bd%26e' },
  ],
  ['a second code', 'code AAAA-1111 has expired. New code: BBBB-2222', { code: 'BBBB-2222' }],
  ["the plugin's own server", 'Please visit http://localhost:8000', {}],
  ['a user name that looks like the host', 'https://microsoft.com@other.test/', {}],
])('%s asks for a browser', (_name, text, steps) => {
  expect([loginSteps(text), asksForBrowser(text)]).toEqual([steps, true]);
});

test.each([
  'Retrying after status code 503',
  'The code is deprecated',
  'Touch your security key',
  '[Log in](command:workbench.action.quit) file:///etc/passwd vscode://a.b/c',
])('"%s" offers nothing to open or copy', (text) => {
  expect([loginSteps(text), asksForBrowser(text)]).toEqual([{}, false]);
});
