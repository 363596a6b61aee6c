import { randomBytes } from 'node:crypto';

/** A webview page that can load nothing, and can run only `script`. The caller must escape all three arguments. */
export function staticPage(style: string, body: string, script?: string): string {
  const nonce = randomBytes(16).toString('base64');
  const allowScript = script === undefined ? '' : `; script-src 'nonce-${nonce}'`;
  return `<!DOCTYPE html><html lang="en"><head><meta charset="UTF-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'nonce-${nonce}'${allowScript}">
<style nonce="${nonce}">${style}</style></head>
<body>${body}${script === undefined ? '' : `<script nonce="${nonce}">${script}</script>`}</body></html>`;
}
