// VS Code's page for an installed extension shows pictures and follows links only over HTTPS, never from the VSIX.

const OPEN_MANUAL = '**Linger: Open Manual**';
const GET_STARTED = `To try it with no cluster, run **Linger: Open Sample Recording**.
${OPEN_MANUAL} has this page with its pictures, every other page, and the steps to install the \`linger\` command.
`;

/**
 * The README for someone who has installed the extension: without its pictures, its links and the steps to build it.
 * @param {string} readme
 * @returns {string}
 */
export function extensionPage(readme) {
  const pitch = readme.slice(0, readme.indexOf('!['));
  const sections = readme.slice(readme.search(/^## /m), readme.search(/^## Manual/m));
  const unlinked = sections
    .replace(/^!\[.*\s*/gm, '')
    .replace(/^\[Method and all figures\].*/gm, `${OPEN_MANUAL} has the method and all figures.`)
    .replace(/\[([^\]]*)\]\((?!https:)[^)]*\)/g, '$1');
  return `${pitch}${GET_STARTED}\n${unlinked}`;
}
