import { randomBytes } from 'node:crypto';
import { SOURCE_LINKS } from '../../rules/source-links.ts';

/** The page's HTML. It holds no text from a cluster, and lets nothing run or load but our own bundle. */
export function pageHtml(origin: string, script: string, styles: string): string {
  const nonce = randomBytes(18).toString('base64');
  const quoted = (url: string): string => url.replaceAll('"', '%22');
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8" />
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'nonce-${nonce}'; style-src ${origin}; font-src ${origin}; base-uri 'none'; form-action 'none'" />
    <meta name="viewport" content="width=device-width, initial-scale=1" />
    <title>Timeline</title>
    <link rel="stylesheet" href="${quoted(styles)}" />
    <script defer nonce="${nonce}" src="${quoted(script)}"></script>
  </head>
  <body data-source-links="${encodeURIComponent(JSON.stringify(SOURCE_LINKS))}"></body>
</html>`;
}
