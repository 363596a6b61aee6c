import * as vscode from 'vscode';
import type { Shell } from '../text/escape.ts';

/** The shell that a command is quoted for, both where it is shown and when it is copied. */
export function userShell(): Shell {
  return process.platform !== 'win32' || /(bash|wsl)\.exe$/i.test(vscode.env.shell) ? 'posix' : 'powershell';
}
