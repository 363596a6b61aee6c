// A recording or a dump is in the Linger view for as long as its tab is open.
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { messageOf, problemOf } from '../../model/errors.ts';
import { printable } from '../../text/escape.ts';
import { RECORDING_EDITOR, VIEW } from '../ids.ts';
import { withCancellableProgress } from '../progress.ts';
import type { Services } from '../services.ts';
import { PAGE_COMMANDS, recordingPage, type Contents } from './page.ts';

const DUMP_PANEL = 'linger.dump';

export function registerRecordings(services: Services): void {
  const open = (uri: vscode.Uri | undefined): unknown =>
    uri && vscode.commands.executeCommand('vscode.openWith', uri, RECORDING_EDITOR, { preview: false });
  services.command('linger.openRecording', async () => {
    const title = 'Open a Linger Recording, a Kubernetes Audit Log or a Dump';
    return open((await vscode.window.showOpenDialog({ title }))?.[0]);
  });
  services.command('linger.openDump', async () => {
    // On Windows and Linux, one dialog cannot offer both files and folders.
    const choice = await vscode.window.showQuickPick(
      [
        { label: 'A file or a tarball', detail: 'The output of kubectl get, or a .tar.gz', isFolder: false },
        { label: 'A folder', detail: 'A must-gather, a cluster-info dump, or several files', isFolder: true },
      ],
      { title: 'Open Cluster Dump' },
    );
    if (!choice) return;
    const { isFolder } = choice;
    const options = { title: 'Open Cluster Dump', canSelectFiles: !isFolder, canSelectFolders: isFolder };
    const [uri] = (await vscode.window.showOpenDialog(options)) ?? [];
    if (!uri || !isFolder) return open(uri);
    // VS Code opens no custom editor on a folder.
    const panel = vscode.window.createWebviewPanel(DUMP_PANEL, basename(uri.path), vscode.ViewColumn.Active);
    return show(services, uri, panel);
  });
  services.command('linger.openSample', () =>
    open(vscode.Uri.file(services.extension.asAbsolutePath('media/sample.linger'))),
  );
  services.command('linger.closeRecording', () => services.selection.showCluster());
  services.extension.subscriptions.push(
    vscode.window.registerCustomEditorProvider(RECORDING_EDITOR, {
      openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
      resolveCustomEditor: ({ uri }, panel) => void show(services, uri, panel),
    } satisfies vscode.CustomReadonlyEditorProvider),
  );
}

async function show(services: Services, uri: vscode.Uri, panel: vscode.WebviewPanel): Promise<void> {
  const { pool, selection } = services;
  const { webview } = panel;
  const name = basename(uri.path);
  webview.options = { enableCommandUris: PAGE_COMMANDS, localResourceRoots: [] };
  if (uri.scheme !== 'file') {
    webview.html = recordingPage(name, 'Linger reads only files on disk. Save a copy, and open that.');
    return;
  }
  const source = pool.acquire({ kind: 'file', path: uri.fsPath });
  // The tab holds a file that could not be read too, so that it shows the one that replaces it.
  const hold = pool.retain(source);
  let isInView = false;
  let drawing = new AbortController();
  const leave = (): void => {
    isInView = false;
    if (selection.shown === source) selection.showCluster();
  };
  const draw = async (): Promise<void> => {
    drawing.abort();
    const { signal } = (drawing = new AbortController());
    webview.html = recordingPage(name, 'Reading…');
    const entersView = !isInView;
    if (entersView) selection.showInstead(source);
    isInView = true;
    try {
      await read(services, source, name);
      const contents = await contentsOf(services, source);
      if (signal.aborted) return;
      webview.html = recordingPage(name, contents);
      if (entersView) await vscode.commands.executeCommand(`${VIEW}.focus`, { preserveFocus: true });
    } catch (error) {
      if (signal.aborted) return;
      if (problemOf(error) === 'cancelled') return void panel.dispose();
      services.log.error(printable(messageOf(error)));
      webview.html = recordingPage(name, messageOf(error));
      leave();
    }
  };
  const listeners = vscode.Disposable.from(
    selection.onDidChange(() => isInView && selection.shown !== source && void panel.dispose()),
    pool.onDidReload((reloaded) => reloaded === source && void draw()),
  );
  panel.onDidDispose(() => {
    drawing.abort();
    listeners.dispose();
    leave();
    hold.dispose();
  });
  // A preview tab would be replaced by the next file, which would close the recording.
  if (panel.active) void vscode.commands.executeCommand('workbench.action.keepEditor');
  await draw();
}

async function contentsOf({ engine, pool }: Services, source: string): Promise<Contents> {
  const [counts, overview] = await Promise.all([engine.treeCounts({ source }), engine.overview({ source })]);
  const { notices = [], isDump = false } = pool.status(source) ?? {};
  const skipped = isDump ? (await engine.scanSummary({ source })).skipped : [];
  return { source, counts, ...overview, notices, isDump, skipped };
}

async function read({ pool }: Services, source: string, name: string): Promise<void> {
  await withCancellableProgress(`Reading ${name}`, async (report, signal) => {
    const listener = pool.onDidChange(() => report(pool.status(source)?.progress ?? {}));
    await pool.ready(source, signal).finally(() => void listener.dispose());
  });
}
