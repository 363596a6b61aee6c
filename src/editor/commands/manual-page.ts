import { staticPage } from '../static-page.ts';

const STYLE = `
body { max-width: 52em; margin: 0 auto; padding: 1em 2em 80vh; font-size: 14px; line-height: 1.6; }
h2, h3 { margin: 1.6em 0 0.4em; scroll-margin-top: 1em; }
td, th { padding: 0.3em 1em 0.3em 0; text-align: left; vertical-align: top; }
pre { overflow-x: auto; } pre code { padding: 0; background: none; }`;

/**
 * The manual that comes with the extension, scrolled to a heading. It loads nothing, whereas the Markdown preview stays blank until
 * the scripts of every extension that adds to it have arrived. Both arguments must come from the manual itself.
 */
export function manualPage(html: string, heading: string): string {
  const scroll = `document.getElementById(${JSON.stringify(heading)})?.scrollIntoView()`;
  return staticPage(STYLE, html, `addEventListener('load', () => ${scroll});`);
}
