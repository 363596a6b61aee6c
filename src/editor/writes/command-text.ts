import { existsSync } from 'node:fs';
import { delimiter } from 'node:path';
import type { KubectlCommand } from '../../model/writes.ts';
import { shellCommand, type Shell } from '../../text/escape.ts';
import { kubectlText } from '../../text/write-text.ts';

/** A command for the clipboard. kubectl takes a list of kubeconfigs only in `KUBECONFIG`, so a list moves there. */
export function commandText(command: KubectlCommand, shell: Shell): string {
  const { argv } = command;
  const at = argv.findLastIndex((word) => /^--kubeconfig(=|$)/.test(word));
  const joined = argv[at]?.includes('=');
  const files = (joined ? argv[at]?.slice('--kubeconfig='.length) : argv[at + 1]) ?? '';
  if (argv[0] !== 'kubectl' || at < 0 || !files.includes(delimiter) || existsSync(files))
    return kubectlText(command, shell);
  const rest = argv.toSpliced(at, joined ? 1 : 2);
  if (shell === 'posix')
    return kubectlText({ ...command, argv: ['env', `KUBECONFIG=${files}`, ...rest] }, shell);
  const run = kubectlText({ ...command, argv: rest }, shell);
  return `& { $saved = $env:KUBECONFIG; try { $env:KUBECONFIG = ${shellCommand([files], shell)}; ${run} } finally { $env:KUBECONFIG = $saved } }`;
}
